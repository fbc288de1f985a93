// Package platform is the client of the pentest platform's API. The API's
// specification leaves much open, so the client accepts every likely form of a
// reply; docs/platform.md lists them.
//
// Every error wraps a *trackers.Error, and holds no text of a request or reply.
package platform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/transport"
)

// Client is safe for concurrent use. Keep one for the life of the process: it
// learns the platform's clock and how its lists are paged.
type Client struct {
	http   *http.Client
	root   string
	keys   keyRing
	auth   authForm
	fields fieldNames

	clock   clock
	samples rowSamples
	paging  [len(lists)]paging
	// historyOrder is negative once a history has come newest first, positive for oldest first.
	historyOrder atomic.Int32
}

// New makes no request. The HTTP client comes from package transport.
func New(cfg config.Platform, client *http.Client) *Client {
	return &Client{
		http:   client,
		root:   cfg.URL,
		keys:   keyRing{read: cfg.APIKey},
		auth:   authForm{cfg.AuthHeader, cfg.AuthScheme},
		fields: newFieldNames(cfg.Fields),
	}
}

// authForm is how the API key is sent.
type authForm struct{ header, scheme string }

// call is one request.
type call struct {
	op           string // as in "list the sessions"
	kind         Kind   // the resource whose scope the API key needs, if any
	method       string
	path         []string
	query        url.Values
	body         any
	accept       string   // if not JSON
	auth         authForm // if not the configured one
	key          string   // if it is being identified
	needsBalance bool     // the platform refuses it if the account has no balance
	// borrowed, if set, avoids a copy of each 2xx body: the body is added to it, and its bytes are valid
	// until the caller closes it.
	borrowed *[]io.Closer
}

func (k call) write() bool { return k.method != http.MethodGet }

// do returns the body of a 2xx reply.
func (c *Client) do(ctx context.Context, k call) ([]byte, error) {
	body, err := c.send(ctx, k)
	// A change of status that is taken for refused uses up its claim, so a doubtful 404 is left to the read before the next try.
	movesFinding := k.kind == KindFinding && k.write()
	if mayMeanNotFound(err) && len(k.path) > 1 && !movesFinding {
		return nil, k.confirmNotFound(ctx, c, err)
	}
	return body, err
}

// send is do with exactly one request.
func (c *Client) send(ctx context.Context, k call) ([]byte, error) {
	req, err := c.request(ctx, k)
	if err != nil {
		return nil, err
	}
	sent := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, k.noReply(err)
	}
	body, err := transport.BorrowBody(resp)
	if k.borrowed != nil && resp.StatusCode/100 == 2 {
		*k.borrowed = append(*k.borrowed, resp.Body)
	} else {
		body = bytes.Clone(body)
		_ = resp.Body.Close()
	}
	if err != nil {
		return nil, k.noReply(err)
	}
	if resp.StatusCode/100 != 2 {
		return nil, k.rejected(resp, body)
	}
	c.clock.observe(resp.Header.Get("Date"), sent, time.Now())
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

func (c *Client) request(ctx context.Context, k call) (*http.Request, error) {
	target := c.root
	for _, segment := range k.path {
		if !usableID(segment) {
			return nil, refusal(k.op, "that is not an id", "copy the id from a list", ErrValidation)
		}
		target += "/" + segment
	}
	if len(k.query) > 0 {
		target += "?" + k.query.Encode()
	}
	var body []byte
	if k.body != nil {
		var err error
		if body, err = json.Marshal(k.body); err != nil {
			return nil, refusal(k.op, "the request cannot be written as JSON", "", ErrValidation)
		}
	}
	req, err := http.NewRequestWithContext(ctx, k.method, target, bytes.NewReader(body))
	if err != nil {
		return nil, refusal(k.op, "the platform's address is not a URL", "correct platform.url")
	}

	if k.key == "" {
		if k.key, err = c.keys.verified(ctx, c, k.op); err != nil {
			return nil, err
		}
	}
	auth := cmp.Or(k.auth, c.auth)
	req.Header.Set(auth.header, strings.TrimSpace(auth.scheme+" "+k.key))
	req.Header.Set("Accept", cmp.Or(k.accept, "application/json"))
	if k.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
}

// usableID reports whether an id is safe in a path, a marker and a log. The
// platform's are UUIDs.
func usableID(id string) bool { return isWord(id, 128, "-_.:") && strings.Trim(id, ".") != "" }

// isWord reports whether s is 1 to limit ASCII letters, digits and characters of extra.
func isWord(s string, limit int, extra string) bool {
	return s != "" && len(s) <= limit && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extra, r)
	})
}

// describe names a resource for an error message. An id that is unsafe to print is left out.
func describe(kind Kind, id string) string {
	if !usableID(id) {
		return "a " + string(kind)
	}
	return string(kind) + " " + id
}

// Now returns the platform's time: the local time, shifted by the smallest offset that agrees with the
// Date headers seen so far.
func (c *Client) Now() time.Time {
	c.clock.mu.Lock()
	defer c.clock.mu.Unlock()
	return time.Now().Add(min(max(0, c.clock.low), c.clock.high)).UTC()
}
