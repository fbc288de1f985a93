package sandbox

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Fault answers a request in place of the server. It calls next if the request is to take effect.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Drop closes the connection before the request takes effect.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Answer replies with a status, a body and header pairs; the request has no effect.
func Answer(status int, body string, header ...string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// AfterEffect lets the request take effect, discards its reply, and then fails as fault does.
func AfterEffect(fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		fault(w, r, next)
	}
}

// Delay waits for d before it serves the request. If the client gives up first, the request has no effect.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-time.After(d):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// IsWrite reports whether a request asks for a change. Searches, bulk reads, dry runs, GraphQL queries and token requests use
// POST, but do not count.
func IsWrite(r *http.Request) bool {
	if r.Method == http.MethodGet || r.Method == http.MethodHead || r.URL.Query().Get("validateOnly") == "true" {
		return false
	}
	reads := []string{"/search", "/search/jql", "/bulkfetch", "/approximate-count", "/jql/parse", "/access_tokens", "/graphql", "/wiql", "/workitemsbatch"}
	return !slices.ContainsFunc(reads, func(end string) bool { return strings.HasSuffix(r.URL.Path, end) })
}

// Gate is middleware that counts a server's requests and injects faults.
type Gate struct {
	next http.Handler

	mu     sync.Mutex
	choose func(*http.Request) Fault
	counts Counts
}

// Counts is how many requests came, and how many of them were writes.
type Counts struct{ Requests, Writes int }

// NewGate returns a Gate in front of a server.
func NewGate(next http.Handler) *Gate { return &Gate{next: next} }

// Inject sets the function that picks a fault for each request, or nil to serve it normally. Calls of
// choose never overlap. Inject(nil) ends the faults.
func (g *Gate) Inject(choose func(*http.Request) Fault) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.choose = choose
}

// Take returns the counts since the last call.
func (g *Gate) Take() Counts {
	g.mu.Lock()
	defer g.mu.Unlock()
	counts := g.counts
	g.counts = Counts{}
	return counts
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fault := g.countAndChoose(r); fault != nil {
		fault(w, r, g.next)
		return
	}
	g.next.ServeHTTP(w, r)
}

func (g *Gate) countAndChoose(r *http.Request) Fault {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.counts.Requests++
	if IsWrite(r) {
		g.counts.Writes++
	}
	if g.choose == nil {
		return nil
	}
	return g.choose(r)
}
