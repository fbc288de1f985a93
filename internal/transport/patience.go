package transport

import (
	"net/http"
	"strconv"
	"time"
)

const (
	shortWait = time.Minute
	maxWaits  = 3 // for one request
)

// patience sends a read again after a short Retry-After. Any other 429 goes to the caller.
type patience struct {
	next   http.RoundTripper
	wanted func() bool
}

func (p *patience) RoundTrip(req *http.Request) (*http.Response, error) {
	for waits := 0; ; waits++ {
		resp, err := p.next.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusTooManyRequests || waits == maxWaits || isWrite(req) || !p.wanted() {
			return resp, err
		}
		seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16)
		wait := time.Duration(max(seconds, 1)) * time.Second
		if deadline, ok := req.Context().Deadline(); err != nil || wait > shortWait || ok && time.Until(deadline) < wait {
			return resp, nil
		}
		if req = req.Clone(req.Context()); req.Body != nil && req.Body != http.NoBody {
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
