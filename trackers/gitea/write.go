package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	// maxTitle is in bytes. Gitea may cut a longer title, which would break its seal.
	maxTitle = 255
	// maxBody is in bytes. Gitea takes more, but the JSON request must stay under the 1 MB that proxies often allow.
	maxBody = 128 << 10
)

func fitTitle(text string) string {
	title := markdown.Title(text, maxTitle)
	for len(title) > maxTitle {
		title = markdown.Title(title, utf8.RuneCountInString(title)-max(1, (len(title)-maxTitle)/utf8.UTFMax))
	}
	return cmp.Or(title, "(no title)")
}

// valuesOf returns content as Ticket.Values will have it.
func valuesOf(content trackers.Content) map[trackers.Field]string {
	return map[trackers.Field]string{
		trackers.Title: fitTitle(content.Title),
		trackers.Body:  markdown.Render(content.Body, maxBody),
		trackers.Due:   wantedDue(content.Due),
	}
}

// Create implements [trackers.Tracker].
func (t *tracker) Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	repo, _, err := t.repository(ctx, trackers.Place{ID: into.ID, Name: into.Name})
	if err != nil {
		return nil, err
	}
	results := make([]trackers.Result, len(drafts))
	for i, draft := range drafts {
		results[i], err = t.create(ctx, repo.repositoryName, draft, optionsOf(cmp.Or(draft.Options, into.Options)))
		results[i].Err = err
	}
	return results, nil
}

func (t *tracker) create(ctx context.Context, repo repositoryName, draft trackers.Draft, opts options) (trackers.Result, error) {
	var result trackers.Result
	warn := func(format string, args ...any) {
		result.Warnings = append(result.Warnings, fmt.Sprintf(format, args...))
	}
	values, names := valuesOf(draft.Content), labels.Fit(draft.Labels, maxLabel)
	ids, err := t.labelIDs(ctx, repo, names)
	if err != nil && !rest.IsDeclined(err) {
		return result, err
	}
	fields := map[string]any{
		"title":  values[trackers.Title],
		"body":   markdown.Join(trackers.Seal(draft.Marker, values), values[trackers.Body]),
		"labels": ids,
	}
	if !draft.Due.IsZero() {
		fields["due_date"] = sentDue(draft.Due)
	}
	if draft.Assignee != "" {
		fields["assignees"] = []string{draft.Assignee}
	}
	if opts.Milestone != "" {
		id, err := t.milestoneID(ctx, repo, opts.Milestone)
		if err != nil && !rest.IsDeclined(err) {
			return result, err
		}
		fields["milestone"] = id
		if id == 0 {
			warn("left out the milestone, which %s does not have", repo.FullName)
		}
	}

	op := "create an issue in " + repo.FullName
	var made issue
	err = t.write(ctx, op, http.MethodPost, repo.path()+"/issues", fields, &made)
	// Gitea rejects a bad assignee before it stores anything, so it is safe to send again without one.
	if draft.Assignee != "" && rest.HasStatus(err, http.StatusUnprocessableEntity) {
		delete(fields, "assignees")
		err = t.write(ctx, op, http.MethodPost, repo.path()+"/issues", fields, &made)
	}
	if err == nil && !made.wellFormed() {
		err = t.NotTheAPI(op, true)
	}
	if err != nil {
		return trackers.Result{}, err
	}

	// If the account has only read access, Gitea silently drops the assignee, labels and due date.
	result.Ticket = made.ticket(opts)
	if draft.Assignee != "" && len(made.Assignees) == 0 {
		warn("left out the assignee, who cannot be assigned in %s", repo.FullName)
	}
	if lost := len(names) - len(made.Labels); lost > 0 {
		warn("left out %d of the labels; the account needs write access to the issues of %s", lost, repo.FullName)
	}
	if !draft.Due.IsZero() && made.Due.IsZero() {
		warn("left out the due date; the account needs write access to the issues of %s", repo.FullName)
	}
	return result, nil
}

// milestoneID returns zero if there is no milestone with that title.
func (t *tracker) milestoneID(ctx context.Context, repo repositoryName, title string) (int64, error) {
	all, err := list[milestone](ctx, &t.client, "list the milestones of "+repo.FullName, repo.path()+"/milestones", url.Values{"state": {"all"}})
	if i := slices.IndexFunc(all, func(m milestone) bool { return strings.EqualFold(m.Title, title) }); i >= 0 {
		return all[i].ID, nil
	}
	return 0, err
}

// Edit implements [trackers.Tracker].
func (t *tracker) Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, err
	}
	if err := t.addLabels(ctx, found, edit.AddLabels); err != nil {
		return trackers.Ticket{}, err
	}
	unwanted := labels.Fit(edit.RemoveLabels, maxLabel)
	if err := t.removeLabels(ctx, found, func(l label) bool { return slices.Contains(unwanted, l.Name) }); err != nil {
		return trackers.Ticket{}, err
	}
	if fields := editedFields(found, edit); len(fields) > 0 {
		if err := t.patch(ctx, "edit", found, fields); err != nil {
			return trackers.Ticket{}, err
		}
	}
	return t.readBack(ctx, ref)
}

// editedFields returns what to send so that the named fields, and the seal over
// them, are as the edit wants.
func editedFields(found issue, edit trackers.Edit) map[string]any {
	if len(edit.Fields) == 0 {
		return nil
	}
	current, wanted := found.ticket(options{}), valuesOf(edit.Content)
	edits := func(field trackers.Field) bool { return slices.Contains(edit.Fields, field) }
	fields := map[string]any{}
	if edits(trackers.Title) && wanted[trackers.Title] != found.Title {
		fields["title"] = wanted[trackers.Title]
	}
	if edits(trackers.Due) && wanted[trackers.Due] != current.Values[trackers.Due] {
		if edit.Due.IsZero() {
			fields["unset_due_date"] = true
		} else {
			fields["due_date"] = sentDue(edit.Due)
		}
	}
	if body, ours := markdown.Rejoin(current, edit, wanted); ours && body != found.Body {
		fields["body"] = body
	}
	return fields
}

// Comment implements [trackers.Tracker].
func (t *tracker) Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	// Read the issue first: a comment on a deleted issue gets a 500, and another repository may have taken the name.
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Event{}, err
	}
	op := "comment on " + found.key()
	var posted entry
	fields := map[string]string{"body": markdown.Join(marker, markdown.Render(body, maxBody))}
	if err := t.write(ctx, op, http.MethodPost, found.path()+"/comments", fields, &posted); err != nil {
		return trackers.Event{}, err
	}
	if posted.ID == 0 {
		return trackers.Event{}, t.NotTheAPI(op, true)
	}
	return posted.comment(found), nil
}
