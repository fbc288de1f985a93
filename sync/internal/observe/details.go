package observe

// This file deals with rows of the session list, which may leave out or cut short what a session has.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// storeSessionRow stores a row of the list. A marker is never taken from a row, so a new
// session that may be a retest is read by its id. So is one whose row is a summary, after each change.
func storeSessionRow(c *cycle.Cycle, tx *ledger.Tx, row model.Session) {
	before := ledger.Sessions.Get(tx, row.ID)
	// A retest is also read by its id, and its row can lag behind that. Any other
	// row that goes back in time is believed: the platform's clock was set back.
	if before != nil && before.Retest != nil && !row.Updated.IsZero() && row.Updated.Before(before.Updated) {
		return
	}
	needsDetails := before == nil && (row.Summary || row.Type != "pentest")
	if before != nil && row.Summary {
		needsDetails = row.Updated.After(before.Updated)
		row.Address, row.ProjectID, row.Status = cmp.Or(row.Address, before.Address), cmp.Or(row.ProjectID, before.Project), cmp.Or(row.Status, before.Status)
	}
	row.Scope = ""
	if s := StoreSession(c, tx, row); needsDetails {
		s.NeedsDetails = true
		ledger.Sessions.Put(tx, s)
	}
}

// readDetails reads the sessions whose rows did not say enough.
func readDetails(c *cycle.Cycle) {
	for chunk := range c.Chunks("reading sessions' details", c.List(ledger.SessionsUndetailed, ""), sessionsPerCommit) {
		if c.Platform.Stopped() {
			return
		}
		var sessions []*record.Session
		c.View(func(tx *ledger.Tx) { sessions = ledger.Sessions.All(tx, chunk) })
		var reads []platformRead
		for _, s := range sessions {
			if !c.BackingOff(s.DetailsRetry) {
				reads = append(reads, detailsRead(c, s))
			}
		}
		readAll(c, reads)
	}
}

func detailsRead(c *cycle.Cycle, s *record.Session) platformRead {
	var got model.Session
	result := &fetched{}
	return platformRead{
		subject: "session " + s.ID, fetched: result,
		fetch: func() (err error) {
			if got, err = c.Client.Session(c.Ctx, s.ID); errors.Is(err, platform.ErrNotFound) {
				return nil
			}
			return err
		},
		store: func(tx *ledger.Tx) {
			if got.ID != "" {
				StoreSession(c, tx, got)
			}
			ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) {
				if result.err != nil {
					s.DetailsRetry = s.DetailsRetry.Again(setup.TroubleOf(result.err), cycle.Now())
				} else {
					s.NeedsDetails, s.DetailsRetry = false, nil
				}
			})
		},
	}
}

// hasUnreadNewSession reports whether a session of the last day is still to be read, and so may be a purchase that got no answer.
func hasUnreadNewSession(c *cycle.Cycle, tx *ledger.Tx) bool {
	return slices.ContainsFunc(ledger.Sessions.All(tx, ledger.SessionsUndetailed.List(tx, "", ledger.NoLimit)), func(s *record.Session) bool {
		return c.Client.Now().Sub(s.Created) < day
	})
}
