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
)

// Changes implements [trackers.Tracker].
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if _, err := t.account(ctx); err != nil {
		return nil, err
	}
	results := make([]trackers.FeedResult, len(feeds))
	var err error
	for i, feed := range feeds {
		if !endsBatch(ctx, err) {
			results[i], err = t.poll(ctx, feed)
		}
		results[i].Err = err
	}
	return results, nil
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
		return none, refusal(op, "the reply has no Date header", "let the proxy in front of Gitea pass it on")
	}
	query := since(feed.Since)
	query.Set("state", "all")
	query.Set("type", "issues")
	issues, err := list[issue](ctx, &t.client, op, repo.path()+"/issues", query)
	if err != nil {
		return none, err
	}
	marked, err := t.markedComments(ctx, repo, feed.Since, issues)
	if err != nil {
		return none, err
	}
	result := trackers.FeedResult{AsOf: asOf}
	for _, found := range issues {
		ticket := found.ticket(options{})
		result.Changes = append(result.Changes, trackers.Change{
			ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Version: ticket.Version,
			Author: ticket.Author, Marker: ticket.Marker, MarkedComments: marked[strconv.FormatInt(found.Number, 10)],
		})
	}
	return result, nil
}

func since(from time.Time) url.Values {
	if from.IsZero() {
		return url.Values{}
	}
	return url.Values{"since": {from.UTC().Format(time.RFC3339)}}
}

// markedComments returns the numbers of the issues with a marked comment since from.
func (t *tracker) markedComments(ctx context.Context, repo repository, from time.Time, changed []issue) (map[string]bool, error) {
	comments := 0
	for _, found := range changed {
		comments += found.Comments
	}
	if comments == 0 {
		return nil, nil
	}
	entries, err := list[entry](ctx, &t.client, "list the comments of "+repo.FullName, repo.path()+"/issues/comments", since(from))
	marked := map[string]bool{}
	for _, comment := range entries {
		if marker, _ := markdown.Split(comment.Body); marker != "" {
			marked[path.Base(comment.IssueURL)] = true
		}
	}
	return marked, err
}

// Get implements [trackers.Tracker].
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	results := make([]trackers.Result, len(refs))
	var err error
	for i, ref := range refs {
		if !endsBatch(ctx, err) {
			results[i], err = t.getOne(ctx, ref)
		}
		results[i].Err = err
	}
	return results, nil
}

func (t *tracker) getOne(ctx context.Context, ref trackers.Ref) (trackers.Result, error) {
	found, err := t.issue(ctx, ref)
	if hasStatus(err, http.StatusNotFound) {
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
		return issue{}, refusal("read "+ref.Key, "that is not an issue's key", "write it as owner/name#number")
	}
	name, number := key[1], key[2]
	found, err := t.issueAt(ctx, ref, name, number)
	if !hasStatus(err, http.StatusNotFound) || ref.Place.ID == "" {
		return found, err
	}
	// Gitea stops redirecting an old name once another repository takes it.
	repo, _, repoErr := t.repository(ctx, ref.Place)
	if repoErr != nil {
		return issue{}, repoErr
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
	case !keyForm.MatchString(found.key()):
		return issue{}, notGitea(op, false)
	case found.PullRequest != nil, ref.ID != "" && ref.ID != found.id():
		return issue{}, &statusError{status: http.StatusNotFound, failure: &trackers.Error{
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
		if _, err := t.get(ctx, op, of.path()+"/timeline"+query, &page); err != nil {
			return nil, err
		}
		known := len(entries)
		for _, e := range page {
			if !seen[e.ID] {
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
