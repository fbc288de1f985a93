package transport

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

const simulated = "http://127.0.0.1:1"

func newClient(t *testing.T, opts Options) *http.Client {
	t.Helper()
	client, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func serve(t *testing.T, handler http.HandlerFunc) (*http.Client, string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newClient(t, Options{Root: server.URL}), server.URL
}

func simulate(t *testing.T, opts Options, handler http.HandlerFunc) *http.Client {
	opts.Root, opts.Base = simulated, sandbox.Network{"127.0.0.1:1": handler}
	return newClient(t, opts)
}

func answerOK(http.ResponseWriter, *http.Request) {}

func send(ctx context.Context, client *http.Client, method, url string, edits ...func(*http.Request)) (status int, body string, err error) {
	req, err := http.NewRequestWithContext(ctx, method, url+"/path?q=canary", strings.NewReader("canary"))
	if err != nil {
		return 0, "", err
	}
	req.Header.Set("Authorization", "canary")
	for _, edit := range edits {
		edit(req)
	}
	resp, err := client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data), err
}

func wantKind(t *testing.T, err error, kind trackers.ErrorKind, words string) trackers.Error {
	t.Helper()
	class, ok := errors.AsType[*trackers.Error](err)
	if !ok || class.Kind != kind || !strings.Contains(class.Error(), words) || strings.Contains(class.Error(), "canary") {
		t.Fatalf("got %#v (%v), want kind %d with %q", class, err, kind, words)
	}
	return *class
}

func TestNewChecksItsOptions(t *testing.T) {
	for _, c := range []struct {
		opts Options
		want string
	}{
		{Options{Root: "https://tracker.example"}, ""},
		{Options{Root: "http://LOCALHOST:80"}, ""},
		{Options{Root: "http://[::1]:80"}, ""},
		{Options{Root: "http://tracker.example", AllowHTTP: true}, ""},
		{Options{Root: "http://127.0.0.1.example"}, "allow_http"},
		{Options{Root: "tracker.example"}, "https://"},
	} {
		if _, err := New(c.opts); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %q", c.opts, err, c.want)
		}
	}
}

func TestOriginIsPinned(t *testing.T) {
	var reached []string
	record := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { reached = append(reached, r.Host+" "+r.UserAgent()) })
	client := newClient(t, Options{Root: "https://localhost/api", Base: sandbox.Network{"LocalHost:443": record, "localhost": record, "localhost:2": record}})
	for _, foreign := range []string{"http://localhost", "https://localhost:2", "https://localhost@127.0.0.1"} {
		_, _, err := send(t.Context(), client, http.MethodGet, foreign)
		wantKind(t, err, trackers.Refused, "reaches only https://localhost:443")
	}
	if _, _, err := send(t.Context(), client, http.MethodGet, "https://LocalHost:443"); err != nil || !slices.Equal(reached, []string{"LocalHost:443 findingsync"}) {
		t.Errorf("reached %v, %v", reached, err)
	}
}

func TestRedirectsAreReturned(t *testing.T) {
	for _, location := range []string{"/elsewhere", "http://%zz"} {
		client := simulate(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", location)
			w.WriteHeader(http.StatusMovedPermanently)
		})
		if status, _, err := send(t.Context(), client, http.MethodPatch, simulated); status != http.StatusMovedPermanently {
			t.Errorf("%s: got %d, %v", location, status, err)
		}
	}
}

func TestLostReply(t *testing.T) {
	var writes atomic.Int32
	client, url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			writes.Add(1)
		}
		if r.Method != http.MethodHead {
			panic(http.ErrAbortHandler)
		}
	})
	// net/http replays only on a connection that was used before.
	if _, _, err := send(t.Context(), client, http.MethodHead, url); err != nil {
		t.Fatal(err)
	}
	_, _, err := send(t.Context(), client, http.MethodPut, url, func(r *http.Request) { r.Header.Set("Idempotency-Key", "k") })
	wantKind(t, err, trackers.Unknown, "may have taken effect")
	if writes.Load() != 1 {
		t.Errorf("the write arrived %d times", writes.Load())
	}
	_, _, err = send(t.Context(), client, http.MethodGet, url)
	wantKind(t, err, trackers.Transient, "GET "+url+"/path")
	_, _, err = send(t.Context(), client, http.MethodPost, url, trackers.MarkRead)
	wantKind(t, err, trackers.Transient, "POST")
}

func TestUnsentWrites(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(answerOK))
	client := newClient(t, Options{Root: server.URL})
	secure := strings.Replace(server.URL, "http", "https", 1)
	_, _, err := send(t.Context(), newClient(t, Options{Root: secure}), http.MethodPost, secure)
	if err == nil || errors.Is(err, http.ErrSchemeMismatch) {
		t.Fatalf("got %v", err)
	}
	wantKind(t, err, trackers.Transient, "TLS")

	_, _, err = send(t.Context(), client, http.MethodPost, server.URL, func(r *http.Request) { r.Header.Set("Authorization", "canary\n") })
	wantKind(t, err, trackers.Refused, "line break")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _, err = send(ctx, client, http.MethodPost, server.URL)
	wantKind(t, err, trackers.Transient, "cancelled")
	if !errors.Is(err, context.Canceled) {
		t.Error("the context's error is lost")
	}

	server.Close()
	_, _, err = send(t.Context(), client, http.MethodPost, server.URL)
	wantKind(t, err, trackers.Transient, "dial")
}

func TestGarbageIsNotQuoted(t *testing.T) {
	client, url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		_, _ = io.WriteString(conn, "canary\r\n\r\n")
		conn.Close()
	})
	_, _, err := send(t.Context(), client, http.MethodGet, url)
	wantKind(t, err, trackers.Transient, "")
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answerOK))
	server.Config.ErrorLog, server.EnableHTTP2 = log.New(io.Discard, "", 0), true
	server.StartTLS()
	defer server.Close()
	_, _, err := send(t.Context(), newClient(t, Options{Root: server.URL}), http.MethodPost, server.URL)
	wantKind(t, err, trackers.Refused, "ca_file")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if _, _, err := send(t.Context(), newClient(t, Options{Root: server.URL, CACerts: string(authority)}), http.MethodPost, server.URL); err != nil {
		t.Error(err)
	}
}

func TestSizeLimitHoldsAfterDecompression(t *testing.T) {
	askForGzip := func(r *http.Request) { r.Header.Set("Accept-Encoding", "gzip") }
	for _, size := range []int{maxReplyBytes, maxReplyBytes + 1} {
		var zipped bytes.Buffer
		zipper, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
		_, _ = zipper.Write(make([]byte, size))
		zipper.Close()
		client, url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(zipped.Bytes())
		})
		_, body, err := send(t.Context(), client, http.MethodGet, url, askForGzip)
		if size == maxReplyBytes {
			if len(body) != size {
				t.Errorf("got %d bytes, %v", len(body), err)
			}
			continue
		}
		wantKind(t, err, trackers.Refused, "32 MiB")
		_, _, err = send(t.Context(), client, http.MethodPost, url)
		wantKind(t, err, trackers.Unknown, "32 MiB")
	}
}

type drip struct{}

func (drip) Read(p []byte) (int, error) { time.Sleep(time.Second); return copy(p, " "), nil }

func (d drip) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: io.NopCloser(d)}, nil
}

func TestTimeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []string
		observe := func(write bool, status int, took time.Duration) { seen = append(seen, fmt.Sprint(write, status, took)) }
		silent := simulate(t, Options{Observe: observe}, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		_, _, err := send(t.Context(), silent, http.MethodPost, simulated)
		wantKind(t, err, trackers.Unknown, "30s")
		time.Sleep(time.Minute)
		_, _, err = send(t.Context(), newClient(t, Options{Root: simulated, Base: drip{}, Observe: observe}), http.MethodGet, simulated)
		wantKind(t, err, trackers.Transient, "30s")
		if len(seen) != 2 || seen[0] != "true 0 30s" || !strings.HasPrefix(seen[1], "false 200 3") {
			t.Errorf("observed %q", seen)
		}
	})
}

func TestWritesArePaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, pacer := time.Now(), NewPacer(60)
		var arrivals []time.Duration
		client := simulate(t, Options{Pacer: pacer}, func(http.ResponseWriter, *http.Request) { arrivals = append(arrivals, time.Since(start)) })
		mustSend := func(method string, edits ...func(*http.Request)) {
			if _, _, err := send(t.Context(), client, method, simulated, edits...); err != nil {
				t.Fatal(err)
			}
		}
		mustSend(http.MethodPost)
		mustSend(http.MethodGet)
		mustSend(http.MethodPost, trackers.MarkRead)

		short, cancel := context.WithTimeout(t.Context(), 59*time.Second)
		defer cancel()
		_, _, err := send(short, client, http.MethodPost, simulated)
		if until := wantKind(t, err, trackers.Wait, "writes_per_hour").Until; until.Sub(start) != time.Minute {
			t.Errorf("wait until %v", until)
		}
		if pacer.Ready(short) || time.Since(start) != 0 {
			t.Error("Ready did not give up at once")
		}
		for range 2 {
			if !pacer.Ready(t.Context()) || time.Since(start) != time.Minute {
				t.Errorf("ready after %v", time.Since(start))
			}
		}
		mustSend(http.MethodDelete)

		stopped, stop := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, stop)
		_, _, err = send(stopped, client, http.MethodPost, simulated)
		wantKind(t, err, trackers.Transient, "cancelled")
		mustSend(http.MethodPost)
		if want := []time.Duration{0, 0, 0, time.Minute, 2 * time.Minute}; !slices.Equal(arrivals, want) {
			t.Errorf("arrived at %v, want %v", arrivals, want)
		}
		if none := NewPacer(0); !none.Ready(t.Context()) || none.Ready(stopped) {
			t.Error("no limit must be ready while its context lasts")
		}
	})
}

func TestAReadIsSentAgainAfterAShortRetryAfter(t *testing.T) {
	// The clock of synctest starts at midnight on 1 January 2000. Zero means that the 429 is returned.
	for value, want := range map[string]time.Duration{
		"5": 5 * time.Second, "0": time.Second, "2.5": 2500 * time.Millisecond, "Sat, 01 Jan 2000 00:00:20 GMT": 20 * time.Second,
		"61": 0, "Sat, 01 Jan 2000 01:00:00 GMT": 0, "soon": 0, "": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			start, requests := time.Now(), 0
			client := simulate(t, Options{Patient: func() bool { return true }}, func(w http.ResponseWriter, _ *http.Request) {
				requests++
				if requests == 1 {
					w.Header().Set("Retry-After", value)
					w.WriteHeader(http.StatusTooManyRequests)
				}
			})
			status, _, err := send(t.Context(), client, http.MethodGet, simulated)
			if err != nil || time.Since(start) != want || (status == http.StatusOK) != (want > 0) {
				t.Errorf("%q: got %d, %v after %v", value, status, err, time.Since(start))
			}
		})
	}
}

func TestOnlyWhatHadNoEffectIsSentAgainAndOnlyToAWorkingRemote(t *testing.T) {
	limited := func(seconds string) sandbox.Fault {
		return sandbox.Answer(http.StatusTooManyRequests, "", "Retry-After", seconds)
	}
	badGateway := sandbox.Answer(http.StatusBadGateway, "")
	for _, c := range []struct {
		name, method string
		fault        sandbox.Fault
		// idle is how long ago the remote last answered well.
		idle time.Duration
		want int
	}{
		{"a read after a 502", http.MethodGet, badGateway, 0, 4},
		{"a read with no reply", http.MethodGet, sandbox.Drop, 0, 4},
		{"a read that hung", http.MethodGet, sandbox.Delay(time.Hour), 0, 1},
		{"a read in an outage", http.MethodGet, badGateway, time.Minute, 1},
		{"a write after a 502", http.MethodPost, badGateway, 0, 1},
		{"a write with no reply", http.MethodPost, sandbox.Drop, 0, 1},
		{"a write after a 503 that names a wait", http.MethodPost, sandbox.Answer(http.StatusServiceUnavailable, "", "Retry-After", "1"), 0, 1},
		{"a write after a brief 429", http.MethodPost, limited("1"), 0, 4},
		{"a write after a long 429", http.MethodPost, limited("6"), 0, 1},
		{"a read after a 429 that names no wait", http.MethodGet, limited(""), 0, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			gate := sandbox.NewGate(http.HandlerFunc(answerOK))
			client := simulate(t, Options{Patient: func() bool { return false }}, gate.ServeHTTP)
			_, _, _ = send(t.Context(), client, http.MethodGet, simulated)
			time.Sleep(c.idle)
			gate.Take()
			gate.Inject(func(*http.Request) sandbox.Fault { return c.fault })
			_, _, _ = send(t.Context(), client, c.method, simulated)
			if got := gate.Take().Requests; got != c.want {
				t.Errorf("%s was sent %d times, want %d", c.name, got, c.want)
			}
		})
	}
}

func TestARetryAfterDateIsOnTheRemotesClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, requests := time.Now(), 0
		client := simulate(t, Options{Patient: func() bool { return true }}, func(w http.ResponseWriter, r *http.Request) {
			if requests++; requests == 1 {
				sandbox.Answer(http.StatusTooManyRequests, "", "Date", "Mon, 01 Jan 1990 00:00:00 GMT", "Retry-After", "Mon, 01 Jan 1990 00:00:20 GMT")(w, r, nil)
			}
		})
		if status, _, err := send(t.Context(), client, http.MethodGet, simulated); status != http.StatusOK || time.Since(start) != 20*time.Second {
			t.Errorf("got %d, %v after %v", status, err, time.Since(start))
		}
	})
}
