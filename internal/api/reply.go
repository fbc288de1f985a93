package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
)

// reply is a status, headers, and a body to send as JSON.
type reply struct {
	status int
	header map[string]string
	body   any
}

func (r reply) write(w http.ResponseWriter) {
	for name, value := range r.header {
		w.Header().Set(name, value)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // It fails only if the caller has gone.
}

// refusal is the reply to a request that gets no answer. It ends up in a pipeline's log, which many people read.
type refusal struct {
	status int
	header map[string]string

	What   string `json:"error"`
	Remedy string `json:"remedy"`
}

func (f *refusal) Error() string { return f.What + "; " + f.Remedy }

func (f *refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	reply{f.status, f.header, f}.write(w)
}

// challenge is the header that RFC 6750 asks for when a token is refused.
func challenge(parameters string) map[string]string {
	return map[string]string{"WWW-Authenticate": `Bearer realm="findingsync"` + parameters}
}

const tokenRemedy = "send one of the config's web.tokens in the header `Authorization: Bearer TOKEN`"

var (
	noToken    = &refusal{http.StatusUnauthorized, challenge(""), "the request has no token", tokenRemedy}
	wrongToken = &refusal{http.StatusUnauthorized, challenge(`, error="invalid_token"`), "the token is not accepted", tokenRemedy + "; if it is one, see the daemon's log"}
	guessing   = &refusal{
		http.StatusTooManyRequests, map[string]string{"Retry-After": fmt.Sprint(longestHold.Seconds()), "Connection": "close"},
		"the token is not accepted, and too many wrong ones have been sent", tokenRemedy,
	}
	tooLarge = &refusal{http.StatusRequestEntityTooLarge, nil, fmt.Sprintf("the body is over %d KiB", maxBody>>10), "send only the members that the route takes"}
	// failed leaves out the cause, which may name the daemon's files.
	failed = &refusal{http.StatusInternalServerError, nil, "the daemon could not finish the request", "try again; the daemon's log has the cause"}
)

func badRequest(what, remedy string) *refusal {
	return &refusal{http.StatusBadRequest, nil, what, remedy}
}

func lacksRight(name string, right config.Right) *refusal {
	return &refusal{
		http.StatusForbidden, challenge(`, error="insufficient_scope"`),
		fmt.Sprintf("the token %s lacks the right %s", name, right), fmt.Sprintf("add %s to its `can` in web.tokens, or use another token", right),
	}
}

func wrongMethod(allowed string) *refusal {
	return &refusal{http.StatusMethodNotAllowed, map[string]string{"Allow": allowed}, "this path does not take that method", "use " + allowed}
}

func unknownPath() *refusal {
	var known []string
	for _, rt := range routes {
		known = append(known, rt.method+" "+rt.path)
	}
	return &refusal{http.StatusNotFound, nil, "there is no such route", "use one of these, with no doubled or trailing slash: " + strings.Join(known, ", ")}
}
