package azure

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// IsTeamMember implements [trackers.Directory]: a member has had a work item of the project assigned, or is
// in one of its teams. The first finds those who are in a team only through a group, which the API does not open.
func (t *tracker) IsTeamMember(ctx context.Context, place trackers.Place, actor trackers.Actor) (bool, error) {
	if actor.Login == "" || actor.ID == "" {
		return false, nil
	}
	if err := t.begin(ctx); err != nil {
		return false, err
	}
	p, err := t.catalog.project(ctx, place)
	if err != nil {
		return false, err
	}
	assigned, _, err := t.query(ctx, p, inProject(p)+" AND [System.AssignedTo] EVER "+quote(actor.Login))
	if len(assigned) > 0 || err != nil && !rest.IsDeclined(err) && !isTooSlow(err) {
		return err == nil, err
	}
	op, teams := "list the teams of "+p.Name, "/_apis/projects/"+url.PathEscape(p.ID)+"/teams"
	return anyIn(ctx, t.client, request{op: op, path: teams}, func(team struct{ ID string }) (bool, error) {
		members := request{op: op, path: teams + "/" + url.PathEscape(team.ID) + "/members"}
		return anyIn(ctx, t.client, members, func(member struct{ Identity identity }) (bool, error) { return member.Identity.ID == actor.ID, nil })
	})
}

// anyIn reads a list until one of its rows matches, or a page is empty: a server may cap pages without saying so.
func anyIn[T any](ctx context.Context, c *client, r request, matches func(T) (bool, error)) (bool, error) {
	for skip, pages := 0, 0; pages < maxPages; pages++ {
		var page list[T]
		r.query = url.Values{"$top": {strconv.Itoa(pageSize)}, "$skip": {strconv.Itoa(skip)}}
		if _, err := c.call(ctx, r, &page); err != nil || len(page.Value) == 0 {
			return false, err
		}
		for _, row := range page.Value {
			if found, err := matches(row); found || err != nil {
				return found, err
			}
		}
		skip += len(page.Value)
	}
	return false, c.NotTheAPI(r.op, false)
}

// findMentioned learns the ids of the people whom some blocks mention. The API for identities is on another host
// and takes another scope, but a dry run that assigns the work item to someone answers with their id.
func (t *tracker) findMentioned(ctx context.Context, item workItem, blocks []trackers.Block) error {
	for _, b := range blocks {
		if err := t.findMentioned(ctx, item, slices.Concat(b.Blocks, slices.Concat(b.Items...))); err != nil {
			return err
		}
		for _, span := range b.Spans {
			if span.Mention == "" || t.people[span.Mention] != "" {
				continue
			}
			r := request{op: "look up an approver", method: http.MethodPatch, path: item.path(), body: patch{set(fieldAssignee, span.Mention)}}
			tried, err := t.save(ctx, r, true)
			if err != nil && !rest.IsDeclined(err) {
				return err
			}
			if found := tried.Fields.Assignee; strings.EqualFold(found.Login, span.Mention) {
				t.people[span.Mention] = found.ID
			}
		}
	}
	return nil
}
