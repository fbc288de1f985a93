package transport

import (
	"net/http"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

const (
	shortWait = time.Minute
	maxWaits  = 3 // for one request
)

// readRetrier sends a read again after a 429 with a short Retry-After. Any other 429 goes to the caller.
type readRetrier struct {
	next   http.RoundTripper
	wanted func() bool
}

func (p *readRetrier) RoundTrip(req *http.Request) (*http.Response, error) {
	for waits := 0; ; waits++ {
		resp, err := p.next.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusTooManyRequests || waits == maxWaits || isWrite(req) || !p.wanted() {
			return resp, err
		}
		wait, ok := trackers.RetryAfter(resp.Header.Get("Retry-After"), time.Now())
		if !ok || wait > shortWait {
			return resp, nil
		}
		wait = max(wait, time.Second)
		if deadline, ok := req.Context().Deadline(); ok && time.Until(deadline) < wait {
			return resp, nil
		}
		req = req.Clone(req.Context())
		if req.Body != nil && req.Body != http.NoBody {
			if req.GetBody == nil {
				return resp, nil
			}
			if req.Body, err = req.GetBody(); err != nil {
				return resp, nil
			}
		}
		select {
		case <-time.After(wait):
			_ = resp.Body.Close() // it is in memory
		case <-req.Context().Done():
			return resp, nil
		}
	}
}
