package sync

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// routeDue plans the findings that are due: their tickets to come, and the end of their accepted risks.
func (c *cycle) routeDue() {
	seqs := c.list(func(tx *ledger.Tx) []uint64 { return ledger.FindingsDue.Until(tx, "", time.Now(), ledger.NoLimit) })
	var expiring []uint64
	for i := 0; i < len(seqs) && !c.over(); i += page {
		c.progress("routing findings", i, len(seqs))
		c.update(func(tx *ledger.Tx) {
			for _, f := range ledger.Findings.All(tx, seqs[i:min(i+page, len(seqs))]) {
				if out := c.route(tx, f); len(out.Transitions) > 0 && f.Transitioning == nil {
					expiring = append(expiring, f.Seq)
				}
			}
		})
	}
	for _, seq := range expiring {
		var out plan.FindingOutcome
		if c.platform.closed() || !c.readFindings([]uint64{seq}, true) {
			continue
		}
		c.update(func(tx *ledger.Tx) { out = c.route(tx, ledger.Findings.At(tx, seq)) })
		for _, move := range out.Transitions {
			c.move(move, nil)
		}
	}
}

func (s *setup) findingCase(tx *ledger.Tx, f *record.Finding) plan.FindingCase {
	about, session := subject(tx, f)
	c := plan.FindingCase{Finding: f, Targets: plan.Targets(s.Routes, about), PlaceKeys: map[string]string{}, BeforeImport: s.old(session), Now: time.Now()}
	for _, target := range c.Targets {
		if d, _ := ledger.Destinations.Get(tx, target.Want.Destination()); d.Place.ID != "" {
			c.PlaceKeys[target.Want.Destination()] = d.Place.Key()
		}
	}
	return c
}

// route plans a finding, and stores the result in it.
func (c *cycle) route(tx *ledger.Tx, f *record.Finding) plan.FindingOutcome {
	if f.CopyOf != "" && len(f.Links) == 0 && f.Status.Unsettled() && !f.Gone {
		c.joinOriginal(tx, f)
	}
	// A create cannot be looked for in a tracker that has left the config.
	f.Wants = slices.DeleteFunc(f.Wants, func(w record.Want) bool { return c.connection(w.Remote, "") == nil })
	kase := c.findingCase(tx, f)
	for _, target := range kase.Targets {
		// Also for a settled finding: it may have a ticket there from before a lost state file.
		if target.Err == nil && kase.PlaceKeys[target.Want.Destination()] == "" {
			c.register(tx, target.Route, target.Want.Into)
		}
	}
	out := plan.Finding(kase)
	f.Wants, f.Unrouted, f.Due, f.Attention = out.Wants, string(out.Unrouted), out.Wake, keepSince(out.Attention, f.Attention)
	if len(out.Transitions) > 0 {
		f.MarkDue()
	}
	ledger.Findings.Put(tx, f)
	return out
}

// joinOriginal puts a retest's copy on the tickets of the finding that it copies, whatever the routes say.
func (c *cycle) joinOriginal(tx *ledger.Tx, f *record.Finding) {
	if slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil }) {
		return
	}
	original := tx.Finding(f.CopyOf)
	for _, link := range original.Links {
		// An unread ticket may say that the copy has joined it already.
		if t := ledger.Tickets.At(tx, link.Ticket); !t.Gone && !t.Read.IsZero() && !t.HasNewMarkers && !plan.WasUnlinked(t, f.ID) {
			c.join(tx, t, f, marker.Join, max(original.Fanout, original.Places()))
		}
	}
}

// join puts a finding on a ticket, and refreshes f. The comment that says so is then owed.
func (c *cycle) join(tx *ledger.Tx, t *record.Ticket, f *record.Finding, how marker.Kind, fanout int) {
	t.Members = append(t.Members, record.Member{Finding: f.ID, How: how, Since: f.Seen, Status: f.Status, Fanout: fanout})
	t.MarkDue()
	tx.PutTicket(t, how == marker.Join)
	*f = *ledger.Findings.At(tx, f.Seq)
	c.advanced()
}
