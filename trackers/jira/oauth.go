package jira

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	cloudTokenURL       = "https://auth.atlassian.com/oauth/token"
	dataCenterTokenPath = "/rest/oauth2/latest/token"
	// dataCenterScope includes READ. On Cloud the scopes belong to the credential, and none is asked for.
	dataCenterScope = "WRITE"
	// usualLifetime is assumed of a token that comes without one.
	usualLifetime = time.Hour
	// renewalPause is how long a token that is still valid is used after its renewal has failed.
	renewalPause = time.Minute
)

// clientErrors are OAuth's error codes that blame the client. Nothing else of a token endpoint's body is looked at.
var clientErrors = []string{
	"invalid_client", "unauthorized_client", "access_denied", "invalid_grant", "invalid_request", "invalid_scope", "unsupported_grant_type",
}

var fitsHeader = regexp.MustCompile(`^[!-~]+$`)

// serviceAccount gets access tokens for OAuth 2.0 client credentials, and keeps the present one in memory.
// It has no lock: a tracker's calls come one at a time, and a call's parallel requests go through its renewal.
// oauth2's own cache is not used: it cannot be emptied, and sees neither a new secret nor a call's context.
type serviceAccount struct {
	settings          *settings
	cloud, dataCenter tokenEndpoint

	token            string
	secretHash       [sha256.Size]byte
	renewAt, expires time.Time
}

type tokenEndpoint struct {
	url, host string
	scopes    []string
	client    *http.Client
}

func newServiceAccount(conn trackers.Connection, keys *settings) (a *serviceAccount, err error) {
	a = &serviceAccount{settings: keys}
	if a.dataCenter, err = newTokenEndpoint(conn, cmp.Or(keys.TokenURL, conn.URL+dataCenterTokenPath), dataCenterScope); err == nil {
		a.cloud, err = newTokenEndpoint(conn, cmp.Or(keys.TokenURL, cloudTokenURL))
	}
	return a, err
}

func newTokenEndpoint(conn trackers.Connection, address string, scopes ...string) (tokenEndpoint, error) {
	client, err := conn.Client(address)
	if err != nil {
		return tokenEndpoint{}, err
	}
	parsed, err := url.Parse(address)
	if err != nil {
		return tokenEndpoint{}, errors.New("token_url is not an address; write it as https://host/path")
	}
	asRead := *client
	asRead.Transport = onlyReads{cmp.Or(client.Transport, http.DefaultTransport)}
	return tokenEndpoint{url: address, host: parsed.Host, scopes: scopes, client: &asRead}, nil
}

// onlyReads keeps requests for tokens from being paced or counted as writes.
type onlyReads struct{ next http.RoundTripper }

func (o onlyReads) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	trackers.MarkRead(req)
	return o.next.RoundTrip(req)
}

// authorization returns the header's value. It gets a new token in the last sixth of the old one's life, and when the secret has changed.
func (a *serviceAccount) authorization(ctx context.Context, cloud bool) (string, error) {
	secret, err := a.settings.ClientSecret()
	if err != nil {
		return "", rejectedCredential("read the Jira client secret", err.Error(), "check client_secret or client_secret_file")
	}
	now, hash := time.Now(), sha256.Sum256([]byte(secret))
	if hash == a.secretHash && now.Before(a.renewAt) && now.Before(a.expires) {
		return "Bearer " + a.token, nil
	}
	endpoint := a.dataCenter
	if cloud {
		endpoint = a.cloud
	}
	a.secretHash = hash
	switch token, failure := endpoint.grant(ctx, a.settings.ClientID, secret); {
	case failure == nil:
		lifetime := usualLifetime
		if token.Expiry.After(now) {
			lifetime = token.Expiry.Sub(now)
		}
		a.token, a.renewAt, a.expires = token.AccessToken, now.Add(lifetime/6*5), now.Add(lifetime)
	case failure.Credential || !time.Now().Before(a.expires):
		a.forget()
		return "", failure
	default: // The old token is still valid, so an outage of the token's host stops nothing yet.
		a.renewAt = time.Now().Add(max(renewalPause, time.Until(failure.Until)))
	}
	return "Bearer " + a.token, nil
}

// forget drops a token that is of no more use.
func (a *serviceAccount) forget() { a.token, a.expires = "", time.Time{} }

// grant asks for a token. The library's errors quote the reply, so none of their text is passed on.
// Only a rejected credential is Refused: any other refusal would be blamed on the ticket at hand.
func (e tokenEndpoint) grant(ctx context.Context, id, secret string) (*oauth2.Token, *trackers.Error) {
	config := clientcredentials.Config{ClientID: id, ClientSecret: secret, TokenURL: e.url, Scopes: e.scopes, AuthStyle: oauth2.AuthStyleInParams}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, e.client))
	if err == nil && fitsHeader.MatchString(token.AccessToken) {
		return token, nil
	}
	op := "get an access token from " + e.host
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		return nil, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: cause.Detail, Remedy: "if it lasts, check token_url, ca_file, and that this machine may reach that host"}
	}
	const addressRemedy = "check token_url, and let it past any login page or firewall; without it, Cloud needs cloud_id and Data Center a version with service accounts"
	failure := &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "the answer is not an access token", Remedy: addressRemedy}
	reply, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return nil, failure
	}
	status := reply.Response.StatusCode
	failure.Detail = fmt.Sprintf("it answered %d", status)
	switch {
	case status == http.StatusTooManyRequests:
		failure.Kind, failure.Until, failure.Remedy = trackers.Wait, retryAt(reply.Response.Header), ""
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		failure.Remedy = ""
	case reply.ErrorCode == "invalid_scope" && e.scopes != nil:
		failure = rejectedCredential(op, "the service account lacks the scope "+dataCenterScope, "give it that scope in Jira's administration")
	case status == http.StatusUnauthorized, slices.Contains(clientErrors, reply.ErrorCode):
		failure = rejectedCredential(op, fmt.Sprintf("it does not accept the client credentials (%d)", status),
			"check client_id and client_secret, and make new ones for the service account if they have expired or were revoked")
	}
	return nil, failure
}

func rejectedCredential(op, detail, remedy string) *trackers.Error {
	failure := rest.Refusal(op, detail, remedy)
	failure.Credential = true
	return failure
}
