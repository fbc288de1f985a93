package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	detectKey = "detect"
	// A query about up to mostPerQuery repositories costs one point of GraphQL's quota. If GitHub cannot
	// finish it, the next ones are half the size, down to fewestPerQuery, for smallQueriesLife.
	mostPerQuery     = 125
	fewestPerQuery   = 15
	smallQueriesLife = time.Hour
)

var recentFragment = fmt.Sprintf(`fragment recent on Repository { databaseId hasIssuesEnabled
  issues(first: %d, orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { number updatedAt state } } }`, recentIssues)

// recentReply has the repositories by their aliases.
type recentReply = graphQLReply[map[string]*recentRepository]

type recentRepository struct {
	DatabaseID       int64
	HasIssuesEnabled bool
	Issues           struct{ Nodes []recentIssue }
}

// DetectChanges implements trackers.ChangeDetector, with one GraphQL query for mostPerQuery repositories.
func (t *tracker) DetectChanges(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedState, error) {
	const op = "ask which repositories have changed"
	known, err := recallQueries(t.api, op, detectKey)
	if err != nil {
		return nil, err
	}
	defer known.store(t.memory, detectKey)
	if time.Since(known.Shrunk) > smallQueriesLife {
		known.Size, known.Shrunk = 0, time.Time{}
	}

	states, works := make([]trackers.FeedState, len(feeds)), false
	for done, failures := 0, 0; done < len(feeds) && failures < 2 && !known.paused() && ctx.Err() == nil; {
		chunk := feeds[done:min(done+cmp.Or(known.Size, mostPerQuery), len(feeds))]
		x := &exchange{op: op}
		var reply recentReply
		err := t.graphQL(ctx, x, recentQuery(chunk), nil, &reply)
		quotaSpent := known.noteQuota(x, reply.Errors)
		if rest.StopsAll(err) && !quotaSpent {
			return nil, err
		}
		// That no repository at all is found says more about this API than about the repositories.
		if works = works || hasAnyIssues(&reply); works {
			readStates(chunk, &reply, states[done:])
		}
		unfinished := slices.ContainsFunc(reply.Errors, graphQLError.gaveUp)
		switch {
		case quotaSpent:
		case isRefusal(err), err == nil && !works && !unfinished:
			known.pause(refusedPause)
		case err != nil || unfinished:
			failures++
			if known.shrink(len(chunk)) {
				continue
			}
		}
		done += len(chunk)
	}
	return states, nil
}

func recentQuery(feeds []trackers.Feed) string {
	var query strings.Builder
	for i, feed := range feeds {
		query.WriteString(repositoryField(i, feed.Place.Name) + " { ...recent }\n")
	}
	return "query {\n" + query.String() + "}\n" + recentFragment
}

func hasAnyIssues(reply *recentReply) bool {
	for _, repository := range reply.Data {
		if repository != nil && repository.Issues.Nodes != nil {
			return true
		}
	}
	return false
}

// readStates fills in a state for each feed that the reply answers in full.
func readStates(feeds []trackers.Feed, reply *recentReply, states []trackers.FeedState) {
	errorTypes := map[string]string{} // by alias
	for _, e := range reply.Errors {
		if len(e.Path) == 0 {
			return
		}
		errorTypes[fmt.Sprint(e.Path[0])] = e.Type
	}
	for i, feed := range feeds {
		errorType, failed := errorTypes[alias(i)]
		if repository := reply.Data[alias(i)]; errorType == "NOT_FOUND" {
			states[i] = trackers.FeedChanged
		} else if !failed && repository != nil && repository.DatabaseID != 0 {
			states[i] = repository.state(feed)
		}
	}
}

func (r *recentRepository) state(feed trackers.Feed) trackers.FeedState {
	last, ok := bookmarkOf(feed)
	switch {
	case !ok || last.Recent == nil || last.Recent.Fresh || !r.HasIssuesEnabled || strconv.FormatInt(r.DatabaseID, 10) != feed.Place.ID:
		return trackers.FeedChanged
	case r.Issues.Nodes == nil:
		return trackers.FeedUnknown
	}
	return last.Recent.compare(r.Issues.Nodes)
}

// shrink follows the failure of a query about so many repositories. It reports whether a smaller one is worth trying.
func (m *queryMemory) shrink(failed int) bool {
	if failed <= fewestPerQuery {
		m.pause(failedPause)
		return false
	}
	m.Size, m.Shrunk = max(failed/2, fewestPerQuery), time.Now().UTC()
	return true
}
