package ledger

import (
	"slices"
	"testing"

	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestATicketIsFoundByItsPresentKeyOrURLAlone(t *testing.T) {
	update(t, newStore(t), func(tx *Tx) {
		Tickets.Put(tx, &record.Ticket{Remote: "a", ID: "1", Key: "SEC-1", URL: "https://a.example/browse/SEC-1"})
		Tickets.Put(tx, &record.Ticket{Remote: "a", ID: "2", Key: "SEC-12"})
		Tickets.Put(tx, &record.Ticket{Remote: "b", ID: "1", Key: "SEC-1", URL: "https://b.example/browse/SEC-1"})
		Tickets.Change(tx, 2, func(moved *record.Ticket) { moved.Key = "OPS-10" })
		for name, want := range map[string][]uint64{
			"sec-1": {1, 3}, "https://b.example/browse/SEC-1": {3}, "OPS-10": {2}, "OPS-1": nil, "SEC-12": nil, "": nil,
		} {
			var got []uint64
			for _, ticket := range TicketsNamed(tx, name) {
				got = append(got, ticket.Seq)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q names %v, want %v", name, got, want)
			}
		}
	})
}
