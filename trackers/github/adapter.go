// Package github is the adapter for GitHub Issues: github.com, Enterprise Cloud
// and Enterprise Server.
package github

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// hostedWritesPerHour stays under GitHub's limit of 500 content-creating requests an hour.
const hostedWritesPerHour = 480

// Adapter returns the tracker type "github".
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:        "github",
		DefaultURL:  "https://api.github.com",
		NewSettings: func() any { return &settings{} },
		NewOptions:  func() any { return &options{} },
		Place:       parseRepository,
		Open:        open,
	}
}

// settings are a connection's own keys.
type settings struct {
	Token          trackers.Secret `yaml:"token"`
	AppID          int64           `yaml:"app_id"`
	InstallationID int64           `yaml:"installation_id"`
	PrivateKey     trackers.Secret `yaml:"private_key"`
}

// Validate requires either a token or all three keys of a GitHub App.
func (s *settings) Validate() []trackers.Problem {
	app := s.AppID != 0 || s.InstallationID != 0 || s.PrivateKey != nil
	switch {
	case s.Token != nil && app:
		return []trackers.Problem{{Key: "token", What: "there is both a token and a GitHub App", Remedy: "keep token, or app_id, installation_id and private_key"}}
	case s.Token != nil:
		return nil
	case !app:
		return []trackers.Problem{{Key: "token", What: "there is no credential", Remedy: "set token or token_file, or for a GitHub App app_id, installation_id and private_key_file"}}
	}
	var problems []trackers.Problem
	need := func(has bool, key, remedy string) {
		if !has {
			problems = append(problems, trackers.Problem{Key: key, What: "a GitHub App needs " + key, Remedy: remedy})
		}
	}
	need(s.AppID > 0, "app_id", "copy the App ID from the App's settings page")
	need(s.InstallationID > 0, "installation_id", "copy the number that ends the address of the installation's settings page")
	need(s.PrivateKey != nil, "private_key", "generate a key on the App's settings page, and name its file in private_key_file")
	return problems
}

// options are a route's own keys.
type options struct {
	// Milestone is a title or a number.
	Milestone string `yaml:"milestone"`
}

func milestoneOf(routeOptions any) string {
	if o, ok := routeOptions.(*options); ok && o != nil {
		return strings.TrimSpace(o.Milestone)
	}
	return ""
}

// tracker is one connection. The engine makes one call at a time, so it has no lock.
type tracker struct {
	*api
	webhook
	created    map[string]time.Time // when we created each of our newest issues, by id
	milestones map[string]milestoneList
}

func open(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
	keys, ok := conn.Settings.(*settings)
	if !ok {
		return nil, trackers.Traits{}, errors.New("open GitHub: the settings did not come from this adapter's NewSettings")
	}
	if problems := keys.Validate(); len(problems) > 0 {
		return nil, trackers.Traits{}, fmt.Errorf("open GitHub: %s; %s", problems[0].What, problems[0].Remedy)
	}
	root, err := url.Parse(conn.URL + "/")
	if err != nil || root.Host == "" {
		return nil, trackers.Traits{}, errors.New("open GitHub: url is not an address; " + rootRemedy)
	}
	client, err := conn.Client(conn.URL)
	if err != nil {
		return nil, trackers.Traits{}, fmt.Errorf("open GitHub: %w", err)
	}
	traits := trackers.Traits{
		Batch:   1,
		Locate:  func(text string) (trackers.Ref, bool) { return locate(root, text) },
		IsGroup: isTeam, MentionsGroups: true,
	}
	if hostedSite(root.Hostname()) != "" {
		traits.WritesPerHour = hostedWritesPerHour
	}
	return &tracker{
		api:     &api{root: root, client: client, settings: keys, memory: conn.Memory},
		created: map[string]time.Time{}, milestones: map[string]milestoneList{},
	}, traits, nil
}
