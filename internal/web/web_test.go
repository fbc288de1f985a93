package web

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/pages"
	"github.com/findingsync/findingsync/internal/report/reporttest"
	"github.com/findingsync/findingsync/trackers"
)

func TestProbesFollowOnlyTheirOwnCheck(t *testing.T) {
	var alive, ready error
	opts := serving(reporttest.FullStatus()) // a tracker is failing
	opts.Alive, opts.Ready = func() error { return alive }, func() error { return ready }
	expect := func(health, readiness int) {
		t.Helper()
		if h, r := answer(opts, request("/healthz")).Code, answer(opts, request("/readyz")).Code; h != health || r != readiness {
			t.Errorf("healthz %d and readyz %d, want %d and %d", h, r, health, readiness)
		}
	}
	expect(200, 200)
	ready = errors.New("starting")
	expect(200, 503)
	alive, ready = errors.New("the loop is stuck"), nil
	expect(503, 200)
	wantAll(t, answer(opts, request("/healthz")).Body.String(), "the loop is stuck")
}

func TestOnlyKnownRoutesAreServed(t *testing.T) {
	post := request("/")
	post.Method = http.MethodPost
	if code := answer(serving(reporttest.FullStatus()), post).Code; code != 405 {
		t.Errorf("POST /: %d", code)
	}
	if code := answer(serving(reporttest.FullStatus()), request("/page.html")).Code; code != 404 {
		t.Errorf("GET /page.html: %d", code)
	}
}

func TestPageWithoutPasswordNeedsLoopbackTwice(t *testing.T) {
	for _, c := range []struct {
		listen, host string
		want         int
	}{
		{"127.0.0.1:9785", "127.0.0.1:9785", 200},
		{"127.0.0.1:9785", "LocalHost", 200},
		{"localhost:9785", "127.0.0.2:8000", 200},
		{"[::1]:9785", "[::1]:9785", 200},
		{"[::1]:80", "[::1]", 200},
		{"127.0.0.1:9785", "status.example:9785", 403},
		{"127.0.0.1:9785", "localhost.example", 403},
		{"127.0.0.1:9785", "127.0.0.1.example", 403},
		{"127.0.0.1:9785", "", 403},
		{"0.0.0.0:9785", "localhost:9785", 403},
		{":9785", "localhost:9785", 403},
		{"[::]:9785", "[::1]:9785", 403},
		{"192.0.2.1:9785", "localhost:9785", 403},
		{"", "localhost", 403},
	} {
		opts, r := serving(reporttest.FullStatus()), request("/")
		opts.Listen, r.Host = c.listen, c.host
		opts.Password = func() trackers.Secret { return nil }
		w := answer(opts, r)
		if shown := strings.Contains(w.Body.String(), "SQL injection"); w.Code != c.want || shown != (c.want == 200) {
			t.Errorf("listen %q, Host %q: %d with findings shown %v, want %d", c.listen, c.host, w.Code, shown, c.want)
		}
	}
}

func TestEveryPageIsGuardedAndMayLoadNothing(t *testing.T) {
	for pattern := range (pages.Site{}).Routes() {
		path := strings.NewReplacer("GET ", "", "{$}", "", "{id}", "f1").Replace(pattern)
		opts, r := serving(reporttest.FullStatus()), request(path)
		opts.Listen = ":9785"
		closed := answer(opts, r)
		opts.Password = func() trackers.Secret { return func() (string, error) { return "secret", nil } }
		asking := answer(opts, r)
		r.SetBasicAuth("anyone", "secret")
		open := answer(opts, r)
		if closed.Code != 403 || asking.Code != 401 || open.Code != 200 {
			t.Errorf("%s: %d with no password set, %d with none given, and %d with it", path, closed.Code, asking.Code, open.Code)
		}
		wantNone(t, closed.Body.String()+asking.Body.String(), "SQL injection")
		wantAll(t, open.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		wantAll(t, open.Header().Get("Cache-Control"), "no-store")
	}
}

func TestPasswordIsReadForEachRequest(t *testing.T) {
	password, failure := "first", error(nil)
	opts := serving(reporttest.FullStatus())
	opts.Password = func() trackers.Secret { return func() (string, error) { return password, failure } }
	try := func(given string, want int) {
		t.Helper()
		r := request("/")
		if given != "" {
			r.SetBasicAuth("anyone", given)
		}
		w := answer(opts, r)
		if shown := strings.Contains(w.Body.String(), "SQL injection"); w.Code != want || shown != (want == 200) {
			t.Errorf("password %q: %d with findings shown %v, want %d", given, w.Code, shown, want)
		}
		if asked := w.Header().Get("WWW-Authenticate") != ""; asked != (want == 401) {
			t.Errorf("password %q: challenge sent: %v", given, asked)
		}
	}
	try("", 401) // once a password is set, loopback needs it too
	opts.Listen = ":9785"
	try("first", 200)
	try("firs", 401)
	password = "second"
	try("first", 401)
	try("second", 200)
	for _, path := range []string{"/healthz", "/readyz", "/metrics"} {
		if code := answer(opts, request(path)).Code; code != 200 {
			t.Errorf("%s without the password: %d", path, code)
		}
	}
	failure = errors.New("no such file")
	try("second", 503)
	password, failure = "", nil
	try("", 503)
}

func TestTheAPIGetsItsPathsWhateverGuardsThePage(t *testing.T) {
	for page, password := range map[int]trackers.Secret{403: nil, 401: func() (string, error) { return "secret", nil }} {
		opts := serving(reporttest.FullStatus())
		opts.Listen, opts.Password = "0.0.0.0:9785", func() trackers.Secret { return password }
		opts.API = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
		for path, want := range map[string]int{"/": page, "/apiary": 404, "/api": 418, "/api/v1/x": 418, "//api/v1/x": 418, "/api/..": 418} {
			if w := answer(opts, request(path)); w.Code != want || w.Header().Get("Cache-Control") != "no-store" {
				t.Errorf("%s: %d %v, want %d", path, w.Code, w.Header(), want)
			}
		}
	}
}
