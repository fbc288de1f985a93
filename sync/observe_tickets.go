package sync

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// trusted returns a marker if our own account put it there. A clone, a quote or a forgery has another author.
func (l *lane) trusted(author trackers.Actor, line string) (marker.Marker, bool) {
	m, ok := marker.Parse(line)
	return m, ok && l.own(author)
}

// absorbChange notes that a ticket has moved, and adopts it if it is ours and unknown.
func (l *lane) absorbChange(tx *ledger.Tx, change trackers.Change) {
	t := ledger.Tickets.Get(tx, ledger.TicketID(l.conn.remote, change.ID))
	if t == nil {
		m, ok := l.trusted(change.Author, change.Marker)
		if ours := ok && m.Kind == marker.Ticket; !ours && !change.MarkedComments {
			return
		}
		t = l.newTicket(tx, change.ID, change.Key, change.Place, change.Author, change.Marker)
		l.adopted(tx, t)
	} else if t.Version == change.Version && !t.Gone {
		return
	}
	// Another shard's ticket is read only if its comments may name a finding of ours.
	t.HasNewMarkers = t.HasNewMarkers || change.MarkedComments
	t.Version, t.NeedsRead = "", t.NeedsRead || l.cycle.carriesOurs(tx, t) || t.HasNewMarkers || len(t.Members) == 0
	tx.PutTicket(t, false)
}

// newTicket starts the record of a ticket, with the finding that its own marker names.
func (l *lane) newTicket(tx *ledger.Tx, id, key string, place trackers.Place, author trackers.Actor, line string) *record.Ticket {
	t := &record.Ticket{Remote: l.conn.remote, ID: id, Key: key, Place: record.Place(place), ByHand: true, StableKey: marker.Key("hand", id)}
	t.FiledIn = t.Place.Key()
	if m, ok := l.trusted(author, line); ok && m.Kind == marker.Ticket && m.Finding != "" {
		t.ByHand, t.FiledIn, t.Summary, t.StableKey = false, m.PlaceKey, m.Summary, birth(m.Finding, m.PlaceKey)
		t.Agreed, t.MarkerKey, t.OurLabels = m.Revision, marker.Key(line), []string{plan.SeverityLabel(m.Severity)}
		t.Members = []record.Member{{Finding: m.Finding, How: m.Kind, Since: m.At, Status: m.Status, Fanout: m.Fanout, Shown: record.ShownFromStart}}
	}
	watch(tx, l.conn, t.Place, false)
	return t
}

// birth names a ticket of ours by what it was filed for, which is known before it exists.
func birth(finding, home string) string { return marker.Key(finding, home) }

// adopted is for a ticket of ours that the state did not have.
func (l *lane) adopted(tx *ledger.Tx, t *record.Ticket) {
	for _, m := range t.Members {
		t.MarkDue()
		tx.Audit(record.Audit{Event: record.EventCreate, Reason: plan.FoundByMarker, Finding: m.Finding, Ticket: t.Key})
		// When a tracker's address changes, its tickets turn up again under the new one.
		for _, link := range tx.Finding(m.Finding).Links {
			if old := ledger.Tickets.At(tx, link.Ticket); old.ID == t.ID && l.cycle.connection(old.Remote, "") == nil {
				forget(tx, old)
			}
		}
	}
}

func forget(tx *ledger.Tx, t *record.Ticket) {
	t.Members = nil
	tx.PutTicket(t, false)
	ledger.Tickets.Delete(tx, t.Seq)
}

// read reads tickets fresh, and reports whether all were read.
func (l *lane) read(seqs []uint64) (complete bool) {
	c := l.cycle
	if c.assuming && !slices.ContainsFunc(seqs, func(seq uint64) bool { return l.readAt[seq].IsZero() }) {
		return true
	}
	if l.closed() || !l.identify() {
		return false
	}
	var refs []trackers.Ref
	var tickets []*record.Ticket
	c.view(func(tx *ledger.Tx) {
		tickets = ledger.Tickets.All(tx, seqs)
		for _, t := range tickets {
			route, _ := c.routeOf(tx, t)
			refs = append(refs, ref(t, route.Options))
		}
	})
	began := now()
	results, err := l.tracker.Get(c.ctx, refs)
	if err != nil {
		results = slices.Repeat([]trackers.Result{{Err: err}}, len(refs))
	}
	troubles := l.troubles(results, func(i int) string { return tickets[i].Key })
	complete = true
	return c.update(func(tx *ledger.Tx) {
		for i, result := range results {
			t := ledger.Tickets.At(tx, tickets[i].Seq)
			switch complete = complete && result.Err == nil; {
			case t == nil:
				continue
			case troubles[i] != nil:
				t.Retry, t.NeedsRead = t.Retry.Again(*troubles[i], now()), true
			case result.Err != nil:
				continue
			case result.Gone:
				l.absorbGone(tx, t, began)
			default:
				l.absorbTicket(tx, t, result.Ticket, began)
			}
			if result.Err == nil {
				l.readAt[t.Seq] = time.Now()
			}
			tx.PutTicket(t, false)
		}
	}) && complete
}

// troubles takes in the failures among results, and returns those that are the tickets' own.
// One error that stands for a whole call is reported once.
func (l *lane) troubles(results []trackers.Result, subject func(int) string) []*record.Trouble {
	troubles := make([]*record.Trouble, len(results))
	for i, result := range results {
		switch {
		case result.Err == nil:
			l.worked()
		case i > 0 && result.Err == results[i-1].Err: //nolint:errorlint // the very same error
			troubles[i] = troubles[i-1]
		default:
			if trouble, own := l.failed(subject(i), result.Err); own {
				troubles[i] = &trouble
			}
		}
	}
	return troubles
}

func ref(t *record.Ticket, options any) trackers.Ref {
	return trackers.Ref{ID: t.ID, Key: t.Key, Place: trackers.Place(t.Place), Options: options}
}

func (l *lane) absorbGone(tx *ledger.Tx, t *record.Ticket, began time.Time) {
	if !t.Gone {
		t.MarkDue()
		tx.Audit(record.Audit{Event: record.EventTicketGone, Ticket: t.Key})
	}
	// A repeat that the ticket never showed gets a ticket of its own.
	t.Members = slices.DeleteFunc(t.Members, func(m record.Member) bool { return m.How == marker.Join && m.Shown.IsZero() })
	t.Gone, t.NeedsRead, t.HasNewMarkers, t.Read, t.Retry = true, false, false, began, nil
}

func (l *lane) absorbTicket(tx *ledger.Tx, t *record.Ticket, got trackers.Ticket, began time.Time) {
	if got.ID != t.ID {
		if other := ledger.Tickets.Get(tx, ledger.TicketID(t.Remote, got.ID)); other != nil {
			forget(tx, other) // the same ticket, adopted where it went
		}
		t.ID = got.ID
	}
	if t.Place.ID != got.Place.ID {
		tx.Audit(record.Audit{Event: record.EventTicketMoved, Ticket: got.Key, Detail: "from " + t.Key})
		watch(tx, l.conn, record.Place(got.Place), false)
	}
	entries := len(t.Log)
	changed := t.Version != got.Version || t.Gone || t.NeedsRead || t.Commenting != nil || t.State != got.State || t.Key != got.Key
	l.absorbFields(t, got)
	if t.Read.IsZero() && !t.ByHand {
		adoptLabels(t, got.Events)
		route, _ := l.cycle.routeOf(tx, t)
		countFiled(tx, route, t.StableKey, t.Created)
	}
	t.Read, t.NeedsRead, t.HasNewMarkers, t.Gone = began, false, false, false
	l.absorbEvents(tx, t, got.Events)
	t.Commenting = t.Commenting.Missed(began, l.conn.IndexLag)
	if changed || len(t.Log) > entries {
		t.MarkDue()
	}
}

// absorbFields takes in a ticket as it stands, and works out which fields people have changed.
func (l *lane) absorbFields(t *record.Ticket, got trackers.Ticket) {
	t.Key, t.URL, t.Place, t.Created, t.Version, t.State = got.Key, got.URL, record.Place(got.Place), got.Created.UTC(), got.Version, got.State
	t.Labels = nil
	for _, label := range got.Labels {
		if label = strings.ToLower(label); plan.ManagedLabel(label) {
			t.Labels = append(t.Labels, label)
		}
	}
	m, ok := l.trusted(got.Author, got.Marker)
	ours := ok && birth(m.Finding, m.PlaceKey) == t.StableKey
	// A marker that the state has not seen is from an edit of ours whose result was lost.
	unseen := ours && marker.Key(got.Marker) != t.MarkerKey
	if t.PeopleEdited = nil; unseen {
		t.Agreed, t.MarkerKey = m.Revision, marker.Key(got.Marker)
	}
	for _, field := range plan.Fields {
		value, exists := got.Values[field]
		switch sealed := ours && slices.Contains(got.Sealed, field) && (unseen || t.Baseline[field] == ""); {
		case !exists:
		case sealed || t.Baseline[field] == fingerprint(value):
			setBase(t, field, value)
		default:
			t.PeopleEdited = append(t.PeopleEdited, field)
		}
	}
}

func fingerprint(value string) string { return marker.Key(value)[:10] }

func setBase(t *record.Ticket, field trackers.Field, value string) {
	if t.Baseline == nil {
		t.Baseline = map[trackers.Field]string{}
	}
	t.Baseline[field] = fingerprint(value)
}
