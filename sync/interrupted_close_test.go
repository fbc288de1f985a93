package sync

import (
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

// A workflow can lead to a close only through a status that asks for a retest. Our own step into it is no claim.
func TestACloseThatStopsInARetestStatusIsFinished(t *testing.T) {
	for name, cause := range map[string]func(w *world, finding, key, otherKey string){
		"fixed": func(w *world, finding, _, _ string) { w.platform.SetStatus(finding, "REMEDIATED", "tester", "") },
		"merged": func(w *world, _, key, otherKey string) {
			w.remotes[0].Comment(sandbox.Approver, key, "/duplicate "+otherKey)
		},
	} {
		dialects := []string{"cloud", "azure"}
		if name == "merged" { // Azure Boards resolves a duplicate as one, which asks for no retest.
			dialects = dialects[:1]
		}
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r, halfWay := w.remotes[0], "Ready for Retest"
				if sim, isAzure := r.Desk.(*azuresim.Server); isAzure {
					sim.AddProject("Formal", azuresim.CMMI)
					r.into, halfWay = "Formal", "Resolved"
				} else {
					project := jirasim.Standard("QA")
					for i, transition := range project.Transitions {
						if transition.Resolution != "" {
							project.Transitions[i].From = []string{halfWay}
						}
					}
					r.Desk.(*jirasim.Server).AddProject(project)
					r.into = project.Key
					w.routeKeys = ", workflow: {retest_on: [Ready for Retest], done: [Ready for Retest, Done], not_planned: [Ready for Retest, Risk Accepted]}"
				}
				finding := w.file(1)[0]
				w.file(1)
				key := r.Tickets()[0].Key
				r.gate.Inject(func(req *http.Request) sandbox.Fault {
					if sandbox.IsWrite(req) && r.Ticket(key).Status == halfWay {
						return sandbox.Answer(http.StatusServiceUnavailable, "{}")
					}
					return nil
				})
				cause(w, finding, key, r.Tickets()[1].Key)
				w.minutes(5)
				if got := r.Ticket(key).Status; got != halfWay {
					t.Fatalf("the close stopped in %q\n%s", got, &w.story)
				}
				r.gate.Inject(nil)
				w.minutes(10)
				if got := r.Ticket(key); got.Closed == "" || len(w.bought()) > 0 {
					t.Errorf("it is in %q, after %d retests\n%s", got.Status, len(w.bought()), &w.story)
				}
				w.wantAttention()
			}, dialects...)
		})
	}
}
