package sync

import (
	"fmt"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

func TestEvidenceShowsAPeriodAsItEnded(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {high: 30}, inherit_decisions: true"
		w.platform.Set(func(o *platformsim.Options) { o.AllowMove = func(_, _ string) bool { return true } }) // A renewal keeps the status.
		start := time.Now().UTC().Truncate(aDay)
		day := func(n int) time.Time { return start.AddDate(0, 0, n) }
		date := func(n int) string { return day(n).Format(time.DateOnly) }
		number := func(t time.Time) int { return int(t.Sub(start) / aDay) }
		evidence := func(from, before int) (lines []string) {
			w.must(w.engine.Evidence(report.ReportQuery{Period: report.Period{From: day(from), Before: day(before)}}, func(part report.EvidencePart) error {
				switch head, b := part.Head, part.Bug; {
				case head != nil:
					lines = append(lines, fmt.Sprint("overdue ", head.BySeverity.Totals.Overdue, ", allowed ", head.Policy[0].Days["high"]))
				case b == nil:
					for _, s := range part.Risk.Settlements {
						lines = append(lines, fmt.Sprintf("risk: %s for %q, %q until %s, ended %t", s.By, s.AskedBy, s.Reason, s.Until, !s.Ended.IsZero()))
					}
				default:
					line := fmt.Sprintf("%s, due %d, late %t", b.Status, number(b.Due), b.Late)
					for _, x := range b.Extensions {
						line += fmt.Sprintf(", extended from %d by %s", number(x.From), x.By)
					}
					for _, r := range b.Retests {
						line += fmt.Sprintf(", retest %q %t", r.Verdict, r.Session == w.bought()[0].ID)
					}
					lines = append(lines, fmt.Sprintf("%s, settled %d", line, len(b.Settlements)))
				}
				return nil
			}))
			return lines
		}

		late, accepted := w.reports(searchBug), w.reports(cookieBug)
		w.says(sandbox.Engineer, accepted, "/accept-risk until %s it is internal", date(50))
		w.says(sandbox.Approver, accepted, "/approve")
		w.reports(cookieBug)
		time.Sleep(time.Until(day(40)))
		w.says(sandbox.Approver, late, "/extend until %s the vendor is late", date(60))
		w.says(sandbox.Approver, accepted, "/accept-risk until %s it goes in spring", date(80))
		w.claimFix(late)
		time.Sleep(time.Until(day(41)))
		w.retestEnds(map[string]platformsim.Outcome{late: platformsim.Fixed})

		risk := fmt.Sprintf("risk: %s for %q, %q until %s, ended ", sandbox.Approver, sandbox.Engineer, "it is internal", date(50))
		renewed := fmt.Sprintf(`risk: %s for "", %q until %s, ended false`, sandbox.Approver, "it goes in spring", date(80))
		extended := ", due 60, late false, extended from 30 by " + sandbox.Approver
		for _, lose := range []bool{false, true} {
			if lose {
				w.loseState()
				w.minutes(2)
			}
			for period, want := range map[[2]int][]string{
				{-9, 0}:  {"overdue 0, allowed 30"},
				{0, 35}:  {"overdue 1, allowed 30", risk + "false", "OPEN, due 30, late true, settled 0", "ACCEPTED_RISK, due 30, late false, settled 1"},
				{35, 41}: {"overdue 0, allowed 30", risk + "true", renewed, "OPEN" + extended + `, retest "" true, settled 0`, "ACCEPTED_RISK, due 30, late false, settled 2"},
				{41, 42}: {"overdue 0, allowed 30", renewed, "REMEDIATED" + extended + `, retest "passed" true, settled 1`, "ACCEPTED_RISK, due 30, late false, settled 2"},
				{42, 43}: {"overdue 0, allowed 30", renewed, "ACCEPTED_RISK, due 30, late false, settled 2"},
			} {
				if diff := cmp.Diff(want, evidence(period[0], period[1])); diff != "" {
					t.Errorf("days %v, with the state lost (%t), -want +got:\n%s", period, lose, diff)
				}
			}
		}
	}, "cloud+github")
}
