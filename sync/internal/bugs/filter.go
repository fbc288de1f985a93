package bugs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// filter is a report.Filter with its names looked up. An empty field chooses all.
type filter struct {
	projects    []string
	host, route string
	severity    model.Severity
}

// newFilter fails with a [report.BadQuery] for a name that is not known, so that a typing mistake never reads as "nothing open".
func newFilter(s *setup.Setup, tx *ledger.Tx, given report.Filter) (f filter, err error) {
	// A state that is empty because the platform was never read must not pass for one with nothing open.
	if totals := tx.BugTotals(); !totals.Complete || totals.PlatformRead.IsZero() && len(totals.Statuses) == 0 {
		return f, report.ErrNotCounted
	}
	f.severity = given.Severity
	if given.Target != "" {
		// Only the host is repeated, since the rest of a URL may hold a password.
		switch f.host = config.ASCIIHost(given.Target); {
		case f.host == "":
			return f, report.BadQuery("target must be one host or URL, such as app.example.com")
		case !servesHost(tx, f.host):
			return f, unknown("target", f.host, knownHosts(tx))
		}
	}
	if given.Route != "" {
		names := routeNames(s)
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, given.Route) })
		if i < 0 {
			return f, unknown("route", given.Route, names)
		}
		f.route = names[i]
	}
	if given.Project != "" {
		projects := knownProjects(s, tx, given.Project)
		for _, p := range projects {
			if p.IsCalled(given.Project) {
				f.projects = append(f.projects, p.ID)
			}
		}
		if len(f.projects) == 0 {
			return f, unknown("project", given.Project, projectNames(projects))
		}
	}
	return f, f.checkTargetIsInProject(tx, given.Project)
}

// checkTargetIsInProject refuses a target and a project that are each known but have no session in common, since no bug could match.
func (f filter) checkTargetIsInProject(tx *ledger.Tx, project string) error {
	if f.host == "" || f.projects == nil {
		return nil
	}
	var other string
	for _, seq := range ledger.SessionsOn(tx, f.host) {
		switch session := ledger.Sessions.At(tx, seq); {
		case slices.Contains(f.projects, session.Project):
			return nil
		case !session.Outside:
			other = cmp.Or(other, session.Project)
		}
	}
	mistake := fmt.Sprintf("project %q has no target %q", project, f.host)
	if other != "" {
		mistake += fmt.Sprintf("; that is in project %q", projectName(tx, other))
	}
	return report.BadQuery(mistake)
}

func unknown(kind, name string, known []string) error {
	if len(known) == 0 {
		return report.BadQuery(fmt.Sprintf("no %s %q is known, nor any other", kind, name))
	}
	return report.BadQuery(fmt.Sprintf("no %s %q is known; the nearest is %q", kind, name, config.Nearest(name, known)))
}

func (f filter) chooses(b *record.Bug) bool {
	return (b.Severity >= f.severity || b.Severity == model.Unknown) &&
		(f.host == "" || slices.Contains(b.Hosts, f.host)) &&
		(f.route == "" || slices.Contains(b.Routes, f.route)) &&
		(f.projects == nil || slices.ContainsFunc(b.Projects, func(id string) bool { return slices.Contains(f.projects, id) }))
}

// servesHost reports whether one of this shard's sessions is on a host.
func servesHost(tx *ledger.Tx, host string) bool {
	return slices.ContainsFunc(ledger.SessionsOn(tx, host), func(seq uint64) bool { return !ledger.Sessions.At(tx, seq).Outside })
}

func knownHosts(tx *ledger.Tx) []string {
	return slices.DeleteFunc(ledger.Hosts(tx), func(host string) bool { return !servesHost(tx, host) })
}

// knownProjects returns this shard's projects. A key that cannot list projects knows only the ids in sessions, so
// those are added unless a listed project is the wanted one.
func knownProjects(s *setup.Setup, tx *ledger.Tx, wanted string) (projects []model.Project) {
	listed := map[string]bool{"": true}
	for id, stored := range ledger.Projects.All(tx, "") {
		if listed[id] = true; s.Config.Platform.Serves(stored.Model(id)) {
			projects = append(projects, stored.Model(id))
		}
	}
	if len(projects) == 0 || wanted != "" && !slices.ContainsFunc(projects, func(p model.Project) bool { return p.IsCalled(wanted) }) {
		ledger.Sessions.Each(tx, 0, func(session *record.Session) bool {
			if !listed[session.Project] && !session.Outside {
				listed[session.Project], projects = true, append(projects, model.Project{ID: session.Project})
			}
			return !strings.EqualFold(session.Project, wanted) || wanted == ""
		})
	}
	return projects
}

func projectNames(projects []model.Project) (names []string) {
	for _, p := range projects {
		names = append(names, cmp.Or(p.Name, p.ID))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func projectName(tx *ledger.Tx, id string) string {
	p, _ := ledger.Projects.Get(tx, id)
	return cmp.Or(p.Name, id)
}

func routeNames(s *setup.Setup) (names []string) {
	for _, route := range s.Config.Routes {
		names = append(names, route.Name)
	}
	return names
}

// Names returns what a filter can name.
func Names(s *setup.Setup, store *state.Store) (names report.Names, err error) {
	err = ledger.View(store, func(tx *ledger.Tx) {
		names = report.Names{Projects: projectNames(knownProjects(s, tx, "")), Targets: knownHosts(tx), Routes: routeNames(s)}
	})
	return names, err
}

// view runs read on a snapshot of the state, with a filter.
func view(s *setup.Setup, store *state.Store, given report.Filter, read func(*ledger.Tx, filter)) error {
	var mistake error
	err := ledger.View(store, func(tx *ledger.Tx) {
		var f filter
		if f, mistake = newFilter(s, tx, given); mistake == nil {
			read(tx, f)
		}
	})
	return cmp.Or(err, mistake)
}
