package rest

import (
	"errors"

	"github.com/findingsync/findingsync/trackers"
)

// Refusal returns the error for something that had no effect, and will fail again until someone applies the remedy.
func Refusal(op, detail, remedy string) *trackers.Error {
	return &trackers.Error{Kind: trackers.Refused, Op: op, Detail: detail, Remedy: remedy}
}

// KindWhenUnanswered is the kind of failure for a request with no usable reply: a write may have taken effect.
func KindWhenUnanswered(writes bool) trackers.ErrorKind {
	if writes {
		return trackers.Unknown
	}
	return trackers.Transient
}

// Unanswered returns the error of the connection's client, without the URL that net/http wraps around it.
func Unanswered(op string, writes bool, err error) error {
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		failure := *cause
		failure.Op = op
		return &failure
	}
	return &trackers.Error{Kind: KindWhenUnanswered(writes), Op: op, Detail: "no complete reply"}
}

// StatusError is a failure together with the reply's HTTP status.
type StatusError struct {
	Failure *trackers.Error
	Status  int
}

func (e *StatusError) Error() string { return e.Failure.Error() }
func (e *StatusError) Unwrap() error { return e.Failure }

// HasStatus reports whether the tracker itself, and no proxy, has answered with a status.
func HasStatus(err error, status int) bool {
	e, ok := errors.AsType[*StatusError](err)
	return ok && e.Status == status && !e.Failure.Intercepted
}

// IsDeclined reports whether the tracker turned down this one request, and would take others.
func IsDeclined(err error) bool {
	e, ok := errors.AsType[*trackers.Error](err)
	return ok && e.Kind == trackers.Refused && !e.Credential
}

// IsTooLarge reports whether the connection's client refused a reply for its size.
func IsTooLarge(err error) bool {
	e, ok := errors.AsType[*trackers.Error](err)
	return ok && e.TooLarge
}

// StopsAll reports whether any further request would fail in the same way.
func StopsAll(err error) bool {
	e, ok := errors.AsType[*trackers.Error](err)
	return ok && (e.Credential || e.Kind == trackers.Wait)
}

// Reclassify gives an error of the kind from the kind to. It is for a call of several requests,
// where the failure of one means something else for the call as a whole.
func Reclassify(err error, from, to trackers.ErrorKind) error {
	e, ok := errors.AsType[*trackers.Error](err)
	if !ok || e.Kind != from {
		return err
	}
	changed := *e
	changed.Kind = to
	return &changed
}
