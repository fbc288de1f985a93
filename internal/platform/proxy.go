package platform

// This file tells the platform's own refusals from those of a proxy, gateway or firewall in front of it.
// Only the platform's own is final. Any other says nothing about the resource, and the request is tried again.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

func isWebPage(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(body, "\ufeff \t\r\n"), []byte("<"))
}

// fromPlatform reports whether an error reply is the platform's own. The form of its errors is
// unpublished, but they are expected to be JSON with a member "detail". The more likely a proxy
// is to send a status, the more of that form the reply must have.
func (k call) fromPlatform(status int, reply errorBody) bool {
	switch status {
	case http.StatusPaymentRequired, http.StatusConflict, http.StatusUnprocessableEntity:
		return !reply.isPage
	case http.StatusBadRequest, http.StatusMethodNotAllowed:
		return reply.isJSON
	case http.StatusNotFound, http.StatusGone:
		// A bare "Not Found" is also what a server says of a path that it does not serve.
		words := strings.ToLower(reply.words)
		names := func(kind Kind) bool { return strings.Contains(words, string(kind)+" ") }
		return reply.hasDetail && (names(KindProject) || names(KindSession) || names(KindFinding) || names(KindDocument))
	}
	return reply.hasDetail || k.needsBalance && reply.lacksBalance()
}

// foreign is the failure of a reply that may not be the platform's.
func (k call) foreign(status int, answered string, reply errorBody) *failure {
	remedy := "if this lasts, check that platform.url names the API, and that no proxy or firewall before it stops the request"
	switch {
	case status/100 == 3:
		answered += ", and redirects are not followed"
		remedy = "set platform.url to the API's final address, with no login proxy before it"
	case reply.isPage:
		answered += " with a web page"
	case status == http.StatusForbidden:
		remedy += "; else " + k.scopeRemedy()
	}
	failed := k.inconclusive(answered, remedy)
	// The request was turned away, except that a firewall may also block the reply. Only a
	// create could then happen twice, since every other write follows a read of its resource.
	if status != http.StatusForbidden || len(k.path) > 1 {
		failed.err.Kind = trackers.Transient
	}
	return failed
}

// mayMeanNotFound reports whether err is a 404 in JSON that could be a gateway's as well as the platform's.
func mayMeanNotFound(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && (failed.status == http.StatusNotFound || failed.status == http.StatusGone) && failed.reply.isJSON && !errors.Is(err, ErrNotFound)
}

// noSuchID is a well-formed id that nothing has.
const noSuchID = "00000000-0000-4000-8000-000000000000"

// confirmNotFound settles such a 404 for a call about one resource. The resource is gone if the platform can be
// reached, and then still does not have it, in the form that its errors have. Otherwise the doubtful failure stands.
func (k call) confirmNotFound(ctx context.Context, c *Client, doubtful error) error {
	var limited error
	get := func(path ...string) (err error) {
		if limited != nil {
			return limited
		}
		if _, err = c.send(ctx, call{op: k.op, method: http.MethodGet, path: path}); isRateLimit(err) {
			limited = err
		}
		return err
	}
	if get("me") != nil {
		return cmp.Or(limited, doubtful)
	}
	again := get(k.path[:2]...)
	gone := errors.Is(again, ErrNotFound) || mayMeanNotFound(again) && (hasDetail(again) || lacksDetail(get("projects", noSuchID)))
	if gone {
		return k.notFound("the platform answered 404 Not Found")
	}
	return cmp.Or(limited, doubtful)
}

func hasDetail(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.reply.hasDetail
}

// lacksDetail reports whether err shows that the platform's own errors are JSON of another form than expected.
func lacksDetail(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.status/100 == 4 && !isRateLimit(err) && failed.reply.isJSON && !failed.reply.hasDetail
}
