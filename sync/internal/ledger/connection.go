package ledger

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// CarriesOurs reports whether one of a ticket's findings is this shard's to act on.
func (tx *Tx) CarriesOurs(t *record.Ticket) bool {
	return slices.ContainsFunc(t.Members, func(m record.Member) bool { return tx.Finding(m.Finding).Ours() })
}

// MarkActive notes that we are writing in a place, which is then polled as an active one.
func (tx *Tx) MarkActive(remote string, place record.Place, now time.Time) {
	Feeds.Change(tx, record.FeedKey(remote, place.ID), func(feed *record.Feed) { feed.Active = now.UTC() })
}
