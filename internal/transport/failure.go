package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/findingsync/findingsync/trackers"
)

// ErrTooLarge matches the failure of a reply that is over the size limit.
var ErrTooLarge = fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)

// caused is a failure that also matches a sentinel: its context's error, ErrTooLarge or errHung.
type caused struct {
	failure *trackers.Error
	cause   error
}

func (e *caused) Error() string   { return e.failure.Error() }
func (e *caused) Unwrap() []error { return []error{e.failure, e.cause} }

func operation(req *http.Request) string {
	return cmp.Or(req.Method, http.MethodGet) + " " + req.URL.Scheme + "://" + req.URL.Host + req.URL.EscapedPath()
}

func isDialError(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "dial" || op.Op == "proxyconnect")
}

// classify turns a failed request into a *trackers.Error. It includes the cause's own text only where that
// is safe: net/http's parsing errors quote the reply.
func (g *guard) classify(ctx context.Context, req *http.Request, cause error, mayHaveEffect bool) error {
	failure := &trackers.Error{Kind: trackers.Transient, Op: operation(req)}
	certificate, badCertificate := errors.AsType[*tls.CertificateVerificationError](cause)
	_, notTLS := errors.AsType[tls.RecordHeaderError](cause)
	socket, badSocket := errors.AsType[*net.OpError](cause)
	switch {
	case errors.Is(cause, ErrTooLarge):
		failure.Kind, failure.Detail, failure.TooLarge = trackers.Refused, ErrTooLarge.Error(), true
		failure.Remedy = "check that url names the API, and shorten or split the item on the server"
	case badCertificate:
		failure.Kind, failure.Detail = trackers.Refused, "the server's certificate is not accepted: "+certificate.Err.Error()
		failure.Remedy = "use a host name that the certificate covers, or have the certificate renewed"
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](cause); unknown {
			failure.Remedy = "set ca_file to the certificate of the authority that signed it"
		}
	case notTLS:
		failure.Detail, failure.Remedy = "the server does not speak TLS", "check the scheme and port of url"
	case errors.Is(req.Context().Err(), context.Canceled):
		failure.Detail = "cancelled"
	case req.Context().Err() != nil:
		failure.Detail = "the time for this work ran out"
	case ctx.Err() != nil:
		failure.Detail = fmt.Sprintf("no complete reply within %v", g.timeout)
	case badSocket:
		failure.Detail = socket.Error()
	case errors.Is(cause, io.EOF), errors.Is(cause, io.ErrUnexpectedEOF):
		failure.Detail = "the connection closed before the reply was complete"
	default:
		failure.Detail = "the connection failed, or the reply was not valid HTTP"
	}
	if mayHaveEffect {
		failure.Kind, failure.Remedy = trackers.Unknown, ""
		failure.Detail += ", so the request may have taken effect"
	}
	if errors.Is(cause, ErrTooLarge) {
		return &caused{failure, ErrTooLarge}
	}
	if err := req.Context().Err(); err != nil {
		return &caused{failure, err}
	}
	if timeout, ok := errors.AsType[net.Error](cause); ctx.Err() != nil || ok && timeout.Timeout() {
		return &caused{failure, errHung}
	}
	return failure
}
