package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestClaimWaitsForTheHostOfALinkedFindingThatItsTicketDoesNotShowYet(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 0s, after: deploy"
		r := w.remotes[0]
		first := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.step()
		key := w.ticket(first).Key
		fail(r.gate, "^POST .*/comment$")
		linked := w.platform.AddFinding(w.session(), finding(searchBug))
		w.linked = append(w.linked, operatorRequest{ticket: ticketID{r.name, key}, finding: linked, at: time.Now()})
		w.linkTo(linked, key)
		w.claimFix(first)
		w.minutes(2)
		w.wantStarts()
		deployed := time.Now()
		w.deploys(shopHost, "", 1)
		w.wantOneRetestOf(linked)
		w.hosts = &hosts{deployTimeout: time.Hour, deployed: map[string][]time.Time{shopHost: {deployed}}}
		w.checkDeployedFirst()
	}, "dc")
}

func TestLinkThatAMergeTakesAlongIsShownOnItsTicketFirst(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, from, into := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
		key := w.ticket(from).Key
		w.changeHold()
		linked := w.reports(loginBug)
		r.gate.Inject(when(carries("now tracks pentest"), sandbox.Drop))
		w.linkTo(linked, key)
		r.gate.Inject(nil)
		w.mustMerge(from, into)
		w.minutes(10)
		w.wantBugs([]string{into, from, linked})
		w.wantSaidTimes(key, "now tracks pentest finding "+linked, 1)
		w.wantTicket(r.Ticket(key), false)
		if !w.surelyOneBug(from, linked) {
			t.Error("no ticket shows why the two share a verdict")
		}
		w.wantRebuilt()
	}, "dc", "github")
}
