package sync

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that events keep their order when clocks disagree, or count only whole seconds.

// skew shifts the times in the platform's records, and that in its Date header.
func (w *world) skew(rows, date time.Duration) {
	const layout = "2006-01-02T15:04:05.000000Z"
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z`)
	w.platformGate.Inject(func(*http.Request) sandbox.Fault {
		return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			body := stamp.ReplaceAllStringFunc(reply.Body.String(), func(text string) string {
				at, _ := time.Parse(layout, text)
				return at.Add(rows).Format(layout)
			})
			sandbox.Answer(reply.Code, body, "Content-Type", "application/json", "Date", time.Now().Add(date).UTC().Format(http.TimeFormat))(out, r, next)
		}
	})
}

func TestOldReopeningDoesNotUndoAFixWhenThePlatformsClockIsBehind(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.skew(-5*time.Minute, -5*time.Minute)
		id, r := w.file(1)[0], w.remotes[0]
		key := r.Tickets()[0].Key
		r.Close(sandbox.Engineer, key, sandbox.NotPlanned)
		w.minutes(1)
		r.Reopen(sandbox.Engineer, key)
		w.minutes(3)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.minutes(8)
		if got := w.platform.Finding(id).Status; got != "REMEDIATED" || r.Ticket(key).Closed != sandbox.Fixed {
			t.Errorf("the finding is %s, and the ticket %q", got, r.Ticket(key).Closed)
		}
	})
}

func TestSessionIsStartedWhenThePlatformsRowsAreAheadOfItsDateHeader(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.skew(3*time.Second, 0)
		w.file(1)
		w.closeFirst()
		w.minutes(1)
		w.wantStarted(1)
	}, "github")
}

func TestChangesWithinTheSecondOfFilingAreToldWhenThePlatformHasWholeSeconds(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.TimeLayout = time.RFC3339 })
		time.Sleep(time.Millisecond)
		id, r := w.add(w.session(), "Injection"), w.remotes[0]
		w.instant = true
		w.cycle()
		for _, status := range []string{"REMEDIATED", "OPEN"} {
			time.Sleep(100 * time.Millisecond)
			w.platform.SetStatus(id, status, "tester", "now "+status)
			w.fullCycle()
		}
		if got := r.Tickets()[0]; got.Closed != "" || len(got.Comments) != 2 {
			t.Errorf("closed as %q, with the comments %+v", got.Closed, got.Comments)
		}
	})
}

func TestStatusThatChangesBackWhileItsHistoryIsReadIsTold(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "REMEDIATED", "tester", "first word")
		w.fullCycle()
		flapped := false
		w.platformGate.Inject(func(request *http.Request) sandbox.Fault {
			if flapped || !strings.HasSuffix(request.URL.Path, "/history") {
				return nil
			}
			flapped = true
			return func(out http.ResponseWriter, request *http.Request, next http.Handler) {
				w.platform.SetStatus(id, "OPEN", "tester", "second word")
				next.ServeHTTP(out, request)
				time.Sleep(time.Millisecond)
				w.platform.SetStatus(id, "REMEDIATED", "tester", "last word")
			}
		})
		time.Sleep(time.Minute)
		r.Comment(sandbox.Approver, r.Tickets()[0].Key, "/accept-risk fine")
		w.minutes(3)
		if text := r.tracked()[0].text; !flapped || !strings.Contains(text, "last word") {
			t.Errorf("flapped: %v; the ticket says %s", flapped, text)
		}
	}, "github")
}

func TestCloseInTheSecondOfAFailedVerdictIsReopened(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.TimeLayout = time.RFC3339 })
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "IN_RETEST", "tester", "looking again")
		w.minutes(5)
		w.platform.SetStatus(id, "OPEN", "tester", "still there")
		w.closeFirst()
		w.minutes(5)
		if got := r.Tickets()[0]; got.Closed != "" || len(w.bought()) > 0 {
			t.Errorf("closed as %q, with %d sessions bought", got.Closed, len(w.bought()))
		}
	}, "github")
}
