package jirasim

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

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
	groups := slices.DeleteFunc(c.groupNames(), func(group string) bool { return !slices.Contains(c.groups[group], name) })
	expandable("groups", each(groups, groupJSON))
	return okay(out)
}

// SetGroup implements sandbox.Desk. A group belongs to the whole site.
func (s *Server) SetGroup(_, name string, members ...string) string {
	defer s.lockForChange()()
	for _, member := range members {
		s.account(member)
	}
	s.groups[name] = slices.Clone(members)
	return "group:" + name
}

// Deactivate makes an account inactive. It stays in its groups.
func (s *Server) Deactivate(name string) {
	defer s.lockForChange()()
	*s.account(name) = account{revoked: true, inactive: true}
}

func (s *Server) isActive(name string) bool {
	return s.accounts[name] == nil || !s.accounts[name].inactive
}

func (s *Server) groupNames() []string { return slices.Sorted(maps.Keys(s.groups)) }

func groupJSON(name string) object { return object{"name": name} }

func listGroupMembers(c *call) reply {
	names := c.groupNames()
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, c.query.Get("groupname")) })
	switch {
	case c.opt.NoBrowseUsers || c.opt.GroupsNeedAdmin:
		return c.fail(403, "You are not authorized to perform this action. Administrator privileges are required.")
	case at < 0:
		return c.fail(404, "The group does not exist.")
	}
	members := slices.DeleteFunc(slices.Sorted(slices.Values(c.groups[names[at]])), func(name string) bool { return !c.isActive(name) })
	c.points += 2 * min(len(members), 50)
	return okay(paged(c, "values", members, 50, 50, c.user))
}

func pickGroups(c *call) reply {
	names := slices.DeleteFunc(c.groupNames(), func(name string) bool {
		return c.opt.NoBrowseUsers || !strings.Contains(strings.ToLower(name), strings.ToLower(c.query.Get("query")))
	})
	return okay(object{"total": len(names), "groups": each(pageOf(names, 0, 20), groupJSON)})
}

// wikiToken matches, from the left, a code block, an escaped character, or a mention with its user name.
var wikiToken = regexp.MustCompile(`(?s)\{noformat\}.*?\{noformat\}|\{code[^}]*\}.*?\{code\}|\\.|\[~([^\]\n]+)\]`)

// Mentions implements sandbox.Desk. A name that merely follows an @ notifies nobody.
func (s *Server) Mentions(key, commentID string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	comments := s.mustIssue(key).comments
	at := slices.IndexFunc(comments, func(m comment) bool { return m.id == commentID })
	must(at >= 0, "no comment %s on %s", commentID, key)
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	var doc object
	if json.Unmarshal(comments[at].Body, &doc) == nil {
		eachMention(doc, func(attrs object) { add(fmt.Sprint(attrs["id"])) })
		return names
	}
	for _, token := range wikiToken.FindAllStringSubmatch(plainText(comments[at].Body), -1) {
		add(token[1])
	}
	return names
}

// eachMention visits the attributes of each mention in a valid ADF node.
func eachMention(node object, visit func(attrs object)) {
	if node["type"] == "mention" {
		visit(node["attrs"].(object))
	}
	content, _ := node["content"].([]any)
	for _, child := range content {
		eachMention(child.(object), visit)
	}
}
