package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

// Client calls a daemon's API for the commands that take --server. It follows no redirect, and it fails
// for any reply that is not recognisably the route's, since a proxy's login page has the status 200 too.
// What the daemon calls the caller's mistake is a [report.BadQuery].
type Client struct {
	http        *http.Client
	root, token string
}

// NewClient takes the daemon's address, which may have the path under which a proxy serves it.
// Its errors do not quote the address, which may hold a password.
func NewClient(address, token string, allowHTTP bool) (*Client, error) {
	root, err := url.Parse(address)
	switch {
	case err != nil || root.Hostname() == "" || root.Scheme != "http" && root.Scheme != "https" || root.User != nil || strings.ContainsAny(address, "?#"):
		return nil, errors.New("write the daemon's address as https://sync.example:9785, with no user or query")
	case root.Scheme == "http" && !allowHTTP && !transport.IsLoopback(root.Hostname()):
		return nil, fmt.Errorf("plain http would show the token on the way to %s; use https, or add --allow-http", root.Host)
	}
	client, err := transport.New(transport.Options{Root: address, AllowHTTP: allowHTTP})
	return &Client{http: client, root: strings.TrimRight(root.String(), "/"), token: token}, err
}

// Gate asks the gate, with the parameters that package params reads.
func (c *Client) Gate(ctx context.Context, values url.Values) (report.Gate, error) {
	return exchange(ctx, c, http.MethodGet, gatePath+"?"+values.Encode(), nil, func(status int, g report.Gate) bool {
		known := g.Result == report.GatePassed && g.Blocking == 0 || g.Result == report.GateBlocked && g.Blocking > 0
		return status == gateStatus(g) && g.Passed == (g.Result == report.GatePassed) && g.Bugs != nil &&
			(known && !g.PlatformRead.IsZero() || g.Result == report.GateUnknown)
	})
}

// Deployed reports a deployment.
func (c *Client) Deployed(ctx context.Context, target, version string) (report.Deployment, error) {
	body, _ := json.Marshal(map[string]string{"target": target, "version": version}) // Strings always encode.
	return exchange(ctx, c, http.MethodPost, deploymentsPath, body, func(status int, d report.Deployment) bool {
		return status == http.StatusOK && d.Target != "" && !d.At.IsZero()
	})
}

// exchange makes one request, and returns its reply if isAnswer accepts that.
func exchange[T any](ctx context.Context, c *Client, method, path string, body []byte, isAnswer func(status int, reply T) bool) (T, error) {
	var answer, none T
	status, text, err := c.send(ctx, method, path, body)
	if err != nil {
		return none, err
	}
	if json.Unmarshal(text, &answer) == nil && isAnswer(status, answer) {
		return answer, nil
	}
	var refused refusal
	switch ours := json.Unmarshal(text, &refused) == nil && refused.What != "" && refused.Remedy != ""; {
	case status/100 == 3:
		return none, fmt.Errorf("%s answered with a redirect (%d), which is not followed; give the daemon's own address", c.root, status)
	case !ours:
		return none, fmt.Errorf("%s answered %d, but not as findingsync does; check the address, and any proxy before the daemon", c.root, status)
	case status == http.StatusBadRequest:
		return none, report.BadQuery(refused.What)
	case status == http.StatusUnauthorized:
		refused.Remedy = "set FINDINGSYNC_TOKEN to one of the daemon's web.tokens; if it is one, see the daemon's log"
	}
	return none, fmt.Errorf("%s answered %d: %w", c.root, status, &refused)
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) (status int, text []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.root+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return 0, nil, c.unreachable(err)
	}
	defer reply.Body.Close()
	text, err = io.ReadAll(reply.Body) // The transport has limited its size.
	return reply.StatusCode, text, err
}

// unreachable leaves out the request's query, and the transport's remedies, which name keys of the config.
func (c *Client) unreachable(err error) error {
	detail, remedy := "the request failed", "check the address, and that the daemon is up"
	if failure, ok := errors.AsType[*trackers.Error](err); ok {
		detail = failure.Detail
	}
	if strings.Contains(detail, "certificate") {
		remedy = "for a private authority, set SSL_CERT_FILE to its PEM file"
	}
	return fmt.Errorf("no answer from %s: %s; %s", c.root, detail, remedy)
}
