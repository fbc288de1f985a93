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

// milestoneBefore returns the milestone that was in force just before a time. It is zero if the bug had not been found.
func milestoneBefore(milestones []record.Milestone, t time.Time) record.Milestone {
	for i := len(milestones) - 1; i >= 0; i-- {
		if milestones[i].At.Before(t) {
			return milestones[i]
		}
	}
	return record.Milestone{}
}

// overdueAtEnd reports whether a milestone left its bug overdue in a period's last second. One that has not ended is judged by now.
func overdueAtEnd(milestone record.Milestone, end, now time.Time) bool {
	return milestone.Status == model.Open && plan.Overdue(milestone.Due, record.Earliest(end.Add(-time.Second), now))
}

// add counts a bug in a period, which has an end. A bug counts once in each figure, and with its last fix.
func (t *tally) add(b *record.Bug, p report.Period, now time.Time) {
	var fix *record.Milestone
	var accepted, dismissed, regressed bool
	for i := range b.Milestones {
		switch milestone := &b.Milestones[i]; {
		case !p.Has(milestone.At):
		case milestone.Status == model.Remediated:
			fix = milestone
		case milestone.Status == model.AcceptedRisk:
			accepted = true
		case milestone.Status == model.FalsePositive:
			dismissed = true
		case i > 0 && b.Milestones[i-1].Status == model.Remediated:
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
	if last := milestoneBefore(b.Milestones, p.Before); last.Status == model.Open {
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
