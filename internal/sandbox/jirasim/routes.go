package jirasim

import (
	"net/http"
	"net/url"
	"strings"
)

type trait int

const (
	cloud      trait = 1 << iota // exists only on Cloud
	dataCenter                   // exists only on Data Center
	public                       // an anonymous caller gets an answer, not 401
	writes                       // needs the scope write:jira-work
	readsUsers                   // needs the scope read:jira-user
	configures                   // needs the scope manage:jira-configuration
)

type endpoint struct {
	method, path string
	traits       trait
	handle       func(*call) reply
}

// endpoints are tried in order.
var endpoints = []endpoint{
	{"GET", "serverInfo", public, serverInfo},
	{"GET", "myself", readsUsers, myself},
	{"GET", "mypermissions", public, myPermissions},
	{"GET", "user", readsUsers, getUser},
	{"GET", "group/member", configures, listGroupMembers},
	{"GET", "groups/picker", readsUsers, pickGroups},
	{"GET", "user/assignable/search", readsUsers, searchAssignable},
	{"GET", "project/*", public, inProject(getProject)},
	{"GET", "project/*/statuses", public, inProject(projectStatuses)},
	{"GET", "status", public, listStatuses},
	{"GET", "resolution", 0, listResolutions},
	{"GET", "resolution/search", cloud, listResolutions},

	{"GET", "search", cloud | public, searchRemoved},
	{"POST", "search", cloud | public, searchRemoved},
	{"GET", "search", dataCenter | public, searchByOffset},
	{"POST", "search", dataCenter | public, searchByOffset},
	{"GET", "search/jql", cloud | public, searchByToken},
	{"POST", "search/jql", cloud | public, searchByToken},
	{"POST", "search/approximate-count", cloud | public, count},
	{"POST", "jql/parse", cloud | public, parseQueries},
	{"POST", "issue/bulkfetch", cloud | public, (*call).bulkFetch},

	{"GET", "issueLinkType", public, listLinkTypes},
	{"POST", "issueLink", writes, createLink},

	{"GET", "issue/createmeta/*/issuetypes", public, (*call).createMeta},
	{"GET", "issue/createmeta/*/issuetypes/*", public, (*call).createMeta},
	{"POST", "issue", writes, create},
	{"POST", "issue/bulk", writes, bulkCreate},
	{"GET", "issue/*", public, readsIssue((*call).getIssue)},
	{"PUT", "issue/*", public | writes, writesIssue("EDIT_ISSUES", 400, edit)},
	{"GET", "issue/*/editmeta", public, readsIssue((*call).getEditMeta)},
	{"GET", "issue/*/changelog", cloud | public, readsIssue(getChangelog)},
	{"GET", "issue/*/transitions", public, readsIssue(getTransitions)},
	{"POST", "issue/*/transitions", public | writes, writesIssue("TRANSITION_ISSUES", 400, doTransition)},
	{"GET", "issue/*/comment", public, readsIssue(listComments)},
	{"POST", "issue/*/comment", public | writes, writesIssue("ADD_COMMENTS", 400, postComment)},
}

// match finds the endpoint and fills c.args, or returns the refusal.
func (c *call) match(path string) (*endpoint, reply) {
	other := pick(c.opt.DataCenter, cloud, dataCenter)
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	refusal := deadLink
	for i := range endpoints {
		route := &endpoints[i]
		if route.traits&other != 0 || strings.Count(route.path, "/")+1 != len(segments) {
			continue
		}
		if args, ok := wildcards(route.path, segments); ok && route.method == c.r.Method {
			c.args = args
			return route, reply{}
		} else if ok {
			refusal = reply{status: http.StatusMethodNotAllowed}
		}
	}
	return nil, refusal
}

func wildcards(pattern string, segments []string) (args []string, ok bool) {
	for _, segment := range segments {
		var want string
		want, pattern, _ = strings.Cut(pattern, "/")
		if want == "*" {
			arg, _ := url.PathUnescape(segment) // net/http has refused bad escapes
			args = append(args, arg)
		} else if want != segment {
			return nil, false
		}
	}
	return args, true
}

func inProject(handle func(*call, *project) reply) func(*call) reply {
	return func(c *call) reply {
		p := c.visibleProject(c.args[0])
		if p == nil {
			return c.fail(404, "No project could be found with key '%s'.", c.args[0])
		}
		return handle(c, p)
	}
}

// readsIssue wraps a handler of the issue that the path names. An issue that is deleted, hidden or
// asked for anonymously gives the same 404.
func readsIssue(handle func(*call, *issue) reply) func(*call) reply {
	return func(c *call) reply {
		is := c.visibleIssue(c.args[0])
		if is == nil && c.opt.DataCenter && c.opt.Hidden403 && c.findIssue(c.args[0]) != nil {
			return c.fail(403, "You do not have the permission to see the specified issue.")
		}
		if is == nil && c.opt.DataCenter {
			return c.fail(404, "Issue Does Not Exist")
		} else if is == nil {
			return c.fail(404, "Issue does not exist or you do not have permission to see it.")
		}
		c.german = c.german || is.project.German
		return handle(c, is)
	}
}

// writesIssue is readsIssue for a write. A caller who lacks the permission gets the given status.
func writesIssue(permission string, status int, handle func(*call, *issue) reply) func(*call) reply {
	return readsIssue(func(c *call, is *issue) reply {
		switch {
		case is.archived:
			return c.fail(pick(c.opt.ArchivedWrite403, 403, 400), "You cannot change an archived issue.")
		case c.caller == "", c.opt.Permission401 && !is.project.permits(permission):
			return c.unauthorized()
		case !is.project.permits(permission):
			return c.fail(status, "You do not have the permission to do this with the issue.")
		}
		if refusal := c.throttleIssue(is); refusal.failed() {
			return refusal
		}
		return handle(c, is)
	})
}
