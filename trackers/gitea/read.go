package gitea

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strconv"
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

func (t *tracker) poll(ctx context.Context, feed trackers.Feed) (trackers.FeedResult, error) {
	var none trackers.FeedResult
	repo, header, err := t.repository(ctx, feed.Place)
	if err != nil {
		return none, err
	}
	op := "list the issues of " + repo.FullName
	asOf, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return none, rest.Refusal(op, "the reply has no Date header", "let the proxy in front of Gitea pass it on")
	}
	reported, err := reportedStretch(ctx, &t.client, op, repo.path()+"/issues", feed)
	if err != nil {
		return none, err
	}
	result := trackers.FeedResult{AsOf: asOf}
	commented, lostMarker := false, false
	err = walk(ctx, &t.client, op, repo.path()+"/issues", issuesSince(reported.end()), func(found issue) {
		reported.extend(found.Updated.Time, asOf)
		found.Repository = repo.repositoryName
		ticket := found.ticket(options{})
		if found.ID == 0 || found.Number == 0 {
			// The row is passed over. If it is ours, the engine would take its absence to mean that it was never created.
			lostMarker = lostMarker || ticket.Marker != ""
			return
		}
		commented = commented || found.Comments > 0
		result.Changes = append(result.Changes, trackers.Change{
			ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version, Author: ticket.Author, Marker: ticket.Marker,
		})
	})
	if err == nil && lostMarker {
		err = t.NotTheAPI(op, false)
	}
	if err == nil && commented {
		err = t.findMarkedComments(ctx, repo, feed.Since, result.Changes)
	}
	if err != nil {
		return none, err
	}
	result.Token = reported.token()
	return result, nil
}

func issuesSince(from time.Time) url.Values {
	query := since(from)
	query.Set("state", "all")
	query.Set("type", "issues")
	return query
}

func since(from time.Time) url.Values {
	if from.IsZero() {
		return url.Values{}
	}
	return url.Values{"since": {from.UTC().Format(time.RFC3339)}}
}

// findMarkedComments sets MarkedComments on the changes whose issues have a marked comment since from.
func (t *tracker) findMarkedComments(ctx context.Context, repo repository, from time.Time, changes []trackers.Change) error {
	marked := map[string]bool{} // by key
	err := walk(ctx, &t.client, "list the comments of "+repo.FullName, repo.path()+"/issues/comments", since(from), func(comment entry) {
		if marker, _ := markdown.Split(comment.Body); marker != "" {
			marked[repo.FullName+"#"+path.Base(comment.IssueURL)] = true
		}
	})
	for i := range changes {
		changes[i].MarkedComments = marked[changes[i].Key]
	}
	return err
}

// Get implements [trackers.Tracker].
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	return rest.ResultEach(ctx, refs, t.getOne), nil
}

func (t *tracker) getOne(ctx context.Context, ref trackers.Ref) (trackers.Result, error) {
	found, err := t.issue(ctx, ref)
	if rest.HasStatus(err, http.StatusNotFound) {
		// Gitea also answers 404 if a proxy drops the token, so check the token before calling the issue gone.
		_, err := t.authenticate(ctx)
		return trackers.Result{Gone: err == nil}, err
	}
	if err != nil {
		return trackers.Result{}, err
	}
	entries, err := t.timeline(ctx, found)
	if err != nil {
		return trackers.Result{}, err
	}
	opts := optionsOf(ref.Options)
	ticket := found.ticket(opts)
	ticket.Events = events(found, entries, opts)
	return trackers.Result{Ticket: ticket}, nil
}

// issue reads the issue that ref names, even if its repository has been renamed.
func (t *tracker) issue(ctx context.Context, ref trackers.Ref) (issue, error) {
	key := keyForm.FindStringSubmatch(ref.Key)
	if key == nil {
		return issue{}, rest.Refusal("read "+ref.Key, "that is not an issue's key", "write it as owner/name#number")
	}
	name, number := key[1], key[2]
	found, err := t.issueAt(ctx, ref, name, number)
	if !rest.HasStatus(err, http.StatusNotFound) || ref.Place.ID == "" {
		return found, err
	}
	// Gitea stops redirecting an old name once another repository takes it.
	repo, _, repoErr := t.repository(ctx, ref.Place)
	if repoErr != nil {
		return issue{}, repoErr
	}
	if !repo.hasOwnIssues() { // Gitea then answers as for a deleted issue.
		return issue{}, rest.Refusal("read "+ref.Key, repo.FullName+" has no issues of its own", issuesOffRemedy)
	}
	if repo.FullName == name {
		return issue{}, err
	}
	return t.issueAt(ctx, ref, repo.FullName, number)
}

func (t *tracker) issueAt(ctx context.Context, ref trackers.Ref, repository, number string) (issue, error) {
	op := "read " + ref.Key
	var found issue
	_, err := t.get(ctx, op, "/repos/"+repository+"/issues/"+number, &found)
	switch {
	case err != nil:
		return issue{}, err
	case !found.wellFormed():
		return issue{}, t.NotTheAPI(op, false)
	case found.PullRequest != nil, ref.ID != "" && ref.ID != found.id():
		return issue{}, &rest.StatusError{Status: http.StatusNotFound, Failure: &trackers.Error{
			Kind: trackers.Refused, Op: op, Detail: "a pull request or another issue has that key", Remedy: "link or refile the finding",
		}}
	}
	return found, nil
}

// timeline reads an issue's whole history. The first request names no page, and Gitea answers it with everything.
// Later pages are read in case a server limits that reply. Paging alone is unsafe: it gives no total, and drops hidden entries.
func (t *tracker) timeline(ctx context.Context, of issue) ([]entry, error) {
	op := "read the history of " + of.key()
	var entries []entry
	seen := map[int64]bool{}
	query := ""
	for number := 1; number <= maxPages; number++ {
		var page []entry
		_, err := t.get(ctx, op, of.path()+"/timeline"+query, &page)
		if rest.IsTooLarge(err) {
			return t.pagedTimeline(ctx, op, of)
		}
		if err != nil {
			return nil, err
		}
		known := len(entries)
		for _, e := range page {
			if e.ID != 0 && !seen[e.ID] {
				seen[e.ID], entries = true, append(entries, e)
			}
		}
		if len(entries) == known {
			return entries, nil
		}
		query = "?page=" + strconv.Itoa(number+1)
	}
	return nil, tooManyPages(op)
}

// pagedTimeline reads a history that is too large for one reply, up to its first empty page.
func (t *tracker) pagedTimeline(ctx context.Context, op string, of issue) ([]entry, error) {
	var entries []entry
	seen := map[int64]bool{}
	for number := 1; number <= maxPages; number++ {
		replies, err := readPage[entry](ctx, &t.client, op, of.path()+"/timeline", url.Values{}, number)
		if err != nil {
			return nil, err
		}
		advanced := false
		for _, reply := range replies {
			advanced = advanced || reply.header == nil
			for _, e := range reply.items {
				if e.ID != 0 && !seen[e.ID] {
					seen[e.ID], entries, advanced = true, append(entries, e), true
				}
			}
		}
		if !advanced {
			return entries, nil
		}
	}
	return nil, tooManyPages(op)
}
