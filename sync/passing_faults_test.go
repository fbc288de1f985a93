package sync

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

// These tests hold that the work done before a failure is kept.

func (w *world) countWithStatus(ids []string, status string) (n int) {
	for _, id := range ids {
		if w.platform.Finding(id).Status == status {
			n++
		}
	}
	return n
}

func TestClosesAreHandledUnderARateLimitSmallerThanOneBatch(t *testing.T) {
	for pause, minutes := range map[time.Duration]int{time.Second: 2, 50 * time.Second: 12} {
		t.Run(pause.String(), func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				ids, r := w.file(40), w.remotes[0]
				w.minutes(6)
				for _, ticket := range r.Tickets() {
					r.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
				}
				r.gate.Inject(tokenBucket(25, pause))
				w.minutes(minutes)
				if got := w.countWithStatus(ids, "IN_RETEST"); got != len(ids) {
					t.Errorf("%d of %d closes were handled", got, len(ids))
				}
			}, "dc", "github")
		})
	}
}

func TestAFirstScanSurvivesAFailureOfEveryFewReads(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"502": badGateway, "dropped": sandbox.Drop} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				for range 600 {
					r.Comment(sandbox.Engineer, r.File(sandbox.Engineer, r.place, "Theirs", ""), "A remark")
				}
				r.gate.Inject(everyFewReads(4, fault))
				w.file(1)
				w.wantTickets(r, 601)
			})
		})
	}
}

func TestARateLimitOnTheReadAfterAWriteIsObeyed(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, written := w.remotes[0], false
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			if written {
				return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "900")
			}
			written = sandbox.IsWrite(request)
			return nil
		})
		w.file(1)
		r.gate.Inject(nil)
		r.gate.Take()
		w.minutes(14)
		if sent := r.gate.Take().Requests; sent > 0 {
			t.Errorf("%d requests were sent before the limit ended", sent)
		}
		w.minutes(10)
		w.wantTickets(r, 1)
	}, "cloud", "dc")
}

func TestAFailedReadByKeyDoesNotMakeAnImportedTicketUnreachable(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{
		"rate limit": sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "900"),
		"outage":     sandbox.Answer(http.StatusBadGateway, "{}"),
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r, finding := w.remotes[0], w.file(1)[0]
				// Without its marker, only its key leads to the ticket.
				r.Desk.(*jirasim.Server).RemoveMarker(sandbox.Engineer, "SEC-1")
				w.pass(15*time.Minute, 5*time.Minute)
				r.imported(sandbox.Import{Tickets: sandbox.Fresh})
				r.gate.Inject(func(request *http.Request) sandbox.Fault {
					if strings.HasSuffix(request.URL.Path, "/issue/SEC-1") {
						return fault
					}
					return nil
				})
				w.platform.SetStatus(finding, "REMEDIATED", "tester", "Verified.")
				w.fullCycle()
				if paused := !w.status().Trackers[0].PausedUntil.IsZero(); paused != (name == "rate limit") {
					t.Errorf("paused: %v", paused)
				}
				r.gate.Inject(nil)
				w.minutes(20)
				if got := r.Ticket("SEC-1"); got.Closed != sandbox.Fixed {
					t.Errorf("the ticket was not closed: %+v", got)
				}
				w.wantAttention()
			}, "cloud", "dc")
		})
	}
}
