package githubsim

import (
	"cmp"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// App is a GitHub App with one installation, which covers every repository
// where its account, Slug + "[bot]", has a role.
type App struct {
	ID, InstallationID int64
	Slug               string
	Key                *rsa.PublicKey
}

type app struct {
	App
	bot   *account
	usage usage // the rate limit of requests that carry the App's JWT
}

type account struct {
	id      int64
	login   string
	app     *app // set if this is an App's bot account
	revoked bool
	deleted bool
	usage   usage

	rendered json.RawMessage // the account as lists show it, once one has
}

// installationToken is what the server knows of a token that it issued to an App.
type installationToken struct {
	bot      *account
	expires  time.Time
	readOnly bool
}

// account returns the account with a login, making it if need be.
func (s *Server) account(login string) *account {
	a := s.accounts[strings.ToLower(login)]
	if a == nil {
		a = &account{id: int64(1001 + len(s.accounts)), login: login}
		s.accounts[strings.ToLower(login)] = a
	}
	return a
}

// RegisterApp makes an App known. Registering an id again replaces its key.
func (s *Server) RegisterApp(a App) {
	defer s.lock()()
	registered := &app{App: a, bot: s.account(a.Slug + "[bot]")}
	registered.bot.app = registered
	s.apps[strconv.FormatInt(a.ID, 10)] = registered
}

// RevokeToken makes a person's token invalid. For an App's bot it revokes the installation tokens
// issued so far; new ones work.
func (s *Server) RevokeToken(login string) {
	defer s.lock()()
	a := s.account(login)
	a.revoked = true
	for token, g := range s.installationTokens {
		if g.bot == a {
			delete(s.installationTokens, token)
		}
	}
}

func badCredentials() reply { return fail(http.StatusUnauthorized, "Bad credentials") }

func (c *call) notAccessible() reply {
	if c.user.app != nil {
		return fail(http.StatusForbidden, "Resource not accessible by integration")
	}
	return fail(http.StatusForbidden, "Resource not accessible by personal access token")
}

func (c *call) authenticate() reply {
	credential := c.req.Header.Get("Authorization")
	if credential == "" {
		return reply{}
	}
	scheme, token, _ := strings.Cut(credential, " ")
	bearer := strings.EqualFold(scheme, "Bearer")
	if !bearer && !strings.EqualFold(scheme, "token") {
		return badCredentials()
	}
	c.token = token
	if g, known := c.installationTokens[token]; known && c.now.Before(g.expires) {
		c.user, c.readOnly = g.bot, g.readOnly
		return reply{}
	}
	if login, personal := strings.CutPrefix(token, sandbox.Token("")); personal && login != "" {
		return c.authenticatePerson(c.account(login))
	}
	if parts := strings.Split(token, "."); bearer && len(parts) == 3 && !strings.HasPrefix(token, "ghs_") {
		return c.authenticateApp(parts)
	}
	return badCredentials()
}

func (c *call) authenticatePerson(a *account) reply {
	expiry := c.opts.TokenExpiry
	if a.revoked || a.app != nil || (!expiry.IsZero() && !c.now.Before(expiry)) {
		return badCredentials()
	}
	if !expiry.IsZero() {
		c.header.Set("GitHub-Authentication-Token-Expiration", expiry.UTC().Format("2006-01-02 15:04:05 MST"))
	}
	if c.opts.ClassicScopes != nil {
		c.header.Set("X-OAuth-Scopes", strings.Join(c.opts.ClassicScopes, ", "))
	}
	c.user, c.readOnly = a, c.opts.ReadOnlyTokens
	return reply{}
}

func (c *call) authenticateApp(jwt []string) reply {
	var head struct{ Alg string }
	var claims struct {
		Iss      json.Number
		Iat, Exp int64
	}
	undecodable := fail(http.StatusUnauthorized, "A JSON web token could not be decoded")
	signature, err := base64.RawURLEncoding.DecodeString(jwt[2])
	if err != nil || !decodeSegment(jwt[0], &head) || !decodeSegment(jwt[1], &claims) || head.Alg != "RS256" {
		return undecodable
	}
	a := c.apps[claims.Iss.String()]
	digest := sha256.Sum256([]byte(jwt[0] + "." + jwt[1]))
	switch now := c.now.Unix(); {
	case a == nil:
		return fail(http.StatusNotFound, "Integration not found")
	case rsa.VerifyPKCS1v15(a.Key, crypto.SHA256, digest[:], signature) != nil:
		return undecodable
	case claims.Iat == 0 || claims.Iat > now:
		return fail(http.StatusUnauthorized, "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued")
	case claims.Exp <= now:
		return fail(http.StatusUnauthorized, "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires")
	case claims.Exp > now+600:
		return fail(http.StatusUnauthorized, "'Expiration time' claim ('exp') is too far in the future")
	}
	c.app = a
	return reply{}
}

func decodeSegment(segment string, into any) bool {
	raw, err := base64.RawURLEncoding.DecodeString(segment)
	return err == nil && json.Unmarshal(raw, into) == nil
}

func (c *call) getSelf() reply {
	switch {
	case c.user == nil:
		return fail(http.StatusUnauthorized, "Requires authentication")
	case c.user.app != nil:
		return c.notAccessible()
	}
	return ok(c.withOddMembers(withProfile(c.user.object()), "plan hireable created_at"))
}

func (c *call) getUser() reply {
	a := c.accounts[strings.ToLower(c.arg)]
	if a == nil || a.deleted || (a.app != nil && c.opts.BotLookupFails) {
		return notFound()
	}
	if a.app != nil && c.opts.BotLookupForbidden {
		return fail(http.StatusForbidden, "Resource not accessible by integration")
	}
	return ok(c.withOddMembers(withProfile(a.object()), "hireable created_at"))
}

func (c *call) appPermissions() object {
	if c.opts.ReadOnlyTokens {
		return object{"issues": "read", "metadata": "read"}
	}
	return object{"issues": "write", "metadata": "read"}
}

func (c *call) getApp() reply {
	return ok(c.withOddMembers(c.appJSON(c.app.bot).(object), "owner created_at"))
}

func (c *call) getInstallation() reply {
	if c.repo.role(c.app.bot) == None {
		return notFound()
	}
	return ok(object{
		"id": c.app.InstallationID, "app_id": c.app.ID, "app_slug": c.app.Slug, "target_type": "Organization",
		"account": c.repo.ownerJSON(), "permissions": c.appPermissions(), "repository_selection": "selected",
	})
}

func (c *call) createToken() reply {
	if c.arg != strconv.FormatInt(c.app.InstallationID, 10) {
		return notFound()
	}
	sum := sha256.Sum256(strconv.AppendInt(nil, next(&c.last.token), 10))
	token := fmt.Sprintf("ghs_%d_eyJhbGciOiJFUzI1NiJ9.%x.sand-box_%x", c.app.ID, sum[:24], sum[24:])
	g := installationToken{c.app.bot, c.now.Add(time.Hour).Truncate(time.Second), c.opts.ReadOnlyTokens}
	c.installationTokens[token] = g
	granted := object{"token": token, "expires_at": timestamp(g.expires), "permissions": c.appPermissions()}
	if c.opts.CustomProperties {
		repos := slices.SortedFunc(maps.Values(c.reposByID), func(a, b *repo) int { return cmp.Compare(a.id, b.id) })
		granted["repositories"] = each(repos, func(r *repo) any { return c.repoJSON(r) })
	}
	return reply{http.StatusCreated, c.withOddMembers(granted, "repository_selection")}
}

// scopesCover reports whether the caller's token, if it is a classic one, has a scope for the request's repository.
// GitHub answers 404 if not. Anyone may read a public repository.
func (c *call) scopesCover() bool {
	scopes := c.opts.ClassicScopes
	if scopes == nil || c.user == nil || c.user.app != nil || slices.Contains(scopes, "repo") {
		return true
	}
	return c.repo.visibility == "public" && (!c.writes() || slices.Contains(scopes, "public_repo"))
}
