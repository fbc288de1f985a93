package gitlab

import (
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// SetState implements [trackers.Tracker].
func (t *tracker) SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, err
	}
	return t.setState(ctx, found, state, optionsOf(ref.Options))
}

// setState changes labels after reopening and before closing, each in a request
// of its own, so that an issue closed as not planned never looks fixed in between.
func (t *tracker) setState(ctx context.Context, found issue, state trackers.State, opts options) (ticket trackers.Ticket, err error) {
	op, wantClosed := "set the state of "+found.key(), state != trackers.Open
	if found.closed() && !wantClosed {
		found, err = t.update(ctx, "reopen", found, map[string]any{"state_event": "reopen"})
	}
	if err == nil {
		found, err = t.setReason(ctx, found, state, opts)
	}
	if err == nil && !found.closed() && wantClosed {
		found, err = t.update(ctx, "close", found, map[string]any{"state_event": "close"})
	}
	if err != nil {
		return ticket, err
	}
	if found.closed() != wantClosed {
		return ticket, rest.Refusal(op, "GitLab reported success, but the issue is "+found.State, roleRemedy)
	}
	return found.ticket(opts), nil
}

// setReason adds the label that marks a close as not planned, or removes such labels if we added them. A person's label stays.
func (t *tracker) setReason(ctx context.Context, of issue, state trackers.State, opts options) (issue, error) {
	notPlanned := opts.notPlanned()
	wanted := state == trackers.NotPlanned || state == trackers.Duplicate
	if slices.ContainsFunc(of.Labels, notPlanned.Has) == wanted {
		return of, nil
	}
	if wanted {
		return t.relabel(ctx, "label", of, map[string]any{}, []string{notPlanned.For(state)}, nil)
	}
	self, err := t.account(ctx)
	if err != nil {
		return of, err
	}
	events, err := t.resourceEvents(ctx, of, "label")
	if err != nil {
		return of, err
	}
	addedBy := map[string]string{}
	for _, e := range events {
		addedBy[e.Label.Name] = e.User.id()
	}
	ours := slices.DeleteFunc(slices.Clone(of.Labels), func(name string) bool { return addedBy[name] != self.ID || !notPlanned.Has(name) })
	return t.relabel(ctx, "take a label off", of, map[string]any{}, nil, ours)
}

var _ trackers.DuplicateCloser = (*tracker)(nil)

// CloseAsDuplicate implements [trackers.DuplicateCloser]. Only the quick action /duplicate
// ties an issue to its original, and it closes the issue too. If it has not, a plain close follows.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	opts := optionsOf(ref.Options)
	if err == nil {
		found, err = t.setReason(ctx, found, trackers.Duplicate, opts)
	}
	if err == nil && found.Links.DuplicateOf == "" {
		if err = t.tie(ctx, found, original); err == nil {
			found, err = t.issue(ctx, ref)
		} else if rest.IsDeclined(err) {
			err = nil
		}
	}
	if err != nil {
		return trackers.Ticket{}, err
	}
	return t.setState(ctx, found, trackers.Duplicate, opts)
}

// tie reads the original first, for its present key.
func (t *tracker) tie(ctx context.Context, duplicate issue, original trackers.Ref) error {
	target, err := t.issue(ctx, original)
	if err == nil {
		fields := map[string]string{"body": "/duplicate " + target.key()}
		_, err = t.write(ctx, "mark "+duplicate.key()+" as a duplicate", http.MethodPost, duplicate.path()+"/notes", fields, &note{})
	}
	return err
}
