package transport

import (
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

const (
	maxRetries = 3 // of one request
	// A remote counts as working for this long after it has answered a request well.
	workingFor = 10 * time.Second
	// Any request waits out a Retry-After of up to briefWait, and a patient read one of up to patientWait.
	briefWait   = 5 * time.Second
	patientWait = time.Minute
)

// retrier sends a request again after a passing failure. Without it, one bad reply would throw away all
// the pages that were read before it. It retries only what is known to have had no effect, and only while
// the remote is otherwise working, so an outage costs no extra requests.
type retrier struct {
	next    http.RoundTripper
	patient func() bool
	worked  atomic.Pointer[time.Time]
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	for retries := 0; ; retries++ {
		resp, err := r.next.RoundTrip(req)
		if err == nil && resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode < http.StatusInternalServerError {
			r.worked.Store(new(time.Now()))
			return resp, nil
		}
		wait, ok := r.waitBeforeRetry(req, resp, err, retries)
		if !ok || retries == maxRetries {
			return resp, err
		}
		again, ok := rewind(req)
		if !ok || !sleepUntil(req.Context(), time.Now().Add(wait)) {
			return resp, err
		}
		if resp != nil {
			_ = resp.Body.Close() // It is in memory.
		}
		req = again
	}
}

// waitBeforeRetry reports whether a failed request is to be sent again, and how long after.
func (r *retrier) waitBeforeRetry(req *http.Request, resp *http.Response, err error, retries int) (wait time.Duration, ok bool) {
	worked := r.worked.Load()
	working, read := worked != nil && time.Since(*worked) < workingFor, !isWrite(req)
	pause := 100 * time.Millisecond << (2 * retries)
	if err != nil {
		failure, _ := errors.AsType[*trackers.Error](err)
		return pause, working && read && failure.Kind == trackers.Transient && !errors.Is(err, errHung)
	}
	limited := resp.StatusCode == http.StatusTooManyRequests
	wait, named := trackers.RetryAfter(resp.Header)
	if !named {
		return pause, working && read && !limited
	}
	brief := working && wait <= briefWait && (read || limited)
	return max(wait, time.Second), brief || read && limited && wait <= patientWait && r.patient()
}

// rewind returns a copy of a request that has been sent, with its body unread.
func rewind(req *http.Request) (again *http.Request, ok bool) {
	again = req.Clone(req.Context())
	if req.Body == nil || req.Body == http.NoBody {
		return again, true
	}
	if req.GetBody == nil {
		return nil, false
	}
	var err error
	again.Body, err = req.GetBody()
	return again, err == nil
}
