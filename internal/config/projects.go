package config

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

// Serves reports whether platform.projects lets this shard act on a project.
func (p Platform) Serves(project model.Project) bool {
	return len(p.Projects) == 0 || slices.ContainsFunc(p.Projects, project.IsCalled)
}

func (m Match) takesProject(p model.Project) bool {
	matches := func(name string) bool { return anyMatches(m.Project, strings.TrimSpace(name)) }
	return matches(p.Name) || matches(p.ID) || slices.ContainsFunc(p.FormerNames, matches)
}

// NeedsFormerNames returns the parts of the config that take a project only by one of its former names.
func (c *Config) NeedsFormerNames(p model.Project) (parts []string) {
	present := model.Project{ID: p.ID, Name: p.Name}
	if c.Platform.Serves(p) && !c.Platform.Serves(present) {
		parts = append(parts, "platform.projects")
	}
	for _, route := range c.Routes {
		if route.Match.takesProject(p) && !route.Match.takesProject(present) {
			parts = append(parts, "the match of route "+route.Name)
		}
	}
	for _, channel := range c.Notify {
		if channel.Match.takesProject(p) && !channel.Match.takesProject(present) {
			parts = append(parts, "the match of channel "+channel.Name)
		}
	}
	return parts
}
