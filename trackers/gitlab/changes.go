package gitlab

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Changes implements [trackers.Tracker].
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if _, err := t.account(ctx); err != nil {
		return nil, err
	}
	return rest.PollEach(ctx, feeds, t.poll), nil
}

// row is what a poll keeps of an issue: it leaves out the text.
type row struct {
	trackers.Change
	issue issue
}

func rowOf(i issue) row {
	ticket := i.ticket(options{})
	i.Title, i.Description = "", ""
	return row{trackers.Change{ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version, Author: ticket.Author, Marker: ticket.Marker}, i}
}

func (t *tracker) poll(ctx context.Context, feed trackers.Feed) (trackers.FeedResult, error) {
	from, skipsBurst := listFrom(feed)
	rows, asOf, err := t.changedIssues(ctx, feed.Place, from)
	if err != nil {
		return trackers.FeedResult{}, err
	}
	result := trackers.FeedResult{AsOf: asOf, Token: feed.Token}
	if !skipsBurst {
		result.Token = tokenAfter(feed, from, asOf, rows)
	}
	if rows, err = t.withCopies(ctx, rows); err == nil {
		err = t.findMarkedComments(ctx, feed, rows)
	}
	if err != nil {
		return trackers.FeedResult{}, err
	}
	for _, r := range rows {
		result.Changes = append(result.Changes, r.Change)
	}
	return result, nil
}

// changedIssues lists issues in the order of their creation, which no edit changes. Wherever it can, it starts
// again at the first page from the last time that it saw, since a deletion shifts later pages, and deep ones are refused.
func (t *tracker) changedIssues(ctx context.Context, place trackers.Place, updatedFrom time.Time) (rows []row, asOf time.Time, err error) {
	op := "list the issues of " + place.Name
	query := url.Values{"state": {"all"}, "order_by": {"created_at"}, "sort": {"asc"}}
	if !updatedFrom.IsZero() {
		query.Set("updated_after", justBefore(updatedFrom))
	}
	seen := map[int64]bool{}
	var createdFrom time.Time
	for p := (pager[issue]{client: &t.client, op: op, path: projectAt(place) + "/issues", query: query}); !p.done; {
		page, now, err := p.next(ctx)
		if err != nil {
			return nil, asOf, err
		}
		if now.IsZero() {
			return nil, asOf, missingHeader(op, "Date")
		}
		if asOf.IsZero() {
			asOf = now
		}
		for _, found := range page {
			found.readAt = now
			switch r := rowOf(found); {
			case !found.wellFormed() && r.Marker != "": // The engine would take its absence to mean that it was never created.
				return nil, asOf, t.NotTheAPI(op, false)
			case found.wellFormed() && !seen[found.ID]:
				seen[found.ID], rows = true, append(rows, r)
			}
			if found.Created.After(createdFrom) {
				createdFrom, p.offset = found.Created.Time, 0
				query.Set("created_after", justBefore(createdFrom))
			}
		}
	}
	return rows, asOf, nil
}

// justBefore returns a parameter that includes a time, even if the server takes "after" strictly.
func justBefore(t time.Time) string {
	return t.Add(-time.Millisecond).UTC().Format("2006-01-02T15:04:05.000Z")
}

// withCopies adds the copy of each issue that was moved away, wherever that is. The original
// stays, so that the engine reads it if it knows it; but the marker now belongs to the copy.
func (t *tracker) withCopies(ctx context.Context, rows []row) ([]row, error) {
	for n, r := range rows {
		if r.issue.MovedTo == 0 {
			continue
		}
		rows[n].Marker, rows[n].issue.Notes = "", 0
		switch copied, err := t.followMoves(ctx, r.issue); {
		case isOutOfReach(err):
		case err != nil:
			return nil, err
		case !slices.ContainsFunc(rows, func(other row) bool { return other.issue.ID == copied.ID }):
			rows = append(rows, rowOf(copied))
		}
	}
	return rows, nil
}

// markedNotes says when a version of an issue got its latest note with a marker. That is zero if it has none.
type markedNotes struct {
	version string
	latest  time.Time
}

// findMarkedComments sets MarkedComments. No route lists a project's notes, so each issue that has notes and no marker costs a
// request. The answers are kept for the next poll, which lists the same issues again, and for another try if this one fails.
func (t *tracker) findMarkedComments(ctx context.Context, feed trackers.Feed, rows []row) error {
	if t.markedNotes[feed.Place.ID] == nil {
		t.markedNotes[feed.Place.ID] = map[int64]markedNotes{}
	}
	known, kept := t.markedNotes[feed.Place.ID], map[int64]markedNotes{}
	for n, r := range rows {
		if r.Marker != "" || r.issue.Notes == 0 {
			rows[n].MarkedComments = r.issue.Notes > 0
			continue
		}
		if known[r.issue.ID].version != r.Version {
			notes, err := t.notes(ctx, r.issue, "only_comments")
			if err != nil && !isOutOfReach(err) {
				return err
			}
			known[r.issue.ID] = markedNotes{r.Version, latestMarked(notes)}
		}
		kept[r.issue.ID] = known[r.issue.ID]
		rows[n].MarkedComments = !kept[r.issue.ID].latest.IsZero() && !kept[r.issue.ID].latest.Before(feed.Since)
	}
	t.markedNotes[feed.Place.ID] = kept
	return nil
}

func latestMarked(notes []note) (latest time.Time) {
	for _, n := range notes {
		if marker, _ := markdown.Split(n.Body); marker != "" && n.Created.After(latest) {
			latest = n.Created.Time
		}
	}
	return latest
}

var _ trackers.VersionLister = (*tracker)(nil)

// ListVersions implements [trackers.VersionLister], with a request for each project.
func (t *tracker) ListVersions(ctx context.Context, refs []trackers.Ref) (tickets []trackers.Ticket, err error) {
	var places []trackers.Place
	numbers, opts := map[trackers.Place][]string{}, map[string]options{}
	for _, ref := range refs {
		if key := keyForm.FindStringSubmatch(ref.Key); key != nil {
			if numbers[ref.Place] == nil {
				places = append(places, ref.Place)
			}
			numbers[ref.Place], opts[ref.ID] = append(numbers[ref.Place], key[2]), optionsOf(ref.Options)
		}
	}
	for _, place := range places {
		query := url.Values{"state": {"all"}, "iids[]": numbers[place]}
		p := pager[issue]{client: &t.client, op: "list the issues of " + place.Name, path: projectAt(place) + "/issues", query: query}
		page, now, err := p.next(ctx)
		if err != nil && !rest.IsDeclined(err) {
			return nil, err
		}
		for _, found := range page {
			if found.readAt = now; found.wellFormed() && found.MovedTo == 0 {
				tickets = append(tickets, found.ticket(opts[found.id()]))
			}
		}
	}
	return tickets, nil
}
