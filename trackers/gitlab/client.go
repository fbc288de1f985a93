package gitlab

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	tokenNeeds = "a token with the scope api"
	roleRemedy = "give the account the Reporter role or a higher one in the project"
	urlRemedy  = "set url to GitLab's root, and let /api past any sign-in page in front of it"
)

// client makes requests of the API. Each takes op, which names it in an error.
type client struct {
	rest.Client
	root  string
	token trackers.Secret
}

// projectAt returns the API's path of a project. It prefers the id, since the old path of a renamed project takes no writes.
func projectAt(place trackers.Place) string {
	return "/projects/" + url.PathEscape(cmp.Or(place.ID, place.Name))
}

// get reads a path of the REST API. It follows the redirect from a renamed project's old path.
func (c *client) get(ctx context.Context, op, path string, out any) (http.Header, error) {
	r := rest.Request{Op: op, Method: http.MethodGet, URL: c.root + apiPath + path}
	reply, err := c.exchange(ctx, r, nil, out)
	// The address has the server's external URL, which need not be where we reach it.
	if _, moved, found := strings.Cut(reply.Header.Get("Location"), apiPath+"/projects/"); found && reply.Status == http.StatusMovedPermanently {
		r.URL = c.root + apiPath + "/projects/" + moved
		reply, err = c.exchange(ctx, r, nil, out)
	}
	return reply.Header, err
}

func (c *client) write(ctx context.Context, op, method, path string, in, out any) (http.Header, error) {
	reply, err := c.exchange(ctx, rest.Request{Op: op, Method: method, URL: c.root + apiPath + path}, in, out)
	return reply.Header, err
}

// ask puts a query to the GraphQL API. It reports false if the server or a proxy does not take the query.
func (c *client) ask(ctx context.Context, op, query string, variables map[string]string, data any) (answered bool, err error) {
	var body struct {
		Data   json.RawMessage `json:"data"`
		Errors []any           `json:"errors"`
	}
	r := rest.Request{Op: op, Method: http.MethodPost, URL: c.root + "/api/graphql", OnlyReads: true}
	reply, err := c.exchange(ctx, r, map[string]any{"query": query, "variables": variables}, &body)
	passing := reply.Status == 0 || reply.Status == http.StatusTooManyRequests || reply.Status >= http.StatusInternalServerError
	if passing {
		return false, err
	}
	return err == nil && len(body.Errors) == 0 && trackers.Decode(body.Data, data) == nil, nil
}

func (c *client) exchange(ctx context.Context, r rest.Request, in, out any) (rest.Reply, error) {
	token, err := c.credential(r.Op)
	if err != nil {
		return rest.Reply{}, err
	}
	if r.Header = (http.Header{"Private-Token": {token}}); in != nil {
		if r.Body, err = json.Marshal(in); err != nil {
			return rest.Reply{}, rest.Refusal(r.Op, "a value cannot be written as JSON", "report this as a bug")
		}
	}
	reply, err := c.Send(ctx, r)
	switch {
	case err != nil:
	case reply.Status >= http.StatusMultipleChoices:
		err = c.rejection(r, reply)
	case trackers.Decode(reply.Body, out) != nil:
		err = c.NotTheAPI(r.Op, r.Writes())
	}
	return reply, err
}

// credential refuses an empty token. GitLab would answer as to a passer-by, without the confidential issues.
func (c *client) credential(op string) (string, error) {
	token, err := rest.Token(op, c.token)
	if err == nil && strings.TrimSpace(token) == "" {
		err = &trackers.Error{Kind: trackers.Refused, Op: op, Detail: "the token is empty", Remedy: "check token or token_file", Credential: true}
	}
	return token, err
}

// rejection classifies a reply that is no success. It quotes nothing of the reply, which may echo the request.
func (c *client) rejection(r rest.Request, reply rest.Reply) error {
	status, e := reply.Status, c.Rejection(r, reply)
	var body struct {
		Error string `json:"error"`
	}
	isJSON := trackers.Decode(reply.Body, &body) == nil
	switch {
	case e.Kind != trackers.Refused || e.Remedy != "":
	case status == http.StatusUnauthorized:
		e.Credential, e.Remedy = true, "the token may have expired or been revoked; replace it with "+tokenNeeds
	case status == http.StatusRequestEntityTooLarge:
		e.Remedy = "let the proxy in front of GitLab accept requests of 1 MB"
	case !isJSON:
		e = trackers.Intercepted(r.Op, status)
	case body.Error == "insufficient_scope":
		e.Detail, e.Remedy = "the token lacks the scope api", "replace it with "+tokenNeeds
	case status == http.StatusForbidden:
		e.Remedy = roleRemedy + ", and check that it is not archived and has issues switched on"
	case status == http.StatusNotFound:
		e.Remedy = "check that it exists, and " + roleRemedy
	case status == http.StatusConflict:
		e.Remedy = "GitLab may take the text for spam and ask for a CAPTCHA: have an administrator exempt the account, or set evidence: summary"
	case status == http.StatusBadRequest && r.Writes():
		e.Remedy = "check that the issue is within GitLab's limits of 5,000 notes and 100 labels, and that its spam filter has not refused the text"
	default:
		e.Remedy = "look for the reason in GitLab's api_json.log"
	}
	return &rest.StatusError{Failure: e, Status: status}
}
