package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

const (
	tokenNeeds      = "a token with the scopes write:issue, read:repository and read:user"
	issuesOffRemedy = "switch on the built-in issue tracker in its settings"
	urlRemedy       = "set url to Gitea's root, and let /api/v1 past any sign-in page in front of it"
)

// missingScope finds the scope that a 403 asks for. Errors quote nothing else of a reply, which may echo the request.
var missingScope = regexp.MustCompile(`required[^\[]{0,20}\[((?:read|write):[a-z]{1,20})\]`)

// statusError is a failure together with the reply's HTTP status.
type statusError struct {
	failure *trackers.Error
	status  int
}

func (e *statusError) Error() string { return e.failure.Error() }
func (e *statusError) Unwrap() error { return e.failure }

// hasStatus reports whether Gitea itself, and no proxy, has answered with a status.
func hasStatus(err error, status int) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == status && !e.failure.Intercepted
}

// isNotFound reports whether anyone has answered 404.
func isNotFound(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && e.status == http.StatusNotFound
}

func refusal(op, detail, remedy string) error {
	return &trackers.Error{Kind: trackers.Refused, Op: op, Detail: detail, Remedy: remedy}
}

// kindWhenUnanswered is the kind of failure for a request with no usable reply: a write may have taken effect.
func kindWhenUnanswered(writes bool) trackers.ErrorKind {
	if writes {
		return trackers.Unknown
	}
	return trackers.Transient
}

// unanswered returns the error of the connection's client, without the URL that net/http wraps around it.
func unanswered(op string, writes bool, err error) error {
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		failure := *cause
		failure.Op = op
		return &failure
	}
	return &trackers.Error{Kind: kindWhenUnanswered(writes), Op: op, Detail: "no complete reply"}
}

// notGitea is the error for a successful reply that did not come from Gitea's API.
func notGitea(op string, writes bool) error {
	return &trackers.Error{Kind: kindWhenUnanswered(writes), Op: op, Detail: "the reply is not from Gitea's API", Remedy: urlRemedy}
}

func rejection(op string, writes, tokenWorks bool, resp *http.Response, body []byte) error {
	status := resp.StatusCode
	e := &trackers.Error{Kind: trackers.Refused, Op: op, Detail: fmt.Sprintf("Gitea answered %d %s", status, http.StatusText(status))}
	switch {
	case status == http.StatusTooManyRequests:
		e.Kind = trackers.Wait
		now := time.Now()
		if wait, ok := trackers.RetryAfter(resp.Header.Get("Retry-After"), now); ok {
			e.Until = now.Add(wait)
		}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		e.Kind = kindWhenUnanswered(writes)
	case status < http.StatusBadRequest:
		e.Remedy = urlRemedy
	case status == http.StatusUnauthorized && !tokenWorks:
		e.Credential, e.Remedy = true, "replace the token with "+tokenNeeds
	case !json.Valid(body) && len(body) > 0 && status != http.StatusRequestEntityTooLarge:
		e = trackers.Intercepted(op, status)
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
	return &statusError{e, status}
}

// refused reports whether Gitea turned down this one request, and would take others.
func refused(err error) bool {
	e, ok := errors.AsType[*trackers.Error](err)
	return ok && e.Kind == trackers.Refused && !e.Credential
}

// endsBatch reports whether the requests after this one would fail too.
func endsBatch(ctx context.Context, err error) bool {
	e, ok := errors.AsType[*trackers.Error](err)
	return ok && (e.Credential || e.Kind == trackers.Wait || ctx.Err() != nil)
}

// reclassify gives an error of the kind from the kind to. It is for a call of several requests,
// where the failure of one means something else for the call as a whole.
func reclassify(err error, from, to trackers.ErrorKind) error {
	e, ok := errors.AsType[*trackers.Error](err)
	if !ok || e.Kind != from {
		return err
	}
	changed := *e
	changed.Kind = to
	return &changed
}
