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

// absorbEvents adds to a ticket's log the events that it lacks, and that the planner has a use for.
func (l *lane) absorbEvents(tx *ledger.Tx, t *record.Ticket, events []trackers.Event) {
	known := make(map[string]int, len(t.Log))
	for i, e := range t.Log {
		known[e.Key] = i
	}
	labelings, people := 0, false
	for _, event := range events {
		own := l.own(event.Actor)
		label := strings.ToLower(event.Text)
		labeling := event.Kind == trackers.Labeled || event.Kind == trackers.Unlabeled
		if labeling && own && plan.ManagedLabel(label) {
			if labelings++; labelings > t.LabelEvents {
				applied(t, label, event.Kind == trackers.Labeled)
			}
		}
		i, seen := known[marker.Key(t.StableKey, event.ID)]
		switch {
		case seen && event.Kind == trackers.Commented && !t.Log[i].Own:
			t.Log[i].Edited = event.Edited
		case seen || labeling && (own || label != plan.LabelRetest):
		case event.Kind == trackers.Commented && own:
			if m, ok := l.trusted(event.Actor, event.Marker); ok {
				l.absorbComment(tx, t, event, m)
			}
		case event.Kind == trackers.Commented && !l.isCommand(event):
		default:
			e := l.log(t, event, own, time.Time{})
			if people = people || !own; !own && len(t.Members) > 0 {
				tx.Audit(record.Audit{At: event.At, Event: record.TicketEvent(event.Kind), Actor: e.Login, Finding: t.Members[0].Finding, Ticket: t.Key, Detail: e.Text})
			}
		}
	}
	t.LabelEvents = max(t.LabelEvents, labelings)
	if people && !l.cycle.assuming {
		// What a person did is weighed against the findings as they are now.
		for _, m := range t.Members {
			if f := tx.Finding(m.Finding); f.Ours() && !f.Gone {
				f.NeedsHistory = true
				ledger.Findings.Put(tx, f)
			}
		}
		l.cycle.advanced()
	}
}

func (l *lane) isCommand(comment trackers.Event) bool {
	_, ok := plan.ParseCommand(comment.Text)
	return ok && !listed(l.conn.IgnoreActors, comment.Actor.Login)
}

// adoptLabels takes as ours the labels that a ticket of ours was created with, which no event added.
func adoptLabels(t *record.Ticket, events []trackers.Event) {
	for _, label := range t.Labels {
		if !slices.ContainsFunc(events, func(e trackers.Event) bool { return e.Kind == trackers.Labeled && strings.EqualFold(e.Text, label) }) {
			applied(t, label, true)
		}
	}
}

func applied(t *record.Ticket, label string, on bool) {
	if t.OurLabels = slices.DeleteFunc(t.OurLabels, func(l string) bool { return l == label }); on {
		t.OurLabels = append(t.OurLabels, label)
		slices.Sort(t.OurLabels)
	}
}

// log appends an event. Its time is raised past the entry before it, and past
// told, the latest thing that it tells of: two clocks, one of whole seconds,
// must not make what came after our comment look older than its news.
func (l *lane) log(t *record.Ticket, event trackers.Event, own bool, told time.Time) *record.Entry {
	e := record.Entry{
		Key: marker.Key(t.StableKey, event.ID), Kind: event.Kind, Seen: now(), Own: own,
		At: record.Latest(event.At.UTC().Truncate(time.Microsecond), told),
	}
	if n := len(t.Log); n > 0 {
		e.At = record.Latest(e.At, t.Log[n-1].At.Add(time.Microsecond))
	}
	if !own {
		text, _ := l.cycle.Redactor.Text(event.Text)
		e.Login, e.Name, e.Text, e.Edited = event.Actor.Login, shorten(event.Actor.Name, 100), shorten(text, 2500), event.Edited
		e.Ignored = listed(l.conn.IgnoreActors, e.Login)
	}
	t.Log = append(t.Log, e)
	return &t.Log[len(t.Log)-1]
}

// absorbComment takes in a comment of ours, just posted or found, and what its marker says of the ticket's findings.
func (l *lane) absorbComment(tx *ledger.Tx, t *record.Ticket, event trackers.Event, m marker.Marker) {
	e := l.log(t, event, true, m.At.Add(time.Microsecond))
	e.Marker = m.String()
	if t.Commenting != nil && t.Commenting.Cause == m.Cause() {
		t.Commenting = nil
		tx.Audit(record.Audit{At: event.At, Event: record.EventComment, Reason: plan.FoundByMarker, Finding: m.Finding, Ticket: t.Key})
	}
	switch m.Kind {
	case marker.Join, marker.Link:
		if t.ByHand && !slices.ContainsFunc(t.Members, func(on record.Member) bool { return !on.Shown.IsZero() }) {
			// What happened on a ticket before it was linked asks for nothing.
			for i := range t.Log {
				t.Log[i].Ignored = true
			}
			t.Agreed, t.FiledIn = m.Revision, m.PlaceKey
		}
		on := record.Member{Finding: m.Finding, How: m.Kind, Since: m.At, Status: m.Status, Fanout: m.Fanout, Shown: e.At}
		if known := t.Member(m.Finding); known == nil {
			t.Members = append(t.Members, on)
		} else if known.Shown.IsZero() {
			*known = on
		}
	case marker.Unlink:
		t.Drop(m.Finding)
	case marker.Retire:
		t.Members = nil
	}
}
