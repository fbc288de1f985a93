package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	accessRemedy     = "check the name, and that the token or the App's installation includes the repository"
	issuesOffDetail  = "the repository's issues are turned off"
	issuesOffRemedy  = "turn on Issues under Settings, Features"
	archivedDetail   = "the repository is archived"
	archivedRemedy   = "unarchive it, or route to another"
	permissionDetail = "the credential lacks a permission"
	scopeDetail      = "the token lacks the scope repo"
	scopeRemedy      = "add it in the classic token's settings; public_repo is enough for a public repository"
	writeRemedy      = "give the token or the App the permission Issues: read and write"
)

// identifier matches the only parts of a reply that an error may repeat. The rest could quote a finding.
var identifier = regexp.MustCompile(`^[a-z_]{1,30}$`)

// classified lets refusal embed a trackers.Error. A field named Error would hide the method of that name.
type classified = trackers.Error

// refusal is a failed reply, with the status and the invalid values, from which a caller may decide to retry.
type refusal struct {
	*classified
	status  int
	message string // GitHub's, in lower case; it never goes into an error
	invalid []invalidValue
}

func (r *refusal) Unwrap() error { return r.classified }

// invalidValue is an entry of a 422. go-github's own type drops the value.
type invalidValue struct {
	Resource, Field, Code, Message string
	Value                          any
}

// knownRefusals tells refusals with the same status apart by a phrase in GitHub's message. The first match wins.
var knownRefusals = []struct {
	status                 int
	phrase, detail, remedy string
}{
	{http.StatusForbidden, "archived", archivedDetail, archivedRemedy},
	{http.StatusForbidden, "is locked", "the issue is locked", "unlock its conversation"},
	{http.StatusForbidden, "commenting is disabled", "the issue has the most comments that GitHub allows", "move its findings to a new ticket with refile"},
	{http.StatusForbidden, "saml", "the token is not authorised for the organisation's single sign-on", "authorise it under Configure SSO in the token's settings"},
	{http.StatusForbidden, "not accessible", permissionDetail, writeRemedy},
	{http.StatusForbidden, "", "GitHub forbids it", "give the account the Write role in the repository, and check the organisation's IP allow list"},
	{http.StatusNotFound, "", "it does not exist, has moved, or is out of this account's reach", accessRemedy},
	{http.StatusGone, "deleted", "the issue was deleted", "give its findings a new ticket with refile"},
	{http.StatusGone, "disabled", issuesOffDetail, issuesOffRemedy},
	{http.StatusGone, "", "GitHub no longer serves the API version that this program uses", "upgrade findingsync"},
}

// classify turns a reply that is not a success into an error.
func (x *exchange) classify(resp *http.Response) *refusal {
	var body struct {
		Message string
		Errors  []invalidValue
	}
	_ = json.NewDecoder(resp.Body).Decode(&body) // GitHub's front end and proxies answer in HTML
	message := strings.ToLower(body.Message)
	for _, entry := range body.Errors {
		message += "\n" + strings.ToLower(entry.Message)
	}

	failure := &trackers.Error{Kind: trackers.Refused, Op: x.op}
	limit, until := rateLimit(x.status, x.header, message)
	switch {
	case limit != "":
		failure.Kind, failure.Detail, failure.Until = trackers.Wait, limit, until
	case x.status >= 500 && x.write:
		failure.Kind, failure.Detail = trackers.Unknown, "the server failed, and the change may have been made"
	case x.status >= 500 && !until.IsZero():
		failure.Kind, failure.Detail, failure.Until = trackers.Wait, "the server is unavailable", until
	case x.status >= 500 || x.status == http.StatusRequestTimeout:
		failure.Kind, failure.Detail = trackers.Transient, "the server failed"
	case x.status == http.StatusMovedPermanently || x.status == http.StatusTemporaryRedirect:
		failure.Kind, failure.Detail = trackers.Transient, "it has moved, and has to be looked up again"
	case x.status < 400 && x.write:
		failure.Kind, failure.Detail, failure.Remedy = trackers.Unknown, "the reply is a redirect that the API does not use", rootRemedy
	case x.status < 400:
		failure.Detail, failure.Remedy = "the reply is a redirect, perhaps to a login page", rootRemedy
	case x.asApp && message != "" && (x.status == http.StatusUnauthorized || x.status == http.StatusForbidden || x.status == http.StatusNotFound):
		failure.Detail, failure.Remedy, failure.Credential = "GitHub does not accept the App", appRemedy, true
	case x.status == http.StatusUnauthorized:
		failure.Detail, failure.Credential = "GitHub does not accept the token", true
		failure.Remedy = "replace it: it is mistyped, expired or revoked"
	case message == "":
		return &refusal{classified: trackers.Intercepted(x.op, x.status)} // Its status says nothing about the issue.
	case x.status == http.StatusNotFound && lacksScope(x.header, "repo"):
		failure.Detail, failure.Remedy = "it does not exist, or "+scopeDetail, scopeRemedy
	default:
		failure.Detail, failure.Remedy = explain(x.status, message, body.Errors)
	}
	failure.Detail += fmt.Sprintf(" (HTTP %d)", x.status)
	return &refusal{failure, x.status, message, body.Errors}
}

func explain(status int, message string, invalid []invalidValue) (detail, remedy string) {
	for _, known := range knownRefusals {
		if known.status == status && strings.Contains(message, known.phrase) {
			return known.detail, known.remedy
		}
	}
	detail = "GitHub rejects the request"
	for _, entry := range invalid {
		if identifier.MatchString(entry.Field) && identifier.MatchString(entry.Code) {
			detail += ", " + entry.Field + ": " + entry.Code
		}
	}
	return detail, "run findingsync check, and report a bug if it finds nothing"
}

// refusedStatus returns the HTTP status if GitHub refused this one request for good. It
// returns 0 for any other error, including a rejected credential.
func refusedStatus(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok && refused.Kind == trackers.Refused && !refused.Credential {
		return refused.status
	}
	return 0
}

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*trackers.Error](err)
	return ok && failure.Kind == trackers.Refused
}

// foundNothing reports whether the exchange ended in a 404, or in the 405 of a server that lacks the call.
func (x *exchange) foundNothing() bool {
	return rest.IsDeclined(x.failure) && (x.status == http.StatusNotFound || x.status == http.StatusMethodNotAllowed)
}

// withRemedy replaces the remedy of a declined request. The usual ones are about issues.
func withRemedy(err error, remedy string) error {
	if refused, ok := errors.AsType[*refusal](err); ok && refusedStatus(err) != 0 {
		refused.Remedy = remedy
	}
	return err
}

// lacksScope reports whether a reply shows a classic token with none of the scopes. Other tokens have no such header.
func lacksScope(header http.Header, anyOf ...string) bool {
	values := header.Values("X-OAuth-Scopes")
	granted := strings.Fields(strings.ReplaceAll(strings.Join(values, ","), ",", " "))
	return len(values) > 0 && !slices.ContainsFunc(anyOf, func(scope string) bool { return slices.Contains(granted, scope) })
}
