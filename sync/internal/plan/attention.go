package plan

// This file decides when people are told that findingsync itself needs attention.

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// raisePause is the least time between two events for one reason for attention.
const raisePause = 24 * time.Hour

// AttentionItem is a thing that needs attention.
type AttentionItem struct {
	Reason, Subject string
	Since           time.Time
	// Connection says that a whole connection is stuck, which is news even to a new state file.
	Connection bool
}

// AttentionNews returns an event for each reason that has a problem which is newer than any told of, and notes that in n.
// A failure that may pass counts only once it has lasted for stuckAfter. Shard tells this process's ids from other shards'.
func AttentionNews(n *record.News, problems []AttentionItem, stuckAfter time.Duration, shard string, now time.Time) (events []record.Event) {
	slices.SortStableFunc(problems, func(a, b AttentionItem) int {
		return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(a.Subject, b.Subject))
	})
	for _, p := range problems {
		raised, before := n.Raised[p.Reason]
		mayPass := !p.Connection && (p.Reason == string(Failing) || p.Reason == string(ChannelFailing))
		if before && !p.Since.After(raised.Newest) || mayPass && now.Sub(p.Since) < stuckAfter || now.Sub(raised.Told) < raisePause {
			continue
		}
		if raised.Newest = p.Since; p.Connection || !n.CatchingUp {
			raised.Told = now
			events = append(events, record.Event{
				ID: EventID(model.NewsAttention, shard, p.Reason, p.Subject, formatDay(now)), Kind: model.NewsAttention, At: now, Reason: p.Reason, Subject: p.Subject,
			})
		}
		if n.Raised == nil {
			n.Raised = map[string]record.Raised{}
		}
		n.Raised[p.Reason] = raised
	}
	return events
}
