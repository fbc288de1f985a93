package githubsim

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// isGraphQL reports whether the request is for the GraphQL API, which an Enterprise Server has beside /api/v3.
func (c *call) isGraphQL() bool {
	return c.req.Method == http.MethodPost && c.req.URL.Path == strings.TrimSuffix(c.opts.Prefix, "/v3")+"/graphql"
}

// graphQL answers one kind of query: nodes(ids: $ids), for the times of issue comments. It has a quota of its own, which is not simulated.
func (c *call) graphQL() reply {
	var in struct {
		Query     string
		Variables struct{ IDs []string }
	}
	switch bad := c.decode(&in); {
	case c.opts.NoGraphQL:
		return notFound()
	case c.user == nil:
		return fail(http.StatusUnauthorized, "This endpoint requires you to be authenticated.")
	case bad.refused():
		return bad
	case !strings.Contains(in.Query, "nodes(ids: $ids)") || !strings.Contains(in.Query, "... on IssueComment") || len(in.Variables.IDs) > 100:
		return ok(object{"errors": []object{{"message": "The query is not supported."}}})
	}
	nodes := make([]any, len(in.Variables.IDs))
	for _, i := range c.tickets {
		for _, m := range i.comments {
			if at := slices.Index(in.Variables.IDs, fmt.Sprint("IC_", m.id)); at >= 0 && i.present() && i.repo.readableBy(c.user) {
				node := object{"id": in.Variables.IDs[at], "updatedAt": timestamp(m.updated), "lastEditedAt": timestamp(m.edited)}
				maps.DeleteFunc(node, func(field string, _ any) bool { return !slices.Contains(strings.Fields(in.Query), field) })
				nodes[at] = node
			}
		}
	}
	return ok(object{"data": object{"nodes": nodes}})
}
