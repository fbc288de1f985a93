package jira

import (
	"errors"
	"net/http"
	"sync"

	"github.com/findingsync/findingsync/trackers"
)

// renewal replaces an access token that Jira turns down in the middle of a call.
//
// Jira may answer a dead token as it does a stranger, with an empty list or a 404, and a call trusts those once the
// account can be read. A new token must not vouch for the old one's replies, or a ticket would count as gone or
// as never made. So the call goes on only if every reply so far has named an account, and otherwise fails.
type renewal struct {
	mu sync.Mutex
	// current sends requests with the present token, and renews nothing.
	current *session
	// maybeAnonymous is set once the call has used a reply that named no account.
	maybeAnonymous bool
	// failure is why the call has no token left.
	failure error
}

// send makes a request, and once more with a new token if Jira turns the token down and has written nothing.
func (n *renewal) send(r request) (answer, error) {
	for attempts := 1; ; attempts++ {
		used, err := n.session()
		if err != nil {
			return answer{}, err
		}
		got, err := used.attempt(r)
		mayHaveWritten := r.write && (got.status/100 == 2 || got.status/100 == 5)
		failure, failed := errors.AsType[*trackers.Error](err)
		switch {
		case !failed || !failure.Credential:
			actedOn := err == nil || failed && failure.Kind == trackers.Refused
			if actedOn && !got.signedIn && !mayHaveWritten && !n.acceptUnnamed(used) {
				return answer{}, tokenEnded(r.op)
			}
			return got, err
		case mayHaveWritten: // A project may let strangers write.
			n.replace(used, r.op)
			return answer{}, &trackers.Error{Kind: trackers.Unknown, Op: r.op, Detail: "Jira took it as from an anonymous user, because the access token had ended"}
		case attempts == 2:
			n.giveUp(err)
			return got, err
		}
		n.replace(used, r.op)
	}
}

// giveUp follows the refusal of a new token. The next call starts afresh.
func (n *renewal) giveUp(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failure = err
	n.current.serviceAccount.forget()
}

func (n *renewal) session() (*session, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.current, n.failure
}

// acceptUnnamed notes that the call uses a reply that named no account. It reports false if the call may not,
// because a parallel request has already replaced the token.
func (n *renewal) acceptUnnamed(used *session) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current != used {
		return false
	}
	n.maybeAnonymous = true
	return true
}

// replace gets a new token, unless a parallel request has already tried.
func (n *renewal) replace(used *session, op string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current != used || n.failure != nil {
		return
	}
	used.serviceAccount.forget()
	switch authorization, err := used.serviceAccount.authorization(used.ctx, used.cloudID != ""); {
	case err != nil:
		n.failure = err
	case n.maybeAnonymous:
		n.failure = tokenEnded(op)
	default:
		n.current = used.as(authorization)
	}
}

func tokenEnded(op string) error {
	return incomplete(op, "the access token ended early, and has been replaced")
}

// namesAccount reports whether Jira says that it has answered someone who is logged in.
func namesAccount(header http.Header) bool {
	name := header.Get("X-AUSERNAME")
	return header.Get("X-AAccountId") != "" || name != "" && name != "anonymous"
}
