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
func (a *api) loadCredential(op string) error {
	key, read := "token", a.settings.Token
	if read == nil {
		key, read = "private_key", a.settings.PrivateKey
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
	sum := sha256.Sum256(fmt.Appendf(nil, "findingsync %d %d %s", a.settings.AppID, a.settings.InstallationID, secret))
	next := credential{fingerprint: fmt.Sprintf("%x", sum[:16])}
	if next.fingerprint == a.credential.fingerprint {
		return nil
	}
	if a.settings.Token != nil {
		next.token = secret
	} else {
		// An environment variable often holds the key with \n in place of its line breaks.
		pem := strings.ReplaceAll(secret, `\n`, "\n")
		if next.app, err = ghinstallation.NewAppsTransport(roundTripper(a.client.Do), a.settings.AppID, []byte(pem)); err != nil {
			return unusable("is not an RSA private key", "use the .pem file from the App's settings page")
		}
	}
	a.credential = next
	return nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// token returns the personal token, or the App installation's token, which it renews when due.
// ghinstallation is used only for signing, because its own token cache cannot be emptied after a 401.
func (a *api) token(ctx context.Context) (string, error) {
	if a.credential.app == nil || time.Now().Before(a.credential.renewAt) {
		return a.credential.token, nil
	}
	var granted struct {
		Token       string
		ExpiresAt   trackers.Time `json:"expires_at"`
		Permissions struct{ Issues string }
	}
	x := &exchange{op: "get a token for the GitHub App", asApp: true}
	err := a.request(ctx, x, http.MethodPost, fmt.Sprintf("app/installations/%d/access_tokens", a.settings.InstallationID), nil, &granted)
	if err != nil {
		return "", err
	}
	if granted.Token == "" {
		return "", x.notGitHub()
	}
	a.credential.token, a.credential.appPermission = granted.Token, granted.Permissions.Issues
	a.credential.renewAt = localTime(x.header, granted.ExpiresAt.Time).Add(-renewAhead)
	return a.credential.token, nil
}

// renewSoon follows a refusal. An App's token keeps the permissions that it was made with, so only a new one has those granted since.
func (c *credential) renewSoon() {
	if soon := time.Now().Add(time.Minute); soon.Before(c.renewAt) {
		c.renewAt = soon
	}
}

// unlessCredentialWorks returns the error for a 401. That stops the whole connection, so it is blamed on
// the credential only if a request that needs no permission is refused too.
func (a *api) unlessCredentialWorks(ctx context.Context, x *exchange, rejected *refusal) error {
	if x.asApp || x.ownAccount {
		return rejected
	}
	// An App has just been given a new token, which shows that its key works.
	if a.credential.app == nil {
		if _, err := a.user(ctx, x.op, ""); err != nil {
			return rejected
		}
	}
	rejected.Credential = false
	switch {
	case rejected.message == "":
		return &refusal{classified: trackers.Intercepted(x.op, x.status)}
	case strings.Contains(rejected.message, "bad credentials"):
		rejected.Kind, rejected.Detail, rejected.Remedy = trackers.Transient, "GitHub turned the token down, but accepts it otherwise (HTTP 401)", ""
	default:
		rejected.Detail, rejected.Remedy = permissionDetail+" (HTTP 401)", writeRemedy
	}
	return rejected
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
func (a *api) account(ctx context.Context, fresh bool) (knownAccount, error) {
	const op = "read the connection's own account"
	if err := a.loadCredential(op); err != nil {
		return knownAccount{}, err
	}
	var known knownAccount
	stored := a.memory.Recall(accountKey)
	if json.Unmarshal([]byte(stored), &known) != nil || known.Fingerprint != a.credential.fingerprint || fresh {
		user, err := a.whoAmI(ctx, op)
		if err != nil {
			return knownAccount{}, err
		}
		self := actor(user)
		known = knownAccount{Fingerprint: a.credential.fingerprint, ID: self.ID, Login: self.Login, Name: user.Name}
	}
	if !a.credential.expires.IsZero() {
		known.Expires = a.credential.expires
	}
	if encoded, err := json.Marshal(known); err == nil && string(encoded) != stored {
		a.memory.Remember(accountKey, string(encoded))
	}
	return known, nil
}

func (a *api) whoAmI(ctx context.Context, op string) (wireUser, error) {
	if a.credential.app == nil {
		user, err := a.user(ctx, op, "")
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
	var app struct{ Slug string }
	x := &exchange{op: op, asApp: true}
	if err := a.request(ctx, x, http.MethodGet, "app", nil, &app); err != nil {
		return wireUser{}, err
	}
	if app.Slug == "" {
		return wireUser{}, x.notGitHub()
	}
	bot := app.Slug + "[bot]"
	user, err := a.user(ctx, op, bot)
	if status := refusedStatus(err); status == http.StatusNotFound || status == http.StatusForbidden {
		return wireUser{Login: bot}, nil // no person can have such a login, so it identifies us without an id
	}
	return user, err
}

// user reads our own account: by its login, or as the caller's if that is empty.
func (a *api) user(ctx context.Context, op, login string) (user wireUser, err error) {
	x, path := &exchange{op: op, ownAccount: true}, "user"
	if login != "" {
		path = "users/" + url.PathEscape(login)
	}
	err = a.request(ctx, x, http.MethodGet, path, nil, &user)
	if err == nil && (user.ID == 0 || user.Login == "") {
		err = x.notGitHub()
	}
	return user, err
}
