package platform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func connectTo(root string, base http.RoundTripper, fields map[string]string) *Client {
	return New(config.Platform{
		Network: config.Network{URL: root + "/api/v1"}, AuthHeader: "X-API-Key", Fields: fields,
		APIKey: func() (string, error) { return platformsim.Key, nil },
	}, must(transport.New(transport.Options{Root: root, Base: base})))
}

func connect(server http.Handler, fields map[string]string) *Client {
	return connectTo("http://127.0.0.1:1", sandbox.Network{"127.0.0.1:1": server}, fields)
}

// always returns a platform that gives the same answer to every request.
func always(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { sandbox.Answer(status, body, header...)(w, r, nil) }
}

func simulate(opts platformsim.Options) (*platformsim.Server, *sandbox.Gate, *Client) {
	sim := platformsim.New(opts)
	gate := sandbox.NewGate(sim)
	return sim, gate, connect(gate, nil)
}

// wantError also checks that err matches no sentinel but the one given, and quotes neither request nor reply.
func wantError(t *testing.T, err error, kind trackers.ErrorKind, sentinel error) trackers.Error {
	t.Helper()
	cause, ok := errors.AsType[*trackers.Error](err)
	if !ok || cause.Kind != kind {
		t.Fatalf("got %#v, want kind %d", cause, kind)
	}
	for _, s := range []error{ErrAuth, ErrPermission, ErrNotFound, ErrValidation, ErrConflict, ErrServer, ErrNoBalance, ErrNoControl} {
		if errors.Is(err, s) != errors.Is(sentinel, s) {
			t.Errorf("%v: matches %q: %v", err, s, errors.Is(err, s))
		}
	}
	if text := err.Error(); strings.Contains(text, "canary") || strings.Contains(text, platformsim.Key) || strings.Contains(text, "?") {
		t.Errorf("the error quotes too much: %s", text)
	}
	return *cause
}

func TestFailuresAreToldApart(t *testing.T) {
	const echo = `{"detail":[{"loc":["body","scope","canary"],"type":"too_long","msg":"canary at https://balance.example/","input":"canary balance"}]}`
	for _, c := range []struct {
		status      int
		body        string
		read, write trackers.ErrorKind
		sentinel    error
		words       string
	}{
		{401, `{"detail":"canary"}`, trackers.Refused, trackers.Refused, ErrAuth, "api_key"},
		{402, ``, trackers.Refused, trackers.Refused, ErrNoBalance, "balance"},
		{403, `{"detail":"canary at the load balancer"}`, trackers.Refused, trackers.Refused, ErrPermission, "scope sessions:"},
		{403, `<html>canary`, trackers.Transient, trackers.Unknown, nil, "firewall"},
		{404, `{"detail":"Session canary not found"}`, trackers.Refused, trackers.Refused, ErrNotFound, "404"},
		{404, `{"detail":"Not Found"}`, trackers.Transient, trackers.Transient, nil, "proxy"},
		{404, `{}`, trackers.Transient, trackers.Transient, nil, "proxy"},
		{404, `<html>canary`, trackers.Transient, trackers.Transient, nil, "web page"},
		{409, "\ufeff<html>canary", trackers.Transient, trackers.Transient, nil, "web page"},
		{409, ``, trackers.Refused, trackers.Refused, ErrConflict, "409"},
		{400, `{"error":"canary"}`, trackers.Refused, trackers.Refused, ErrValidation, "400"},
		{400, `canary`, trackers.Transient, trackers.Transient, nil, "400"},
		{422, echo, trackers.Refused, trackers.Refused, ErrValidation, "scope (too_long)"},
		{429, ``, trackers.Wait, trackers.Wait, nil, "429"},
		{302, ``, trackers.Transient, trackers.Transient, nil, "redirect"},
		{503, `canary`, trackers.Transient, trackers.Unknown, ErrServer, "503"},
		{200, `<html>canary`, trackers.Transient, trackers.Unknown, ErrServer, "web page"},
		{200, ``, trackers.Transient, trackers.Unknown, ErrServer, "form"},
		{200, `null`, trackers.Transient, trackers.Unknown, ErrServer, "form"},
		{200, `{"error":"canary","items":null}`, trackers.Transient, trackers.Unknown, ErrServer, "form"},
		{200, `[canary required]`, trackers.Transient, trackers.Unknown, ErrServer, "form"},
		{200, `[{"id":"a","tags":["canary"]`, trackers.Transient, trackers.Unknown, ErrServer, "form"},
	} {
		t.Run(fmt.Sprint(c.status, " ", c.words), func(t *testing.T) {
			client := connect(always(c.status, c.body), nil)
			_, err := client.Sessions(t.Context(), time.Now())
			if class := wantError(t, err, c.read, c.sentinel); !strings.Contains(err.Error(), c.words) || class.Credential != (c.status == 401) {
				t.Errorf("got %#v", class)
			}
			_, err = client.Findings(t.Context(), "s", "")
			wantError(t, err, c.read, c.sentinel)
			_, err = client.Me(t.Context())
			wantError(t, err, c.read, c.sentinel)
			_, err = client.PDF(t.Context(), "d")
			wantError(t, err, c.read, c.sentinel)
			_, err = client.CreateSession(t.Context(), NewSession{Address: "https://canary.example"})
			wantError(t, err, c.write, c.sentinel)
		})
	}
}

func TestNothingIsSentWithABadIDOrKey(t *testing.T) {
	_, gate, client := simulate(platformsim.Options{})
	for _, id := range []string{"", "..", "a/canary", "a?canary"} {
		_, err := client.Finding(t.Context(), id)
		wantError(t, err, trackers.Refused, ErrValidation)
	}
	client.keys.read = func() (string, error) { return "", errors.New("no such file") }
	_, err := client.Me(t.Context())
	if !wantError(t, err, trackers.Refused, ErrAuth).Credential || gate.Take().Requests != 0 {
		t.Error("an unreadable key must stop every request")
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"90": 90 * time.Second, "Tue, 01 Jan 2030 00:02:00 GMT": 2 * time.Minute, "1e30": 24 * time.Hour, "": 0, "-1": 0, "NaN": 0,
		} {
			_, err := connect(always(429, "", "Retry-After", value, "Date", "Tue, 01 Jan 2030 00:00:00 GMT"), nil).Me(t.Context())
			if until := wantError(t, err, trackers.Wait, nil).Until; until.IsZero() != (want == 0) || want != 0 && time.Until(until) != want {
				t.Errorf("%q: until %v", value, until)
			}
		}
	})
}

func TestNowFollowsThePlatformsClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var skew time.Duration
		client := connect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			always(200, `{"scopes":[]}`, "Date", time.Now().Add(skew).UTC().Format(http.TimeFormat))(w, r)
		}), nil)
		for _, skew = range []time.Duration{0, time.Hour + 250*time.Millisecond, -90 * time.Second, 0} {
			for range 10 {
				time.Sleep(1100 * time.Millisecond)
				must(client.Me(t.Context()))
			}
			if offset := client.Now().Sub(time.Now()); offset.Abs() > skew.Abs() || (offset-skew).Abs() > 100*time.Millisecond { //nolint:staticcheck // two clocks are compared
				t.Errorf("with a skew of %v the offset is %v", skew, offset)
			}
		}
	})
}

func TestSlowReplyEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, gate, client := simulate(platformsim.Options{})
		gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(time.Hour) })
		_, err := client.Sessions(t.Context(), time.Time{})
		wantError(t, err, trackers.Transient, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = client.Transition(ctx, "f", model.Open, "canary")
		wantError(t, err, trackers.Unknown, nil)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Error("the context's error is lost")
		}
	})
}

func TestEndlessReplyIsRefused(t *testing.T) {
	chunk := strings.Repeat(" ", 1<<20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/heavy/") && r.FormValue("limit") == "10" {
			fmt.Fprint(w, `{"limit":10,"items":[{"id":"a","status":"OPEN"}]}`)
			return
		}
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, chunk)
		}
	}))
	defer server.Close()
	client := connectTo(server.URL, nil, nil)
	_, err := client.Findings(t.Context(), "endless", "")
	wantError(t, err, trackers.Refused, nil)
	if listing := must(client.Findings(t.Context(), "heavy", "")); len(listing.Findings) != 1 {
		t.Errorf("smaller pages gave %+v", listing)
	}
}

func TestMeAndGuessAuth(t *testing.T) {
	_, _, client := simulate(platformsim.Options{Scopes: []string{"sessions:read"}})
	if me := must(client.Me(t.Context())); me.AccountID == "" || me.ClientID == "" || me.ClientName == "" || me.UserID == "" ||
		len(me.Roles) == 0 || !slices.Equal(me.Scopes, []string{"sessions:read"}) {
		t.Errorf("got %+v", me)
	}
	_, _, client = simulate(platformsim.Options{AuthHeader: "Authorization", AuthScheme: "Token"})
	if header, scheme, ok := client.GuessAuth(t.Context()); header != "Authorization" || scheme != "Token" || !ok {
		t.Errorf("guessed %q %q %v", header, scheme, ok)
	}
	_, gate, client := simulate(platformsim.Options{APIKey: "another"})
	if _, _, ok := client.GuessAuth(t.Context()); ok || gate.Take().Requests != len(usualAuthForms) {
		t.Error("a wrong key must fail in every form")
	}
	gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(429, "") })
	if _, _, ok := client.GuessAuth(t.Context()); ok || gate.Take().Requests != 1 {
		t.Error("guessing must stop at a rate limit")
	}
}

func TestMissingScopes(t *testing.T) {
	needed := []string{"sessions:read", "findings:write", "documents:read"}
	for _, c := range []struct{ held, want []string }{
		{nil, nil},
		{[]string{}, needed},
		{[]string{"integration/full"}, nil},
		{[]string{"*", "projects:read"}, nil},
		{[]string{"*:read"}, []string{"findings:write"}},
		{[]string{"Sessions:*", "findings:transition", "documents:write"}, nil},
		{[]string{"sessions:write", "findings:read"}, needed},
	} {
		if got := (Identity{Scopes: c.held}).Missing(needed...); !slices.Equal(got, c.want) {
			t.Errorf("%v lacks %v, want %v", c.held, got, c.want)
		}
	}
}
