package config

import (
	"maps"
	"regexp"
	"slices"
)

var projectID = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// Scopes returns the platform scopes that this config needs, sorted.
func (c *Config) Scopes() []string {
	retests := slices.ContainsFunc(c.Routes, func(r *Route) bool { return r.Retest.Mode != RetestOff })
	approvers := slices.ContainsFunc(c.Routes, func(r *Route) bool { return len(r.Approvers) > 0 }) ||
		slices.ContainsFunc(c.Trackers, func(t *Tracker) bool { return len(t.Approvers) > 0 })
	projects := hasProjectName(c.Platform.Projects) || slices.ContainsFunc(c.Routes, (*Route).readsProject) ||
		slices.ContainsFunc(c.Notify, func(ch *Channel) bool { return ch.Match.readsProject() })

	scopes := []string{"findings:read", "sessions:read"}
	if retests {
		scopes = append(scopes, "sessions:write")
	}
	if retests || approvers {
		scopes = append(scopes, "findings:write")
	}
	if c.Platform.Notes {
		scopes = append(scopes, "documents:read", "documents:write")
	}
	if projects || c.Platform.Notes {
		scopes = append(scopes, "projects:read")
	}
	slices.Sort(scopes)
	return scopes
}

// readsProject reports whether the route needs more of a project than the id, which its sessions carry.
func (r *Route) readsProject() bool {
	templates := append([]*Template{r.Into, r.Title, r.Body, r.Assignee}, r.Labels...)
	templates = slices.AppendSeq(templates, maps.Values(r.optionTemplates))
	return r.Match.readsProject() ||
		slices.ContainsFunc(templates, func(t *Template) bool { return t != nil && t.readsProject })
}

func (m Match) readsProject() bool { return hasProjectName(m.Project) || len(m.Metadata) > 0 }

func hasProjectName(projects []string) bool {
	return slices.ContainsFunc(projects, func(p string) bool { return !projectID.MatchString(p) })
}
