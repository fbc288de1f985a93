package jira

// Scoped tokens and Cloud's service accounts work only at Atlassian's gateway, which knows a site by its cloud id.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const defaultGateway = "https://api.atlassian.com"

func (s *settings) gateway() string {
	return strings.TrimRight(cmp.Or(s.GatewayURL, defaultGateway), "/")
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
