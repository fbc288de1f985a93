package gitea

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	tokenNeeds      = "a token with the scopes write:issue, read:repository and read:user"
	issuesOffRemedy = "switch on the built-in issue tracker in its settings"
	urlRemedy       = "set url to Gitea's root, and let /api/v1 past any sign-in page in front of it"
)

// missingScope finds the scope that a 403 asks for. Errors quote nothing else of a reply, which may echo the request.
var missingScope = regexp.MustCompile(`required[^\[]{0,20}\[((?:read|write):[a-z]{1,20})\]`)

// isNotFound reports whether anyone has answered 404.
func isNotFound(err error) bool {
	e, ok := errors.AsType[*rest.StatusError](err)
	return ok && e.Status == http.StatusNotFound
}

func (c *client) rejection(r rest.Request, reply rest.Reply, tokenWorks bool) error {
	status, body, e := reply.Status, reply.Body, c.Rejection(r, reply)
	switch {
	case e.Kind != trackers.Refused || e.Remedy != "":
	case status == http.StatusUnauthorized && !tokenWorks:
		e.Credential, e.Remedy = true, "replace the token with "+tokenNeeds
	case !json.Valid(body) && len(body) > 0 && status != http.StatusRequestEntityTooLarge:
		e = trackers.Intercepted(r.Op, status)
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		e.Remedy = "give the account write access to the repository's issues, and check that they are switched on"
		if scope := missingScope.FindSubmatch(body); scope != nil {
			e.Detail, e.Remedy = "the token lacks the scope "+string(scope[1]), "replace it with "+tokenNeeds
		}
	case status == http.StatusNotFound:
		e.Remedy = "check that it exists, that issues are switched on, and that the account has access"
	case status == http.StatusPreconditionFailed:
		e.Remedy = "close or remove the issue's open dependencies"
	case status == http.StatusRequestEntityTooLarge:
		e.Remedy = "let the proxy in front of Gitea accept requests of 1 MB"
	case status == http.StatusLocked:
		e.Remedy = "unarchive the repository, or send its findings elsewhere"
	default:
		e.Remedy = "look for the reason in Gitea's log"
	}
	return &rest.StatusError{Failure: e, Status: status}
}
