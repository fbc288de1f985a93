package sync

// These tests hold that a ticket's count brings a new state file no finding that the lost one had not put on that ticket.

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestRepeatThatWasSettledOnHoldIsCountedByTheTicketThatTheRouteHasLeft(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first := w.reports(searchBug)
		w.reports(searchBug)
		quiet := w.reports(searchBug)
		w.claimFix(first)
		w.minutes(2)
		w.changeHold()
		held := w.reports(searchBug)
		w.platform.SetStatus(held, "ACCEPTED_RISK", "tester", "Agreed.")
		w.retestEnds(map[string]platformsim.Outcome{quiet: platformsim.ReportedAgain}) // The copy joins on hold too.
		w.minutes(5)
		w.routeElsewhere()
		w.changeHold()
		w.minutes(5)
		w.wantRebuilt()
	}, "dc", "github")
}

func TestRepeatThatNoRouteTakesStaysOffTheTicketThatCountsItsTitle(t *testing.T) {
	for name, onHold := range map[string]bool{"while filing": false, "on hold": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.amend = func(text string) string {
					return strings.Replace(text, "continue: true", "match: {min_severity: high}", 1)
				}
				w.reports(searchBug)
				w.reports(searchBug)
				mild := finding(searchBug)
				mild.Vector = "CVSS:3.1/AV:N/AC:H/PR:H/UI:R/S:U/C:L/I:N/A:N"
				w.platform.AddFinding(w.session(), mild)
				w.step()
				w.reports(searchBug)
				if onHold {
					w.changeHold()
				}
				w.wantRebuilt()
			}, "dc")
		})
	}
}
