package setup

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/trackers"
)

// Groups returns the tracker as one that has groups, or nil.
func (c *Connection) Groups() trackers.Groups {
	groups, _ := c.Client.(trackers.Groups)
	return groups
}

// IsGroup reports whether an entry of approvers names one of the tracker's groups.
func (c *Connection) IsGroup(entry string) bool {
	return c.Groups() != nil && c.Traits.IsGroup != nil && c.Traits.IsGroup(entry)
}

// AllApprovers returns, once each, the connection's approvers and those of the routes that use it.
func (c *Connection) AllApprovers(routes []*config.Route) []string {
	entries := slices.Clone(c.Approvers)
	for _, route := range routes {
		if route.Tracker == c.Tracker {
			entries = append(entries, route.Approvers...)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}

// The two ways to write a group. Each tracker takes at most one.
const teamForm, groupForm = "@org/team", "group:NAME"

// Misfit returns why an entry of approvers matches nobody in the tracker, or nil. Such an entry is no error in
// the config, since the first release took any text for a login.
func (c *Connection) Misfit(entry string) *trackers.Problem {
	problem := &trackers.Problem{Key: "approvers", What: `"` + entry + `" is not how this tracker names a group, so it matches nobody`}
	switch {
	case c.IsGroup(entry), !strings.HasPrefix(entry, "@") && !strings.HasPrefix(strings.ToLower(entry), "group:"):
		return nil
	case strings.HasPrefix(entry, "@") && !strings.Contains(entry, "/"):
		problem.What, problem.Remedy, problem.Warning = `"`+entry+`" starts with @, which is no part of a login`, "write a person's login without it", true
	case c.IsGroup(teamForm):
		problem.Remedy = "write it as " + teamForm
	case c.IsGroup(groupForm):
		problem.Remedy = "write it as " + groupForm
	default:
		problem.Remedy = "list the group's members instead"
	}
	return problem
}

func warnOfMisfits(s *Setup, conn *Connection) {
	for _, entry := range conn.AllApprovers(s.Config.Routes) {
		if problem := conn.Misfit(entry); problem != nil {
			s.Log.Warn("an approver does not fit the tracker", "connection", conn.Name, "error", problem.What, "remedy", problem.Remedy)
		}
	}
}
