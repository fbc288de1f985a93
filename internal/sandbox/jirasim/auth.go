package jirasim

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	mailDomain  = "@sandbox.example"
	loginReason = "X-Seraph-LoginReason"
	captchaAt   = 3 // Data Center demands a CAPTCHA after so many wrong passwords in a row
)

type account struct {
	revoked      bool
	requestsLeft int // how many more requests a revoked token is accepted for
	failures     int
	inactive     bool
}

func (s *Server) account(name string) *account {
	if s.accounts[name] == nil {
		s.accounts[name] = &account{}
	}
	return s.accounts[name]
}

// Revoke makes an account's token invalid.
func (s *Server) Revoke(name string) { s.RevokeAfter(name, 0) }

// RevokeAfter makes an account's token invalid after so many more requests.
func (s *Server) RevokeAfter(name string, requests int) {
	defer s.lockForChange()()
	*s.account(name) = account{revoked: true, requestsLeft: requests}
}

// Restore undoes Revoke, and clears a CAPTCHA lock.
func (s *Server) Restore(name string) {
	defer s.lockForChange()()
	*s.account(name) = account{}
}

// accepts reports whether a token belongs to the account and is still valid.
func (c *call) accepts(name, token string) bool {
	if name == "" || token != sandbox.Token(name) {
		return false
	}
	a := c.account(name)
	if a.revoked && a.requestsLeft > 0 {
		a.requestsLeft--
		return true
	}
	return !a.revoked
}

// identify returns the account that the request's credential proves, if any.
func (c *call) identify() string {
	name, token, basic := c.r.BasicAuth()
	var accepted bool
	switch {
	case basic && c.opt.DataCenter:
		accepted = true
	case basic:
		name, accepted = strings.CutSuffix(name, mailDomain)
		accepted = accepted && (c.gateway || !c.opt.ScopedTokens)
	default:
		token, accepted = strings.CutPrefix(c.r.Header.Get("Authorization"), "Bearer ")
		if g, ok := c.grants[token]; ok && time.Now().Before(g.expires) {
			token = sandbox.Token(g.account)
		}
		name = strings.TrimPrefix(token, sandbox.Token(""))
		accepted = accepted && (c.opt.DataCenter || c.gateway)
	}
	return pick(accepted && c.accepts(name, token), name, "")
}

func (c *call) authenticate(route *endpoint) reply {
	noLogin := reply{http.StatusUnauthorized, htmlPage("Client must be authenticated to access this resource.")}
	c.caller = c.identify()
	if name, _, basic := c.r.BasicAuth(); basic && c.opt.DataCenter {
		if refusal := c.checkPassword(name); refusal.failed() {
			return refusal
		}
	}
	if c.opt.DataCenter {
		c.header.Set("X-AUSERNAME", pick(c.caller == "", "anonymous", c.caller))
	} else if c.caller != "" && !c.opt.NoAccountHeader {
		c.header.Set("X-AAccountId", c.caller)
	}
	if c.caller == "" {
		tried := c.r.Header.Get("Authorization") != ""
		if tried && !c.opt.NoLoginReason {
			c.header.Set(loginReason, "AUTHENTICATED_FAILED")
		}
		if c.gateway && c.opt.GatewayNeedsLogin {
			return reply{http.StatusUnauthorized, object{"code": 401, "message": "Unauthorized"}}
		}
		return pick(route.traits&public == 0 || tried && c.opt.RejectBadTokens, noLogin, reply{})
	}
	c.header.Set(loginReason, "OK")
	scope := pick(route.traits&writes != 0, "write:jira-work", pick(route.traits&readsUsers != 0, "read:jira-user", "read:jira-work"))
	scope = pick(route.traits&configures != 0, "manage:jira-configuration", scope)
	if route.traits&writes != 0 && c.mayOnlyRead() {
		return c.fail(http.StatusForbidden, "The token's scope does not allow this.")
	}
	if slices.Contains(c.opt.MissingScopes, scope) {
		return reply{http.StatusUnauthorized, object{"code": 401, "message": "Unauthorized; scope does not match"}}
	}
	return reply{}
}

// unauthorized is the 401 for a caller who is logged in, but lacks a permission.
func (c *call) unauthorized() reply {
	if !c.opt.NoLoginReason {
		c.header.Set(loginReason, "AUTHORISATION_FAILED")
	}
	return c.fail(http.StatusUnauthorized, "You do not have the permission to do this.")
}

func (c *call) checkPassword(name string) reply {
	a := c.accounts[name]
	switch {
	case c.opt.NoPasswords:
		return reply{http.StatusForbidden, object{"message": "Basic Authentication has been disabled on this instance."}}
	case a != nil && a.failures >= captchaAt:
		c.header.Set(loginReason, "AUTHENTICATION_DENIED")
		return reply{http.StatusForbidden, htmlPage("<html><body>Forbidden (403): CAPTCHA_CHALLENGE</body></html>")}
	case c.caller != "":
		a.failures = 0
		return reply{}
	case a != nil:
		a.failures++
	}
	c.header.Set(loginReason, "AUTHENTICATED_FAILED")
	return reply{http.StatusUnauthorized, htmlPage("<html><body>Unauthorized (401)</body></html>")}
}

// serveOutsideAPI serves the login page, OAuth tokens and the look-up of the cloud id. It returns
// false for any other path.
func (c *call) serveOutsideAPI(path string) (reply, bool) {
	switch {
	case path == "/login.jsp":
		return okay(htmlPage("<html><body><form>Log in to continue</form></body></html>")), true
	case c.opt.LoginRedirect:
		c.header.Set("Location", c.opt.ContextPath+"/login.jsp")
		return reply{status: http.StatusFound}, true
	case c.r.Method == http.MethodPost && path == pick(c.opt.DataCenter, "/rest/oauth2/latest/token", "/oauth/token"):
		return c.grantToken(), true
	case c.opt.CloudID != "" && !c.opt.DataCenter && path == "/_edge/tenant_info":
		return okay(object{"cloudId": c.opt.CloudID}), true
	case c.opt.CloudID != "" && path == "/oauth/token/accessible-resources":
		c.gateway = true
		if c.identify() == "" {
			return reply{http.StatusUnauthorized, object{"code": 401, "message": "Unauthorized"}}, true
		}
		return okay([]object{{"id": c.opt.CloudID, "url": c.site()}}), true
	}
	return reply{}, false
}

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
