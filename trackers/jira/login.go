package jira

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	accountPath = "rest/api/2/myself"
	cloudScopes = "the scopes read:jira-work, write:jira-work and read:jira-user"
	scopeRemedy = "make a token or an OAuth credential with " + cloudScopes
)

// loginFailure returns the error for a reply that is about the credential, and nil for any other.
// Jira also answers 401 for a missing permission, so a 401 counts only if the account cannot be read either.
func loginFailure(s *session, r request, resp *http.Response, body []byte) error {
	status, reason := resp.StatusCode, resp.Header.Get("X-Seraph-LoginReason")
	// AUTHORISATION_FAILED is not among these: it is about a permission of someone who has logged in.
	rejected := strings.Contains(reason, "AUTHENTICATED_FAILED") || strings.Contains(reason, "AUTHENTICATION_DENIED")
	anonymous := resp.Header.Get("X-AUSERNAME") == "anonymous" && status < 500 && status != http.StatusTooManyRequests
	// The two phrases come from in front of Jira's translations.
	switch {
	case s.authorization == "":
	case status == http.StatusForbidden && bytes.Contains(body, []byte("Basic Authentication has been disabled")):
		return rejectedCredential(r.op, "this Jira takes no passwords for its API",
			"remove user, and set token to a personal access token from the account's profile, or use a service account's client_id and client_secret")
	case status == http.StatusUnauthorized && bytes.Contains(body, []byte("scope does not match")):
		failure := rest.Refusal(r.op, "the token lacks the scope "+r.scope(), scopeRemedy)
		failure.Credential = r.path == accountPath
		return failure
	case rejected, anonymous, status == http.StatusUnauthorized && r.path == accountPath:
		if rejected && s.usesPassword() {
			s.failedLogin.Store(&failedLogin{sha256.Sum256([]byte(s.authorization)), time.Now()})
		}
		return s.badCredential(r.op)
	case status == http.StatusUnauthorized:
		return s.tryLogin()
	}
	return nil
}

// scope returns the scope that a scoped token needs for the request.
func (r request) scope() string {
	switch {
	case r.write || strings.HasSuffix(r.path, "/issue/bulk"):
		return "write:jira-work"
	case strings.Contains(r.path, "/group/member?"):
		return "manage:jira-configuration"
	case r.path == accountPath || strings.Contains(r.path, "/user") || strings.Contains(r.path, "/groups/"):
		return "read:jira-user"
	}
	return "read:jira-work"
}

// writeScope finds out whether a scoped token may write. No call lists a token's scopes, so it asks to create
// no tickets. That changes nothing, and the gateway checks the scope before Jira sees the request.
func (in *inspection) writeScope() error {
	if in.cloudID == "" {
		return nil
	}
	_, err := in.query("test the token's scopes", "issue/bulk", object{"issueUpdates": []object{}}, nil)
	switch status := statusOf(err); {
	case rest.StopsAll(err), kindOf(err) != trackers.Refused:
		return err
	case status == 0, status == http.StatusUnauthorized:
		key := "token"
		if in.serviceAccount != nil {
			key = "client_id"
		}
		in.problems.add(key, "the token lacks the scope write:jira-work", scopeRemedy)
	case status != http.StatusBadRequest:
		return err
	}
	return nil
}
