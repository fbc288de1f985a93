package gitea

import (
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

// SetState implements [trackers.Tracker]. It changes labels after reopening and before closing,
// so that an issue closed as not planned never looks fixed in between.
func (t *tracker) SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, err
	}
	opts, wantClosed := optionsOf(ref.Options), state != trackers.Open
	if found.closed() && !wantClosed {
		if err := t.patch(ctx, "reopen", found, map[string]any{"state": "open"}); err != nil {
			return trackers.Ticket{}, err
		}
	}
	if err := t.setNotPlannedLabel(ctx, found, state, opts); err != nil {
		return trackers.Ticket{}, err
	}
	if !found.closed() && wantClosed {
		if err := t.patch(ctx, "close", found, map[string]any{"state": "closed"}); err != nil {
			return trackers.Ticket{}, err
		}
	}
	ticket, err := t.readBack(ctx, ref)
	if err == nil && (ticket.State != trackers.Open) != wantClosed {
		err = &trackers.Error{Kind: trackers.Unknown, Op: "set the state of " + found.key(), Detail: "Gitea accepted it, but the issue is " + string(ticket.State)}
	}
	return ticket, err
}

// setNotPlannedLabel adds the label that marks a close as not planned, or removes such
// labels if we added them. A label that a person added stays.
func (t *tracker) setNotPlannedLabel(ctx context.Context, of issue, state trackers.State, opts options) error {
	labelled := slices.ContainsFunc(of.labelNames(), opts.notPlanned().Has)
	wanted := state == trackers.NotPlanned || state == trackers.Duplicate
	if labelled == wanted {
		return nil
	}
	if wanted {
		return t.addLabels(ctx, of, []string{opts.notPlanned().For(state)})
	}
	self, err := t.account(ctx)
	if err != nil {
		return err
	}
	entries, err := t.timeline(ctx, of)
	if err != nil {
		return err
	}
	ours := map[int64]bool{}
	for _, e := range entries {
		if e.addsLabel() {
			ours[e.Label.ID] = e.User.id() == self.ID
		}
	}
	return t.removeLabels(ctx, of, func(l label) bool { return ours[l.ID] && opts.notPlanned().Has(l.Name) })
}

func (t *tracker) patch(ctx context.Context, verb string, target issue, fields map[string]any) error {
	return t.write(ctx, verb+" "+target.key(), http.MethodPatch, target.path(), fields, &issue{})
}

// readBack reads an issue after a write. If that fails the outcome is Unknown, because the write may have worked.
func (t *tracker) readBack(ctx context.Context, ref trackers.Ref) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, trackers.Unconfirmed("change "+ref.Key, err)
	}
	return found.ticket(optionsOf(ref.Options)), nil
}
