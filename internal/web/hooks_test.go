package web

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
	"github.com/findingsync/findingsync/trackers"
)

// takingHooks has the connection "hub", which says of a delivery what its header Verdict does. The pages have a password.
func takingHooks(received func(body []byte)) Options {
	opts := serving(reporttest.EmptyStatus())
	opts.Listen, opts.Metrics = "0.0.0.0:9785", NewMetrics("1.2.3")
	opts.Password = func() trackers.Secret { return func() (string, error) { return "password", nil } }
	opts.Webhook = func(name string) func(http.Header, []byte) error {
		if name != "hub" {
			return nil
		}
		return func(header http.Header, body []byte) error {
			received(body)
			return map[string]error{"": report.ErrNotSigned, "broken": errors.New("/run/secrets/hook is gone")}[header.Get("Verdict")]
		}
	}
	return opts
}

func delivery(path, verdict string, body io.Reader) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "http://sync.example"+path, body)
	r.Header.Set("Verdict", verdict)
	return r
}

func TestDeliveriesGetTheirReplies(t *testing.T) {
	var received int
	opts := takingHooks(func(body []byte) { received = len(body) })
	for _, c := range []struct {
		path, verdict string
		size, want    int
	}{
		{"/hooks/hub", "good", 10, 202},
		{"/hooks/hub", "good", smallDelivery, 202},
		{"/hooks/hub", "good", maxDelivery, 202},
		{"/hooks/hub", "good", maxDelivery + 1, 413},
		{"/hooks/hub/", "good", 10, 202},
		{"/hooks/hub", "", 10, 401},
		{"/hooks/hub", "broken", 10, 503},
		{"/hooks/nobody", "good", 10, 404},
		{"/hooks/", "good", 10, 404},
		{"/hooks/hub/issues", "good", 10, 404},
	} {
		text := strings.Repeat("x", c.size)
		for _, body := range []io.Reader{strings.NewReader(text), io.MultiReader(strings.NewReader(text))} { // with a length, and without
			received = 0
			reply := answer(opts, delivery(c.path, c.verdict, body))
			if taken := c.want != 413 && c.want != 404; reply.Code != c.want || taken != (received == c.size) {
				t.Errorf("%+v: %d, and %d bytes were passed on", c, reply.Code, received)
			}
			if c.want == 404 && !strings.Contains(reply.Body.String(), "/hooks/NAME") {
				t.Errorf("%s: the reply does not give the address: %s", c.path, reply.Body)
			}
			wantNone(t, reply.Body.String(), "/run/secrets")
		}
	}
	if code := answer(opts, request("/hooks/hub")).Code; code != 405 {
		t.Errorf("GET: %d", code)
	}
	scrape := answer(opts, request("/metrics")).Body.String()
	wantSamples(t, scrape,
		`webhook_deliveries_total{connection="hub",result="accepted"} 8`, `webhook_deliveries_total{connection="hub",result="refused"} 2`,
		`webhook_deliveries_total{connection="hub",result="too_large"} 2`, `webhook_deliveries_total{connection="hub",result="failed"} 2`)
	wantNone(t, scrape, "nobody")
}

func TestUnfinishedLargeBodiesKeepNoSmallDeliveryOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler, large := Handler(takingHooks(func([]byte) {})), strings.Repeat("x", smallDelivery+1)
		post := func(body io.Reader) int {
			reply := httptest.NewRecorder()
			handler.ServeHTTP(reply, delivery("/hooks/hub", "good", body))
			return reply.Code
		}
		rest, end := io.Pipe()
		for range largeAtOnce {
			go post(io.MultiReader(strings.NewReader(large), rest))
		}
		synctest.Wait()
		if small, further := post(strings.NewReader("{}")), post(strings.NewReader(large)); small != 202 || further != 503 {
			t.Errorf("a small delivery got %d, and a further large one %d", small, further)
		}
		_ = end.Close()
		if code := post(strings.NewReader(large)); code != 202 {
			t.Errorf("afterwards a large one got %d", code)
		}
	})
}

func TestCallersWhoWithholdTheirBodiesLoseTheirPlaces(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer Serve(listener, nil, Handler(takingHooks(func([]byte) {})), slog.New(slog.DiscardHandler))()
	limit := time.Now().Add(9 * time.Second) // before the server gives up on the bodies
	var last net.Conn
	for range 300 {
		if last, err = net.Dial("tcp", listener.Addr().String()); err != nil {
			t.Fatal(err)
		}
		defer last.Close()
		_ = last.SetDeadline(limit)
		_, _ = io.WriteString(last, "POST /hooks/hub HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nVerdict: good\r\nContent-Length: 2\r\n\r\n")
		if _, err := last.Read(make([]byte, 100)); err != nil { // The server asks for the body once the handler waits for it.
			t.Fatal(err)
		}
	}
	_, _ = io.WriteString(last, "{}")
	reply, _ := io.ReadAll(last)
	wantAll(t, string(reply), "202 Accepted")
}
