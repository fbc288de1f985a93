package api

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/google/go-cmp/cmp"
)

var onTarget = url.Values{"target": {"a.example"}, "strict": {"true"}}

func clientOf(t *testing.T, address, token string) *Client {
	t.Helper()
	c, err := NewClient(address, token, false)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheClientGetsWhatTheEngineSaidAlsoBehindAProxysPath(t *testing.T) {
	s := newSite(t)
	address := serve(t, http.StripPrefix("/sync", s.handler)) + "/sync/"
	for _, s.gate = range gates {
		s.calls = nil
		got, err := clientOf(t, address, gatekeeper).Gate(t.Context(), onTarget)
		if diff := cmp.Diff(s.gate, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
		s.wantCalls("gate a.example strict=true")
	}
	if d, err := clientOf(t, address, deployer).Deployed(t.Context(), "a.example", "v1"); err != nil || d.Released != 2 || s.calls[1] != "a.example|v1|ci" {
		t.Errorf("%+v, %v, %q", d, err, s.calls)
	}
	s.err = report.BadQuery("no such target")
	for token, want := range map[string]string{gatekeeper: "no such target", deployer: "lacks the right gate", "canary": "set FINDINGSYNC_TOKEN"} {
		_, err := clientOf(t, address, token).Gate(t.Context(), onTarget)
		if !strings.Contains(fmt.Sprint(err), want) || errors.As(err, new(report.BadQuery)) != (token == gatekeeper) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAReplyThatIsNotOursIsNeitherAnAnswerNorTheCallersMistake(t *testing.T) {
	const read = `"platform_read": "2026-03-01T09:00:00Z"`
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	for _, c := range []struct {
		status int
		body   string
	}{
		{200, "<html>Sign in"}, {200, ""}, {200, "null"}, {200, "{}"}, {200, `{"passed": true}`}, {200, `{"result": "passed", "passed": true, "bugs": []}`},
		{200, `{"result": "passed", "passed": false, "bugs": [], ` + read + `}`},
		{200, `{"result": "passed", "passed": true, "blocking": 1, "bugs": [], ` + read + `}`},
		{200, `{"result": "fine", "bugs": [], ` + read + `}`},
		{503, `{"result": "passed", "passed": true, "bugs": [], ` + read + `}`},
		{400, "Client sent an HTTP request to an HTTPS server."}, {400, `{"error": "bad"}`}, {302, ""}, {307, ""},
	} {
		client := clientOf(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", elsewhere)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})), gatekeeper)
		g, gateErr := client.Gate(t.Context(), onTarget)
		_, deployErr := client.Deployed(t.Context(), "a.example", "")
		for _, err := range []error{gateErr, deployErr} {
			if err == nil || g.Passed || errors.As(err, new(report.BadQuery)) || strings.Contains(err.Error(), "redirect") != (c.status/100 == 3) {
				t.Errorf("%+v: %+v, %v", c, g, err)
			}
		}
	}
}

func TestAnUntrustedCertificateNamesItsRemedyAndNotTheQuery(t *testing.T) {
	server := httptest.NewUnstartedServer(newSite(t).handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := clientOf(t, server.URL, gatekeeper).Gate(t.Context(), url.Values{"target": {"https://me:canary@a.example"}})
	if text := fmt.Sprint(err); !strings.Contains(text, "SSL_CERT_FILE") || strings.Contains(text, "canary") {
		t.Error(err)
	}
}

// NewClient makes no request.
func TestAnAddressThatWouldShowASecretIsRefused(t *testing.T) {
	for _, address := range []string{"", "sync.example:9785", "ftp://sync.example", "https://me:canary@sync.example", "https://sync.example?canary", "http://sync.example"} {
		if _, err := NewClient(address, gatekeeper, false); err == nil || strings.Contains(err.Error(), "canary") {
			t.Errorf("%q: %v", address, err)
		}
	}
	if _, err := NewClient("http://sync.example", gatekeeper, true); err != nil {
		t.Error(err)
	}
}
