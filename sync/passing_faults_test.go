package sync

import (
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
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
