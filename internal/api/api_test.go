package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/openapi"
)

const (
	deployer    = "canary-of-the-pipeline"
	idler       = "canary-without-a-right"
	reader      = "canary-of-the-dashboard"
	gatekeeper  = "canary-of-the-gate"
	deployments = "/api/v1/deployments"
	goodBody    = `{"target": "app.example"}`
)

// site is the API, with an engine that notes its calls.
type site struct {
	t       *testing.T
	handler http.Handler
	tokens  []config.Token
	log     bytes.Buffer
	calls   []string
	judge   *openapi.Judge
	// contentType is that of the requests, by default as from curl -d.
	contentType string

	// What the engine answers.
	total int
	gate  report.Gate
	err   error
}

func newSite(t *testing.T) *site {
	s := &site{t: t, contentType: "application/x-www-form-urlencoded", tokens: []config.Token{
		token("ci", deployer, config.RightDeploy), token("idle", idler), token("board", reader, config.RightRead), token("gate", gatekeeper, config.RightGate),
	}}
	s.handler, s.judge = judged(t, Handler(Options{Engine: s, Tokens: func() []config.Token { return s.tokens }, Log: slog.New(slog.NewTextHandler(&s.log, nil))}))
	t.Cleanup(func() {
		if strings.Contains(s.log.String(), "canary") {
			t.Errorf("a token is in the log:\n%s", &s.log)
		}
	})
	return s
}

func token(name, value string, can ...config.Right) config.Token {
	return config.Token{Name: name, Can: can, Secret: func() (string, error) { return value, nil }}
}

func (s *site) Deployed(_ context.Context, target, version, by string) (report.Deployment, error) {
	s.calls = append(s.calls, target+"|"+version+"|"+by)
	return report.Deployment{Target: target, At: someTime, Released: 2}, s.err
}

func (s *site) send(method, path, authorization, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	r.Header.Set("Authorization", authorization)
	r.Header.Set("Content-Type", s.contentType)
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) post(token, body string) *httptest.ResponseRecorder {
	return s.send(http.MethodPost, deployments, "Bearer "+token, body)
}

// wantRefusal checks the status, and that the body is JSON with an error, a remedy and the given words.
func (s *site) wantRefusal(w *httptest.ResponseRecorder, status int, words string) {
	s.t.Helper()
	var got refusal
	err := json.Unmarshal(w.Body.Bytes(), &got)
	if err != nil || w.Code != status || w.Header().Get("Content-Type") != "application/json" ||
		got.What == "" || got.Remedy == "" || !strings.Contains(got.Error(), words) || strings.Contains(got.Error(), "canary") {
		s.t.Errorf("got %d %s, want %d with %q", w.Code, w.Body, status, words)
	}
}

func (s *site) wantCalls(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.calls, want) {
		s.t.Errorf("the engine got %q, want %q", s.calls, want)
	}
}

func TestOnlyAValidTokenLearnsWhichPathsAndMethodsExist(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
	}{
		{"GET", deployments, 405}, {"OPTIONS", deployments, 405}, {"POST", deployments + "/", 404}, {"POST", "/" + deployments, 404},
		{"POST", "/api/v2/deployments", 404}, {"GET", "/api", 404}, {"GET", "/api/../metrics", 404}, {"GET", "/api/%2e%2e/metrics", 404},
	} {
		s := newSite(t)
		s.wantRefusal(s.send(c.method, c.path, "", goodBody), 401, "no token")
		s.wantRefusal(s.send(c.method, c.path, "Bearer canary", goodBody), 401, "not accepted")
		w := s.send(c.method, c.path, "Bearer "+deployer, goodBody)
		s.wantRefusal(w, c.status, "POST")
		if allow := w.Header().Get("Allow"); (allow == "POST") != (c.status == 405) {
			t.Errorf("%s %s: Allow is %q", c.method, c.path, allow)
		}
		s.wantCalls()
	}
}

func TestEveryRouteNeedsItsRightAndIsDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	s := newSite(t)
	for _, rt := range routes {
		right := "Any"
		if rt.path != documentPath {
			right = "`" + string(rt.needs[0]) + "`"
			s.wantRefusal(s.send(rt.method, rt.path, "Bearer "+idler, goodBody), 403, "the token idle lacks the right "+string(rt.needs[0]))
		}
		if row := fmt.Sprintf("| `%s %s` | %s", rt.method, rt.path, right); !bytes.Contains(manual, []byte(row)) {
			t.Errorf("docs/api.md lacks the row %s", row)
		}
	}
	s.wantCalls()
}

func TestAFailuresCauseGoesToTheLogAndNotToTheCaller(t *testing.T) {
	s := newSite(t)
	s.err = errors.New("write /var/lib/state.db: disk full")
	w := s.post(deployer, goodBody)
	s.wantRefusal(w, 500, "log")
	if strings.Contains(w.Body.String(), "state.db") || !strings.Contains(s.log.String(), "disk full") {
		t.Errorf("reply %s, log %s", w.Body, &s.log)
	}
}
