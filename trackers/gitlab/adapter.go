// Package gitlab keeps tickets as issues on GitLab.com or a self-managed GitLab.
package gitlab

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

const (
	apiPath    = "/api/v4"
	hostedSite = "gitlab.com"
	// hostedWritesPerHour stays under GitLab.com's limit of 60 notes a minute.
	hostedWritesPerHour = 3000
)

// Adapter returns the adapter for `type: gitlab`.
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:        "gitlab",
		DefaultURL:  "https://" + hostedSite,
		NewSettings: func() any { return &settings{} },
		NewOptions:  func() any { return &options{Confidential: true} },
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
	return []trackers.Problem{{Key: "token", What: "GitLab needs an access token", Remedy: "set token or token_file to " + tokenNeeds}}
}

type options struct {
	Confidential     bool     `yaml:"confidential"`
	NotPlannedLabels []string `yaml:"not_planned_labels"`
}

// Validate is called by the config's loader.
func (o *options) Validate() []trackers.Problem {
	if strings.Contains(strings.Join(o.NotPlannedLabels, ""), ",") {
		return []trackers.Problem{{Key: "not_planned_labels", What: "no label on GitLab has a comma", Remedy: "write several as a list, like [wontfix, invalid]"}}
	}
	return labels.CheckNotPlanned(o.NotPlannedLabels)
}

func (o options) notPlanned() labels.NotPlanned {
	return labels.NewNotPlanned(fitLabels(o.NotPlannedLabels), maxLabel)
}

func optionsOf(value any) options {
	if o, ok := value.(*options); ok && o != nil {
		return *o
	}
	return options{Confidential: true}
}

// tracker is one connection.
type tracker struct {
	client
	login  login
	memory trackers.Memory
	// filing has what Create has looked up, by the project's id, since the project was last checked.
	filing map[string]*filing
	// searched has the ids of the projects whose issues have been searched for a dropped confidential flag.
	searched map[string]bool
	// markedNotes has what the last poll of each project learned about its issues' notes.
	markedNotes map[string]map[int64]markedNotes
}

func open(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
	s, ok := conn.Settings.(*settings)
	if !ok || s.Token == nil {
		return nil, trackers.Traits{}, errors.New("no token for GitLab; set token or token_file")
	}
	root := strings.TrimSuffix(conn.URL, apiPath)
	site, err := url.Parse(root)
	if err != nil {
		return nil, trackers.Traits{}, errors.New("url is not an address; write it as https://gitlab.example.com")
	}
	httpClient, err := conn.Client(root)
	if err != nil {
		return nil, trackers.Traits{}, err
	}
	traits := trackers.Traits{Batch: 1, Locate: rest.Locator(site, keyForm, pageForm)}
	if strings.EqualFold(site.Hostname(), hostedSite) {
		traits.WritesPerHour = hostedWritesPerHour
	}
	return &tracker{
		client: client{Client: rest.Client{HTTP: httpClient, Vendor: "GitLab", URLRemedy: urlRemedy}, root: root, token: s.Token},
		memory: conn.Memory, filing: map[string]*filing{}, searched: map[string]bool{}, markedNotes: map[string]map[int64]markedNotes{},
	}, traits, nil
}

// segment is the path of a group or a project. It excludes ".", ".." and the "-" that follows a project in an address.
const (
	segment     = `\.*\w[\w.-]*`
	projectPath = segment + `(?:/` + segment + `)+`
)

var (
	placeForm = regexp.MustCompile(`^` + projectPath + `$`)
	keyForm   = regexp.MustCompile(`^(` + projectPath + `)#([1-9][0-9]{0,17})$`)
	pageForm  = regexp.MustCompile(`^/(.+?)(?:/-)?/(?:issues|work_items)/([0-9]+)/?$`)
)

// parsePlace returns a project's path in lower case, since GitLab ignores case.
func parsePlace(into string) (string, error) {
	path := strings.TrimSuffix(strings.ToLower(strings.Trim(into, "/ ")), ".git")
	if !placeForm.MatchString(path) {
		return "", fmt.Errorf("%q is not a GitLab project; write its path, as in group/project or group/subgroup/project", into)
	}
	return path, nil
}
