package githubsim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// isGraphQL reports whether the request is for the GraphQL API, which an Enterprise Server has beside /api/v3.
func (c *call) isGraphQL() bool {
	return c.req.Method == http.MethodPost && c.req.URL.Path == strings.TrimSuffix(c.opts.Prefix, "/v3")+"/graphql"
}

// node is an object of GitHub's schema, with those of its fields that are simulated.
// A field is a scalar, a node, a list, or a resolver that returns one of those or a fieldError.
type node struct {
	kind   string
	fields object
}

type resolver func(arguments object) any

// fieldError makes its field null, and is listed beside the data.
type fieldError struct{ kind, message string }

// execution is one query that is being answered.
type execution struct {
	*call
	document
	errors []object
	// invalid is set if the query has a field that is not simulated. There is then no data.
	invalid                   object
	repositories, connections int
}

// graphQL answers a query. Once it has been understood, the status is 200 whatever fails.
func (c *call) graphQL() reply {
	var in struct {
		Query     string
		Variables object
	}
	switch bad := c.decode(&in); {
	case c.opts.NoGraphQL:
		return notFound()
	case c.user == nil:
		return fail(http.StatusUnauthorized, "This endpoint requires you to be authenticated.")
	case bad.refused():
		return bad
	}
	doc, err := parseQuery(in.Query, in.Variables)
	if err != nil {
		return ok(object{"errors": []object{{"message": "Parse error"}}})
	}
	e := &execution{call: c, document: doc}
	data := e.complete(node{"Query", object{"nodes": resolver(e.nodes), "repository": resolver(e.repository)}}, doc.query, nil)
	switch {
	case !c.spendPoints(max(1, (e.connections+50)/100)):
		return ok(object{"errors": []object{{"type": "RATE_LIMITED", "message": primaryText}}})
	case e.invalid != nil:
		return ok(object{"errors": []object{e.invalid}})
	case e.errors != nil:
		return ok(object{"data": data, "errors": e.errors})
	}
	return ok(object{"data": data})
}

// spendPoints charges GraphQL's own hourly quota, and reports false if that was spent already.
func (c *call) spendPoints(points int) (allowed bool) {
	if !c.opts.EnforceLimits {
		return true
	}
	quota, limit := &c.user.usage.graphQL, cmp.Or(c.opts.GraphQLPoints, 5000)
	if !c.now.Before(quota.reset) {
		quota.used, quota.reset = 0, c.now.Add(time.Hour).Truncate(time.Second)
	}
	if allowed = quota.used < limit; !allowed {
		c.limited++
	}
	quota.used = min(quota.used+points, limit)
	setRateHeaders(c.header, limit, quota.used, quota.reset)
	c.header.Set("X-RateLimit-Resource", "graphql")
	return allowed
}

// complete returns what a query selects of a value.
func (e *execution) complete(value any, selections []selection, path []any) any {
	switch value := value.(type) {
	case fieldError:
		e.errors = append(e.errors, object{"type": value.kind, "message": value.message, "path": slices.Clone(path)})
		return nil
	case []any:
		for i := range value {
			value[i] = e.complete(value[i], selections, append(path, i))
		}
		return value
	case node:
		selected := object{}
		e.selectInto(selected, value, selections, path)
		return selected
	}
	return value
}

func (e *execution) selectInto(selected object, from node, selections []selection, path []any) {
	for _, s := range selections {
		if s.spread != "" {
			s = e.fragments[s.spread]
		}
		value, exists := from.fields[s.field]
		switch {
		case s.on == from.kind:
			e.selectInto(selected, from, s.children, path)
		case s.on != "":
		case !exists:
			e.invalid = object{"message": fmt.Sprintf("Field '%s' doesn't exist on type '%s'", s.field, from.kind), "extensions": object{"code": "undefinedField"}}
		default:
			if resolve, ok := value.(resolver); ok {
				value = resolve(s.arguments)
			}
			selected[s.alias] = e.complete(value, s.children, append(path, s.alias))
		}
	}
}

// nodes finds only comments.
func (e *execution) nodes(arguments object) any {
	ids, _ := arguments["ids"].([]any)
	if len(ids) > 100 {
		return fieldError{"ARGUMENT_LIMIT", "You may not provide more than 100 node ids."}
	}
	nodes := slices.Repeat([]any{fieldError{"NOT_FOUND", "Could not resolve to a node with that global id."}}, len(ids))
	for _, i := range e.tickets {
		for _, m := range i.comments {
			if at := slices.Index(ids, any(fmt.Sprint("IC_", m.id))); at >= 0 && i.present() && i.repo.readableBy(e.user) {
				nodes[at] = node{"IssueComment", object{"id": ids[at], "updatedAt": timestamp(m.updated), "lastEditedAt": timestamp(m.edited)}}
			}
		}
	}
	return nodes
}

// repository follows a rename, as the schema's default for followRenames says.
func (e *execution) repository(arguments object) any {
	name := fmt.Sprint(arguments["owner"], "/", arguments["name"])
	e.repo = e.repos[strings.ToLower(name)]
	e.repositories++
	switch r := e.repo; {
	case e.opts.GraphQLPatience > 0 && e.repositories > e.opts.GraphQLPatience:
		return fieldError{"RESOURCE_LIMITS_EXCEEDED", "Resource limits for this query exceeded."}
	case r == nil || !r.readableBy(e.user) || !e.scopesCover():
		return fieldError{"NOT_FOUND", fmt.Sprintf("Could not resolve to a Repository with the name '%s'.", name)}
	default:
		return node{"Repository", object{
			"databaseId": r.id, "hasIssuesEnabled": !r.issuesOff, "nameWithOwner": r.name,
			"issue":  resolver(func(arguments object) any { return e.issueByNumber(r, arguments) }),
			"issues": resolver(func(arguments object) any { return e.issues(r, arguments) }),
		}}
	}
}

// issues has no pull requests. Those of one second come in the opposite order to REST's, since neither API promises one.
func (e *execution) issues(r *repo, arguments object) any {
	first, _ := arguments["first"].(float64)
	if first < 1 || first > 100 {
		return fieldError{"MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` of 1 to 100 to paginate the `issues` connection."}
	}
	e.connections++
	var shown []*revision
	for _, i := range r.issues {
		if at := e.shown(i); at != nil {
			shown = append(shown, at)
		}
	}
	order, _ := arguments["orderBy"].(object)
	if order["field"] == "UPDATED_AT" {
		slices.SortStableFunc(shown, func(a, b *revision) int { return cmp.Or(a.updated.Compare(b.updated), b.issue.number-a.issue.number) })
	}
	if order["direction"] == "DESC" {
		slices.Reverse(shown)
	}
	nodes := []any{}
	for _, at := range shown[:min(len(shown), int(first))] {
		nodes = append(nodes, e.issueNode(at))
	}
	return node{"IssueConnection", object{"nodes": nodes}}
}

// issueByNumber does not follow a transfer.
func (e *execution) issueByNumber(r *repo, arguments object) any {
	if number, _ := arguments["number"].(float64); number >= 1 && int(number) <= len(r.issues) {
		if at := e.shown(r.issues[int(number)-1]); at != nil {
			return e.issueNode(at)
		}
	}
	return fieldError{"NOT_FOUND", "Could not resolve to an Issue with that number."}
}

// shown returns the revision of an issue that GraphQL shows, or nil.
func (e *execution) shown(i *issue) *revision {
	if !i.present() || i.pull || i.repo.issuesOff {
		return nil
	}
	at := i.revision
	for at != nil && at.from.After(e.now.Add(-e.opts.GraphQLLag)) {
		at = at.previous
	}
	return at
}

func (e *execution) issueNode(at *revision) node {
	var reason any
	if at.reason != "" {
		reason = strings.ToUpper(at.reason)
	}
	return node{"Issue", object{
		"fullDatabaseId": fmt.Sprint(at.issue.id), "number": at.issue.number, "title": at.title, "body": at.body,
		"state": strings.ToUpper(at.state()), "stateReason": reason, "updatedAt": timestamp(at.updated), "closedAt": timestamp(at.closedAt),
		"comments": node{"IssueCommentConnection", object{"totalCount": at.commentCount}},
		"labels": resolver(func(object) any {
			e.connections++
			labels := []any{}
			for _, l := range at.labels {
				labels = append(labels, node{"Label", object{"name": l.name}})
			}
			return node{"LabelConnection", object{"nodes": labels}}
		}),
	}}
}
