package ledger

import (
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// The first release ignores the fields that it does not know, and trusts its indexes to list all its work.
func TestNewFieldsTakeNoRecordOutOfTheFirstReleasesIndexes(t *testing.T) {
	update(t, newStore(t), func(tx *Tx) {
		Sessions.Put(tx, &record.Session{ID: "changed", Changed: true, NeedsDetails: true})
		Sessions.Put(tx, &record.Session{ID: "due", Due: firstDay, NeedsDetails: true})
		Findings.Put(tx, &record.Finding{ID: "missing", Session: "due", Status: model.Open, Links: []record.Link{{Ticket: 1}}, Missing: firstDay})
		for index, want := range map[Index]uint64{SessionsChanged: 1, SessionsDue: 2, FindingsChecked: 1} {
			if got := index.List(tx, "", NoLimit); !slices.Equal(got, []uint64{want}) {
				t.Errorf("%s lists %v, want %d", index, got, want)
			}
		}
	})
}
