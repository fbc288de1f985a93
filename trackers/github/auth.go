package github

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v62/github"

	"github.com/findingsync/findingsync/trackers"
)

const (
	accountKey = "account"
	// renewAhead is how early an App's token is renewed, so that it stays valid while a write waits to be sent.
	renewAhead = 5 * time.Minute
	appRemedy  = "check app_id, installation_id and private_key, that the App is installed and not suspended, and this machine's clock"
)

// credential is the state that goes with one token or private key. It is replaced when the secret is rotated.
type credential struct {
	fingerprint string
	token       string
	expires     time.Time // of a personal token
	pausedUntil time.Time // set when the hourly rate limit is nearly reached

	app           http.RoundTripper // signs requests as the App itself; nil for a personal token
	renewAt       time.Time
	appPermission string // on issues: read or write
}

// loadCredential reads the secret, and starts afresh if it has been rotated.
func (t *tracker) loadCredential(op string) error {
	key, read := "token", t.settings.Token
	if read == nil {
		key, read = "private_key", t.settings.PrivateKey
	}
	unusable := func(detail, remedy string) error {
		return &trackers.Error{Kind: trackers.Refused, Op: op, Detail: key + " " + detail, Remedy: remedy, Credential: true}
	}
	secret, err := read()
	if err != nil {
		return unusable("cannot be read: "+err.Error(), "check "+key+"_file")
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return unusable("is empty", "set "+key+" or "+key+"_file")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "findingsync %d %d %s", t.settings.AppID, t.settings.InstallationID, secret))
	next := credential{fingerprint: fmt.Sprintf("%x", sum[:16])}
	if next.fingerprint == t.credential.fingerprint {
		return nil
	}
	if t.settings.Token != nil {
		next.token = secret
	} else {
		// An environment variable often holds the key with \n in place of its line breaks.
		pem := strings.ReplaceAll(secret, `\n`, "\n")
		if next.app, err = ghinstallation.NewAppsTransport(roundTripper(t.client.Do), t.settings.AppID, []byte(pem)); err != nil {
			return unusable("is not an RSA private key", "use the .pem file from the App's settings page")
		}
	}
	t.credential = next
	return nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// token returns the personal token, or the App installation's token, which it renews when due.
// ghinstallation is used only for signing, because its own token cache cannot be emptied after a 401.
func (t *tracker) token(ctx context.Context) (string, error) {
	if t.credential.app == nil || time.Now().Before(t.credential.renewAt) {
		return t.credential.token, nil
	}
	var granted *gh.InstallationToken
	x := &exchange{op: "get a token for the GitHub App", asApp: true}
	err := t.request(ctx, x, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", t.settings.InstallationID), nil, &granted)
	if err != nil {
		return "", err
	}
	if granted.GetToken() == "" {
		return "", x.notGitHub()
	}
	t.credential.token, t.credential.appPermission = granted.GetToken(), granted.GetPermissions().GetIssues()
	t.credential.renewAt = localTime(x.header, granted.GetExpiresAt().Time).Add(-renewAhead)
	return t.credential.token, nil
}

// knownAccount is what Memory holds about the credential.
type knownAccount struct {
	Fingerprint string    `json:"fingerprint"`
	ID          string    `json:"id"`
	Login       string    `json:"login"`
	Name        string    `json:"name,omitempty"`
	Expires     time.Time `json:"expires,omitzero"`
}

// account returns the connection's own account, from Memory unless fresh is set.
func (t *tracker) account(ctx context.Context, fresh bool) (knownAccount, error) {
	const op = "read the connection's own account"
	if err := t.loadCredential(op); err != nil {
		return knownAccount{}, err
	}
	var known knownAccount
	stored := t.memory.Recall(accountKey)
	if json.Unmarshal([]byte(stored), &known) != nil || known.Fingerprint != t.credential.fingerprint || fresh {
		user, err := t.whoAmI(ctx, op)
		if err != nil {
			return knownAccount{}, err
		}
		self := actor(user)
		known = knownAccount{Fingerprint: t.credential.fingerprint, ID: self.ID, Login: self.Login, Name: user.GetName()}
	}
	if !t.credential.expires.IsZero() {
		known.Expires = t.credential.expires
	}
	if encoded, err := json.Marshal(known); err == nil && string(encoded) != stored {
		t.memory.Remember(accountKey, string(encoded))
	}
	return known, nil
}

func (t *tracker) whoAmI(ctx context.Context, op string) (*gh.User, error) {
	if t.credential.app == nil {
		user, err := t.user(ctx, op, "")
		if refused, ok := errors.AsType[*refusal](err); ok && refused.Kind == trackers.Refused {
			switch refused.status {
			case http.StatusForbidden:
				refused.Credential = true
				refused.Remedy = "use a personal access token; for a GitHub App set app_id, installation_id and private_key, not token"
			case http.StatusNotFound:
				refused.Detail, refused.Remedy = "GitHub's API is not at this url", rootRemedy
			}
		}
		return user, err
	}

	// An App's installation may not call /user. Its account is the user named after the
	// App's slug, with "[bot]" added.
	var app *gh.App
	x := &exchange{op: op, asApp: true}
	err := t.run(x, func(api *gh.Client) (err error) {
		app, _, err = api.Apps.Get(ctx, "")
		return err
	})
	if err != nil {
		return nil, err
	}
	if app.GetSlug() == "" {
		return nil, x.notGitHub()
	}
	bot := app.GetSlug() + "[bot]"
	user, err := t.user(ctx, op, bot)
	if refusedStatus(err) == http.StatusNotFound {
		return &gh.User{Login: &bot}, nil // no person can have such a login, so it identifies us without an id
	}
	return user, err
}

// user reads an account, or the caller's own for an empty login.
func (t *tracker) user(ctx context.Context, op, login string) (user *gh.User, err error) {
	x := &exchange{op: op}
	err = t.run(x, func(api *gh.Client) (err error) {
		user, _, err = api.Users.Get(ctx, url.PathEscape(login))
		return err
	})
	if err == nil && (user.GetID() == 0 || user.GetLogin() == "") {
		err = x.notGitHub()
	}
	return user, err
}
