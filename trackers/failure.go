package trackers

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

// Unconfirmed returns the error for a write that the tracker accepted, when the
// read that was to confirm it failed with cause. A rate limit in cause still holds.
func Unconfirmed(op string, cause error) *Error {
	failure := &Error{Kind: Unknown, Op: op, Detail: "it was accepted, but the ticket could not be read back"}
	if known, ok := errors.AsType[*Error](cause); ok {
		failure.Detail += ": " + known.Detail
		if known.Kind == Wait {
			failure.Until = cmp.Or(known.Until, time.Now().Add(time.Minute))
		}
	}
	return failure
}

// Intercepted returns the error for a 4xx reply that is not in the form of the
// tracker's API, such as a web page. It says nothing about the ticket or the account.
func Intercepted(op string, status int) *Error {
	return &Error{
		Kind: Refused, Op: op, Intercepted: true,
		Detail: fmt.Sprintf("a firewall or proxy answered %d, not the tracker's API", status),
		Remedy: "let findingsync's requests past the firewall or proxy, which may take a finding's proof for an attack; if there is none, check url",
	}
}
