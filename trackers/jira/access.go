package jira

// Scoped tokens and Cloud's service accounts work only at Atlassian's gateway, which knows a site by its cloud id.

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const defaultGateway = "https://api.atlassian.com"

func (s *settings) gateway() string {
	return strings.TrimRight(cmp.Or(s.GatewayURL, defaultGateway), "/")
}

// access is where a connection's requests go, and with which credential.
type access struct {
	site     string
	settings *settings
	// apiClient reaches the gateway if there is a cloud id, and is otherwise the same as siteClient.
	apiClient, siteClient *gojira.Client
	gatewayHTTP, siteHTTP *http.Client
	// cloudID is the config's, or the one that was found for a service account.
	cloudID string
	// serviceAccount is nil unless the credential is a client id and secret.
	serviceAccount *serviceAccount
}

// connect makes the clients for each origin that the settings can lead to.
func (a *access) connect(conn trackers.Connection) (err error) {
	if a.siteHTTP, err = conn.Client(conn.URL); err != nil {
		return err
	}
	if a.siteClient, err = gojira.NewClient(a.siteHTTP, conn.URL); err != nil {
		return fmt.Errorf("open Jira: %w", err)
	}
	if a.settings.usesOAuth() {
		if a.serviceAccount, err = newServiceAccount(conn, a.settings); err != nil {
			return err
		}
	}
	if a.settings.usesOAuth() || a.settings.CloudID != "" {
		if a.gatewayHTTP, err = conn.Client(a.settings.gateway()); err != nil {
			return err
		}
	}
	return a.useCloudID(a.settings.CloudID)
}

// useCloudID sends further requests through the gateway or, without an id, to the site.
func (a *access) useCloudID(id string) (err error) {
	a.cloudID, a.apiClient = id, a.siteClient
	if id != "" {
		a.apiClient, err = gojira.NewClient(a.gatewayHTTP, a.settings.gateway()+"/ex/jira/"+id)
	}
	return err
}

// findCloudID asks a site, without a credential. Data Center has none, and gives any of its usual answers to strangers.
func findCloudID(ctx context.Context, client *http.Client, site string) (string, error) {
	const op = "ask the site for its cloud id"
	api := rest.Client{HTTP: client, Vendor: "Jira"}
	r := rest.Request{Op: op, Method: http.MethodGet, URL: site + "/_edge/tenant_info"}
	reply, err := api.Send(ctx, r)
	if err != nil {
		return "", err
	}
	if failure := api.Rejection(r, reply); failure.Kind != trackers.Refused {
		return "", failure
	}
	var tenant struct{ CloudID string }
	if reply.Status != http.StatusOK || decode(reply.Body, &tenant) != nil || !cloudID.MatchString(tenant.CloudID) {
		return "", nil
	}
	return tenant.CloudID, nil
}

// authorize returns the value of the Authorization header.
func (a *access) authorize(ctx context.Context) (string, error) {
	if a.serviceAccount != nil {
		return a.accessToken(ctx)
	}
	token, err := rest.Token("read the Jira token", a.settings.Token)
	if a.settings.User != "" {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(a.settings.User+":"+token)), err
	}
	return "Bearer " + token, err
}

// accessToken returns a service account's authorization. Where the config has no cloud id, the site is asked
// for it until a token has been granted, so that one odd answer is not believed for good.
func (a *access) accessToken(ctx context.Context) (string, error) {
	if a.settings.CloudID == "" && a.serviceAccount.token == "" {
		id, err := findCloudID(ctx, a.siteHTTP, a.site)
		if err == nil {
			err = a.useCloudID(cmp.Or(id, a.cloudID))
		}
		if err != nil {
			return "", err
		}
	}
	return a.serviceAccount.authorization(ctx, a.cloudID != "")
}

// discover finds the cloud id for a credential that needs one on Cloud. A token with a user may be unscoped, and needs none.
func discover(ctx context.Context, conn trackers.Connection) (map[string]string, error) {
	if keys, ok := conn.Settings.(*settings); !ok || keys.CloudID != "" || keys.User != "" {
		return nil, nil
	}
	client, err := conn.Client(conn.URL)
	if err != nil {
		return nil, err
	}
	id, err := findCloudID(ctx, client, conn.URL)
	if id == "" {
		return nil, err
	}
	return map[string]string{"cloud_id": id}, nil
}

// withCloudID adds the site's cloud id to the remedy for an account that cannot be read, if another or none was used.
func (a *access) withCloudID(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok || failure.Kind != trackers.Refused {
		return err
	}
	id, _ := findCloudID(ctx, a.siteHTTP, a.site) // Without it, the remedy stays as it is.
	if id == "" || id == a.cloudID {
		return err
	}
	helped := *failure
	if helped.Remedy = fmt.Sprintf("set `cloud_id: %s`, which is this site's", id); a.cloudID == "" {
		helped.Remedy = fmt.Sprintf("if the token is scoped or a service account's, set `cloud_id: %s`; otherwise %s", id, failure.Remedy)
	}
	return &helped
}
