package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// replicaLag is how long after we create an issue a 404 for it is taken to come from a replica that lags.
const replicaLag = time.Minute

var pathByID = regexp.MustCompile(`/repositories/([0-9]+)/issues/[0-9]+$`)

// fetchedIssue is an issue as a reply showed it, which may be in another repository than the one asked for.
type fetchedIssue struct {
	issue  *wireIssue
	ticket trackers.Ticket
	asOf   time.Time
}

func (f fetchedIssue) path() string {
	return fmt.Sprintf("%s/issues/%d", repositoryPath(f.ticket.Place), f.issue.Number)
}

func refPath(op string, ref trackers.Ref) (string, error) {
	name, number, ok := splitKey(ref.Key)
	if !ok {
		return "", &trackers.Error{Kind: trackers.Refused, Op: op, Detail: "that is not the key of an issue", Remedy: "write it as owner/name#7"}
	}
	return fmt.Sprintf("%s/issues/%d", repositoryPath(trackers.Place{ID: ref.Place.ID, Name: name}), number), nil
}

// issue sends a request that is answered with the issue itself.
func (t *tracker) issue(ctx context.Context, x *exchange, method string, ref trackers.Ref, body any) (fetchedIssue, error) {
	path, err := refPath(x.op, ref)
	if err != nil {
		return fetchedIssue{}, err
	}
	issue := &wireIssue{}
	if err := t.request(ctx, x, method, path, body, issue); err != nil {
		return fetchedIssue{}, err
	}
	if !wellFormed(issue) {
		return fetchedIssue{}, x.notGitHub()
	}
	if issue.PullRequest != nil {
		return fetchedIssue{}, &trackers.Error{Kind: trackers.Refused, Op: x.op, Detail: "it is a pull request", Remedy: "name an issue"}
	}
	asOf := serverTime(x.header)
	if id := pathByID.FindStringSubmatch(x.url.Path); id != nil {
		return fetchedIssue{issue, ticketOf(issue, id[1]), asOf}, nil
	}
	repository, err := t.repository(ctx, trackers.Place{Name: repositoryOf(issue)})
	if err != nil && x.write {
		return fetchedIssue{}, trackers.Unconfirmed(x.op, err)
	}
	return fetchedIssue{issue, ticketOf(issue, placeOf(repository).ID), asOf}, err
}

// Get implements trackers.Tracker, with two requests a ticket: the issue and its timeline.
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	confirmed := map[trackers.Place]error{}
	return rest.ResultEach(ctx, refs, func(ctx context.Context, ref trackers.Ref) (trackers.Result, error) {
		op := "read " + ref.Key
		// Read the issue before its timeline. An event in between then changes the version, and causes another read.
		current, err := t.issue(ctx, &exchange{op: op}, http.MethodGet, ref, nil)
		if err == nil {
			current.ticket.Events, err = t.history(ctx, &current)
			return trackers.Result{Ticket: current.ticket}, err
		}
		status := refusedStatus(err)
		if status != http.StatusNotFound && status != http.StatusGone {
			return trackers.Result{}, err
		}
		if status == http.StatusNotFound && time.Since(t.created[ref.ID]) < replicaLag {
			return trackers.Result{}, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "GitHub does not show the new issue yet"}
		}
		if _, done := confirmed[ref.Place]; !done {
			confirmed[ref.Place] = t.confirmGone(ctx, ref.Place)
		}
		return trackers.Result{Gone: confirmed[ref.Place] == nil}, confirmed[ref.Place]
	}), nil
}

// confirmGone returns nil if a 404 or a 410 really means that the issue is gone. A 410 can also mean
// that issues are turned off or that the API version has ended, and a 404 can come from a proxy.
func (t *tracker) confirmGone(ctx context.Context, place trackers.Place) error {
	repository, err := t.repository(ctx, place)
	if refusedStatus(err) == http.StatusNotFound {
		_, err = t.account(ctx, true)
		return err
	}
	if err != nil {
		return err
	}
	return requireIssuesOn(repository)
}

func requireIssuesOn(repository *wireRepository) error {
	if repository.HasIssues {
		return nil
	}
	return &trackers.Error{Kind: trackers.Refused, Op: "read the issues of " + repository.FullName, Detail: issuesOffDetail, Remedy: issuesOffRemedy}
}
