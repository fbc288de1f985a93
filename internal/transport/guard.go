package transport

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// guard is the RoundTripper that applies the limits of a client from New.
type guard struct {
	origin  string
	base    http.RoundTripper
	timeout time.Duration
	pacer   *Pacer
	observe func(write bool, status int, took time.Duration)
}

func (g *guard) RoundTrip(req *http.Request) (*http.Response, error) {
	write := isWrite(req)
	if err := g.admit(req, write); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}

	ctx, cancel := context.WithTimeout(req.Context(), g.timeout)
	defer cancel()
	var dialling, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { dialling.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})

	start, status := time.Now(), 0
	resp, err := g.base.RoundTrip(outbound(ctx, req, write))
	if err == nil {
		status = resp.StatusCode
		err = readBody(ctx, resp)
	}
	if g.observe != nil {
		g.observe(write, status, time.Since(start))
	}
	if err != nil {
		// The request certainly was not sent if no connection was ever made.
		unsent := status == 0 && !connected.Load() && (dialling.Load() || isDialError(err))
		return nil, g.classify(ctx, req, err, write && !unsent)
	}
	// http.Client parses Location before it calls CheckRedirect, and would turn a malformed one into an error of its own.
	if _, err := url.Parse(resp.Header.Get("Location")); err != nil {
		resp.Header.Del("Location")
	}
	resp.Request = req
	return resp, nil
}

// admit refuses a request that must not be sent, and makes a write wait for its turn.
func (g *guard) admit(req *http.Request, write bool) error {
	if origin(req.URL) != g.origin {
		return &trackers.Error{
			Kind: trackers.Refused, Op: operation(req),
			Detail: "not sent, because this connection reaches only " + g.origin,
			Remedy: "set url to the address that the server itself gives in its links",
		}
	}
	for name, values := range req.Header {
		if strings.ContainsFunc(name+strings.Join(values, ""), isControl) {
			return &trackers.Error{
				Kind: trackers.Refused, Op: operation(req),
				Detail: "not sent, because a header holds a control character",
				Remedy: "look for a line break inside the credential",
			}
		}
	}
	ctx := req.Context()
	if write {
		var release context.CancelFunc
		ctx, release = untilBraked(ctx)
		defer release()
		req = req.WithContext(ctx)
	}
	if write && ctx.Err() == nil {
		if turn, ok := g.pacer.take(ctx); !ok && ctx.Err() == nil {
			return &trackers.Error{Kind: trackers.Wait, Op: operation(req), Detail: "held back by writes_per_hour", Until: turn}
		}
	}
	if err := ctx.Err(); err != nil {
		return g.classify(ctx, req, err, false)
	}
	return nil
}

func isControl(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }

// isWrite goes by the method, except that trackers.MarkRead marks a read with an X-Idempotency-Key that has no values.
func isWrite(req *http.Request) bool {
	switch req.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions:
		return false
	}
	values, marked := req.Header["X-Idempotency-Key"]
	return !marked || len(values) > 0
}

func outbound(ctx context.Context, req *http.Request, write bool) *http.Request {
	out := req.Clone(ctx)
	if out.Header == nil {
		out.Header = http.Header{}
	}
	out.Header.Set("User-Agent", userAgent)
	// net/http asks for gzip and decompresses the reply, but only if the caller has not asked itself.
	out.Header.Del("Accept-Encoding")
	if write {
		// With either of these, net/http may send the request again by itself.
		out.GetBody = nil
		out.Header.Del("Idempotency-Key")
		out.Header.Del("X-Idempotency-Key")
	}
	return out
}
