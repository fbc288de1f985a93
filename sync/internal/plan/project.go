package plan

// This file follows a project that the config names through a change of its name.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// FormerNames returns the names to keep for a project that the platform now lists as given. Only those
// that the config needs are kept, so that a corrected config frees a name for another project.
func FormerNames(cfg *config.Config, stored record.Project, listed model.Project) (kept []string) {
	for _, name := range append(slices.Clip(stored.FormerNames), stored.Name) {
		listed.FormerNames = []string{name}
		if name != "" && !slices.Contains(kept, name) && len(cfg.NeedsFormerNames(listed)) > 0 {
			kept = append(kept, name)
		}
	}
	return kept
}

// Renamed returns what is to be said of a project of this shard that the config takes only by a former name, or nil.
func Renamed(cfg *config.Config, p model.Project) *record.Trouble {
	parts := strings.Join(cfg.NeedsFormerNames(p), " and ")
	if parts == "" || !cfg.Platform.Serves(p) {
		return nil
	}
	return &record.Trouble{
		Reason: string(ProjectRenamed), Detail: fmt.Sprintf("project %q is now called %q, and is followed by its id", p.FormerNames[0], p.Name),
		Remedy: fmt.Sprintf("write its new name, or its id %s, in %s; or to stop following it, run `findingsync confirm %s`", p.ID, parts, ProjectRenamed),
	}
}

// UnknownProjects returns the entries of platform.projects that name none of the projects.
func UnknownProjects(cfg *config.Config, projects []model.Project) []string {
	return slices.DeleteFunc(slices.Clone(cfg.Platform.Projects), func(name string) bool {
		return slices.ContainsFunc(projects, func(p model.Project) bool { return p.IsCalled(name) })
	})
}

// UnknownProject returns what is to be said of such an entry.
func UnknownProject(name string) record.Trouble {
	return record.Trouble{
		Reason: string(ProjectUnknown), Detail: fmt.Sprintf("platform.projects names %q, which is no project", name),
		Remedy: "correct it or take it out; `findingsync platform projects list` shows them",
	}
}
