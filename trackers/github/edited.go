package github

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// GitHub can stamp a new comment's updated_at later than its created_at, so a small gap is no proof of an edit.
const (
	// usualStampLag is the gap that users have seen on unedited comments.
	usualStampLag = time.Second
	// maxStampLag is how long GitHub lets a request run. A wider gap always counts as an edit.
	maxStampLag = 10 * time.Second

	editsQuery = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id updatedAt lastEditedAt } } }`
	maxNodes   = 100
)

func (e entry) stampGap() time.Duration { return e.UpdatedAt.Sub(e.CreatedAt.Time) }

// isEdited reports whether a comment was changed after it was posted. One without updated_at may have been.
func (e entry) isEdited() bool {
	if e.edited != nil {
		return *e.edited
	}
	return e.UpdatedAt.IsZero() || e.stampGap() > usualStampLag
}

// askAboutEdits settles, for the comments whose times leave it in doubt, whether they were edited. Only GraphQL
// tells. If the server or a proxy refuses that API, the times decide.
func askAboutEdits(ctx context.Context, t *tracker, key string, entries []entry) error {
	var ids []string
	doubtful := map[string]*entry{}
	for i, e := range entries {
		if gap := e.stampGap(); e.Event == "commented" && e.NodeID != "" && gap > 0 && gap <= maxStampLag {
			ids, doubtful[e.NodeID] = append(ids, e.NodeID), &entries[i]
		}
	}
	for chunk := range slices.Chunk(ids, maxNodes) {
		var reply graphQLReply[struct {
			Nodes []struct {
				ID           string
				UpdatedAt    trackers.Time
				LastEditedAt any
			}
		}]
		x := &exchange{op: "ask which comments of " + key + " were edited"}
		if t.graphQL(ctx, x, editsQuery, map[string]any{"ids": chunk}, &reply) != nil && x.failure != nil && !isRefusal(x.failure) {
			return x.failure
		}
		for _, node := range reply.Data.Nodes {
			// An answer from a replica that has not seen the edit yet says nothing.
			if e := doubtful[node.ID]; e != nil && !node.UpdatedAt.Before(e.UpdatedAt.Time) {
				e.edited = new(node.LastEditedAt != nil)
			}
		}
	}
	return nil
}
