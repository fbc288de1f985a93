package sync

// These tests hold that retests wait for their deployment, and take turns on a host.

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/sync/internal/ledger"
)

const shopHost = "www.shop.example"

// deploys has a pipeline report a deployment, with no daemon, and checks how many claims that releases.
func (w *world) deploys(target, version string, released int) (answer report.Deployment) {
	w.t.Helper()
	w.inProcess(func(ctx context.Context) {
		var err error
		answer, err = w.engine.Deployed(ctx, target, version, "pipeline")
		w.must(err)
	})
	if answer.Released != released {
		w.t.Fatalf("want %d released: %+v\n%s", released, answer, &w.story)
	}
	return answer
}

func (w *world) wantComments(id string, n int) {
	w.t.Helper()
	var ours []string
	for _, c := range w.ticket(id).Comments {
		if c.Author == sandbox.Bot {
			ours = append(ours, c.Body)
		}
	}
	if len(ours) != n {
		w.t.Fatalf("want %d comments of ours: %q", n, ours)
	}
}

// wantStarts checks how often each session that was bought has been started.
func (w *world) wantStarts(want ...int) {
	w.t.Helper()
	var got []int
	for _, s := range w.bought() {
		got = append(got, s.Starts)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("the sessions were started %v times, want %v\n%s", got, want, &w.story)
	}
}

// pentests has a pentest of the shop for each scope report a bug of its own, and makes a cycle.
func (w *world) pentests(scopes ...string) (ids []string) {
	for _, scope := range scopes {
		session := w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://" + shopHost, Scope: scope})
		ids = append(ids, w.add(session, w.token("Issue")))
	}
	w.step()
	return ids
}

func (w *world) claimAll(ids ...string) {
	for _, id := range ids {
		w.remotes[0].Close(sandbox.Engineer, w.ticket(id).Key, sandbox.Fixed)
	}
	w.step()
}

func TestDelayCountsFromTheFirstDeploymentThroughALostStateFile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 1h, after: deploy"
		id := w.file(1)[0]
		w.claimFix(id)
		w.wantTicket(w.ticket(id), false, "awaiting-deploy")
		if status := w.status(); status.Waiting["awaiting-deploy"] != 1 || status.Retests.Claims != 1 || len(status.Attention) > 0 {
			w.t.Errorf("status is %+v", status)
		}
		w.wantRebuilt()
		time.Sleep(72 * time.Hour)
		w.deploys("HTTPS://WWW.Shop.Example./", "", 1)
		w.wantTicket(w.ticket(id), false)
		w.wantRebuilt()
		time.Sleep(50 * time.Minute)
		w.deploys(shopHost, "", 0)
		w.wantStatus("OPEN", id)
		time.Sleep(11 * time.Minute)
		w.step()
		w.wantStarted(1)
		w.wantRebuilt()
		w.retestEnds(map[string]platformsim.Outcome{id: platformsim.Fixed})
		w.wantComments(id, 2)
	})
}

func TestCloseAndDeploymentKeepTheirOrderWithinASecond(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 0s, after: deploy"
		ids := w.file(2)
		keys := []string{w.ticket(ids[0]).Key, w.ticket(ids[1]).Key}
		w.instant = true
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Minute)))
		for _, step := range []func(){
			func() { w.deploys(shopHost, "", 0) },
			func() { w.remotes[0].Close(sandbox.Engineer, keys[0], sandbox.Fixed) },
			func() { w.inProcess(func(ctx context.Context) { _, _ = w.engine.Once(ctx, false) }) },
			func() { w.wantStarts() },
		} {
			time.Sleep(10 * time.Millisecond)
			step()
		}
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Minute + 10*time.Millisecond)))
		w.remotes[0].Close(sandbox.Engineer, keys[1], sandbox.Fixed)
		time.Sleep(10 * time.Millisecond)
		w.deploys(shopHost, "", 2)
		w.wantStarts(1)
		w.wantComments(ids[1], 0)
	}, "github", "dc")
}

func TestDeploymentDuringAnOutageIsActedOnAfterIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s, after: deploy"
		ids := w.file(3)
		keys := []string{w.ticket(ids[1]).Key, w.ticket(ids[2]).Key}
		w.claimFix(ids[0])
		fail(w.remotes[0].gate, ".")
		fail(w.platformGate, ".")
		w.remotes[0].Close(sandbox.Engineer, keys[0], sandbox.Fixed)
		time.Sleep(time.Minute)
		w.deploys(shopHost, "`2.4` @all", 1)
		time.Sleep(time.Minute)
		w.remotes[0].Close(sandbox.Engineer, keys[1], sandbox.Fixed)
		w.remotes[0].gate.Inject(nil)
		w.platformGate.Inject(nil)
		w.pass(time.Hour, 20*time.Minute)
		w.wantStatus("IN_RETEST", ids[0], ids[1])
		w.wantStatus("OPEN", ids[2])
		w.wantSaid(w.ticket(ids[0]), "2.4", "started by a person")
		w.wantComments(ids[0], 2)
		w.wantRebuilt()
	}, "cloud", "github")
}

func TestTimeoutAndDeployedCommandAreEachAnsweredOnce(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 0s, after: deploy"
		ids := w.file(2)
		w.claimAll(ids...)
		w.says(sandbox.Engineer, ids[0], "/deployed")
		w.wantStatus("IN_RETEST", ids[0])
		w.retestEnds(map[string]platformsim.Outcome{ids[0]: platformsim.Fixed})
		w.wantComments(ids[0], 3)
		time.Sleep(14*24*time.Hour - time.Hour)
		w.wantRebuilt()
		w.wantStatus("OPEN", ids[1])
		time.Sleep(time.Hour)
		w.step()
		w.wantStarts(1, 1)
		w.wantSaid(w.ticket(ids[1]), "No deployment was reported")
		w.wantRebuilt()
		w.wantComments(ids[1], 2)
	}, "dc", "github")
}

func TestDaemonActsOnAReportAtOnceAndMergesAStream(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest, w.instant = "mode: run, delay: 0s, after: deploy", true
		w.amend = func(text string) string { return text + "schedule: '@every 6h'\n" }
		key := w.ticket(w.file(1)[0]).Key
		var cycles atomic.Int64
		w.engine.options.OnCycle = func(report.Summary) { cycles.Add(1) }
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() { w.engine.Run(ctx); close(stopped) }()
		defer func() { stop(); <-stopped }()
		time.Sleep(2 * time.Hour) // The repository has gone idle.
		w.remotes[0].Close(sandbox.Engineer, key, sandbox.Fixed)
		time.Sleep(time.Minute)
		if answer, err := w.engine.Deployed(ctx, shopHost, "", "pipeline"); err != nil || answer.Released != 1 {
			t.Fatalf("%+v, %v", answer, err)
		}
		w.wantStarts(1)

		cycles.Store(0)
		for range 120 {
			go func() { _, _ = w.engine.Deployed(ctx, shopHost, "", "pipeline") }()
			time.Sleep(500 * time.Millisecond)
		}
		time.Sleep(time.Minute)
		if n := cycles.Load(); n < 3 || n > demandBurst+4 {
			t.Errorf("a minute of reports made %d cycles", n)
		}

		w.platformGate.Inject(func(*http.Request) sandbox.Fault {
			return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }
		})
		began := time.Now()
		if _, err := w.engine.Deployed(ctx, shopHost, "", "pipeline"); err != nil || time.Since(began) > deployedWait {
			t.Errorf("with a hung cycle, the answer took %v: %v", time.Since(began), err)
		}
	}, "github")
}

func TestWhatASenderCanStoreIsBounded(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(1)
		if warning := w.deploys("ww.shop.example", "1", 0).Warning; !strings.HasSuffix(warning, "the nearest is "+shopHost) {
			t.Errorf("the warning is %q", warning)
		}
		for i := range 2100 {
			target := shopHost
			if i < 110 {
				target = fmt.Sprintf("host%d.example", i)
			}
			_, err := w.engine.RecordDeployment(target, "1", "pipeline")
			w.must(err)
			time.Sleep(time.Millisecond)
		}
		var hosts, deployments, lines int
		w.must(ledger.View(w.store, func(tx *ledger.Tx) {
			for _, kept := range ledger.Deployments.All(tx, "") {
				hosts, deployments = hosts+1, deployments+len(kept)
			}
		}))
		w.must(w.engine.Events(time.Time{}, time.Time{}, func(e report.Event) error {
			if e.Event == "deployed" && e.Actor == "pipeline" && strings.Contains(e.Detail, ".example 1") {
				lines++
			}
			return nil
		}))
		if hosts != 101 || deployments != 200 || lines != 2000 {
			t.Errorf("%d hosts, %d deployments and %d lines of the audit trail", hosts, deployments, lines)
		}
	}, "dc")
}

func TestScopesAreComparedAsTheyAreAtThePurchase(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		ids := w.pentests("The shop.", "The shop.", "The shop.", "The shop.")
		sessions := w.platform.Sessions()
		w.onPlatform("PATCH", "/sessions/"+sessions[1].ID, `{"scope":"The shop, but not the till."}`)
		fail(w.platformGate, "GET .*/sessions/"+sessions[0].ID+"$")
		w.claimAll(ids...)
		var got []string
		for _, s := range w.bought() {
			scope, _, _ := strings.Cut(s.Scope, "\n")
			got = append(got, fmt.Sprint(scope, len(w.platform.Retested(s.ID))))
		}
		if all := strings.Join(got, " "); len(got) != 2 || !strings.Contains(all, "The shop.2") || !strings.Contains(all, "till.1") {
			t.Errorf("scopes, with the number of their findings: %q", got)
		}
	}, "dc")
}

func TestTurnsHoldThroughALostAnswerAndALostStateFile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		ids := w.pentests("The shop.", "The till.", "The API.")
		dropped := false
		w.platformGate.Inject(func(r *http.Request) sandbox.Fault {
			if dropped || r.Method == http.MethodPost || !sandbox.IsWrite(r) {
				return nil
			}
			dropped = true
			return sandbox.AfterEffect(sandbox.Drop)
		})
		w.claimAll(ids...)
		w.minutes(3)
		w.wantStarts(1, 0, 0)
		w.wantRebuilt()
		w.wantStarts(1, 0, 0)
		w.platform.DeleteSession(w.bought()[0].ID)
		w.minutes(2)
		w.wantStarts(1, 0)
		time.Sleep(2 * time.Hour) // The second is overdue.
		w.step()
		w.wantStarts(1, 1)
		w.wantComments(w.platform.Retested(w.bought()[1].ID)[0], 1)
		if !dropped {
			w.t.Error("no answer was lost")
		}
	}, "dc")
}

func TestApproversRetestWaitsForAnotherShardsAndThenStarts(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		w.amend = func(text string) string {
			return strings.Replace(text, "recheck:", "projects: [Storefront], recheck:", 1)
		}
		id := w.file(1)[0]
		other := w.platform.AddSession(platformsim.Session{
			ProjectID: w.platform.AddProject("Payments", nil), Address: "https://WWW.shop.example:8443/pay",
			Type: "retest", Status: "active_auto", Scope: "findingsync/1 retest o=f.c.i run=1",
		})
		w.claimFix(id)
		w.says(sandbox.Approver, id, "/retest")
		w.wantSaid(w.ticket(id), "Retest requested", "for its turn")
		w.wantRebuilt()
		w.wantStarts(0)
		w.platform.SetSessionStatus(other, "complete")
		w.step()
		w.wantStarts(1)
		w.wantComments(id, 2)
	}, "github")
}
