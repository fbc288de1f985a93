package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// filing is a project, and what has been looked up in order to file there.
type filing struct {
	project
	// role is the account's own, once it is known to be enough.
	role int
	// assignees has the ids of user names, and zero for one that nobody has.
	assignees map[string]int64
	// dropsConfidential says that GitLab has just ignored the flag, so that a trial would be in vain.
	dropsConfidential bool
}

// Create implements [trackers.Tracker].
func (t *tracker) Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	f, err := t.filingIn(ctx, into)
	if err != nil {
		return nil, err
	}
	return rest.ResultEach(ctx, drafts, func(ctx context.Context, draft trackers.Draft) (trackers.Result, error) {
		return t.create(ctx, f, draft, optionsOf(cmp.Or(draft.Options, into.Options)))
	}), nil
}

// filingIn refuses a project in which the account's role is too low. GitLab would take the
// issue all the same, and silently drop its labels, its due date and perhaps its confidentiality.
func (t *tracker) filingIn(ctx context.Context, into trackers.Destination) (f *filing, err error) {
	if f = t.filing[into.ID]; f == nil {
		if f, err = t.readProject(ctx, into); err != nil {
			return nil, err
		}
	}
	if f.role < reporter {
		if f.role, err = t.ownRole(ctx, f.project); err != nil {
			return nil, err
		}
	}
	if f.role < reporter {
		return nil, rest.Refusal("create an issue in "+f.Path, "the account's role there is below Reporter", roleRemedy)
	}
	return f, nil
}

func (t *tracker) create(ctx context.Context, f *filing, draft trackers.Draft, opts options) (result trackers.Result, err error) {
	op := "create an issue in " + f.Path
	if opts.Confidential {
		if err := t.confirmConfidential(ctx, op, f); err != nil {
			return result, err
		}
	}
	values, names := valuesOf(draft.Content), fitLabels(draft.Labels)
	line := trackers.Seal(draft.Marker, values)
	fields := map[string]any{
		"title": values[trackers.Title], "description": markdown.Join(line, values[trackers.Body]),
		"labels": strings.Join(names, ","), "confidential": opts.Confidential,
	}
	if !draft.Due.IsZero() {
		fields["due_date"] = values[trackers.Due]
	}
	if _, known := f.assignees[draft.Assignee]; !known && draft.Assignee != "" {
		id, err := t.userID(ctx, draft.Assignee)
		if err != nil && !rest.IsDeclined(err) {
			return result, err
		}
		f.assignees[draft.Assignee] = id
	}
	if id := f.assignees[draft.Assignee]; id != 0 {
		fields["assignee_ids"] = []int64{id}
	}
	made, err := t.writeIssue(ctx, op, http.MethodPost, projectAt(f.place())+"/issues", fields)
	if err != nil {
		return result, err
	}
	result.Warnings = dropped(made, draft, len(names))
	if opts.Confidential && !made.Confidential {
		var warning string
		made, warning = t.withdraw(ctx, f, made, line)
		result.Warnings = append(result.Warnings, warning)
	}
	result.Ticket = made.ticket(opts)
	return result, nil
}

// dropped returns a warning for each value that GitLab has silently left out of a new issue.
func dropped(made issue, draft trackers.Draft, labels int) (warnings []string) {
	if draft.Assignee != "" && len(made.Assignees) == 0 {
		warnings = append(warnings, "left out the assignee, who is unknown or cannot read "+made.place().Name)
	}
	if lost := labels - len(made.Labels); lost > 0 {
		warnings = append(warnings, fmt.Sprintf("GitLab left out %d of the labels", lost))
	}
	if !draft.Due.IsZero() && made.Due == "" {
		warnings = append(warnings, "GitLab left out the due date")
	}
	if line, _ := markdown.Split(made.Description); line == "" && draft.Marker != "" {
		warnings = append(warnings, "GitLab left out the marker, so the issue would be filed again if the state file were lost")
	}
	return warnings
}
