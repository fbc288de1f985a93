package jira

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// rejection is a 4xx reply. Jira's messages are translated and may
// quote what was sent, so only the status and the fields at fault are used.
type rejection struct {
	failure *trackers.Error
	status  int
	fields  []string
	// tooLong is set if Jira names the length limit, which it may do without naming a field.
	tooLong bool
	body    []byte
}

func (r *rejection) Error() string { return r.failure.Error() }
func (r *rejection) Unwrap() error { return r.failure }

var fieldID = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,63}$`)

// ownMeaning has the statuses that mean the same from a proxy as from Jira.
var ownMeaning = []int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusRequestEntityTooLarge}

func reject(op string, status int, body []byte) *rejection {
	var reply struct{ Errors map[string]json.RawMessage }
	_ = json.Unmarshal(body, &reply) // any other shape names no field
	r := &rejection{status: status, body: body, tooLong: bytes.Contains(body, []byte("CONTENT_LIMIT_EXCEEDED"))}
	r.fields = slices.DeleteFunc(slices.Sorted(maps.Keys(reply.Errors)), func(id string) bool { return !fieldID.MatchString(id) })
	r.failure = rest.Refusal(op, fmt.Sprintf("Jira answered %d", status), "run `findingsync check`, and see that the ticket is not archived or locked by its status")
	switch {
	case !json.Valid(body) && (len(body) > 0 || status == http.StatusForbidden) && !slices.Contains(ownMeaning, status):
		r.failure = trackers.Intercepted(op, status)
	case len(r.fields) > 0:
		r.failure.Detail += " and rejected " + strings.Join(r.fields, ", ")
		r.failure.Remedy = "run `findingsync check`, which lists the fields to set and their allowed values"
	case status == http.StatusForbidden, status == http.StatusUnauthorized:
		r.failure.Remedy = "run `findingsync check` for the permission that the account lacks, and see that the ticket is not archived"
	case status == http.StatusNotFound:
		r.failure.Remedy = "check that it exists, and that the account has Browse Projects and its security level"
	case status == http.StatusRequestEntityTooLarge:
		r.failure.Remedy = "if the ticket has reached Jira's limit of comments, refile its finding; otherwise raise the proxy's limit on requests"
	case status == http.StatusRequestTimeout, status == http.StatusConflict:
		r.failure.Kind, r.failure.Remedy = trackers.Transient, ""
	}
	return r
}

// overLimit reports whether err may be about the length of the text in a field.
func overLimit(err error, field string) bool {
	r, ok := errors.AsType[*rejection](err)
	return ok && (r.tooLong || slices.Contains(r.fields, field))
}

// rejectedFields returns the ids of the fields that Jira named in rejecting a request.
func rejectedFields(err error) []string {
	if r, ok := errors.AsType[*rejection](err); ok {
		return r.fields
	}
	return nil
}

// classify returns the error for a reply, or nil if it is a success and Jira did not treat us as anonymous.
func (s *session) classify(r request, resp *http.Response, body []byte) error {
	if err := loginFailure(s, r, resp, body); err != nil {
		return err
	}
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && !r.write && !retryAt(resp.Header).IsZero():
		return &trackers.Error{Kind: trackers.Wait, Op: r.op, Detail: fmt.Sprintf("Jira answered %d and asks for a pause", status), Until: retryAt(resp.Header)}
	case status >= 500:
		return &trackers.Error{Kind: rest.KindWhenUnanswered(r.write), Op: r.op, Detail: fmt.Sprintf("Jira answered %d", status)}
	case status >= 400:
		return reject(r.op, status, body)
	case status >= 300:
		return rest.Refusal(r.op, fmt.Sprintf("the server redirects (%d), and no redirect is followed", status),
			"set url to the site's present address, and let /rest past any login page")
	}
	return nil
}

// retryAt returns the time, on this machine's clock, before which Jira wants no further request.
// It is zero if the reply names no time in the future.
func retryAt(header http.Header) time.Time {
	jiraNow, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		jiraNow = time.Now()
	}
	wait, _ := trackers.RetryAfter(header)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if reset, err := time.Parse(layout, header.Get("X-RateLimit-Reset")); err == nil && wait == 0 {
			wait = reset.Sub(jiraNow)
		}
	}
	if wait <= 0 {
		return time.Time{}
	}
	return time.Now().Add(wait)
}

// usesPassword reports whether the login is a Data Center user name and password. Cloud's users are e-mail addresses.
func (s *session) usesPassword() bool {
	return s.settings.User != "" && (!strings.Contains(s.settings.User, "@") || s.dialect == dialectDataCenter)
}

func (s *session) badCredential(op string) error {
	remedy := "replace the token if it has expired; on Jira Cloud also set user to the account's e-mail address"
	switch {
	case s.serviceAccount != nil && s.cloudID != "":
		return rejectedCredential(op, "Jira does not accept the service account's access token", "give the service account access to Jira on this site, and its credential "+cloudScopes)
	case s.serviceAccount != nil:
		return rejectedCredential(op, "Jira does not accept the service account's access token", "see that the account is active, and that any proxy passes on the Authorization header; on Cloud, set cloud_id")
	case s.cloudID != "":
		remedy = "check cloud_id, and that the token is current and has " + cloudScopes
	case s.settings.User != "":
		remedy = "check user and token; a scoped token also needs cloud_id, a Data Center access token needs no user, and a CAPTCHA is cleared by logging in"
	}
	return rejectedCredential(op, "Jira does not accept the credential", remedy)
}

func incomplete(op, detail string) *trackers.Error {
	return &trackers.Error{Kind: trackers.Transient, Op: op, Detail: detail}
}

func notJira(r request) error {
	return &trackers.Error{Kind: rest.KindWhenUnanswered(r.write), Op: r.op, Detail: "the answer is not what Jira's API sends", Remedy: "check url, and let /rest past any login page"}
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*rejection](err); ok {
		return r.status
	}
	return 0
}

// isGone reports whether Jira itself, and no proxy, has answered 404.
func isGone(err error) bool {
	r, ok := errors.AsType[*rejection](err)
	return ok && r.status == http.StatusNotFound && !r.failure.Intercepted
}

func kindOf(err error) trackers.ErrorKind {
	if failure, ok := errors.AsType[*trackers.Error](err); ok {
		return failure.Kind
	}
	return trackers.Transient
}
