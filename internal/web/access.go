package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

// guard restricts a page, which names vulnerabilities, to those with the password, or to loopback if none is set.
func guard(opts Options, page http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var password trackers.Secret
		if opts.Password != nil {
			password = opts.Password()
		}
		switch {
		case password != nil:
			if authenticate(w, r, password) {
				page.ServeHTTP(w, r)
			}
		// Checking the Host header stops DNS rebinding, where a web site points its own name at 127.0.0.1.
		case isLoopback(opts.Listen) && isLoopback(r.Host):
			page.ServeHTTP(w, r)
		default:
			http.Error(w, "Without a password the pages answer only when listen and the address in the browser are both loopback. Set web.password_file in the config.", http.StatusForbidden)
		}
	}
}

// authenticate checks the password and accepts any user name. If it returns false, it has already sent the error reply.
func authenticate(w http.ResponseWriter, r *http.Request, password trackers.Secret) bool {
	want, err := password()
	if err != nil || want == "" {
		http.Error(w, "The pages' password cannot be read. Put back the file that web.password_file names.", http.StatusServiceUnavailable)
		return false
	}
	_, given, _ := r.BasicAuth()
	// Comparing digests hides the password's length too.
	givenSum, wantSum := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	if subtle.ConstantTimeCompare(givenSum[:], wantSum[:]) != 1 {
		w.Header().Set("WWW-Authenticate", `Basic realm="findingsync", charset="UTF-8"`)
		http.Error(w, "Sign in with any user name and the password of web.password.", http.StatusUnauthorized)
		return false
	}
	return true
}

// isLoopback takes a host with or without a port, and resolves no name.
func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.TrimSuffix(strings.TrimPrefix(address, "["), "]")
	}
	return transport.IsLoopback(host)
}
