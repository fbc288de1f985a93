package platform

import (
	"context"
	"errors"
	"sync"

	"github.com/findingsync/findingsync/trackers"
)

// keyRing hands out the API key. A key file is read for every request, so it can be replaced at any
// moment, and to the key of another account every finding would look deleted.
type keyRing struct {
	read trackers.Secret

	mu sync.Mutex
	// accepted is the last key that Me identified, or that proved to be of the same account. It is empty before Me.
	accepted, acceptedAccount string
	// account is that of the key that was identified last, accepted or not.
	account string
}

// current returns the key as it is configured now.
func (r *keyRing) current(op string) (string, error) {
	key, err := "", errors.New("none is set")
	if r.read != nil {
		key, err = r.read()
	}
	if err != nil {
		failed := refusal(op, "read the API key: "+err.Error(), "check platform.api_key or api_key_file", ErrAuth)
		failed.err.Credential = true
		return "", failed
	}
	return key, nil
}

// verified is like current, but first identifies a key that has been replaced. It fails for one of another account.
func (r *keyRing) verified(ctx context.Context, c *Client, op string) (string, error) {
	key, err := r.current(op)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || r.accepted == "" || key == r.accepted {
		return key, err
	}
	me, err := c.me(ctx, c.auth, key)
	if failed, ok := errors.AsType[*failure](err); ok {
		// Only the class of this failure is passed on: it is no answer to the caller's own request.
		cause := *failed.err
		cause.Credential = cause.Kind == trackers.Refused
		return "", &failure{err: &cause}
	}
	if r.account = me.members.ref("account_id"); r.account != r.acceptedAccount {
		failed := refusal(op, "the API key was replaced by one of another account", "put the earlier key back, or see `findingsync status`")
		failed.err.Credential = true
		return "", failed
	}
	r.accepted = key
	return key, nil
}

func (r *keyRing) accept(key, account string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.accepted, r.acceptedAccount, r.account = key, account, account
}

func (r *keyRing) lastAccount() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.account
}
