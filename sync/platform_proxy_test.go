package sync

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// proxyAnswers are what proxies, gateways and firewalls send in place of the platform.
var proxyAnswers = map[string]sandbox.Fault{
	"404 page":     sandbox.Answer(404, "<html><h1>404 Not Found</h1></html>"),
	"404 text":     sandbox.Answer(404, "404 page not found\n"),
	"404 empty":    sandbox.Answer(404, ""),
	"404 JSON":     sandbox.Answer(404, `{"message":"no Route matched with those values"}`),
	"403 page":     sandbox.Answer(403, "<html>Request blocked</html>"),
	"403 JSON":     sandbox.Answer(403, `{"message":"Forbidden"}`),
	"400 text":     sandbox.Answer(400, "Bad Request"),
	"405 page":     sandbox.Answer(405, "<html>Not Allowed</html>"),
	"409 page":     sandbox.Answer(409, "<!DOCTYPE html>DNS resolution error"),
	"302 to login": sandbox.Answer(302, "", "Location", "/login"),
}

// intercept answers so many of the platform's requests whose method and path match, and returns how many are left.
func (w *world) intercept(pattern string, times int, answer sandbox.Fault) (left *int) {
	match := regexp.MustCompile(pattern)
	w.platformGate.Inject(func(r *http.Request) sandbox.Fault {
		if times == 0 || !match.MatchString(r.Method+" "+r.URL.Path) {
			return nil
		}
		times--
		return answer
	})
	return &times
}

// comments returns the text of all comments in the first tracker.
func (w *world) comments() (text string) {
	for _, ticket := range w.remotes[0].Tickets() {
		for _, comment := range ticket.Comments {
			text += plain(comment.Body) + "\n"
		}
	}
	return text
}

func TestOneAnswerOfAProxyCostsNoClaim(t *testing.T) {
	for step, pattern := range map[string]string{
		"read the finding": "GET .*/findings/[^/]+$", "move": "POST .*/transition$", "read the origin": "GET .*/sessions/[^/]+$",
		"create": "POST .*/sessions$", "read the retest": "GET .*/events$", "start": "PATCH .*/status$",
	} {
		for name, answer := range proxyAnswers {
			t.Run(step+"/"+name, func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					w.file(1)
					left := w.intercept(pattern, 1, answer)
					w.closeFirst()
					w.minutes(4)
					w.wantStarted(1)
					if said, attention := w.comments(), w.status().Attention; *left > 0 || said != "" || len(attention) > 0 {
						t.Errorf("%d answers unused; comments %q; attention %+v", *left, said, attention)
					}
				}, "github")
			})
		}
	}
}

func TestGatewayThatAnswersAllButTheAccountsReadCostsNoClaim(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(1)
		moved := false
		w.platformGate.Inject(when(func(r *http.Request) bool {
			moved = moved || strings.HasSuffix(r.URL.Path, "/transition")
			return moved && !strings.HasSuffix(r.URL.Path, "/me")
		}, proxyAnswers["404 JSON"]))
		w.closeFirst()
		w.minutes(1)
		w.platformGate.Inject(nil)
		w.minutes(10)
		if said := w.comments(); said != "" {
			t.Errorf("comments %q", said)
		}
		w.wantStarted(1)
	}, "github")
}

func TestProxyThatKeepsAnsweringDeletesNothing(t *testing.T) {
	for name, answer := range proxyAnswers {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.file(1)
				w.closeFirst()
				w.minutes(1)
				w.intercept("/(sessions|findings)/", -1, answer)
				w.minutes(10)
				if attention := w.status().Attention; len(attention) == 0 || !strings.Contains(attention[0].Remedy, "proxy") {
					t.Errorf("attention %+v", attention)
				}
				w.platformGate.Inject(nil)
				w.pass(20*time.Minute, 5*time.Minute)
				if said, status := w.comments(), w.status(); said != "" || len(status.Attention) > 0 || len(status.Retests.Sessions) != 1 {
					t.Errorf("comments %q; status %+v", said, status)
				}
			}, "github")
		})
	}
}

func TestDeletionIsToldWhateverJSONThePlatformAnswersWith(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.file(2)[0]
		w.platform.DeleteFinding(id)
		w.intercept(id+"|/projects/", -1, sandbox.Answer(404, `{"error":{"code":"not_found"}}`))
		w.minutes(5)
		if said := w.comments(); strings.Count(said, "no longer on the pentest platform") != 1 {
			t.Errorf("comments %q", said)
		}
	}, "github")
}

func TestStartThatAProxyKeepsStoppingBacksOffAndNeedsAttention(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(1)
		left := w.intercept("^PATCH ", 100, proxyAnswers["405 page"])
		w.closeFirst()
		w.minutes(30)
		if attention := w.status().Attention; *left < 90 || len(attention) != 1 || !strings.Contains(attention[0].Remedy, "proxy") {
			t.Errorf("sent %d times; attention %+v", 100-*left, attention)
		}
		w.platformGate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		if w.wantStarted(1); len(w.status().Attention) > 0 {
			t.Errorf("attention %+v", w.status().Attention)
		}
	}, "github")
}
