package sync

// These tests hold that a repeat passes no status on while the comment that puts it on its ticket is still to be posted.

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestNoFindingFollowsARepeatThatItsTicketDoesNotShowYet(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		fail(r.gate, "^POST .*/comment$")
		lead := w.reports(searchBug)
		w.claimFix(first)
		w.minutes(3)
		w.retestEnds(map[string]platformsim.Outcome{lead: platformsim.Fixed})
		w.minutes(10)
		w.wantStatus("IN_RETEST", first)
		r.gate.Inject(nil)
		w.pass(2*time.Hour, 30*time.Minute)
		w.wantStatus("REMEDIATED", first, lead)
		w.wantTicket(w.ticket(first), false)
		if got := w.ticket(first).Comments; slices.ContainsFunc(got, func(c sandbox.Comment) bool { return strings.Contains(c.Body, "without a verdict") }) {
			w.t.Errorf("an approver was asked: %+v", got)
		}
	}, "dc")
}

func TestFindingThatWaitsToFollowARepeatBuysNoRetest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		fail(r.gate, "^POST .*/comment$")
		lead := w.reports(searchBug)
		w.setBalance(false)
		w.claimFix(first)
		w.minutes(3)
		w.platform.SetStatus(lead, "FALSE_POSITIVE", "tester", "Harmless.")
		w.fullCycle()
		w.minutes(5)
		r.gate.Inject(nil)
		w.pass(2*time.Hour, 30*time.Minute)
		w.wantStatus("FALSE_POSITIVE", first)
		w.wantOneRetestOf()
	}, "dc")
}

func TestRetestOfARepeatThatItsTicketNeverShowsGoesToAnApprover(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 0s, after: deploy"
		r, first := w.remotes[0], w.reports(searchBug)
		w.claimFix(first)
		fail(r.gate, "^POST .*/comment$")
		lead := w.reports(searchBug)
		w.wantStarts()
		deployed := time.Now()
		w.deploys(shopHost, "", 1)
		w.wantOneRetestOf(lead)
		w.platform.EditFinding(first, func(f *platformsim.Finding) { f.Title = cookieBug })
		w.loseState()
		r.gate.Inject(nil)
		w.retestEnds(map[string]platformsim.Outcome{lead: platformsim.StillOpen})
		w.minutes(10)
		w.wantBugs([]string{first}, []string{lead})
		w.wantStatus("IN_RETEST", first)
		w.wantTicket(w.ticket(first), false, "needs-verification")
		w.wantStarts(1)
		w.hosts = &hosts{deployTimeout: time.Hour, deployed: map[string][]time.Time{shopHost: {deployed}}}
		w.checkDeployedFirst()
	}, "dc")
}
