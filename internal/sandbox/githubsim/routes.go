package githubsim

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// route is a path pattern and its handler. In a pattern, * matches any segment and # an issue's
// number. A first segment "repo" matches both repos/{owner}/{name} and repositories/{id}.
type route struct {
	method   string
	segments []string
	serve    func(*call) reply
}

func on(pattern string, serve func(*call) reply) *route {
	method, path, _ := strings.Cut(pattern, " ")
	return &route{method, strings.Split(path, "/"), serve}
}

var (
	unknownRoute = on("GET unknown", func(*call) reply { return notFound() })
	rateRoute    = on("GET rate_limit", (*call).getRateLimit)
	installRoute = on("GET repo/installation", (*call).getInstallation)
	routes       = []*route{
		rateRoute, installRoute,
		on("GET user", (*call).getSelf),
		on("GET users/*", (*call).getUser),
		on("GET app", (*call).getApp),
		on("POST app/installations/*/access_tokens", (*call).createToken),
		on("GET orgs/*/teams/*/members", inTeam(listTeamMembers)),
		on("GET orgs/*/teams/*/memberships/*", inTeam(getMembership)),
		on("GET repo", getRepo),
		on("GET repo/issues", listIssues),
		on("POST repo/issues", createIssue),
		on("GET repo/issues/comments", listRepoComments),
		on("GET repo/issues/events", listRepoEvents),
		on("GET repo/issues/#", getIssue),
		on("PATCH repo/issues/#", editIssue),
		on("GET repo/issues/#/comments", listComments),
		on("POST repo/issues/#/comments", createComment),
		on("GET repo/issues/#/events", listEvents),
		on("GET repo/issues/#/timeline", listTimeline),
		on("POST repo/issues/#/labels", addLabels),
		on("DELETE repo/issues/#/labels/*", removeLabel),
		on("POST repo/issues/#/assignees", addAssignees),
		on("POST repo/labels", createLabel),
		on("GET repo/milestones", listMilestones),
		on("GET repo/assignees/*", checkAssignee),
		on("GET repo/collaborators/*/permission", getPermission),
	}
)

// match finds the request's route. Its repository is looked up but not yet checked.
func (c *call) match() *route {
	path, found := strings.CutPrefix(c.req.URL.EscapedPath(), c.opts.Prefix+"/")
	if !found || strings.HasSuffix(path, "/") {
		return unknownRoute
	}
	c.path = strings.Split(path, "/")
	switch p := c.path; {
	case p[0] == "repos" && len(p) >= 3:
		c.repo, c.path = c.repos[strings.ToLower(p[1]+"/"+p[2])], append([]string{"repo"}, p[3:]...)
		c.renamed = c.repo != nil && !strings.EqualFold(c.repo.name, p[1]+"/"+p[2])
	case p[0] == "repositories" && len(p) >= 2:
		c.repo, c.path = c.reposByID[p[1]], append([]string{"repo"}, p[2:]...)
	}
	for _, r := range routes {
		if r.method == c.req.Method && c.matches(r.segments) {
			return r
		}
	}
	return unknownRoute
}

func (c *call) matches(pattern []string) bool {
	if len(pattern) != len(c.path) {
		return false
	}
	for i, want := range pattern {
		switch {
		case want == "*":
			c.arg, _ = url.PathUnescape(c.path[i]) // EscapedPath is always well formed
		case want != "#" && want != c.path[i]:
			return false
		}
	}
	return true
}

func (c *call) dispatch(r *route) reply {
	forApps := r == installRoute || r.segments[0] == "app"
	switch {
	case r == unknownRoute:
	case forApps && c.app == nil:
		return fail(http.StatusUnauthorized, "A JSON web token could not be decoded")
	case !forApps && c.app != nil:
		return badCredentials()
	case r.segments[0] == "repo":
		if refusal := c.checkRepo(); refusal.refused() {
			return refusal
		}
		if len(r.segments) > 2 && r.segments[2] == "#" {
			if refusal := c.findIssue(); refusal.refused() {
				return refusal
			}
		}
	}
	return r.serve(c)
}

func (c *call) checkRepo() reply {
	viewer := c.user
	if c.app != nil {
		viewer = c.app.bot
	}
	switch {
	case c.repo == nil || !c.repo.readableBy(viewer) || !c.scopesCover():
		return notFound()
	case c.renamed:
		status := http.StatusMovedPermanently
		if c.writes() {
			status = http.StatusTemporaryRedirect
		}
		return c.redirect(status, c.canonical(c.query))
	case !c.writes():
		return reply{}
	case c.user == nil:
		return fail(http.StatusUnauthorized, "Requires authentication")
	case c.readOnly:
		c.header.Set("X-Accepted-GitHub-Permissions", "issues=write")
		return c.notAccessible()
	case c.repo.archived:
		return fail(http.StatusForbidden, "Repository was archived so is read-only.")
	}
	return reply{}
}

func (c *call) findIssue() reply {
	number, _ := strconv.Atoi(c.path[2])
	if number < 1 || number > len(c.repo.issues) {
		return notFound()
	}
	c.issue = c.repo.issues[number-1]
	switch {
	case c.issue.movedTo != nil:
		return c.followTransfer()
	case c.repo.issuesOff && !c.issue.pull:
		return issuesOff()
	case c.issue.deleted:
		return fail(http.StatusGone, "This issue was deleted")
	}
	return reply{}
}

func issuesOff() reply { return fail(http.StatusGone, "Issues are disabled for this repo") }

func (c *call) followTransfer() reply {
	target := c.issue
	for target.movedTo != nil {
		target = target.movedTo
	}
	below := c.path[3:]
	history := len(below) > 0 && below[0] != "labels"
	switch {
	case history && !c.writes() && c.opts.TransferEmptyLocation:
		return c.redirect(http.StatusMovedPermanently, "")
	case history || !target.repo.readableBy(c.user):
		return notFound()
	}
	status := http.StatusMovedPermanently
	if c.writes() && c.opts.TransferWrites307 {
		status = http.StatusTemporaryRedirect
	}
	return c.redirect(status, strings.Join(append([]string{c.issueURL(target)}, below...), "/"))
}

func (c *call) redirect(status int, to string) reply {
	c.header.Set("Location", to)
	return reply{status, object{"message": "Moved Permanently", "url": to, "documentation_url": "https://docs.github.com/rest"}}
}

// canonical returns the request's address under /repositories/{id}, as links and redirects give it.
// An address outside repositories stays as it is.
func (c *call) canonical(query url.Values) string {
	path := c.path
	if c.repo != nil {
		path = append([]string{"repositories", strconv.FormatInt(c.repo.id, 10)}, path[1:]...)
	}
	address := c.api + "/" + strings.Join(path, "/")
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	return address
}
