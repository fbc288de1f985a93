package azure

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// versions are those of the API on Azure DevOps Services, Server 2022 and Server 2020.
var versions = []string{"7.1", "7.0", "6.0"}

const (
	accountPath = "/_apis/connectionData"
	anonymousID = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
)

// client makes requests of the API.
type client struct {
	rest.Client
	root  string
	token trackers.Secret
	// signedIn is what the server last said of the token.
	signedIn session
	// versionSuffix is "-preview" once the server has said that its newest version is only that.
	versionSuffix string
	// pausedUntil is when a Retry-After ends that came with a success.
	pausedUntil time.Time
}

type session struct {
	token, version string
	account        trackers.Actor
	// userID is how X-VSS-UserData named the account, if at all.
	userID string
}

// request is one call. Its method is GET unless it says otherwise, and its version that of the session.
type request struct {
	op, method, path string
	query            url.Values
	version          string
	body             any
	onlyReads        bool
}

// begin starts each of the tracker's methods. A server that is throttling us still answers, with a Retry-After.
// The call that got it keeps its result, and the next one waits.
func (c *client) begin(ctx context.Context) error {
	if time.Now().Before(c.pausedUntil) {
		return &trackers.Error{Kind: trackers.Wait, Op: "call Azure DevOps", Detail: "it is delaying this account's requests", Until: c.pausedUntil}
	}
	return c.identify(ctx)
}

// identify learns whose the token is, unless that is known.
func (c *client) identify(ctx context.Context) error {
	if token, err := c.token(); err == nil && token != "" && token == c.signedIn.token {
		return nil
	}
	return c.authenticate(ctx)
}

// authenticate reads the account, with the newest version of the API that the server has.
func (c *client) authenticate(ctx context.Context) error {
	const op = "read the account on Azure DevOps"
	token, err := rest.Token(op, c.token)
	if err != nil {
		return err
	}
	var data connectionData
	var header http.Header
	version := ""
	for _, version = range versions {
		header, err = c.call(ctx, request{op: op, path: accountPath, version: version + "-preview"}, &data)
		if !rest.HasStatus(err, http.StatusBadRequest) {
			break
		}
	}
	user := data.AuthenticatedUser
	switch {
	case statusOf(err) == http.StatusNotFound, err == nil && user.ID == "":
		return rest.Refusal(op, "there is no Azure DevOps API at url", urlRemedy)
	case err != nil:
		return err
	case user.ID == anonymousID:
		return badToken(op, "it answered as to someone who is not signed in")
	}
	account := trackers.Actor{ID: user.ID, Login: cmp.Or(user.Properties.Account.Value, user.Name), Name: user.Name}
	c.signedIn = session{token: token, version: version, account: account, userID: userID(header)}
	return nil
}

func userID(header http.Header) string {
	id, _, _ := strings.Cut(header.Get("X-VSS-UserData"), ":")
	return id
}

// call makes a request and decodes its reply. Only a 200 is a success.
func (c *client) call(ctx context.Context, r request, out any) (http.Header, error) {
	sent, err := c.prepare(r)
	if err != nil {
		return nil, err
	}
	reply, err := c.Send(ctx, sent)
	if err != nil {
		return nil, err
	}
	reply.Body = bytes.TrimPrefix(reply.Body, []byte("\ufeff"))
	if (reply.Status == http.StatusUnauthorized || reply.Status == http.StatusNotFound) && r.path != accountPath {
		// A missing scope looks like a dead token, and to a stranger all that is private is missing. Only the account tells them apart.
		if err := c.authenticate(ctx); err != nil {
			return nil, err
		}
	}
	if reply.Status != http.StatusOK {
		err := rejection(c.Client, sent, reply, r.path != accountPath)
		if needsPreview(err) && c.versionSuffix == "" { // The request had no effect.
			c.versionSuffix = "-preview"
			return c.call(ctx, r, out)
		}
		return nil, err
	}
	if wait, ok := trackers.RetryAfter(reply.Header); ok {
		c.pausedUntil = time.Now().Add(wait)
	}
	// A public project answers strangers too, and leaves out what they may not see.
	if id, ours := userID(reply.Header), c.signedIn.userID; r.path != accountPath && !sent.Writes() && id != "" && ours != "" && id != ours {
		c.signedIn.token = ""
		return nil, badToken(r.op, "it answered as to someone else")
	}
	if trackers.Decode(reply.Body, out) != nil {
		return nil, c.NotTheAPI(r.op, sent.Writes())
	}
	return reply.Header, nil
}

func (c *client) prepare(r request) (rest.Request, error) {
	token, err := rest.Token(r.op, c.token)
	if err != nil {
		return rest.Request{}, err
	}
	// Suppress asks for a 401 in place of the sign-in page.
	header := http.Header{"Authorization": {authorization(token)}, "X-TFS-FedAuthRedirect": {"Suppress"}}
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return rest.Request{}, rest.Refusal(r.op, "a value cannot be written as JSON", "check the route's fields")
		}
	}
	if _, isPatch := r.body.(patch); isPatch {
		header.Set("Content-Type", "application/json-patch+json")
	}
	address := c.root + r.path + "?api-version=" + cmp.Or(r.version, c.signedIn.version+c.versionSuffix)
	if len(r.query) > 0 {
		address += "&" + r.query.Encode()
	}
	return rest.Request{Op: r.op, Method: cmp.Or(r.method, http.MethodGet), URL: address, Header: header, Body: body, OnlyReads: r.onlyReads}, nil
}

// authorization sends a token from Microsoft Entra, which is a JWT, as Bearer, and a personal access token as a password.
func authorization(token string) string {
	if strings.HasPrefix(token, "eyJ") && strings.Count(token, ".") == 2 {
		return "Bearer " + token
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(":"+token))
}

// save sends a patch, and returns the work item as it then is. A dry run tries the rules, and saves nothing.
func (c *client) save(ctx context.Context, r request, dryRun bool) (workItem, error) {
	if dryRun {
		r.query, r.onlyReads = url.Values{"validateOnly": {"true"}}, true
	}
	var saved workItem
	_, err := c.call(ctx, r, &saved)
	if err == nil && !dryRun && !saved.wellFormed() {
		err = c.NotTheAPI(r.op, true)
	}
	return saved, err
}

// update changes a work item only if it is still at the revision that was read.
func (c *client) update(ctx context.Context, verb string, item workItem, changes patch, dryRun bool) (workItem, error) {
	body := append(patch{{"test", "/rev", item.Rev}}, changes...)
	return c.save(ctx, request{op: verb + " " + item.key(), method: http.MethodPatch, path: item.path(), body: body}, dryRun)
}

// workPath returns the root of the API for a project's work items.
func workPath(projectID string) string { return "/" + url.PathEscape(projectID) + "/_apis/wit" }
