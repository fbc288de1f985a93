package sync

// These tests hold that only a deployment ends a claim's wait for one, whatever else takes the label awaiting-deploy off.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestClaimWaitsOnAfterAnotherTicketsRetestOfOneOfItsFindings(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 1h, after: deploy"
		shared := w.reports(searchBug)
		first, second := w.remotes[0], w.remotes[1]
		w.changeHold()
		own := w.reports(loginBug)
		w.linkTo(own, w.ticket(shared).Key) // Only the first tracker has these two on one ticket.
		w.changeHold()
		w.step()
		w.claimFix(shared)
		w.wantTicket(w.ticket(shared), false, "awaiting-deploy")

		second.Comment(sandbox.Approver, w.ticketIn(second, shared).Key, "/retest")
		w.minutes(2)
		w.wantStarted(1)
		w.retestEnds(map[string]platformsim.Outcome{shared: platformsim.Fixed})
		w.pass(2*time.Hour, time.Hour)
		w.wantStatus("OPEN", own)
		w.wantTicket(w.ticketIn(first, own), false, "awaiting-deploy")
		w.wantRebuilt()

		// The label comes off a second time, and that does stand for a release.
		w.deploys(shopHost, "", 1)
		w.wantRebuilt()
		w.pass(2*time.Hour, time.Hour)
		w.wantStarted(2)
	}, "dc+github")
}
