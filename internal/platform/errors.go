package platform

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

// The classes of failure, for errors.Is.
var (
	ErrAuth       = errors.New("the platform did not accept the API key")
	ErrPermission = errors.New("the API key may not do this")
	ErrNotFound   = errors.New("not found on the platform")
	ErrValidation = errors.New("the platform found the request invalid")
	ErrConflict   = errors.New("the platform does not allow this in the present state")
	ErrServer     = errors.New("the platform failed")
	ErrNoBalance  = errors.New("the platform account has no balance")
	ErrNoControl  = errors.New("lifecycle control is not enabled for this integration")
)

const maxRetryAfter = 24 * time.Hour

// failure is the type of all the package's errors.
type failure struct {
	err     *trackers.Error
	matches []error // what errors.Is finds in it
	status  int     // of the reply, if one came
	reply   errorBody
}

func (f *failure) Error() string   { return f.err.Error() }
func (f *failure) Unwrap() []error { return append([]error{f.err}, f.matches...) }

func refusal(op, detail, remedy string, matches ...error) *failure {
	return &failure{err: &trackers.Error{Kind: trackers.Refused, Op: op, Detail: detail, Remedy: remedy}, matches: matches}
}

// inconclusive returns a failure after which a read can be retried, and a write may or may not have taken effect.
func (k call) inconclusive(detail, remedy string, matches ...error) *failure {
	failed := refusal(k.op, detail, remedy, matches...)
	failed.err.Kind = trackers.Transient
	if k.write() {
		failed.err.Kind = trackers.Unknown
	}
	return failed
}

// noReply wraps the transport's error, without the URL that net/http puts around it.
func (k call) noReply(err error) *failure {
	failed := k.inconclusive("the platform gave no complete reply", "")
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		*failed.err = *cause
		failed.err.Op = k.op
		if cause.Kind == trackers.Refused && !errors.Is(err, transport.ErrTooLarge) {
			failed.err.Kind = trackers.Transient // A certificate that is not accepted is no refusal by the platform.
		}
	}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded, transport.ErrTooLarge} {
		if errors.Is(err, cause) {
			failed.matches = append(failed.matches, cause)
		}
	}
	return failed
}

// unexpected is the failure of a 2xx reply that does not hold what was asked for.
func (k call) unexpected(body []byte) *failure {
	if isWebPage(body) {
		return k.inconclusive("the platform answered with a web page",
			"check that platform.url names the API, and that no login proxy stands before it", ErrServer)
	}
	return k.inconclusive("the platform's reply is not in the expected form", "if this lasts, check platform.url", ErrServer)
}

// rejected classifies a reply that is not 2xx.
func (k call) rejected(resp *http.Response, body []byte) *failure {
	status := resp.StatusCode
	answered := strings.TrimSpace(fmt.Sprintf("the platform answered %d %s", status, http.StatusText(status)))
	reply := readErrorBody(body)
	var failed *failure
	switch {
	case status == http.StatusUnauthorized:
		failed = refusal(k.op, answered, "check platform.api_key, auth_header and auth_scheme; findingsync check tries the usual headers", ErrAuth)
		failed.err.Credential = true
	case status == http.StatusTooManyRequests:
		failed = refusal(k.op, answered, "")
		failed.err.Kind, failed.err.Until = trackers.Wait, retryAfter(resp.Header)
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusSeeOther && k.write():
		failed = k.inconclusive(answered, "", ErrServer)
	case status/100 == 3, !k.fromPlatform(status, reply):
		failed = k.foreign(status, answered, reply)
	case status == http.StatusPaymentRequired, k.needsBalance && status/100 == 4 && reply.lacksBalance():
		failed = refusal(k.op, answered+": the account has no balance", "add balance to the account on the platform", ErrNoBalance)
	case status == http.StatusForbidden:
		failed = refusal(k.op, answered, k.scopeRemedy(), ErrPermission)
	case status == http.StatusNotFound, status == http.StatusGone:
		failed = k.notFound(answered)
	case status == http.StatusConflict:
		failed = refusal(k.op, answered, "the present status does not allow this; look at it on the platform", ErrConflict)
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		if len(reply.faults) > 0 {
			answered += " for " + strings.Join(reply.faults, ", ")
		}
		failed = refusal(k.op, answered, "correct the request, or make the change on the platform", ErrValidation)
	default:
		failed = refusal(k.op, answered, "check that platform.url names the API")
	}
	failed.status, failed.reply = status, reply
	return failed
}

func (k call) notFound(answered string) *failure {
	if len(k.path) == 1 {
		return refusal(k.op, answered, "check that platform.url names the API", ErrNotFound)
	}
	return refusal(k.op, answered, "check the id, and that the API key's account can see it", ErrNotFound)
}

func (k call) scopeRemedy() string {
	if k.kind == "" {
		return "check that the account has API access, and platform.auth_header"
	}
	action := "read"
	if k.write() {
		action = "write"
	}
	return "give the API client the scope " + k.kind.collection() + ":" + action
}

// retryAfter returns the local time at which to try again, or zero if the reply names none.
func retryAfter(header http.Header) time.Time {
	wait, _ := trackers.RetryAfter(header)
	if wait <= 0 {
		return time.Time{}
	}
	return time.Now().Add(min(wait, maxRetryAfter))
}

// errorBody is what the body of an error reply says.
type errorBody struct {
	isPage, isJSON, hasDetail bool

	names  []string // of invalid parameters and members
	faults []string // each name with the type of fault; safe to print
	words  string   // the messages, which may quote the request and must not be printed
}

func readErrorBody(body []byte) errorBody {
	top, ok := decodeObject(body)
	if !ok {
		return errorBody{isPage: isWebPage(body)}
	}
	reply := errorBody{isJSON: true, hasDetail: top["detail"] != nil}
	entries := []any{map[string]any(top), top["detail"], top["error"]}
	if details, ok := top["detail"].([]any); ok {
		entries = append(entries, details[:min(len(details), 5)]...)
	}
	for _, entry := range entries {
		members, _ := entry.(map[string]any)
		for _, key := range []string{"detail", "error", "message", "msg", "code", "type"} {
			reply.words += " " + scalar(members[key])
		}
		// Only the second element of loc is used: later ones may be keys from our own request.
		if loc, _ := members["loc"].([]any); len(loc) >= 2 && isWord(scalar(loc[1]), 40, "_") {
			fault := scalar(loc[1])
			reply.names = append(reply.names, fault)
			if kind := scalar(members["type"]); isWord(kind, 40, "_.") {
				fault += " (" + kind + ")"
			}
			reply.faults = append(reply.faults, fault)
		}
	}
	return reply
}

var (
	urlsAndHosts = regexp.MustCompile(`\S+://\S+|\w+(\.\w+)+`)
	balanceWords = regexp.MustCompile(`(?i)\b(balance|credits?|funds|top.?up|payment required)\b`)
)

// lacksBalance ignores URLs and host names, since a target that the message quotes may contain "balance".
func (c errorBody) lacksBalance() bool {
	words := strings.ReplaceAll(urlsAndHosts.ReplaceAllString(c.words, " "), "_", " ")
	return balanceWords.MatchString(words)
}

// rejectsParameter reports whether err is a validation error that may be about a parameter or a member of
// the request. That includes a bare 400, so the caller may only try again with another value.
func rejectsParameter(err error, parameter string) bool {
	failed, ok := errors.AsType[*failure](err)
	if !ok || failed.reply.isPage || failed.status != http.StatusBadRequest && !errors.Is(err, ErrValidation) {
		return false
	}
	return len(failed.reply.names) == 0 || slices.Contains(failed.reply.names, parameter)
}

func isRateLimit(err error) bool {
	cause, ok := errors.AsType[*trackers.Error](err)
	return ok && cause.Kind == trackers.Wait
}
