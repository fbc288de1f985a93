package github

import (
	"context"
	"net/http"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
)

var _ trackers.DuplicateCloser = (*tracker)(nil)

// CloseAsDuplicate implements [trackers.DuplicateCloser]. An issue that is closed already is not
// tied to the original, because GitHub ignores a reason that comes without a change of state.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	stored, err := t.closeWithOriginal(ctx, ref, original)
	if isDeclined(err) || err == nil && stored.issue.State != "closed" {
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
