package gitlab

// This file decides how far back a poll lists. Feed.Since alone would have every poll list all of an import
// again for index_lag and more, at a request per 100 issues, and GitLab has no shorter list that shows a new note.

import (
	"encoding/json"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// settleTime is how long after its updated_at an issue can still come to look different
// with that same time: the throttle, and a minute for a slow commit or a lagging replica.
const settleTime = throttle + time.Minute

// bookmark is what one poll passes to the next, as JSON in Feed.Token.
type bookmark struct {
	// Since is the feed's. A feed that reaches further back than that starts afresh.
	Since time.Time `json:"since,omitzero"`
	// Settled is the updated_at before which no issue needs to be listed again.
	Settled time.Time `json:"settled,omitzero"`
	// Burst is set if more than a page of issues had not settled.
	Burst *burst `json:"burst,omitempty"`
}

// burst is a listing whose issues are left alone until they have settled, and are then listed once more.
// Meanwhile a note or a label that leaves their updated_at as it is goes unseen.
type burst struct {
	// Listed is on our clock, since the server's is known only after a request.
	Listed time.Time `json:"listed"`
	// End is the updated_at from which changes are news.
	End time.Time `json:"end"`
}

// listFrom returns the updated_at from which to list a feed, or zero for all of it.
// It reports whether that leaves out a burst, in which case the feed keeps its token.
func listFrom(feed trackers.Feed) (from time.Time, skipsBurst bool) {
	if feed.Since.IsZero() {
		return time.Time{}, false
	}
	from = feed.Since.Add(-throttle)
	var last bookmark
	if json.Unmarshal([]byte(feed.Token), &last) != nil {
		return from, false
	}
	covered := !feed.Since.Before(last.Since)
	switch {
	case last.Burst != nil && covered && time.Since(last.Burst.Listed).Abs() < settleTime:
		return last.Burst.End, true
	case last.Burst != nil && last.Settled.Before(from), covered && last.Settled.After(from):
		return last.Settled, false
	}
	return from, false
}

// tokenAfter returns the token for a listing that left nothing out. While
// one page holds a poll, reaching back as far as the engine asks is free.
func tokenAfter(feed trackers.Feed, from, asOf time.Time, rows []row) string {
	next, page := bookmark{Since: feed.Since, Settled: from}, pageSizes[0]
	if len(rows) > page {
		next.Settled = asOf.Add(-settleTime)
		unsettled, newest := 0, time.Time{}
		for _, r := range rows {
			if !r.issue.Updated.Before(next.Settled) {
				unsettled++
			}
			if r.issue.Updated.After(newest) {
				newest = r.issue.Updated.Time
			}
		}
		if unsettled > page {
			// Two milliseconds leave the newest out, since a query starts one early.
			next.Burst = &burst{Listed: time.Now().UTC(), End: newest.Add(2 * time.Millisecond)}
			if next.Burst.End.After(asOf) { // An issue on an early page may have changed before one on a late page did.
				next.Burst.End = asOf
			}
		}
	}
	token, _ := json.Marshal(next) // Without a token, the next poll only lists more.
	return string(token)
}
