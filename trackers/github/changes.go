package github

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// issueList has no since, so that its address, and with it the ETag, stays the
// same from poll to poll. Newest first, a change during the walk only repeats items.
const issueList = "/issues?state=all&sort=updated&direction=desc&per_page=100"

// bookmark is a feed's token.
type bookmark struct {
	ETag string `json:"etag,omitempty"` // of the first page
	// From is how far back issues have been reported.
	From time.Time `json:"from,omitzero"`
	// Newest is the latest change that the list showed. The next walk goes back
	// to it, whatever Since is by then, so a list that lags loses nothing.
	Newest time.Time `json:"newest,omitzero"`
	// Head has a checksum of each version on the first page. GitHub does not
	// promise that a comment or a label moves updated_at.
	Head []uint32 `json:"head,omitempty"`
}

// Changes implements trackers.Tracker. An idle repository costs one conditional request.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	return each(feeds,
		func(feed trackers.Feed) (trackers.FeedResult, error) { return t.poll(ctx, feed) },
		func(err error) trackers.FeedResult { return trackers.FeedResult{Err: err} })
}

func (t *tracker) poll(ctx context.Context, feed trackers.Feed) (trackers.FeedResult, error) {
	since := feed.Since.Truncate(time.Second).UTC()
	floor := since
	var last bookmark
	if json.Unmarshal([]byte(feed.Token), &last) != nil || since.Before(last.From) {
		last = bookmark{} // a rewound feed asks for more than the token stands for
	} else if last.Newest.Before(floor) {
		floor = last.Newest
	}

	x := &exchange{op: "list the issues of " + feed.Place.Name, etag: last.ETag}
	head, next, err := page[*gh.Issue](ctx, t, x, repositoryPath(feed.Place)+issueList)
	if err != nil {
		return trackers.FeedResult{}, err
	}
	result := trackers.FeedResult{AsOf: serverTime(x.header), Token: feed.Token}
	if x.status == http.StatusNotModified {
		return result, nil
	}
	if feed.Place.ID == "" || !slices.ContainsFunc(head, isIssue) {
		// With issues turned off the list still succeeds, and shows pull requests alone.
		repository, err := t.repository(ctx, feed.Place)
		if err == nil {
			err = issuesOn(repository)
		}
		if err != nil {
			return result, err
		}
		feed.Place = placeOf(repository)
	}

	scan := scanner{repositoryID: feed.Place.ID, floor: floor, byNumber: map[int]int{}}
	mark := bookmark{ETag: x.header.Get("ETag"), From: floor}
	for _, issue := range head {
		if !scan.accept(issue) {
			continue
		}
		if updated := issue.GetUpdatedAt(); updated.After(mark.Newest) {
			mark.Newest = updated.UTC()
		}
		sum := crc32.ChecksumIEEE([]byte(version(issue)))
		mark.Head = append(mark.Head, sum)
		if last.Head != nil && !slices.Contains(last.Head, sum) {
			scan.report(issue)
		}
	}
	if next != "" && len(head) > 0 && !head[len(head)-1].GetUpdatedAt().Before(result.AsOf) {
		mark.ETag = "" // this second fills the page, so a further change in it may not show there
	}
	if err := walk(ctx, t, x.op, scan.page(head, next), scan.page); err != nil {
		return result, err
	}
	if scan.malformed {
		return result, x.unreadable()
	}
	if scan.commented {
		if err := t.findMarkedComments(ctx, feed.Place, &scan); err != nil {
			return result, err
		}
	}
	token, err := json.Marshal(mark)
	result.Changes, result.Token = scan.changes, string(token)
	return result, err
}

func isIssue(item *gh.Issue) bool { return item != nil && !item.IsPullRequest() }

// scanner gathers the changes of one feed.
type scanner struct {
	repositoryID string
	floor        time.Time
	changes      []trackers.Change
	byNumber     map[int]int // index in changes
	commented    bool        // one of them has comments
	malformed    bool
}

func (s *scanner) accept(issue *gh.Issue) bool {
	s.malformed = s.malformed || !wellFormed(issue)
	return !s.malformed
}

// page takes the issues down to the floor, and returns next if there may be more.
func (s *scanner) page(issues []*gh.Issue, next string) string {
	for _, issue := range issues {
		if !s.accept(issue) {
			return ""
		}
		if issue.GetUpdatedAt().Before(s.floor) {
			next = ""
		} else {
			s.report(issue)
		}
	}
	return next
}

func (s *scanner) report(issue *gh.Issue) {
	if _, seen := s.byNumber[issue.GetNumber()]; seen || issue.IsPullRequest() {
		return
	}
	s.byNumber[issue.GetNumber()] = len(s.changes)
	s.commented = s.commented || issue.GetComments() > 0
	ticket := ticketOf(issue, s.repositoryID)
	s.changes = append(s.changes, trackers.Change{
		ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version, Author: ticket.Author, Marker: ticket.Marker,
	})
}

// findMarkedComments reads the whole repository's comments since the floor.
// That list ends at a fixed depth, so it is read oldest first, and each page
// starts a new list where it can.
func (t *tracker) findMarkedComments(ctx context.Context, place trackers.Place, scan *scanner) error {
	address := func(since time.Time) string {
		query := url.Values{"sort": {"updated"}, "direction": {"asc"}, "per_page": {"100"}}
		if !since.IsZero() {
			query.Set("since", since.Add(-time.Second).UTC().Format(time.RFC3339)) // since may leave out its own second
		}
		return repositoryPath(place) + "/issues/comments?" + query.Encode()
	}
	from := scan.floor
	return walk(ctx, t, "list the comments of "+place.Name, address(from), func(comments []entry, next string) string {
		for _, comment := range comments {
			number, _ := strconv.Atoi(path.Base(comment.IssueURL))
			if i, moved := scan.byNumber[number]; moved && !scan.changes[i].MarkedComments {
				marker, _ := markdown.Split(comment.Body)
				scan.changes[i].MarkedComments = marker != ""
			}
		}
		if next == "" || len(comments) == 0 {
			return next
		}
		if reached := comments[len(comments)-1].UpdatedAt; reached.After(from) && reached.Sub(comments[0].UpdatedAt) > time.Second {
			from = reached
			return address(from)
		}
		return next
	})
}
