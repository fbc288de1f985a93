package bugs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// bugOf returns the bug of one finding, as told takes it. It has so many days for a fix, or with zero no deadline.
func bugOf(allowed int, finding string) *record.Bug {
	h := told(finding)
	b := &record.Bug{Found: h.findings[0].Found, Milestones: h.milestones()}
	for i, milestone := range b.Milestones {
		if allowed > 0 {
			b.Milestones[i].Due = milestone.Since.Truncate(24*time.Hour).AddDate(0, 0, allowed)
		}
	}
	for _, r := range h.retests() {
		if r.Verdict != "" {
			b.Verdicts = append(b.Verdicts, record.Verdict{At: r.At, Passed: r.Verdict == report.RetestPassed})
		}
	}
	return b
}

func wantFigures(t *testing.T, bugs []*record.Bug, from, before float64, parts string) {
	t.Helper()
	var all tally
	for _, b := range bugs {
		all.add(b, report.Period{From: day(from), Before: day(before)}, day(100))
	}
	text, _ := json.Marshal(all.figures())
	for part := range strings.FieldsSeq(parts) {
		if name, value, _ := strings.Cut(part, "="); !strings.Contains(string(text), fmt.Sprintf("%q:%s,", name, value)) {
			t.Errorf("from day %g to %g, want %s in %s", from, before, part, text)
		}
	}
}

func TestFiguresOfAPeriod(t *testing.T) {
	for _, c := range []struct {
		name         string
		allowed      int
		bugs         []string
		from, before float64
		want         string
	}{
		{"nothing to count from is null", 30, []string{"0"}, 0, 10,
			"opened=1 fixed=0 open=1 median_days_to_fix=null p90_days_to_fix=null fixed_within_sla_percent=null retests=0 retest_pass_percent=null median_days_allowed=null"},
		{"a zero that was counted is zero", 1, []string{"0 retest@1 open@2 fixed@5"}, 0, 10, "fixed_within_sla_percent=0 retests=1 retest_pass_percent=0"},
		{"no deadline is neither met nor missed", 0, []string{"0 fixed@0", "0"}, 0, 90, "median_days_to_fix=0 fixed_within_sla_percent=null open=1 overdue=0"},
		{"the median of three", 30, []string{"0 fixed@40", "0 fixed@2", "0 fixed@10"}, 0, 50, "median_days_to_fix=10 p90_days_to_fix=40 fixed_within_sla_percent=66.7 median_days_allowed=30"},
		{"the median of two", 30, []string{"0 fixed@1", "0 fixed@4"}, 0, 50, "median_days_to_fix=2.5 p90_days_to_fix=4"},
		{"nine in ten", 30, append(slices.Repeat([]string{"0 fixed@1"}, 9), "0 fixed@20"), 0, 50, "p90_days_to_fix=1"},
		{"nine in eleven are too few", 30, append(slices.Repeat([]string{"0 fixed@1"}, 9), "0 fixed@20", "0 fixed@25"), 0, 50, "p90_days_to_fix=20"},
		{"one late fix is never rounded away", 30, append(slices.Repeat([]string{"0 fixed@1"}, 2500), "0 fixed@40"), 0, 50, "fixed_within_sla_percent=99.9"},
		{"the whole of the due day is in time", 30, []string{"0.9 fixed@30.99", "0.9 fixed@31"}, 0, 50, "fixed_within_sla_percent=50"},
		{"a period has its first instant", 30, []string{"10", "0 retest@9 fixed@10"}, 10, 20, "opened=1 fixed=1 retests=1 open=1"},
		{"and not its end", 30, []string{"20", "0 retest@19 fixed@20"}, 10, 20, "opened=0 fixed=0 retests=0 open=1"},
		{"not overdue at the end of the due day", 30, []string{"0"}, 0, 31, "open=1 overdue=0"},
		{"overdue a day later, though fixed since", 30, []string{"0 fixed@60"}, 0, 32, "open=1 overdue=1 fixed=0"},
		{"a period that has not ended is judged by today", 30, []string{"90", "60"}, 0, 365, "open=2 overdue=1"},
		{"a regression counts from its day, with its last fix", 30, []string{"0 fixed@50 open@60 fixed@63"}, 0, 90, "opened=1 fixed=1 regressions=1 median_days_to_fix=3 fixed_within_sla_percent=100"},
		{"and leaves the earlier period as it was", 30, []string{"0 fixed@50 open@60 fixed@63"}, 0, 55, "fixed=1 regressions=0 open=0 median_days_to_fix=50 fixed_within_sla_percent=0"},
		{"accepted and then fixed is both, and no regression", 30, []string{"0 accepted@1 open@5 fixed@8"}, 0, 10, "accepted=1 fixed=1 regressions=0 median_days_to_fix=8"},
		{"a waived bug is not overdue", 30, []string{"0 accepted@1", "0 false@2"}, 2, 90, "accepted=0 false_positive=1 open=0 overdue=0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var bugs []*record.Bug
			for _, finding := range c.bugs {
				bugs = append(bugs, bugOf(c.allowed, finding))
			}
			wantFigures(t, bugs, c.from, c.before, c.want)
		})
	}
}

func TestAnExtensionCountsFromWhenItWasGranted(t *testing.T) {
	extensions := []report.Extension{{At: day(40), From: day(30), To: day(50)}, {At: day(60), From: day(50), To: day(70)}}
	// The ticket has the deadline of the second extension, until the bug comes back.
	for finding, allowed := range map[string]int{"0 fixed@65": 70, "0 fixed@65 open@80": 30} {
		b := bugOf(allowed, finding)
		b.Milestones = withExtensions(b.Milestones, extensions)
		for before, want := range map[float64]string{35: "overdue=1", 45: "open=1 overdue=0", 55: "overdue=1", 62: "open=1 overdue=0", 75: "fixed_within_sla_percent=100 regressions=0"} {
			wantFigures(t, []*record.Bug{b}, 0, before, want)
		}
	}
}
