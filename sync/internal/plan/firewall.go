package plan

import (
	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// WithoutProof returns what to post in place of a comment that a firewall has just refused, or nil. A firewall may take
// a proof for an attack, and the ticket's later comments all wait behind this one. A verdict's evidence goes at once. A
// finding's text goes only at the second failure, so that one stray refusal does not cost the ticket its only copy.
func WithoutProof(t *record.Ticket, comment Action) trackers.Document {
	var notice trackers.Block
	switch {
	case comment.Evidence != nil:
		notice = compose.Say("A firewall or proxy refused the session's evidence; see it on the pentest platform.")
	case comment.Details != "" && t.CommentRetry != nil:
		notice = compose.Say("A firewall or proxy refused the finding's text; see it on the pentest platform.")
	default:
		return nil
	}
	return trackers.Document{comment.Say, {notice}}
}
