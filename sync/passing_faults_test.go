package sync

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// These tests hold that the work done before a failure is kept.

// rationFor answers 429 for a while after every so many requests, as Data Center's token bucket does.
func rationFor(gate *sandbox.Gate, requests int, pause time.Duration) {
	var until time.Time
	used := 0
	gate.Inject(func(*http.Request) sandbox.Fault {
		if used == requests {
			used, until = 0, time.Now().Add(pause)
		}
		if time.Now().Before(until) {
			return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", strings.TrimSuffix(pause.String(), "s"))
		}
		used++
		return nil
	})
}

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
				rationFor(r.gate, 25, pause)
				w.minutes(minutes)
				if got := w.countWithStatus(ids, "IN_RETEST"); got != len(ids) {
					t.Errorf("%d of %d closes were handled", got, len(ids))
				}
			}, "dc", "github")
		})
	}
}

func TestAFirstScanSurvivesAFailureOfEveryFewReads(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"502": sandbox.Answer(http.StatusBadGateway, "<html>"), "dropped": sandbox.Drop} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, reads := w.remotes[0], 0
				for range 600 {
					r.Comment(sandbox.Engineer, r.File(sandbox.Engineer, r.place, "Theirs", ""), "A remark")
				}
				r.gate.Inject(func(request *http.Request) sandbox.Fault {
					if sandbox.IsWrite(request) {
						return nil
					}
					reads++
					if reads%4 == 0 {
						return fault
					}
					return nil
				})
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

// firewall answers every request whose body has a text with a fault.
func firewall(gate *sandbox.Gate, text string, fault sandbox.Fault) {
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.Body == nil {
			return nil
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(text)) {
			return fault
		}
		return nil
	})
}
