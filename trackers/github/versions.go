package github

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	versionsKey = "versions"
	// versionFragment has all that version hashes.
	versionFragment = `fragment version on Issue { fullDatabaseId number title body state stateReason updatedAt closedAt
  comments { totalCount } labels(first: 100) { nodes { name } } }`
)

type repositoryWithIssue struct {
	DatabaseID       int64
	NameWithOwner    string
	HasIssuesEnabled bool
	Issue            *struct {
		FullDatabaseID, Title, Body, State, StateReason string
		Number                                          int
		UpdatedAt, ClosedAt                             trackers.Time
		Comments                                        struct{ TotalCount int }
		Labels                                          struct{ Nodes []labelName }
	}
}

// ListVersions implements trackers.VersionLister, with one GraphQL query. An issue that is answered in part has another version.
func (t *tracker) ListVersions(ctx context.Context, refs []trackers.Ref) (tickets []trackers.Ticket, err error) {
	x := &exchange{op: "ask which issues have changed"}
	known, err := recallQueries(t.api, x.op, versionsKey)
	if err != nil || known.paused() {
		return nil, err
	}
	defer known.store(t.memory, versionsKey)

	var query strings.Builder
	for i, ref := range refs {
		if name, number, ok := splitKey(ref.Key); ok {
			fmt.Fprintf(&query, "%s { databaseId nameWithOwner hasIssuesEnabled issue(number: %d) { ...version } }\n", repositoryField(i, name), number)
		}
	}
	var reply graphQLReply[map[string]*repositoryWithIssue]
	err = t.graphQL(ctx, x, "query {\n"+query.String()+"}\n"+versionFragment, nil, &reply)
	for i := range refs {
		if found := reply.Data[alias(i)]; found != nil && found.HasIssuesEnabled && found.Issue != nil {
			tickets = append(tickets, found.ticket())
		}
	}
	notFound := slices.ContainsFunc(reply.Errors, func(e graphQLError) bool { return e.Type == "NOT_FOUND" })
	switch {
	case known.noteQuota(x, reply.Errors):
	case rest.StopsAll(err):
		return nil, err
	case len(tickets) > 0 || notFound:
	case err == nil && !slices.ContainsFunc(reply.Errors, graphQLError.gaveUp), isRefusal(err):
		known.pause(refusedPause)
	default:
		known.pause(failedPause)
	}
	return tickets, nil
}

func (r *repositoryWithIssue) ticket() trackers.Ticket {
	i := r.Issue
	id, _ := strconv.ParseInt(i.FullDatabaseID, 10, 64) // An odd one is no ticket's.
	return ticketOf(&wireIssue{
		ID: id, Number: i.Number, RepositoryURL: r.NameWithOwner, Title: i.Title, Body: i.Body,
		State: strings.ToLower(i.State), StateReason: stateReason(strings.ToLower(i.StateReason)),
		Labels: i.Labels.Nodes, Comments: i.Comments.TotalCount, UpdatedAt: i.UpdatedAt, ClosedAt: i.ClosedAt,
	}, strconv.FormatInt(r.DatabaseID, 10))
}
