package jira

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/http"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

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
