package jira

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// settings are the adapter's keys of a connection.
type settings struct {
	User         string          `yaml:"user"`
	Token        trackers.Secret `yaml:"token"`
	ClientID     string          `yaml:"client_id"`
	ClientSecret trackers.Secret `yaml:"client_secret"`
	TokenURL     string          `yaml:"token_url"`
	CloudID      string          `yaml:"cloud_id"`
	GatewayURL   string          `yaml:"gateway_url"`
}

var cloudID = regexp.MustCompile(`^[A-Za-z0-9-]*$`)

// Validate reports what is wrong without asking Jira.
func (s *settings) Validate() []trackers.Problem {
	var found problems
	if s.usesOAuth() {
		s.validateOAuth(&found)
	} else if s.Token == nil {
		found.add("token", "Jira needs a credential", "set token or token_file, or a service account's client_id and client_secret")
	} else if s.TokenURL != "" {
		found.add("token_url", "it is used only with client credentials", "remove it, or use client_id and client_secret in place of token")
	}
	if strings.Contains(s.User, ":") {
		found.add("user", "a user name cannot contain a colon", "write only the e-mail address or user name, and the secret under token")
	}
	if !cloudID.MatchString(s.CloudID) {
		found.add("cloud_id", "not a cloud id", "remove it, and `findingsync check` names the right one")
	}
	if s.GatewayURL != "" {
		if !isPlainAddress(s.GatewayURL) {
			found.add("gateway_url", "not a plain http or https address", "write it as https://host")
		}
		if s.CloudID == "" && !s.usesOAuth() {
			found.add("gateway_url", "the gateway is used only with a cloud id", "set cloud_id, or remove gateway_url")
		}
	}
	return found
}

func (s *settings) usesOAuth() bool { return s.ClientID != "" || s.ClientSecret != nil }

func (s *settings) validateOAuth(found *problems) {
	if s.ClientID == "" {
		found.add("client_id", "a client secret needs its client id", "copy it from the service account's OAuth 2.0 credential")
	}
	if s.ClientSecret == nil {
		found.add("client_secret", "a client id needs its secret", "set client_secret or client_secret_file")
	}
	if s.Token != nil {
		found.add("token", "a connection has one credential", "remove token, or client_id and client_secret")
	}
	if s.User != "" {
		found.add("user", "client credentials need no user", "remove it")
	}
	if s.TokenURL != "" && !isPlainAddress(s.TokenURL) {
		found.add("token_url", "not a plain http or https address", "write it as https://host/path")
	}
}

func isPlainAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && u.User == nil && u.RawQuery == "" && (u.Scheme == "https" || u.Scheme == "http")
}

// options are the adapter's keys of a route.
type options struct {
	IssueType     string         `yaml:"issue_type"`
	Components    []string       `yaml:"components"`
	Parent        string         `yaml:"parent"`
	SecurityLevel string         `yaml:"security_level"`
	Fields        map[string]any `yaml:"fields"`
	Workflow      workflow       `yaml:"workflow"`
}

// workflow says what a project's statuses and resolutions mean, and where tickets are to be moved.
type workflow struct {
	RetestOn        []string `yaml:"retest_on"`
	NotPlannedOn    []string `yaml:"not_planned_on"`
	AcceptRiskOn    []string `yaml:"accept_risk_on"`
	FalsePositiveOn []string `yaml:"false_positive_on"`
	// Each of these is a status, or a list of statuses to pass through.
	Done       any `yaml:"done"`
	NotPlanned any `yaml:"not_planned"`
	Reopened   any `yaml:"reopened"`

	Fields map[string]any `yaml:"fields"`
}

// optionsOf returns the first of the values that is a route's options, or the defaults.
func optionsOf(values ...any) *options {
	for _, value := range values {
		if o, ok := value.(*options); ok && o != nil {
			return o
		}
	}
	return new(options)
}

// nameList is a list of statuses or resolutions, with its key in the config.
type nameList struct {
	key   string
	names []string
}

func (w *workflow) meanings() []nameList {
	return []nameList{
		{"workflow.retest_on", w.RetestOn},
		{"workflow.not_planned_on", w.NotPlannedOn},
		{"workflow.accept_risk_on", w.AcceptRiskOn},
		{"workflow.false_positive_on", w.FalsePositiveOn},
	}
}

// goals are the states that a route can configure a path to.
var goals = []trackers.State{trackers.Done, trackers.NotPlanned, trackers.Open}

// path returns the configured statuses that lead to a state.
func (w *workflow) path(state trackers.State) nameList {
	key, value := "workflow.not_planned", w.NotPlanned
	switch state {
	case trackers.Done:
		key, value = "workflow.done", w.Done
	case trackers.Open:
		key, value = "workflow.reopened", w.Reopened
	}
	path := nameList{key: key}
	for _, step := range items(value) {
		name, _ := scalar(step)
		path.names = append(path.names, name)
	}
	return path
}

// ownFields maps the fields that cannot be set under `fields` to the config key that sets each.
var ownFields = map[string]string{
	"project": "into", "issuetype": "issue_type", "summary": "title", "description": "body", "labels": "labels",
	"priority": "priority", "duedate": "sla", "assignee": "assignee", "security": "security_level",
}

// Validate reports what is wrong without asking Jira.
func (o *options) Validate() []trackers.Problem {
	var found problems
	if o.Parent != "" && !rest.IsTemplate(o.Parent) && !issueKey.MatchString(strings.ToUpper(o.Parent)) {
		found.add("parent", "not a ticket's key", "write it as SEC-1")
	}
	for _, name := range slices.Sorted(maps.Keys(o.Fields)) {
		if key, own := ownFields[strings.ToLower(name)]; own {
			found.add("fields."+name, "this field has a key of its own", "use "+key)
		}
	}
	for _, goal := range goals {
		if path := o.Workflow.path(goal); slices.Contains(path.names, "") {
			found.add(path.key, "not a status or a list of statuses", "write it as Done, or as [In Review, Done]")
		}
	}
	listed := map[string]string{}
	for _, list := range o.Workflow.meanings() {
		for _, name := range list.names {
			if other := listed[normalizeName(name)]; other != "" && other != list.key {
				found.add(list.key, fmt.Sprintf("%q is also in %s", name, other), "keep it in one of them")
			}
			listed[normalizeName(name)] = list.key
		}
	}
	// The workflow is also needed where there is no finding to fill a template from.
	if w := o.Workflow; rest.IsTemplate([]any{w.RetestOn, w.NotPlannedOn, w.AcceptRiskOn, w.FalsePositiveOn, w.Done, w.NotPlanned, w.Reopened, w.Fields}) {
		found.add("workflow", "a workflow cannot hold a template", "write the names out, in a route per workflow")
	}
	return found
}

// problems collects each problem once.
type problems []trackers.Problem

func (p *problems) add(key, what, remedy string) {
	p.put(trackers.Problem{Key: key, What: what, Remedy: remedy})
}

func (p *problems) warn(key, what, remedy string) {
	p.put(trackers.Problem{Key: key, What: what, Remedy: remedy, Warning: true})
}

// blocking returns the first problem that is not just a warning, or nil.
func (p *problems) blocking() *trackers.Problem {
	if i := slices.IndexFunc(*p, func(problem trackers.Problem) bool { return !problem.Warning }); i >= 0 {
		return &(*p)[i]
	}
	return nil
}

func (p *problems) put(found ...trackers.Problem) {
	for _, problem := range found {
		if !slices.Contains(*p, problem) {
			*p = append(*p, problem)
		}
	}
}
