package gitlab

import (
	"context"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// login is what is known about one token.
type login struct {
	token   string
	account trackers.Actor
	// details is nil until it has been asked for.
	details *tokenDetails
}

// tokenDetails is empty if the server does not tell.
type tokenDetails struct {
	Scopes []string `json:"scopes"`
	// EndsOn is the first day on which the token does not work, in UTC.
	EndsOn string `json:"expires_at"`
}

// expires returns the token's last moment, or zero.
func (d tokenDetails) expires() time.Time {
	if day, err := time.Parse(time.DateOnly, d.EndsOn); err == nil {
		return day.Add(-time.Second)
	}
	return time.Time{}
}

// account returns the connection's own account. It asks GitLab only when the token has changed.
func (t *tracker) account(ctx context.Context) (trackers.Actor, error) {
	if token, err := t.token(); err == nil && token != "" && token == t.login.token {
		return t.login.account, nil
	}
	return t.authenticate(ctx)
}

func (t *tracker) authenticate(ctx context.Context) (trackers.Actor, error) {
	const op = "read the account on GitLab"
	token, err := t.credential(op)
	if err != nil {
		return trackers.Actor{}, err
	}
	var self user
	_, err = t.get(ctx, op, "/user", &self)
	switch {
	case rest.HasStatus(err, http.StatusNotFound), err == nil && self.ID == 0:
		return trackers.Actor{}, rest.Refusal(op, "there is no GitLab API at url", urlRemedy)
	case rest.HasStatus(err, http.StatusForbidden):
		return trackers.Actor{}, &trackers.Error{
			Kind: trackers.Refused, Op: op, Credential: true,
			Detail: "the token lacks the scope api, or its account is blocked",
			Remedy: "use " + tokenNeeds + ", of an active account that has accepted the server's terms",
		}
	case err != nil:
		return trackers.Actor{}, err
	}
	if token != t.login.token {
		t.login = login{token: token}
	}
	t.login.account = self.actor()
	return t.login.account, nil
}

// tokenDetails asks once for each token. Only a rate limit is an error, since all else works without the answer.
func (t *tracker) tokenDetails(ctx context.Context) (tokenDetails, error) {
	if t.login.details != nil {
		return *t.login.details, nil
	}
	var details tokenDetails
	_, err := t.get(ctx, "read the token's scopes and end", "/personal_access_tokens/self", &details)
	switch {
	case err == nil, rest.IsDeclined(err), rest.HasStatus(err, http.StatusUnauthorized):
		t.login.details = &details
	case rest.StopsAll(err):
		return details, err
	}
	return details, nil
}
