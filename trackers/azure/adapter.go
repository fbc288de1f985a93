// Package azure keeps tickets as work items in Azure Boards, on Azure DevOps Services or Server.
package azure

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Adapter returns the adapter for `type: azure`.
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:         "azure",
		LongestDelay: 30 * time.Second,
		NewSettings:  func() any { return &settings{} },
		NewOptions:   func() any { return &options{} },
		Place:        parsePlace,
		Open:         open,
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
	return []trackers.Problem{{Key: "token", What: "Azure Boards needs an access token", Remedy: "set token or token_file to " + tokenNeeds}}
}

type options struct {
	WorkItemType string         `yaml:"work_item_type"`
	Area         string         `yaml:"area"`
	Iteration    string         `yaml:"iteration"`
	Fields       map[string]any `yaml:"fields"`
}

// ownFields has the fields that cannot be set under `fields`, each with what sets it.
var ownFields = map[string]string{
	fieldProject: "into", fieldType: "work_item_type", fieldTitle: "title", fieldDescription: "body", fieldReproSteps: "body",
	fieldTags: "labels", fieldArea: "area", "System.AreaId": "area", fieldIteration: "iteration", "System.IterationId": "iteration",
	fieldAssignee: "assignee", fieldPriority: "priority", fieldSeverity: "the finding's severity", fieldDue: "sla",
	fieldState: "the finding's status", fieldReason: "the finding's status",
}

// Validate is called by the config's loader.
func (o *options) Validate() (problems []trackers.Problem) {
	if o.WorkItemType != "" && !rest.IsTemplate(o.WorkItemType) && !isTypeName(o.WorkItemType) {
		problems = append(problems, trackers.Problem{Key: "work_item_type", What: "not the name of a type", Remedy: "write it as Bug or User Story"})
	}
	for _, path := range []struct{ key, value string }{{"area", o.Area}, {"iteration", o.Iteration}} {
		if !rest.IsTemplate(path.value) && yamlEscape.MatchString(strings.TrimSpace(path.value)) {
			problems = append(problems, trackers.Problem{Key: path.key, What: "has a control character, as a backslash in double quotes makes", Remedy: "use single quotes"})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Fields)) {
		for own, key := range ownFields {
			if strings.EqualFold(own, name) {
				problems = append(problems, trackers.Problem{Key: "fields." + name, What: "this field is set by " + key, Remedy: "take it out of fields"})
			}
		}
		switch o.Fields[name].(type) {
		case nil, []any, map[string]any:
			problems = append(problems, trackers.Problem{Key: "fields." + name, What: "a field takes one value", Remedy: "give it text, a number, true or false"})
		}
	}
	return problems
}

// optionsOf returns the first of the values that is a route's options, or the defaults.
func optionsOf(values ...any) options {
	for _, value := range values {
		if o, ok := value.(*options); ok && o != nil {
			return *o
		}
	}
	return options{}
}

// tracker is one connection.
type tracker struct {
	*client
	catalog catalog
	shown   shownValues
	// people has the ids of those who have been mentioned, by sign-in address.
	people map[string]string
}

var (
	_ trackers.DuplicateCloser = (*tracker)(nil)
	_ trackers.Directory       = (*tracker)(nil)
	_ trackers.VersionLister   = (*tracker)(nil)
	_ trackers.Webhooks        = (*tracker)(nil)
)

func open(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
	s, ok := conn.Settings.(*settings)
	if !ok || s.Token == nil {
		return nil, trackers.Traits{}, errors.New("no token for Azure Boards; set token or token_file")
	}
	site, err := url.Parse(conn.URL)
	if err != nil || strings.EqualFold(site.Hostname(), "dev.azure.com") && strings.Count(site.Path, "/") != 1 {
		return nil, trackers.Traits{}, errors.New("url is not an organisation's address; write it as https://dev.azure.com/ORGANISATION, with no project")
	}
	httpClient, err := conn.Client(conn.URL)
	if err != nil {
		return nil, trackers.Traits{}, err
	}
	c := &client{Client: rest.Client{HTTP: httpClient, Vendor: "Azure DevOps", URLRemedy: urlRemedy}, root: conn.URL, token: s.Token}
	traits := trackers.Traits{Batch: 1, OneQuery: true, Locate: func(text string) (trackers.Ref, bool) { return locate(site, text) }}
	return &tracker{client: c, catalog: newCatalog(c), shown: shownValues{}, people: map[string]string{}}, traits, nil
}
