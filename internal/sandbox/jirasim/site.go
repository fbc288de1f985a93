package jirasim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func serverInfo(c *call) reply {
	info := object{
		"baseUrl": c.site(), "serverTitle": "Jira",
		"deploymentType": "Cloud", "version": "1001.0.0-SNAPSHOT", "versionNumbers": []int{1001, 0, 0},
	}
	if c.opt.DataCenter {
		info["deploymentType"], info["version"], info["versionNumbers"] = "Server", "10.3.24", []int{10, 3, 24}
	}
	if c.caller != "" {
		info["serverTime"] = c.timestamp(c.now())
	}
	return okay(info)
}

func myself(c *call) reply {
	c.points += 2
	me := c.user(c.caller)
	me["locale"] = pick(c.opt.German, "de_DE", "en_US")
	return okay(me)
}

var permissionKeys = strings.Fields(`BROWSE_PROJECTS CREATE_ISSUES EDIT_ISSUES TRANSITION_ISSUES ADD_COMMENTS
	LINK_ISSUES CREATE_ATTACHMENTS ASSIGN_ISSUES ASSIGNABLE_USER SCHEDULE_ISSUES SET_ISSUE_SECURITY RESOLVE_ISSUES
	CLOSE_ISSUES MODIFY_REPORTER ADMINISTER_PROJECTS`)

func myPermissions(c *call) reply {
	keys := pick(c.opt.DataCenter, permissionKeys, c.list("permissions"))
	if c.opt.DataCenter && c.caller == "" {
		return c.fail(401, "You are not authenticated.")
	}
	if len(keys) == 0 {
		return c.fail(400, "The 'permissions' query parameter is required.")
	}
	projects := c.visibleProjects()
	if ref := cmp.Or(c.query.Get("projectKey"), c.query.Get("projectId")); ref != "" {
		if projects = []*project{c.visibleProject(ref)}; projects[0] == nil {
			return c.fail(404, "No project could be found with key '%s'.", ref)
		}
	}
	permissions := object{}
	for _, key := range keys {
		if !slices.Contains(permissionKeys, key) {
			return fieldErrors(object{key: c.message("Unrecognized permission")})
		}
		c.points += 2
		have := slices.ContainsFunc(projects, func(p *project) bool { return p.permits(key) })
		permissions[key] = object{"key": key, "type": "PROJECT", "havePermission": have}
	}
	return okay(object{"permissions": permissions})
}

func searchAssignable(c *call) reply {
	if c.opt.UserSearch401 {
		return c.unauthorized()
	}
	p := c.visibleProject(c.query.Get("project"))
	if is := c.visibleIssue(c.query.Get("issueKey")); is != nil {
		p = is.project
	}
	if p == nil {
		return c.fail(pick(c.query.Has("project") || c.query.Has("issueKey"), 404, 400), "No project or issue was found.")
	}
	prefix, id := c.query.Get("username"), ""
	if !c.opt.DataCenter {
		if c.query.Has("username") {
			return c.fail(400, "The query parameter 'username' is not supported in GDPR strict mode.")
		}
		prefix, id = c.query.Get("query"), c.query.Get("accountId")
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.accounts)), func(name string) bool {
		return slices.Contains(p.Unassignable, name) || id != "" && id != name ||
			!strings.HasPrefix(strings.ToLower(name+mailDomain), strings.ToLower(prefix))
	})
	names = pageOf(names, c.number("startAt", 0), c.number("maxResults", 50))
	c.points += 2 * len(names)
	return okay(each(names, c.user))
}

func getProject(c *call, p *project) reply {
	c.points++
	out := c.projectJSON(p)
	out["issueTypes"] = each(p.IssueTypes, func(name string) object { return c.issueTypeJSON(p, name) })
	out["components"] = each(p.Components, func(name string) object { return c.entity("component@"+p.id, name) })
	out["versions"] = each(p.Versions, func(name string) object { return c.entity("version@"+p.id, name) })
	if !c.opt.DataCenter {
		out["style"] = pick(p.TeamManaged, "next-gen", "classic")
	}
	return okay(out)
}

func projectStatuses(c *call, p *project) reply {
	return okay(each(p.IssueTypes, func(name string) object {
		out := c.issueTypeJSON(p, name)
		out["self"], out["statuses"] = c.root+"/issuetype/"+out["id"].(string), c.statusesOf(p)
		return out
	}))
}

// fromAllProjects collects objects from every visible project, each id once.
func fromAllProjects(c *call, of func(*project) []object) []object {
	all, seen := []object{}, map[any]bool{}
	for _, p := range c.visibleProjects() {
		for _, one := range of(p) {
			if !seen[one["id"]] {
				seen[one["id"]] = true
				all = append(all, one)
			}
		}
	}
	return all
}

func listStatuses(c *call) reply { return okay(fromAllProjects(c, c.statusesOf)) }

func listResolutions(c *call) reply {
	all := fromAllProjects(c, func(p *project) []object {
		return each(p.Resolutions, func(name string) object { return c.entity("resolution", name) })
	})
	if strings.HasSuffix(c.r.URL.Path, "/search") {
		return okay(paged(c, "values", all, 50, 100, func(o object) object { return o }))
	}
	return okay(all)
}
