package bugs

import (
	"math"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file counts one period's figures. It is pure.

// tally gathers the figures of one group of bugs.
type tally struct {
	report.Figures
	openBySeverity [model.Critical + 1]int
	// daysToFix has a value for each fixed bug, and daysAllowed for each of those that had a deadline.
	daysToFix, daysAllowed []float64
	inTime, passed         int
}

// turnBefore returns the turn that was in force just before a time. It is zero if the bug had not been found.
func turnBefore(turns []record.Turn, t time.Time) record.Turn {
	for i := len(turns) - 1; i >= 0; i-- {
		if turns[i].At.Before(t) {
			return turns[i]
		}
	}
	return record.Turn{}
}

// overdueAtEnd reports whether a turn left its bug overdue in a period's last second. One that has not ended is judged by now.
func overdueAtEnd(turn record.Turn, end, now time.Time) bool {
	return turn.Status == model.Open && plan.Overdue(turn.Due, record.Earliest(end.Add(-time.Second), now))
}

// add counts a bug in a period, which has an end. A bug counts once in each figure, and with its last fix.
func (t *tally) add(b *record.Bug, p report.Period, now time.Time) {
	var fix *record.Turn
	var accepted, dismissed, regressed bool
	for i := range b.Turns {
		switch turn := &b.Turns[i]; {
		case !p.Has(turn.At):
		case turn.Status == model.Remediated:
			fix = turn
		case turn.Status == model.AcceptedRisk:
			accepted = true
		case turn.Status == model.FalsePositive:
			dismissed = true
		case i > 0 && b.Turns[i-1].Status == model.Remediated:
			regressed = true
		}
	}
	t.Opened += one(p.Has(b.Found))
	t.Accepted, t.FalsePositive, t.Regressions = t.Accepted+one(accepted), t.FalsePositive+one(dismissed), t.Regressions+one(regressed)
	if fix != nil {
		t.Fixed, t.daysToFix = t.Fixed+1, append(t.daysToFix, days(fix.At.Sub(fix.Since)))
		if !fix.Due.IsZero() {
			t.daysAllowed = append(t.daysAllowed, days(fix.Due.Sub(fix.Since.Truncate(24*time.Hour))))
			t.inTime += one(!plan.Overdue(fix.Due, fix.At))
		}
	}
	if last := turnBefore(b.Turns, p.Before); last.Status == model.Open {
		t.Open, t.Overdue = t.Open+1, t.Overdue+one(overdueAtEnd(last, p.Before, now))
		t.openBySeverity[b.Severity]++
	}
	for _, v := range b.Verdicts {
		t.Retests, t.passed = t.Retests+one(p.Has(v.At)), t.passed+one(p.Has(v.At) && v.Passed)
	}
}

func (t *tally) figures() report.Figures {
	f := t.Figures
	f.MedianDaysToFix, f.P90DaysToFix, f.MedianDaysAllowed = median(t.daysToFix), p90(t.daysToFix), median(t.daysAllowed)
	f.FixedWithinSLAPercent, f.RetestPassPercent = percent(t.inTime, len(t.daysAllowed)), percent(t.passed, t.Retests)
	f.OpenBySeverity = map[string]int{}
	for severity, n := range t.openBySeverity {
		f.OpenBySeverity[model.Severity(severity).String()] = n
	}
	return f
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func days(d time.Duration) float64 { return d.Hours() / 24 }

func rounded(x float64) *float64 { return new(math.Round(x*10) / 10) }

// percent is 0 only for none and 100 only for all, so that rounding never hides a missed deadline.
func percent(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	share := 100 * float64(part) / float64(whole)
	if part > 0 && part < whole {
		share = min(max(share, 0.1), 99.9)
	}
	return rounded(share)
}

// median sorts its values. Of an even number, it takes the mean of the middle two.
func median(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return rounded((values[(len(values)-1)/2] + values[len(values)/2]) / 2)
}

// p90 sorts its values, and returns the lowest that at least nine in ten do not exceed.
func p90(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return rounded(values[(9*len(values)+9)/10-1])
}
