// Package rest has what the adapters of JSON APIs share: sending one request, telling what kind of
// failure a reply is, and working through a batch. What is particular to a vendor stays in its adapter.
package rest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// Client sends requests to one API.
type Client struct {
	// HTTP is from [trackers.Connection.Client].
	HTTP *http.Client
	// Vendor names the tracker in errors, as in "Gitea".
	Vendor string
	// URLRemedy is the remedy for a reply that is not from the API, such as a sign-in page.
	URLRemedy string
}

// Request is one call of an API.
type Request struct {
	// Op names it in an error, as in "read acme/shop#7".
	Op          string
	Method, URL string
	// Header has the credential. With a Body, Content-Type defaults to JSON.
	Header http.Header
	Body   []byte
	// OnlyReads says that the request changes nothing although its method is not GET.
	OnlyReads bool
}

// Writes reports whether the request may change something.
func (r Request) Writes() bool { return r.Method != http.MethodGet && !r.OnlyReads }

// Reply is a complete answer.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes one attempt, and follows no redirect. It fails only if there is no complete reply, whatever its status.
func (c Client) Send(ctx context.Context, r Request) (Reply, error) {
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return Reply{}, Refusal(r.Op, "the request's address is not valid", "check url and into")
	}
	req.Header.Set("Accept", "application/json")
	if len(r.Body) > 0 {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, values := range r.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if r.OnlyReads {
		trackers.MarkRead(req)
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return Reply{}, Unanswered(r.Op, r.Writes(), err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return Reply{}, Unanswered(r.Op, r.Writes(), err)
	}
	return Reply{Status: resp.StatusCode, Header: resp.Header, Body: body}, nil
}

// NotTheAPI returns the error for a successful reply that is not what the API sends.
func (c Client) NotTheAPI(op string, writes bool) error {
	return &trackers.Error{Kind: KindWhenUnanswered(writes), Op: op, Detail: "the reply is not from " + c.Vendor + "'s API", Remedy: c.URLRemedy}
}

// Rejection returns the error for a reply that is no success. A rate limit, a server's failure and a redirect mean
// the same for all vendors. Any other reply is Refused and has no Remedy yet: that is the adapter's to give.
func (c Client) Rejection(r Request, reply Reply) *trackers.Error {
	status := reply.Status
	failure := Refusal(r.Op, fmt.Sprintf("%s answered %d %s", c.Vendor, status, http.StatusText(status)), "")
	switch {
	case status == http.StatusTooManyRequests:
		failure.Kind = trackers.Wait
		if wait, ok := trackers.RetryAfter(reply.Header); ok {
			failure.Until = time.Now().Add(wait)
		}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.Kind = KindWhenUnanswered(r.Writes())
	case status < http.StatusBadRequest:
		failure.Remedy = c.URLRemedy
	}
	return failure
}

// Token returns the present value of the credential under the config's key token.
func Token(op string, secret trackers.Secret) (string, error) {
	token, err := secret()
	if err != nil {
		return "", &trackers.Error{Kind: trackers.Refused, Op: op, Detail: err.Error(), Remedy: "check token or token_file", Credential: true}
	}
	return token, nil
}
