package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

const afterDeploy = `retest: {mode: run, delay: 0s, targets: ["*.shop.example"], after: deploy}`

// deployed reports a deployment, and checks how many claims it releases.
func (w *world) deployed(released int, args ...string) report.Deployment {
	w.t.Helper()
	d := decode[report.Deployment](w, 0, append([]string{"deployed"}, args...)...)
	if d.Released != released {
		w.t.Fatalf("deployed %q: want %d released, got %+v", args, released, d)
	}
	return d
}

func (w *world) wantStarts(want ...int) {
	w.t.Helper()
	for i, s := range w.retests(len(want)) {
		if s.Starts != want[i] {
			w.t.Fatalf("session %d was started %d times, want %d", i+1, s.Starts, want[i])
		}
	}
}

// Both stories share a world, since a real Gitea is slow to start.
func TestRetestsWaitForTheirDeploymentAndTakeTurnsOnAHost(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = afterDeploy
		var ids []string
		for i := range 5 {
			ids = append(ids, w.addTo(w.addSession(), fmt.Sprint("Issue ", i)))
		}
		till := w.addTo(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Scope: "The till."}), "Weak PIN")
		w.deployed(0, "www.shop.example")
		key := w.ticketOf(t, ids[0]).Key
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		wantContains(t, w.deployed(0, "api.shop.example").Warning, "the nearest is www.shop.example")
		w.wantStatus("OPEN", ids[0])
		w.wantWaiting(key, "awaiting-deploy")
		w.wantStarts()
		w.deployed(1, "HTTPS://WWW.Shop.Example/")
		w.deployed(0, "www.shop.example")
		w.wantStarts(1)
		w.wantWaiting(key, "awaiting-retest")
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantComments(key, "waits for the next deployment", "result: fixed")

		for _, id := range append(ids[1:], till) {
			w.Close(sandbox.Engineer, w.ticketOf(t, id).Key, sandbox.Fixed)
		}
		w.deployed(5, "www.shop.example")
		w.wantStarts(1, 1, 0)
		running, waiting := w.retests(3)[1], w.retests(3)[2]
		if sizes := []int{len(w.platform.Retested(running.ID)), len(w.platform.Retested(waiting.ID))}; slices.Max(sizes) != 4 || slices.Min(sizes) != 1 {
			t.Errorf("the sessions test %v findings", sizes)
		}
		w.platform.Conclude(running.ID, func(string) platformsim.Outcome { return platformsim.Fixed })
		w.once()
		w.wantStarts(1, 1, 1)
		w.wantComments(w.ticketOf(t, w.platform.Retested(waiting.ID)[0]).Key, "for its turn")
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC, gitHub, gitea)
}

func TestTheAPIReleasesAClaimLongBeforeTheNextScheduledCycle(t *testing.T) {
	const token = "the-token-of-the-pipeline"
	w := gitHubWorld(t)
	w.retest, w.extra = afterDeploy, seldom+listening+"web: {tokens: [{name: shop-ci, token: "+token+", can: deploy}]}"
	w.env = []string{"FINDINGSYNC_TOKEN=" + token}
	id := w.add("Injection")
	daemon := w.daemon()
	server := "http://" + daemon.logged("listening", 1)["address"].(string)
	key := w.ticketOf(t, id).Key
	w.run(3, "gate", "--target", address)

	w.Close(sandbox.Engineer, key, sandbox.Fixed)
	w.deployed(0, "api.shop.example", "--server", server)
	daemon.logged("cycle", 2)
	wantContains(t, w.run(0, "list", "--waiting", "deployment"), key)
	w.run(0, "gate", "--target", address)
	w.run(3, "gate", "--target", address, "--strict")

	w.deployed(1, "www.shop.example", "--server", server)
	daemon.logged("cycle", 3)
	w.wantStarts(1)
	wantContains(t, w.run(0, "list", "--waiting", "retest"), key)
	wantContains(t, w.run(0, "export", "--events"), "claim_released,deployed,shop-ci")
}

func TestDeployedReachesTheDaemonAndItsAuditTrail(t *testing.T) {
	w := gitHubWorld(t)
	w.retest, w.extra = afterDeploy, "schedule: '@every 1h'"
	id := w.add("Injection")
	daemon := w.daemon()
	key := w.ticketOf(t, id).Key
	w.Close(sandbox.Engineer, key, sandbox.Fixed)
	w.wantRefused(2, "one host or URL", "deployed", "*.shop.example")
	wantContains(t, w.run(0, "deployed", "https://ci:s3cret@www.shop.example", "--version", "2.4 @all"), "www.shop.example 2.4 @all", "released 1 claim.")
	w.wantStarts(1)
	w.wantComments(key, "`2.4 @all`")
	events := w.run(0, "export", "--events")
	wantContains(t, events, "deployed,,operator", "claim_released,deployed,operator", "www.shop.example 2.4 @all")
	daemon.terminate()
	wantAbsent(t, "the audit trail and the log", events+daemon.stderr.String(), "s3cret")
}
