package jirasim

import (
	"slices"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// getUser shows a list's size always, and its items when they are expanded. A customer has access to no application.
func getUser(c *call) reply {
	name := c.query.Get(pick(c.opt.DataCenter, "username", "accountId"))
	switch {
	case c.opt.NoBrowseUsers:
		return c.fail(403, "You do not have the permission to browse users.")
	case c.accounts[name] == nil:
		return c.fail(404, "The user does not exist.")
	}
	c.points += 2
	out := c.user(name)
	expandable := func(member string, items []object) {
		out[member] = object{"size": len(items), "items": pick(slices.Contains(c.list("expand"), member), items, []object{})}
	}
	expandable("applicationRoles", pick(name == sandbox.Visitor, []object{}, []object{{"key": "jira-software", "name": "Jira Software"}}))
	return okay(out)
}
