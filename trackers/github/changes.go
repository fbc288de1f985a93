package github

import (
	"cmp"
	"context"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// issueList has no "since" parameter, so that its URL, and with it the ETag, stays the same from poll
// to poll. It is sorted newest first, so a change while it is read can repeat issues but not hide one.
const issueList = "/issues?state=all&sort=updated&direction=desc&per_page="

// smallFirstPageLife is how long polls keep to a smaller first page, after a full one was too large.
const smallFirstPageLife = 24 * time.Hour

// bookmark is what one poll passes to the next, as JSON in Feed.Token.
type bookmark struct {
	ETag string `json:"etag,omitempty"` // of the first page
	// From is how far back issues have been reported.
	From time.Time `json:"from,omitzero"`
	// Newest is the latest change that the list showed. The next poll reads back at least
	// this far, even if Feed.Since is later, so nothing is lost when the list lags.
	Newest time.Time `json:"newest,omitzero"`
	// FirstPage has a checksum of the version of each issue on the first page, because
	// GitHub does not promise that a comment or a label changes updated_at.
	FirstPage []uint32 `json:"firstPage,omitempty"`
	// PageSize is set if a full first page was too large, and Shrunk is when.
	PageSize int       `json:"pageSize,omitempty"`
	Shrunk   time.Time `json:"shrunk,omitzero"`
	// Recent is for DetectChanges. A bookmark from an earlier release has none.
	Recent *recent `json:"recent,omitempty"`
}

// bookmarkOf returns a feed's bookmark. It reports false if there is none, or if Since is earlier than it covers.
func bookmarkOf(feed trackers.Feed) (last bookmark, ok bool) {
	if json.Unmarshal([]byte(feed.Token), &last) != nil || feed.Since.Truncate(time.Second).Before(last.From) {
		return bookmark{}, false
	}
	return last, true
}

// Changes implements trackers.Tracker. An idle repository costs one conditional request.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	return rest.PollEach(ctx, feeds, t.poll), nil
}

func (t *tracker) poll(ctx context.Context, feed trackers.Feed) (trackers.FeedResult, error) {
	cutoff := feed.Since.Truncate(time.Second).UTC()
	last, ok := bookmarkOf(feed)
	if ok && last.Newest.Before(cutoff) {
		cutoff = last.Newest
	}

	if last.PageSize != 0 && time.Since(last.Shrunk) > smallFirstPageLife {
		last.PageSize, last.Shrunk, last.ETag = 0, time.Time{}, ""
	}

	x, size := &exchange{op: "list the issues of " + feed.Place.Name, etag: last.ETag}, cmp.Or(last.PageSize, fullPage)
	if last.Recent == nil {
		x.etag = ""
	}
	firstPage, next, err := page[wireIssue](ctx, t.api, x, repositoryPath(feed.Place)+issueList+strconv.Itoa(size))
	if err != nil {
		return trackers.FeedResult{}, err
	}
	result := trackers.FeedResult{AsOf: serverTime(x.header), Token: feed.Token}
	if x.status == http.StatusNotModified {
		last.Recent.Fresh = last.isFresh(result.AsOf)
		result.Token = last.String()
		return result, nil
	}
	current := bookmark{ETag: x.header.Get("ETag"), From: cutoff, PageSize: last.PageSize, Shrunk: last.Shrunk}
	if served := pageSize(x.url.String()); served < size {
		current.PageSize, current.Shrunk = served, time.Now().UTC()
	}
	current.summarise(firstPage, next != "", result.AsOf)
	if last.ETag != "" && slices.Equal(current.FirstPage, last.FirstPage) {
		// This is as good as a 304. An ETag holds for one token only, and an App has a new one in each process.
		current.From = last.From
		result.Token = current.String()
		return result, nil
	}
	if feed.Place.ID == "" || !slices.ContainsFunc(firstPage, isIssue) {
		// With issues turned off the list still succeeds, and shows pull requests alone.
		repository, err := t.repository(ctx, feed.Place)
		if err == nil {
			err = requireIssuesOn(repository)
		}
		if err != nil {
			return result, err
		}
		feed.Place = placeOf(repository)
	}

	collected := collector{place: feed.Place, cutoff: cutoff, byNumber: map[int]int{}}
	for i, sum := range current.FirstPage {
		if last.FirstPage != nil && !slices.Contains(last.FirstPage, sum) {
			collected.report(&firstPage[i])
		}
	}
	if err := walk(ctx, t.api, x.op, collected.page(firstPage, next), collected.page); err != nil {
		return result, err
	}
	if collected.lostMarker || len(firstPage) > 0 && !collected.sawItem {
		return result, x.notGitHub()
	}
	if collected.commented {
		if err := t.findMarkedComments(ctx, feed.Place, &collected); err != nil {
			return result, err
		}
	}
	result.Changes, result.Token = collected.changes, current.String()
	return result, nil
}

// summarise notes what the next poll needs of the first page.
func (b *bookmark) summarise(firstPage []wireIssue, more bool, asOf time.Time) {
	older := false
	for i, issue := range firstPage {
		if issue.UpdatedAt.After(b.Newest) {
			b.Newest = issue.UpdatedAt.UTC()
		}
		older = older || !issue.UpdatedAt.IsZero() && issue.UpdatedAt.Before(asOf)
		b.FirstPage = append(b.FirstPage, crc32.ChecksumIEEE([]byte(version(&firstPage[i]))))
	}
	b.Recent = noteRecent(firstPage, more)
	b.Recent.Fresh = b.isFresh(asOf)
	if more && !older {
		b.ETag = "" // the whole page changed in this second, so a further change may not alter its ETag
	}
}

// isFresh reports whether a poll may have come in the second of the newest change. AsOf is from the end of its request.
func (b *bookmark) isFresh(asOf time.Time) bool { return asOf.Sub(b.Newest).Abs() <= time.Second }

func (b *bookmark) String() string {
	token, _ := json.Marshal(b) // its times came from JSON or from the clock
	return string(token)
}

// identified reports whether a row of the list says which issue or pull request it is.
func identified(row *wireIssue) bool { return row.ID != 0 && row.Number != 0 }

func isIssue(row wireIssue) bool { return identified(&row) && row.PullRequest == nil }

// collector gathers the changes of one feed.
type collector struct {
	place     trackers.Place
	cutoff    time.Time
	changes   []trackers.Change
	byNumber  map[int]int // index in changes
	commented bool        // one of them has comments
	sawItem   bool        // a row was an issue or a pull request
	// lostMarker is set if a row has a marker and cannot be reported. Any other such row is passed
	// over, but the engine would take this one's absence to mean that it was never created.
	lostMarker bool
}

// page collects the issues that changed at or after the cutoff, or that do not say when.
// It returns next if a further page may have more.
func (s *collector) page(rows []wireIssue, next string) string {
	for i := range rows {
		row := &rows[i]
		s.sawItem = s.sawItem || identified(row)
		if identified(row) && !row.UpdatedAt.IsZero() && row.UpdatedAt.Before(s.cutoff) {
			next = ""
		} else {
			s.report(row)
		}
	}
	return next
}

func (s *collector) report(issue *wireIssue) {
	if _, seen := s.byNumber[issue.Number]; seen || issue.PullRequest != nil {
		return
	}
	if !identified(issue) {
		marker, _ := markdown.Split(issue.Body)
		s.lostMarker = s.lostMarker || marker != ""
		return
	}
	if repositoryOf(issue) == "" {
		issue.RepositoryURL = s.place.Name
	}
	s.byNumber[issue.Number] = len(s.changes)
	s.commented = s.commented || issue.Comments > 0
	ticket := ticketOf(issue, s.place.ID)
	s.changes = append(s.changes, trackers.Change{
		ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version, Author: ticket.Author, Marker: ticket.Marker,
	})
}

// findMarkedComments reads the repository's comments since the cutoff. GitHub serves only so many pages of
// that list, so it is read oldest first, and where possible each page starts a new list from the time reached.
func (t *tracker) findMarkedComments(ctx context.Context, place trackers.Place, collected *collector) error {
	address := func(since time.Time, size int) string {
		query := url.Values{"sort": {"updated"}, "direction": {"asc"}, "per_page": {strconv.Itoa(size)}}
		if !since.IsZero() {
			query.Set("since", since.Add(-time.Second).UTC().Format(time.RFC3339)) // GitHub may leave out the second that since names
		}
		return repositoryPath(place) + "/issues/comments?" + query.Encode()
	}
	from := collected.cutoff
	return walk(ctx, t.api, "list the comments of "+place.Name, address(from, fullPage), func(comments []entry, next string) string {
		for _, comment := range comments {
			number, _ := strconv.Atoi(path.Base(comment.IssueURL))
			if i, changed := collected.byNumber[number]; changed && !collected.changes[i].MarkedComments {
				marker, _ := markdown.Split(comment.Body)
				collected.changes[i].MarkedComments = marker != ""
			}
		}
		if next == "" || len(comments) == 0 {
			return next
		}
		if reached := comments[len(comments)-1].UpdatedAt.Time; reached.After(from) && reached.Sub(comments[0].UpdatedAt.Time) > time.Second {
			from = reached
			return address(from, cmp.Or(pageSize(next), fullPage))
		}
		return next
	})
}
