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

// issueList has no "since" parameter, so that its URL, and with it the ETag, stays the same from poll
// to poll. It is sorted newest first, so a change while it is read can repeat issues but not hide one.
const issueList = "/issues?state=all&sort=updated&direction=desc&per_page=100"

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
}

// Changes implements trackers.Tracker. An idle repository costs one conditional request.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	return eachResult(feeds,
		func(feed trackers.Feed) (trackers.FeedResult, error) { return t.poll(ctx, feed) },
		func(err error) trackers.FeedResult { return trackers.FeedResult{Err: err} })
}

func (t *tracker) poll(ctx context.Context, feed trackers.Feed) (trackers.FeedResult, error) {
	since := feed.Since.Truncate(time.Second).UTC()
	cutoff := since
	var last bookmark
	if json.Unmarshal([]byte(feed.Token), &last) != nil || since.Before(last.From) {
		last = bookmark{} // Since is earlier than the token covers, or there is no token
	} else if last.Newest.Before(cutoff) {
		cutoff = last.Newest
	}

	x := &exchange{op: "list the issues of " + feed.Place.Name, etag: last.ETag}
	firstPage, next, err := page[*gh.Issue](ctx, t, x, repositoryPath(feed.Place)+issueList)
	if err != nil {
		return trackers.FeedResult{}, err
	}
	result := trackers.FeedResult{AsOf: serverTime(x.header), Token: feed.Token}
	if x.status == http.StatusNotModified {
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

	collected := collector{repositoryID: feed.Place.ID, cutoff: cutoff, byNumber: map[int]int{}}
	current := bookmark{ETag: x.header.Get("ETag"), From: cutoff}
	for _, issue := range firstPage {
		if !collected.accept(issue) {
			continue
		}
		if updated := issue.GetUpdatedAt(); updated.After(current.Newest) {
			current.Newest = updated.UTC()
		}
		sum := crc32.ChecksumIEEE([]byte(version(issue)))
		current.FirstPage = append(current.FirstPage, sum)
		if last.FirstPage != nil && !slices.Contains(last.FirstPage, sum) {
			collected.report(issue)
		}
	}
	if next != "" && len(firstPage) > 0 && !firstPage[len(firstPage)-1].GetUpdatedAt().Before(result.AsOf) {
		current.ETag = "" // the whole page changed in this second, so a further change may not alter its ETag
	}
	if err := walk(ctx, t, x.op, collected.page(firstPage, next), collected.page); err != nil {
		return result, err
	}
	if collected.malformed {
		return result, x.notGitHub()
	}
	if collected.commented {
		if err := t.findMarkedComments(ctx, feed.Place, &collected); err != nil {
			return result, err
		}
	}
	token, err := json.Marshal(current)
	result.Changes, result.Token = collected.changes, string(token)
	return result, err
}

func isIssue(item *gh.Issue) bool { return item != nil && !item.IsPullRequest() }

// collector gathers the changes of one feed.
type collector struct {
	repositoryID string
	cutoff       time.Time
	changes      []trackers.Change
	byNumber     map[int]int // index in changes
	commented    bool        // one of them has comments
	malformed    bool
}

func (s *collector) accept(issue *gh.Issue) bool {
	s.malformed = s.malformed || !wellFormed(issue)
	return !s.malformed
}

// page collects the issues that changed at or after the cutoff. It returns next if a further page may have more.
func (s *collector) page(issues []*gh.Issue, next string) string {
	for _, issue := range issues {
		if !s.accept(issue) {
			return ""
		}
		if issue.GetUpdatedAt().Before(s.cutoff) {
			next = ""
		} else {
			s.report(issue)
		}
	}
	return next
}

func (s *collector) report(issue *gh.Issue) {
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

// findMarkedComments reads the repository's comments since the cutoff. GitHub serves only so many pages of
// that list, so it is read oldest first, and where possible each page starts a new list from the time reached.
func (t *tracker) findMarkedComments(ctx context.Context, place trackers.Place, collected *collector) error {
	address := func(since time.Time) string {
		query := url.Values{"sort": {"updated"}, "direction": {"asc"}, "per_page": {"100"}}
		if !since.IsZero() {
			query.Set("since", since.Add(-time.Second).UTC().Format(time.RFC3339)) // GitHub may leave out the second that since names
		}
		return repositoryPath(place) + "/issues/comments?" + query.Encode()
	}
	from := collected.cutoff
	return walk(ctx, t, "list the comments of "+place.Name, address(from), func(comments []entry, next string) string {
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
		if reached := comments[len(comments)-1].UpdatedAt; reached.After(from) && reached.Sub(comments[0].UpdatedAt) > time.Second {
			from = reached
			return address(from)
		}
		return next
	})
}
