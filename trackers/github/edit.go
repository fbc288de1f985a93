package github

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
	gh "github.com/google/go-github/v62/github"
)

// Edit implements trackers.Tracker. It changes the labels first, because that is safe
// to repeat, and the reply to the PATCH of the text then includes them.
func (t *tracker) Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	op := "edit " + ref.Key
	current, err := t.issue(ctx, &exchange{op: op}, http.MethodGet, ref, nil)
	if err != nil {
		return trackers.Ticket{}, err
	}
	patch, err := textPatch(op, current, edit)
	if err != nil {
		return trackers.Ticket{}, err
	}
	if patch != nil && ref.Place.ID != "" && current.ticket.Place.ID != ref.Place.ID {
		// The issue was transferred. The engine must decide whether a finding's text may go to the new repository.
		return trackers.Ticket{}, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "it has moved to " + current.ticket.Key + ", and has to be looked up again"}
	}
	ref = trackers.Ref{Key: current.ticket.Key, Place: current.ticket.Place}

	relabelled, labelErr := t.relabel(ctx, current, edit)
	switch {
	case labelErr != nil && (patch == nil || refusedStatus(labelErr) == 0):
		return trackers.Ticket{}, labelErr
	case patch != nil: // a refused label does not hold up the text
		if current, err = t.issue(ctx, &exchange{op: op, noRedirect: true}, http.MethodPatch, ref, patch); err == nil && !applied(patch, current.issue) {
			err = rest.Refusal(op, "GitHub reported success and kept the old text", "shorten the issue's text")
		}
	case relabelled:
		current, err = t.issue(ctx, &exchange{op: op}, http.MethodGet, ref, nil)
	}
	return current.ticket, cmp.Or(err, labelErr)
}

// textPatch returns the change of title and body, or nil for none. The seal is
// in the body, so a new title rewrites the first line of a body that is still ours.
func textPatch(op string, current fetchedIssue, edit trackers.Edit) (*gh.IssueRequest, error) {
	newTitle, newBody := slices.Contains(edit.Fields, trackers.Title), slices.Contains(edit.Fields, trackers.Body)
	if !newTitle && !newBody {
		return nil, nil
	}
	values := render(edit.Content)
	line := trackers.Reseal(current.ticket, edit, values)
	if err := checkMarker(op, edit.Marker, line); err != nil {
		return nil, err
	}
	if !newBody {
		values[trackers.Body] = current.ticket.Values[trackers.Body]
	}

	var patch gh.IssueRequest
	if title := values[trackers.Title]; newTitle && title != current.issue.Title {
		patch.Title = &title
	}
	// Never send back a body that a person wrote: that could overwrite an edit made since it was read.
	ours := newBody || slices.Contains(current.ticket.Sealed, trackers.Body)
	if body := markdown.Join(line, values[trackers.Body]); ours && body != current.issue.Body {
		patch.Body = &body
	}
	if patch.Title == nil && patch.Body == nil {
		return nil, nil
	}
	return &patch, nil
}

// applied reports whether GitHub stored the patch's body. It can answer 200 and keep the old one.
func applied(patch *gh.IssueRequest, stored *wireIssue) bool {
	sent, _ := markdown.Split(patch.GetBody())
	kept, _ := markdown.Split(stored.Body)
	return patch.Body == nil || sent == kept
}

// relabel adds and removes labels through the label endpoints, because a PATCH would replace people's labels too.
func (t *tracker) relabel(ctx context.Context, current fetchedIssue, edit trackers.Edit) (changed bool, err error) {
	op, has, wanted := "label "+current.ticket.Key, current.ticket.Labels, fitLabels(edit.AddLabels)
	if add := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return containsFold(has, name) }); len(add) > 0 {
		err := t.request(ctx, &exchange{op: op}, http.MethodPost, current.path()+"/labels", map[string][]string{"labels": add}, nil)
		if refused, ok := errors.AsType[*refusal](err); ok && refusedStatus(err) == http.StatusUnprocessableEntity {
			refused.Kind = trackers.Transient // the names are valid, so someone else was creating one of the labels
		}
		if err != nil {
			return false, err
		}
		changed = true
	}
	for _, name := range fitLabels(edit.RemoveLabels) {
		if !containsFold(has, name) || containsFold(wanted, name) {
			continue
		}
		err := t.request(ctx, &exchange{op: op}, http.MethodDelete, current.path()+"/labels/"+url.PathEscape(name), nil, nil)
		if err != nil && refusedStatus(err) != http.StatusNotFound {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}

// Comment implements trackers.Tracker.
func (t *tracker) Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	// Addressed by its repository's id, an issue redirects only if it was transferred.
	x := &exchange{op: "comment on " + ref.Key, noRedirect: ref.Place.ID != ""}
	path, err := refPath(x.op, ref)
	if err == nil {
		err = checkMarker(x.op, marker, marker)
	}
	if err != nil {
		return trackers.Event{}, err
	}
	var posted entry
	text := markdown.Join(marker, markdown.Render(body, maxText))
	if err := t.request(ctx, x, http.MethodPost, path+"/comments", &gh.IssueComment{Body: &text}, &posted); err != nil {
		return trackers.Event{}, err
	}
	if posted.CreatedAt.IsZero() {
		return trackers.Event{}, x.notGitHub()
	}
	return commentEvent(posted, eventID("commented", posted.CreatedAt.Time, 1)), nil
}

// stateRequests has GitHub's state and state_reason for each state.
var stateRequests = map[trackers.State]struct{ state, reason string }{
	trackers.Open:       {"open", "reopened"},
	trackers.Done:       {"closed", "completed"},
	trackers.NotPlanned: {"closed", "not_planned"},
	trackers.Duplicate:  {"closed", "duplicate"},
}

// SetState implements trackers.Tracker. A closed issue keeps its reason: GitHub
// ignores one that comes without a change of state.
func (t *tracker) SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	op := "set " + ref.Key + " to " + string(state)
	want, ok := stateRequests[state]
	if !ok {
		return trackers.Ticket{}, &trackers.Error{Kind: trackers.Refused, Op: op, Detail: "GitHub has no such state", Remedy: "report a bug"}
	}
	stored, err := t.issue(ctx, &exchange{op: op}, http.MethodPatch, ref, &gh.IssueRequest{State: &want.state, StateReason: &want.reason})
	if state == trackers.Duplicate && refusedStatus(err) == http.StatusUnprocessableEntity {
		return t.SetState(ctx, ref, trackers.NotPlanned) // an older Enterprise Server has no state_reason "duplicate"
	}
	if err == nil && stored.issue.State != want.state {
		err = &trackers.Error{
			Kind: trackers.Refused, Op: op, Detail: "the reply reports success, but the issue is not " + want.state,
			Remedy: "give the account the Write role, and check that no proxy follows redirects on its own",
		}
	}
	return stored.ticket, err
}

var _ trackers.DuplicateCloser = (*tracker)(nil)

// CloseAsDuplicate implements [trackers.DuplicateCloser]. An issue that is closed already is not
// tied to the original, because GitHub ignores a reason that comes without a change of state.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	stored, err := t.closeWithOriginal(ctx, ref, original)
	if rest.IsDeclined(err) || err == nil && stored.issue.State != "closed" {
		// The original is deleted or out of reach, or this server does not know duplicate_issue_id.
		return t.SetState(ctx, ref, trackers.Duplicate)
	}
	return stored.ticket, err
}

func (t *tracker) closeWithOriginal(ctx context.Context, ref, original trackers.Ref) (fetchedIssue, error) {
	id, err := strconv.ParseInt(original.ID, 10, 64)
	if err != nil { // the ref has only a key
		found, err := t.issue(ctx, &exchange{op: "read " + original.Key}, http.MethodGet, original, nil)
		if err != nil {
			return fetchedIssue{}, err
		}
		id = found.issue.ID
	}
	patch := map[string]any{"state": "closed", "state_reason": "duplicate", "duplicate_issue_id": id}
	return t.issue(ctx, &exchange{op: "close " + ref.Key + " as a duplicate"}, http.MethodPatch, ref, patch)
}
