package sync

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// run starts the engine on its schedule. The result stops it.
func (w *world) run() (stop func()) {
	w.start()
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.engine.Run(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

func TestReloadWithAHoldStopsAnImportWithinASecond(t *testing.T) {
	const findings = 120
	for name, c := range map[string]struct {
		pace, dialect string
		fault         func(*http.Request) sandbox.Fault
	}{
		"unpaced":               {pace: "0", dialect: "github"},
		"waiting for the pacer": {pace: "360", dialect: "github"},
		"between bulk creates":  {pace: "360", dialect: "cloud"},
		// The batch is split, so that one call makes many requests, and each waits for its turn.
		"within a batch": {pace: "1800", dialect: "cloud", fault: func(r *http.Request) sandbox.Fault {
			if !sandbox.IsWrite(r) {
				return nil
			}
			return sandbox.Answer(http.StatusForbidden, "<html>blocked", "Content-Type", "text/html")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r, session := w.remotes[0], w.session()
				for range findings {
					w.add(session, w.token("Issue"))
				}
				w.amend = func(config string) string {
					return strings.Replace(config, "approvers:", "writes_per_hour: "+c.pace+", approvers:", 1) + "schedule: \"@every 1h\"\n"
				}
				r.gate.Inject(c.fault)
				defer w.run()()
				for r.gate.Take().Writes == 0 {
					time.Sleep(100 * time.Millisecond)
				}
				time.Sleep(500 * time.Millisecond)
				w.routeKeys = ", hold: true"
				w.must(w.engine.Reload(w.config()))
				time.Sleep(time.Second)
				r.gate.Take()
				time.Sleep(time.Minute)
				synctest.Wait()
				got := w.status()
				if late := r.gate.Take().Writes; late > 0 || got.Unrouted["held"] == 0 || got.Unrouted["held"]+len(r.Tickets()) != findings || !got.Healthy {
					t.Errorf("%d writes after the brake, and %d tickets; %+v", late, len(r.Tickets()), got)
				}
			}, c.dialect)
		})
	}
}

func TestReloadOfTheSameSettingsLetsTheCycleGoOn(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.add(w.session(), "Injection")
		w.start()
		w.platformGate.Inject(func(*http.Request) sandbox.Fault {
			w.must(w.engine.Reload(w.config()))
			return nil
		})
		w.cycle()
		w.wantTickets(w.remotes[0], 1)
	}, "github")
}
