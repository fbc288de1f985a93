package jirasim

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Client is a service account's OAuth 2.0 credential.
type Client struct {
	ID, Secret, Account string
	ReadOnly            bool // Data Center: it has the scope READ, and not WRITE
}

// grant is an OAuth access token.
type grant struct {
	account  string
	expires  time.Time
	readOnly bool
}

// SetClient adds a credential, or replaces the one with its id. The access tokens that it has got stay valid.
func (s *Server) SetClient(client Client) {
	defer s.lockForChange()()
	s.clients[client.ID] = client
}

// RevokeAccessTokens ends all access tokens before their time.
func (s *Server) RevokeAccessTokens() {
	defer s.lockForChange()()
	clear(s.grants)
}

// grantToken serves OAuth client credentials. Both kinds of site take a form, and Cloud also takes JSON.
func (c *call) grantToken() reply {
	asked := map[string]string{}
	switch media := c.r.Header.Get("Content-Type"); {
	case strings.HasPrefix(media, "application/x-www-form-urlencoded"):
		form, _ := url.ParseQuery(string(c.body))
		for name := range form {
			asked[name] = form.Get(name)
		}
	case c.opt.DataCenter || json.Unmarshal(c.body, &asked) != nil:
		return reply{http.StatusBadRequest, object{"error": "invalid_request"}}
	}
	client, known := c.clients[asked["client_id"]]
	scopes := strings.Fields(asked["scope"])
	notGranted := func(scope string) bool { return scope != "READ" && (scope != "WRITE" || client.ReadOnly) }
	switch {
	case asked["grant_type"] != "client_credentials":
		return reply{http.StatusBadRequest, object{"error": "unsupported_grant_type"}}
	case !known || asked["client_secret"] != client.Secret:
		return reply{http.StatusUnauthorized, object{"error": "invalid_client"}}
	case c.opt.DataCenter && (len(scopes) == 0 || slices.ContainsFunc(scopes, notGranted)):
		return reply{http.StatusBadRequest, object{"error": "invalid_scope"}}
	}
	token := "sandbox-access-" + c.nextSerial()
	c.grants[token] = grant{client.Account, time.Now().Add(time.Hour), c.opt.DataCenter && !slices.Contains(scopes, "WRITE")}
	return okay(object{"access_token": token, "token_type": "Bearer", "expires_in": 3600})
}

// mayOnlyRead reports whether the request's access token lacks Data Center's scope WRITE.
func (c *call) mayOnlyRead() bool {
	return c.grants[strings.TrimPrefix(c.r.Header.Get("Authorization"), "Bearer ")].readOnly
}
