package platform

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Identity is the account and client that the API key belongs to.
type Identity struct {
	AccountID, ClientID, ClientName, UserID string
	// Scopes is nil where the platform sends no list.
	Roles, Scopes []string
}

// Me proves that the URL and the API key work. From then on, requests fail if the key is replaced by one of another account.
func (c *Client) Me(ctx context.Context) (Identity, error) {
	record, err := c.MeRecord(ctx)
	me := record.members
	return Identity{
		AccountID: me.text("account_id"), ClientID: me.text("api_client_id"),
		ClientName: me.text("client_name"), UserID: me.text("delegated_user_id"),
		Roles: me.list("roles"), Scopes: me.list("scopes"),
	}, err
}

// MeRecord is like Me, but returns the platform's own JSON.
func (c *Client) MeRecord(ctx context.Context) (Record, error) {
	key, err := c.keys.current(identifyKey)
	if err != nil {
		return Record{}, err
	}
	me, err := c.me(ctx, c.auth, key)
	if err == nil {
		c.keys.accept(key, me.members.ref("account_id"))
	}
	return me, err
}

// Account returns the id of the account whose key was identified last, or nothing if that is not known. It makes no request.
func (c *Client) Account() string { return c.keys.lastAccount() }

const identifyKey = "identify the API key"

func (c *Client) me(ctx context.Context, auth authForm, key string) (Record, error) {
	k := call{op: identifyKey, method: http.MethodGet, path: []string{"me"}, auth: auth, key: key}
	body, err := c.do(ctx, k)
	if err != nil {
		return Record{}, err
	}
	me, _ := decodeObject(body)
	if me["account_id"] == nil && me["api_client_id"] == nil && me["scopes"] == nil {
		return Record{}, k.unexpected(body)
	}
	return Record{bytes.TrimSpace(body), me}, nil
}

// Missing returns those of the scopes, written as findings:read, that the key certainly lacks. It returns
// none if the platform sent no list of scopes, or only names of an unknown form. A missing scope then
// shows later, as a 403.
func (id Identity) Missing(scopes ...string) []string {
	understood := func(held string) bool {
		resource, _ := splitScope(held)
		return slices.Contains([]string{"*", "projects", "sessions", "findings", "documents"}, resource)
	}
	if id.Scopes == nil || len(id.Scopes) > 0 && !slices.ContainsFunc(id.Scopes, understood) {
		return nil
	}
	var missing []string
	for _, scope := range scopes {
		if !slices.ContainsFunc(id.Scopes, func(held string) bool { return grants(held, scope) }) {
			missing = append(missing, scope)
		}
	}
	return missing
}

func splitScope(scope string) (resource, action string) {
	resource, action, _ = strings.Cut(strings.ToLower(strings.ReplaceAll(scope, ".", ":")), ":")
	if action == "" && (resource == "admin" || resource == "all") {
		resource = "*"
	}
	return resource, action
}

func grants(held, scope string) bool {
	heldResource, heldAction := splitScope(held)
	resource, action := splitScope(scope)
	switch {
	case heldResource != resource && heldResource != "*":
		return false
	case heldAction == action || heldAction == "*" || heldAction == "":
		return true
	}
	// The vendor does not publish the names of these two scopes, so similar names are accepted.
	return scope == "findings:write" && heldAction != "read" || scope == "documents:read"
}

var usualAuthForms = []authForm{
	{"X-API-Key", ""}, {"Authorization", "Bearer"}, {"Authorization", "ApiKey"}, {"Authorization", "Api-Key"},
	{"Authorization", "Token"}, {"Authorization", ""}, {"API-Key", ""}, {"X-API-Token", ""}, {"X-Auth-Token", ""},
}

// GuessAuth sends the API key to /me in each of the usual header forms, and
// names the first that works. The client keeps its configured form.
func (c *Client) GuessAuth(ctx context.Context) (header, scheme string, ok bool) {
	key, err := c.keys.current(identifyKey)
	if err != nil {
		return "", "", false
	}
	for _, form := range usualAuthForms {
		_, err := c.me(ctx, form, key)
		if err == nil {
			return form.header, form.scheme, true
		}
		if failed, _ := errors.AsType[*failure](err); failed.status < 300 || failed.status >= 500 || isRateLimit(err) {
			break
		}
	}
	return "", "", false
}
