package gitlab

import (
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Get implements [trackers.Tracker].
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	return rest.ResultEach(ctx, refs, t.getOne), nil
}

func (t *tracker) getOne(ctx context.Context, ref trackers.Ref) (trackers.Result, error) {
	found, err := t.issue(ctx, ref)
	if rest.HasStatus(err, http.StatusNotFound) {
		// GitLab also answers 404 if a proxy drops the token, so check the token before calling the issue gone.
		_, err := t.authenticate(ctx)
		return trackers.Result{Gone: err == nil}, err
	}
	if err != nil {
		return trackers.Result{}, err
	}
	opts := optionsOf(ref.Options)
	ticket := found.ticket(opts)
	if ticket.Events, err = t.history(ctx, found, opts); err != nil {
		return trackers.Result{}, err
	}
	if found.closed() {
		ticket.State = closedAs(ticket)
	}
	return trackers.Result{Ticket: ticket}, nil
}

// closedAs returns what a ticket's last close means. Its labels alone can mislead: ours stays on through a person's reopening.
func closedAs(ticket trackers.Ticket) trackers.State {
	for _, event := range slices.Backward(ticket.Events) {
		switch event.Kind {
		case trackers.ClosedFixed:
			return trackers.Done
		case trackers.ClosedNotPlanned:
			return trackers.NotPlanned
		}
	}
	return ticket.State
}

// issue reads the issue that ref names or, if that was moved, its copy.
func (c *client) issue(ctx context.Context, ref trackers.Ref) (issue, error) {
	op, key := "read "+ref.Key, keyForm.FindStringSubmatch(ref.Key)
	if key == nil {
		return issue{}, rest.Refusal(op, "that is not an issue's key", "write it as group/project#number")
	}
	found, err := c.issueAt(ctx, op, trackers.Place{ID: ref.Place.ID, Name: key[1]}, key[2])
	if err != nil {
		return issue{}, err
	}
	return c.followMoves(ctx, found)
}

func (c *client) issueAt(ctx context.Context, op string, place trackers.Place, number string) (issue, error) {
	var found issue
	header, err := c.get(ctx, op, projectAt(place)+"/issues/"+number, &found)
	if found.readAt = dateOf(header); err == nil && !found.wellFormed() {
		err = c.NotTheAPI(op, false)
	}
	return found, err
}

// isOutOfReach reports whether GitLab has said that something is deleted, or not for this account to read.
func isOutOfReach(err error) bool {
	return rest.HasStatus(err, http.StatusNotFound) || rest.HasStatus(err, http.StatusForbidden)
}
