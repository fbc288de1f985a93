package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	// idsPerQuery is below the 20,000 matches at which a query fails.
	idsPerQuery = 19_000
	// feedsPerQuery keeps a query within its 32,000 characters.
	feedsPerQuery = 100
	// fewCommented is how many work items have their comments read without first asking which of them we have touched.
	fewCommented = 10
	// touchedByUs needs both halves: the search for words lags, and only it finds what an earlier account of ours wrote.
	touchedByUs = "([System.ChangedBy] EVER @Me OR [System.History] CONTAINS WORDS 'findingsync')"
)

// projectFeed is a feed with its project, and the result to fill.
type projectFeed struct {
	trackers.Feed
	project project
	result  *trackers.FeedResult
}

// Changes implements [trackers.Tracker]. Queries know projects only by name, so it first reads their present names.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	if err := t.catalog.listProjects(ctx); err != nil {
		return nil, err
	}
	results := make([]trackers.FeedResult, len(feeds))
	var all []projectFeed
	for i, feed := range feeds {
		p, err := t.catalog.project(ctx, feed.Place)
		if rest.StopsAll(err) {
			return nil, err
		}
		if results[i].Err = err; err == nil {
			all = append(all, projectFeed{feed, p, &results[i]})
		}
	}
	var last error
	attempt := func(group []projectFeed) error {
		if !rest.StopsAll(last) {
			last = t.poll(ctx, group)
		}
		for _, feed := range group {
			if last != nil {
				*feed.result = trackers.FeedResult{Err: last}
			}
		}
		return last
	}
	for group := range slices.Chunk(all, feedsPerQuery) {
		// A server may refuse a query across projects, and one project may spoil it for the others.
		if rest.IsDeclined(attempt(group)) && len(group) > 1 {
			for one := range slices.Chunk(group, 1) {
				_ = attempt(one) // Its result has the error.
			}
		}
	}
	return results, nil
}

// commented is a change whose comments may have a marker.
type commented struct {
	feed  projectFeed
	index int
	item  workItem
}

func (t *tracker) poll(ctx context.Context, feeds []projectFeed) error {
	ids, asOf, err := t.query(ctx, scopeOf(feeds), changedIn(feeds))
	if err != nil {
		return err
	}
	for _, feed := range feeds {
		*feed.result = trackers.FeedResult{AsOf: asOf}
	}
	known := knownVersions(feeds[0].Known, ids)
	if ids, err = t.withoutUnrevised(ctx, feeds, ids, known); err != nil {
		return err
	}
	var unread []commented
	err = t.eachItem(ctx, ids, pageSize, func(item workItem) error {
		marker, _ := trackers.Unseal(item.text(item.textField(fieldReproSteps)).Marker(), nil)
		switch {
		case !item.wellFormed() && marker != "": // The engine would take its absence to mean that it was never created.
			return t.NotTheAPI("read work item "+item.id(), false)
		case !item.wellFormed() || known[item.ID] == item.version():
			return nil
		}
		p, err := t.catalog.project(ctx, trackers.Place{Name: item.Fields.Project})
		i := slices.IndexFunc(feeds, func(feed projectFeed) bool { return feed.project.ID == p.ID })
		if err != nil || i < 0 { // It has just been moved away.
			return err
		}
		// A ticket of our own is read anyway, so its comments are not read here.
		ours, result := marker != "" && item.Fields.CreatedBy.ID == t.signedIn.account.ID, feeds[i].result
		if item.Fields.Comments > 0 && !ours {
			unread = append(unread, commented{feeds[i], len(result.Changes), workItem{ID: item.ID, Fields: itemFields{Project: p.Name, Comments: item.Fields.Comments}}})
		}
		result.Changes = append(result.Changes, trackers.Change{
			ID: item.id(), Key: item.key(), Place: p.place(), Version: item.version(), Author: item.Fields.CreatedBy.actor(),
			Marker: marker, MarkedComments: ours && item.Fields.Comments > 0,
		})
		return nil
	})
	if err == nil {
		err = t.findMarkedComments(ctx, feeds, unread)
	}
	if err == nil && slices.ContainsFunc(feeds, func(feed projectFeed) bool { return feed.Since.IsZero() }) {
		err = t.confirmScan(ctx, feeds)
	}
	return err
}

// withoutUnrevised leaves out the work items that the engine knows, and that are still in their first revision.
// A poll reaches back some minutes, so after an import it would otherwise read every new ticket again and again.
func (t *tracker) withoutUnrevised(ctx context.Context, feeds []projectFeed, ids []int64, known map[int64]string) ([]int64, error) {
	isNew := func(id int64) bool { return known[id] == "1" }
	if len(ids) <= pageSize || !slices.ContainsFunc(ids, isNew) {
		return ids, nil
	}
	revised, _, err := t.query(ctx, scopeOf(feeds), changedIn(feeds)+" AND [System.Rev] > 1")
	if rest.IsDeclined(err) {
		return ids, nil
	}
	return slices.DeleteFunc(ids, func(id int64) bool { return isNew(id) && !contains(revised, id) }), err
}

func contains(sorted []int64, id int64) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// confirmScan fails if a project was renamed, or the token stopped working, while all its work items were listed.
// Either can leave the list empty, and every ticket would then be filed again.
func (t *tracker) confirmScan(ctx context.Context, feeds []projectFeed) error {
	if err := t.catalog.listProjects(ctx); err != nil {
		return err
	}
	for _, feed := range feeds {
		now, err := t.catalog.project(ctx, feed.project.place())
		if err != nil {
			return err
		}
		if now.Name != feed.project.Name {
			return &trackers.Error{Kind: trackers.Transient, Op: "list the work items of " + now.Name, Detail: "the project has just been renamed"}
		}
	}
	return nil
}

func knownVersions(known trackers.Known, ids []int64) map[int64]string {
	versions := map[int64]string{}
	if known == nil {
		return versions
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.FormatInt(id, 10)
	}
	for i, version := range known.Versions(names) {
		versions[ids[i]] = version
	}
	return versions
}

// findMarkedComments reads the comments of other people's work items, to find those that a finding was linked to.
func (t *tracker) findMarkedComments(ctx context.Context, feeds []projectFeed, unread []commented) error {
	if len(unread) > fewCommented {
		// This query only saves requests. In a large project it can take too long every time, so the poll goes on without it.
		touched, _, err := t.query(ctx, scopeOf(feeds), changedIn(feeds)+" AND "+touchedByUs)
		if err == nil {
			unread = slices.DeleteFunc(unread, func(c commented) bool { return !contains(touched, c.item.ID) })
		} else if rest.StopsAll(err) {
			return err
		}
	}
	for _, c := range unread {
		events, err := t.comments(ctx, c.item, c.feed.project)
		if err != nil && !rest.HasStatus(err, http.StatusNotFound) {
			return err
		}
		c.feed.result.Changes[c.index].MarkedComments = slices.ContainsFunc(events, func(e trackers.Event) bool { return e.Marker != "" })
	}
	return nil
}

// scopeOf returns the project to name in a query's address, which is none for several.
func scopeOf(feeds []projectFeed) project {
	if len(feeds) > 1 {
		return project{}
	}
	return feeds[0].project
}

// inProject is needed in every query, because the project in its address does not filter.
func inProject(p project) string { return "[System.TeamProject] = " + quote(p.Name) }

func changedIn(feeds []projectFeed) string {
	clauses := make([]string, len(feeds))
	for i, feed := range feeds {
		if clauses[i] = inProject(feed.project); !feed.Since.IsZero() {
			clauses[i] = "(" + clauses[i] + " AND [System.ChangedDate] >= " + quote(feed.Since.UTC().Format(time.RFC3339)) + ")"
		}
	}
	return "(" + strings.Join(clauses, " OR ") + ")"
}

// query returns the ids of all work items that meet a condition, in order, and the server's time before it looked.
// Queries have no pages, so a long one goes on from its last id.
func (t *tracker) query(ctx context.Context, scope project, condition string) (ids []int64, asOf time.Time, err error) {
	r := request{
		op: "list work items", method: http.MethodPost, path: "/_apis/wit/wiql", onlyReads: true,
		query: url.Values{"timePrecision": {"true"}, "$top": {strconv.Itoa(idsPerQuery)}},
	}
	if scope.ID != "" {
		r.op, r.path = "list the work items of "+scope.Name, workPath(scope.ID)+"/wiql"
	}
	for last := int64(0); ; {
		var reply struct {
			AsOf  trackers.Time `json:"asOf"`
			Items []struct {
				ID int64 `json:"id"`
			} `json:"workItems"`
		}
		r.body = map[string]string{"query": fmt.Sprintf("SELECT [System.Id] FROM WorkItems WHERE %s AND [System.Id] > %d ORDER BY [System.Id]", condition, last)}
		if _, err := t.call(ctx, r, &reply); err != nil {
			return nil, asOf, err
		}
		if reply.AsOf.IsZero() || reply.Items == nil {
			return nil, asOf, t.NotTheAPI(r.op, false)
		}
		if asOf.IsZero() {
			asOf = reply.AsOf.Time
		}
		for _, item := range reply.Items {
			if item.ID <= last {
				return nil, asOf, t.NotTheAPI(r.op, false)
			}
			ids, last = append(ids, item.ID), item.ID
		}
		if len(reply.Items) < idsPerQuery {
			return ids, asOf, nil
		}
	}
}
