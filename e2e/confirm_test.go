package e2e

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestAnotherAccountIsConfirmedWhileTheDaemonRuns(t *testing.T) {
	w := gitHubWorld(t)
	w.addAndFile("First")
	w.platform.Set(func(o *platformsim.Options) { o.AccountID = "another-account" })
	w.add("Second")
	w.writes()
	daemon := w.daemon()
	daemon.until("the question", func() bool { return w.status().AttentionBy["account_changed"] == 1 })
	wantContains(t, w.run(1, "check"), "another-account", "findingsync confirm account_changed")
	w.wantRefused(1, "nothing needs attention", "confirm", "findings_vanished")
	w.wantRefused(2, "cannot be confirmed", "confirm", "anything")
	if n := w.writes(); n > 0 {
		t.Errorf("%d writes before the answer", n)
	}
	w.run(0, "confirm", "account_changed")
	if len(w.Tickets()) != 2 || !w.status().Healthy {
		t.Errorf("%d tickets; status %+v", len(w.Tickets()), w.status())
	}
	w.run(0, "check")
}
