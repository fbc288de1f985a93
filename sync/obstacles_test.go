package sync

// This file has the ways in which tests obstruct requests. Pass a choice of faults to a gate's Inject.

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

var (
	badGateway = sandbox.Answer(http.StatusBadGateway, "<html>")
	blockPage  = sandbox.Answer(http.StatusForbidden, "<html>Request blocked</html>", "Content-Type", "text/html")
	// readOnly has the form of both GitHub's errors and Jira's.
	readOnly = sandbox.Answer(http.StatusForbidden, `{"message": "read-only", "errorMessages": ["read-only"]}`)
)

// when chooses a fault for the requests that match.
func when(matches func(*http.Request) bool, fault sandbox.Fault) func(*http.Request) sandbox.Fault {
	return func(r *http.Request) sandbox.Fault {
		if matches(r) {
			return fault
		}
		return nil
	}
}

// carries matches the requests whose body has a text.
func carries(text string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return bytes.Contains(body, []byte(text))
	}
}

// everyFewReads chooses a fault for every nth read.
func everyFewReads(n int, fault sandbox.Fault) func(*http.Request) sandbox.Fault {
	reads := 0
	return when(func(r *http.Request) bool {
		if sandbox.IsWrite(r) {
			return false
		}
		reads++
		return reads%n == 0
	}, fault)
}

// tokenBucket answers 429 for a while after every so many requests, as Data Center's rate limit does.
func tokenBucket(requests int, pause time.Duration) func(*http.Request) sandbox.Fault {
	var until time.Time
	used := 0
	return when(func(*http.Request) bool {
		if used == requests {
			used, until = 0, time.Now().Add(pause)
		}
		if time.Now().Before(until) {
			return true
		}
		used++
		return false
	}, sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", strconv.Itoa(int(pause.Seconds()))))
}
