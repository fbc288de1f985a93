package github

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// milestoneCacheLife is how long a repository's milestones are cached.
const milestoneCacheLife = 10 * time.Minute

// Create implements trackers.Tracker. It takes each ticket from GitHub's reply and
// does not read it again, so no later failure can hide an issue that was created.
func (t *tracker) Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	place := trackers.Place{ID: into.ID, Name: into.Name}
	if place.ID == "" {
		repository, err := t.repository(ctx, place)
		if err != nil {
			return nil, err
		}
		place = placeOf(repository)
	}
	return rest.ResultEach(ctx, drafts, func(ctx context.Context, draft trackers.Draft) (trackers.Result, error) {
		return t.create(ctx, place, draft)
	}), nil
}

func (t *tracker) create(ctx context.Context, place trackers.Place, draft trackers.Draft) (trackers.Result, error) {
	op := "create an issue in " + place.Name
	values := render(draft.Content)
	line := trackers.Seal(draft.Marker, values)
	if err := checkMarker(op, draft.Marker, line); err != nil {
		return trackers.Result{}, err
	}
	milestone, err := t.milestone(ctx, place, milestoneOf(draft.Options))
	if err != nil {
		return trackers.Result{}, err
	}
	optional := optionalValues{labels: fitLabels(draft.Labels), assignee: assigneeLogin(draft.Assignee), milestone: milestone}
	for {
		x, issue := &exchange{op: op, noRedirect: true}, &wireIssue{}
		request := optional.request(values[trackers.Title], markdown.Join(line, values[trackers.Body]))
		err := t.request(ctx, x, http.MethodPost, repositoryPath(place)+"/issues", request, issue)
		if refused, ok := errors.AsType[*refusal](err); ok && refusedStatus(err) == http.StatusUnprocessableEntity && optional.drop(refused.invalid) {
			continue // after a 422 no issue exists, so it is safe to send again
		}
		if err != nil {
			return trackers.Result{}, err
		}
		if !wellFormed(issue) {
			return trackers.Result{}, x.notGitHub()
		}
		ticket := ticketOf(issue, place.ID)
		t.noteCreated(ticket.ID)
		return trackers.Result{Ticket: ticket, Warnings: leftOut(draft, issue)}, nil
	}
}

// noteCreated records a new issue. It removes old entries only now and then, to keep a large import fast.
func (t *tracker) noteCreated(id string) {
	t.created[id] = time.Now()
	if len(t.created)%1024 == 0 {
		maps.DeleteFunc(t.created, func(_ string, at time.Time) bool { return time.Since(at) >= replicaLag })
	}
}

// optionalValues are the values that an issue can be created without.
type optionalValues struct {
	labels        []string
	assignee      string
	milestone     int
	labelsRetried bool
}

func (e *optionalValues) request(title, body string) *gh.IssueRequest {
	request := &gh.IssueRequest{Title: &title, Body: &body}
	if len(e.labels) > 0 {
		request.Labels = &e.labels
	}
	if e.assignee != "" {
		request.Assignees = &[]string{e.assignee}
	}
	if e.milestone != 0 {
		request.Milestone = &e.milestone
	}
	return request
}

// drop takes out what a 422 objects to, and reports whether to send again.
func (e *optionalValues) drop(invalid []invalidValue) bool {
	for _, entry := range invalid {
		name, _ := entry.Value.(string)
		switch {
		case strings.HasPrefix(entry.Field, "assignee") && e.assignee != "":
			e.assignee = ""
		case entry.Field == "milestone" && e.milestone != 0:
			e.milestone = 0
		case entry.Resource != "Label" && entry.Field != "labels" || len(e.labels) == 0:
			continue
		case !e.labelsRetried: // GitHub also refuses a valid label while someone else is creating it
			e.labelsRetried = true
		case slices.Contains(e.labels, name):
			e.labels = slices.DeleteFunc(e.labels, func(label string) bool { return label == name })
		default:
			e.labels = nil
		}
		return true
	}
	return false
}

// leftOut compares the reply with the draft: GitHub silently drops values
// when the account lacks the Write role.
func leftOut(draft trackers.Draft, issue *wireIssue) []string {
	var warnings []string
	warn := func(what, value, cause string) {
		warnings = append(warnings, fmt.Sprintf("the %s %q was left out: %s, or the account lacks the Write role", what, value, cause))
	}
	stored := labelsOf(issue)
	for _, label := range draft.Labels {
		if !containsFold(stored, fitLabel(label)) {
			warn("label", label, "GitHub does not accept it")
		}
	}
	login := assigneeLogin(draft.Assignee)
	if login != "" && !slices.ContainsFunc(issue.Assignees, func(user wireUser) bool { return strings.EqualFold(user.Login, login) }) {
		warn("assignee", login, "they have no access to the repository")
	}
	if name := milestoneOf(draft.Options); name != "" && issue.Milestone.Number == 0 {
		warn("milestone", name, "it does not exist")
	}
	return warnings
}

type milestoneList struct {
	read time.Time
	all  []wireMilestone
}

// milestone returns the number for a title or a number, or 0 if there is none.
// A matching title is preferred, since a title can look like a number.
func (t *tracker) milestone(ctx context.Context, place trackers.Place, name string) (int, error) {
	if name == "" {
		return 0, nil
	}
	known := t.milestones[place.ID]
	if time.Since(known.read) >= milestoneCacheLife {
		all, err := list[wireMilestone](ctx, t.api, "list the milestones of "+place.Name, repositoryPath(place)+"/milestones?state=all&per_page=100")
		if err != nil && refusedStatus(err) == 0 {
			return 0, err
		}
		known = milestoneList{time.Now(), all}
		t.milestones[place.ID] = known
	}
	byNumber := 0
	for _, milestone := range known.all {
		if strings.EqualFold(milestone.Title, name) {
			return milestone.Number, nil
		}
		if strconv.Itoa(milestone.Number) == name {
			byNumber = milestone.Number
		}
	}
	return byNumber, nil
}
