// Package gitea keeps tickets as issues on a Gitea server.
//
// It uses nothing but the public contract of package trackers, as an adapter in
// another module would.
package gitea

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/rest"
)

const apiPath = "/api/v1"

// Adapter returns the adapter for `type: gitea`.
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:        "gitea",
		NewSettings: func() any { return &settings{} },
		NewOptions:  func() any { return &options{} },
		Place:       parsePlace,
		Open:        open,
	}
}

type settings struct {
	Token trackers.Secret `yaml:"token"`
}

// Validate is called by the config's loader.
func (s *settings) Validate() []trackers.Problem {
	if s.Token != nil {
		return nil
	}
	return []trackers.Problem{{Key: "token", What: "Gitea needs an access token", Remedy: "set token or token_file to " + tokenNeeds}}
}

type options struct {
	Milestone        string   `yaml:"milestone"`
	NotPlannedLabels []string `yaml:"not_planned_labels"`
}

// Validate is called by the config's loader.
func (o *options) Validate() []trackers.Problem { return labels.CheckNotPlanned(o.NotPlannedLabels) }

func (o options) notPlanned() labels.NotPlanned {
	return labels.NewNotPlanned(o.NotPlannedLabels, maxLabel)
}

func optionsOf(value any) options {
	if o, ok := value.(*options); ok && o != nil {
		return *o
	}
	return options{}
}

// tracker is one connection.
type tracker struct {
	client
	// self caches the connection's own account, and selfToken is the token that it was read with.
	self      trackers.Actor
	selfToken string
}

func open(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
	s, ok := conn.Settings.(*settings)
	if !ok || s.Token == nil {
		return nil, trackers.Traits{}, errors.New("no token for Gitea; set token or token_file")
	}
	root := strings.TrimSuffix(conn.URL, apiPath)
	site, err := url.Parse(root)
	if err != nil {
		return nil, trackers.Traits{}, errors.New("url is not an address; write it as https://gitea.example.com")
	}
	httpClient, err := conn.Client(root)
	if err != nil {
		return nil, trackers.Traits{}, err
	}
	traits := trackers.Traits{
		Batch: 1, IsGroup: isTeam, MentionsGroups: true,
		Locate: rest.Locator(site, keyForm, pageForm),
	}
	api := rest.Client{HTTP: httpClient, Vendor: "Gitea", URLRemedy: urlRemedy}
	return &tracker{client: client{Client: api, api: root + apiPath, token: s.Token}}, traits, nil
}

// segment is the name of an owner or a repository. It excludes "." and "..", which would change the request's path.
const segment = `\.*[\w-][\w.-]*`

var (
	placeForm = regexp.MustCompile(`^` + segment + `/` + segment + `$`)
	keyForm   = regexp.MustCompile(`^(` + segment + `/` + segment + `)#([1-9][0-9]{0,17})$`)
	pageForm  = regexp.MustCompile(`^/([^/]+/[^/]+)/issues/([0-9]+)/?$`)
)

// parsePlace returns owner/name in lower case, since Gitea ignores case.
func parsePlace(into string) (string, error) {
	name := strings.TrimSuffix(strings.ToLower(strings.Trim(into, "/ ")), ".git")
	if !placeForm.MatchString(name) {
		return "", fmt.Errorf("%q is not a Gitea repository; write it as owner/name", into)
	}
	return name, nil
}
