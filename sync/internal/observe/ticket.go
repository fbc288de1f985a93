package observe

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// ourMarker parses a marker, and reports whether our own account wrote it. A clone, a quote or a forgery has another author.
func ourMarker(run *cycle.TrackerRun, author trackers.Actor, line string) (marker.Marker, bool) {
	m, ok := marker.Parse(line)
	return m, ok && run.IsUs(author)
}

// storeChange notes that a feed has listed a ticket, and adopts the ticket if it is ours and unknown.
func storeChange(run *cycle.TrackerRun, tx *ledger.Tx, change trackers.Change) {
	t := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, change.ID))
	m, ok := ourMarker(run, change.Author, change.Marker)
	filedByUs := ok && m.Kind == marker.Ticket
	if t == nil {
		if !filedByUs && !change.MarkedComments {
			return
		}
		t = NewTicket(run, tx, trackers.Ticket{ID: change.ID, Key: change.Key, Place: change.Place, Author: change.Author, Marker: change.Marker})
		adopt(run.Cycle, tx, t)
	} else if t.Key != change.Key {
		t.ListedAs = &record.Listed{Key: change.Key, Place: record.Place(change.Place)}
		t.HasNewMarkers = t.HasNewMarkers || filedByUs && record.StableKeyIn(m) != t.StableKey
	} else if t.Version == change.Version && t.Place.ID == change.Place.ID && !t.Gone {
		return
	}
	t.Version, t.HasNewMarkers = "", t.HasNewMarkers || change.MarkedComments
	// Another shard's ticket is read only if its comments may name a finding of ours, another ticket may have its id, or status lists it.
	t.NeedsRead = t.NeedsRead || tx.CarriesOurs(t) || t.HasNewMarkers || len(t.Members) == 0 || t.ListedAs != nil || len(t.Attention) > 0
	tx.PutTicket(t, false)
}

// NewTicket starts the record of a ticket. If we filed it, it gets the finding that its marker names.
func NewTicket(run *cycle.TrackerRun, tx *ledger.Tx, got trackers.Ticket) *record.Ticket {
	vacate(run, tx, got)
	t := &record.Ticket{Remote: run.Conn.Remote, ID: got.ID, Key: got.Key, Place: record.Place(got.Place), ByHand: true}
	t.FiledIn, t.StableKey = t.Place.Key(), marker.Key("hand", got.ID)
	if m, ok := ourMarker(run, got.Author, got.Marker); ok && m.Kind == marker.Ticket && m.Finding != "" {
		t.ByHand, t.FiledIn, t.Summary, t.StableKey = false, m.PlaceKey, m.Summary, record.StableKeyIn(m)
		t.Agreed, t.MarkerKey, t.OurLabels = m.Revision, marker.Key(got.Marker), []string{plan.SeverityLabel(m.Severity)}
		t.CommandSet, t.Like, t.Members = m.CommandSet, m.Like, []record.Member{record.MemberIn(m, record.ShownFromStart)}
	}
	watch(tx, run.Conn, t.Place)
	return t
}

// adopt takes over a ticket of ours that the state did not have.
func adopt(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket) {
	for _, m := range t.Members {
		t.MarkDue()
		known := func(old *record.Ticket) bool { return old.Remote == t.Remote && old.Key == t.Key }
		if !slices.ContainsFunc(tx.TicketsOf(tx.Finding(m.Finding)), known) {
			tx.Audit(record.Audit{Event: record.EventCreate, Reason: plan.FoundByMarker, Finding: m.Finding, Ticket: t.Key})
		}
		DropUnnamedJoins(tx, t, m)
		// When a tracker's address changes, its tickets turn up again under the new one.
		for _, link := range tx.Finding(m.Finding).Links {
			if old := ledger.Tickets.At(tx, link.Ticket); old.ID == t.ID && c.Connection(old.Remote, "") == nil {
				forget(tx, old)
			}
		}
	}
}

// adoptStableKey gives a person's ticket the key that our first link on it names. That key
// was made from the ticket's id, which an import may have changed since.
func adoptStableKey(run *cycle.TrackerRun, t *record.Ticket, events []trackers.Event) {
	for _, event := range events {
		if m, ok := ourMarker(run, event.Actor, event.Marker); ok && m.StableKey != "" {
			t.StableKey = m.StableKey
			return
		}
	}
}

// forget deletes a record, and its findings' links to it.
func forget(tx *ledger.Tx, t *record.Ticket) {
	t.Members = nil
	tx.PutTicket(t, false)
	ledger.Tickets.Delete(tx, t.Seq)
}

// storeUnreachable notes that a ticket was deleted, or is out of our account's reach.
func storeUnreachable(tx *ledger.Tx, t *record.Ticket, began time.Time) {
	if !t.Gone {
		t.MarkDue()
		tx.Audit(record.Audit{Event: record.EventTicketGone, Ticket: t.Key})
	}
	// A repeat that the ticket surely never showed gets a ticket of its own, unless it has had one.
	t.Members = slices.DeleteFunc(t.Members, func(m record.Member) bool { return m.How == marker.Join && !m.FromDuplicate && !plan.MayShow(t, m) })
	t.Gone, t.NeedsRead, t.ListedAs, t.HasNewMarkers, t.Read, t.Retry = true, false, nil, false, began, nil
	for _, on := range slices.Clone(t.Members) {
		if on.Leaving == marker.Unlinked || on.Leaving == marker.Refiled { // The operator's command was waiting for its comment.
			TakeOffUntold(tx, t, on.Finding, on.Leaving)
		}
	}
}

// TakeOffUntold takes a finding off a ticket in the state alone, since the ticket cannot take a comment.
// One that is out of reach gets its comment if it ever comes back.
func TakeOffUntold(tx *ledger.Tx, t *record.Ticket, finding string, why marker.Why) {
	on := *t.Member(finding)
	on.Leaving = why
	reason := plan.Departure(t, on).Reason
	t.Drop(finding)
	if t.Gone && plan.MayShow(t, on) {
		t.Dropped = append(t.Dropped, on)
	}
	t.Retry = nil
	t.MarkDue()
	tx.PutTicket(t, false)
	tx.Audit(record.Audit{Event: record.EventUnlinked, Reason: string(reason), Finding: finding, Ticket: t.Key})
}

// neverRead reports whether a record has only what a list, or the reply to a create, said of its ticket.
func neverRead(t *record.Ticket) bool { return t.Read.IsZero() || t.Created.IsZero() }

// StoreTicket updates a record from a read of its own ticket that began at the given time. The caller saves the record.
func StoreTicket(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket, got trackers.Ticket, began time.Time) {
	before, redated := *t, identityOf(run, got).Redated(t)
	relocate(run, tx, t, got)
	entries, first := len(t.Log), neverRead(t)
	changed := t.Version != got.Version || t.Gone || t.NeedsRead || t.Commenting != nil || t.State != got.State || t.Key != got.Key
	StoreFields(run, t, got)
	if first && t.ByHand {
		adoptStableKey(run, t, got.Events)
	}
	if first && !t.ByHand {
		adoptLabels(t, got.Events)
		route, _ := run.Cycle.RouteOf(tx, t)
		setup.CountFiled(tx, route, t.StableKey, t.Created)
		for _, m := range t.Members {
			tx.WakeTickets(tx.Finding(m.Finding)) // Only now can another ticket be known as its duplicate.
		}
	}
	t.Read, t.TimesListed, t.NeedsRead, t.ListedAs, t.HasNewMarkers = began, 0, false, nil, false
	t.Gone, t.FiledHidden = false, false
	storeEvents(run, tx, t, got.Events, redated, first)
	dateClaims(tx, t, &before, got.Events)
	t.Commenting = t.Commenting.Missed(began, run.Conn.IndexLag)
	if changed || len(t.Log) != entries {
		t.MarkDue()
	}
}

// StoreFields updates a record's fields, and works out which of them people have changed.
func StoreFields(run *cycle.TrackerRun, t *record.Ticket, got trackers.Ticket) {
	t.Key, t.URL, t.Place, t.Created, t.Version = got.Key, got.URL, record.Place(got.Place), got.Created.UTC(), got.Version
	t.SetState(got.State)
	if t.ByHand {
		t.TextKeys = record.TextKeys(got)
	}
	t.Labels, t.PeopleEdited, t.TheirTitle = nil, nil, ""
	for _, label := range got.Labels {
		if label = strings.ToLower(label); plan.ManagedLabel(label) {
			t.Labels = append(t.Labels, label)
		}
	}
	m, ok := ourMarker(run, got.Author, got.Marker)
	ours := ok && record.StableKeyIn(m) == t.StableKey
	// A marker that the state has not seen is from an edit of ours whose result was lost.
	newMarker := ours && marker.Key(got.Marker) != t.MarkerKey
	if newMarker {
		t.Agreed, t.MarkerKey = m.Revision, marker.Key(got.Marker)
	}
	for _, field := range plan.Fields {
		value, exists := got.Values[field]
		// Without a baseline to compare with, the checksum in the marker says whether the value is still ours.
		sealed := ours && slices.Contains(got.Sealed, field) && (newMarker || t.Baseline[field] == "")
		switch {
		case !exists:
		case sealed:
			t.SetBaseline(field, value)
		case !t.MatchesBaseline(field, value):
			t.PeopleEdited = append(t.PeopleEdited, field)
		}
	}
	if slices.Contains(t.PeopleEdited, trackers.Title) {
		t.TheirTitle = plan.TitleKey(got.Values[trackers.Title])
	}
}
