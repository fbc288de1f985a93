package transport

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

const (
	// hangGrace is how long a caller waits for a read that is expected to hang.
	hangGrace = 2 * time.Second
	// hangMemory is how long a hang is remembered. It lapses so that a process that
	// ends before a slow reply comes, as `once` does, gives the full time now and then.
	hangMemory = 10 * time.Minute
	// writeHangPause is how long a remote is left alone after two writes in a row have hung. It doubles twice.
	writeHangPause = 2 * time.Minute
	// wholeRemote is the key of a hang of all paths.
	wholeRemote = "*"
)

// errHung matches the failure of a request that ran into the time limit, or was expected to.
var errHung = errors.New("the remote hangs")

// Hangs remembers which reads of one remote have run into the time limit, so that nobody waits for them
// again. Such a read is still sent and gets its full time, but in the background: its caller gets a failure
// after hangGrace. Any reply, however late, ends the suspicion. The zero value is ready for use.
type Hangs struct {
	mu sync.Mutex
	// hung has, by path or wholeRemote, when a read last ran into the limit.
	hung map[string]time.Time
	// probes has the reads that are running in the background, by the same keys.
	probes     map[string]*probe
	lastReply  time.Time
	hungWrites int
}

// probe is a read that is expected to hang.
type probe struct {
	graceEnds time.Time
	// done is closed once resp and err are set.
	done chan struct{}
	resp *http.Response
	err  error
}

// Restore takes over an earlier process's Snapshot. Only the first call has an effect.
func (h *Hangs) Restore(snapshot map[string]time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.hung == nil {
		h.hung, h.probes = map[string]time.Time{}, map[string]*probe{}
		maps.Copy(h.hung, snapshot)
	}
}

// Forget gives every read its full time again.
func (h *Hangs) Forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.hung)
}

// Snapshot returns what is worth keeping for the next process. Its keys are paths, without a query.
func (h *Hangs) Snapshot() map[string]time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	maps.DeleteFunc(h.hung, func(_ string, at time.Time) bool { return time.Since(at) >= hangMemory })
	return maps.Clone(h.hung)
}

// hangGuard is the RoundTripper that applies Hangs.
type hangGuard struct {
	*Hangs
	next http.RoundTripper
}

func (g hangGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	p, own := g.probeFor(req)
	if p == nil {
		return g.send(req)
	}
	ctx, cancel := context.WithDeadline(req.Context(), p.graceEnds)
	defer cancel()
	select {
	case <-p.done:
		if own {
			return p.resp, p.err
		}
		return g.RoundTrip(req)
	case <-ctx.Done():
		return nil, &caused{cause: errHung, failure: &trackers.Error{
			Kind: trackers.Transient, Op: operation(req),
			Detail: "no reply; it has hung before, so the other work does not wait for it",
			Remedy: "check the server, and any proxy on the way; work resumes by itself once it answers",
		}}
	}
}

// probeFor returns nil for a request that is not expected to hang. Otherwise it returns
// the probe to wait for, and whether that was started for this very request.
func (g hangGuard) probeFor(req *http.Request) (p *probe, own bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := req.URL.Path
	if !g.hasHung(key) {
		key = wholeRemote
	}
	if isWrite(req) || !g.hasHung(key) {
		return nil, false
	}
	if running := g.probes[key]; running != nil {
		return running, false
	}
	p = &probe{graceEnds: time.Now().Add(hangGrace), done: make(chan struct{})}
	g.probes[key] = p
	detached := req.Clone(context.WithoutCancel(req.Context()))
	go func() {
		p.resp, p.err = g.send(detached) //nolint:bodyclose // The body is in memory, and the caller closes it if it still waits.
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.probes, key)
		close(p.done)
	}()
	return p, true
}

func (h *Hangs) hasHung(key string) bool { return time.Since(h.hung[key]) < hangMemory }

// send makes a request, and notes whether it hung.
func (g hangGuard) send(req *http.Request) (*http.Response, error) {
	began := time.Now()
	resp, err := g.next.RoundTrip(req)
	g.Restore(nil) // This makes the maps, if no snapshot has been restored.
	g.mu.Lock()
	defer g.mu.Unlock()
	path, hung := req.URL.Path, errors.Is(err, errHung)
	switch {
	case err == nil && isWrite(req):
		g.hungWrites = 0
	case err == nil:
		g.lastReply = time.Now()
		delete(g.hung, path)
		delete(g.hung, wholeRemote)
	case hung && isWrite(req):
		// Nobody may stop waiting for a write, so the only way to spare the others is to send fewer.
		g.hungWrites++
		if failure, _ := errors.AsType[*trackers.Error](err); g.hungWrites > 1 {
			failure.Until = time.Now().Add(writeHangPause << min(g.hungWrites-2, 2))
		}
	case hung:
		if g.lastReply.Before(began) && (!g.hasHung(path) || g.hasHung(wholeRemote)) {
			g.hung[wholeRemote] = time.Now()
		}
		g.hung[path] = time.Now()
	}
	return resp, err
}
