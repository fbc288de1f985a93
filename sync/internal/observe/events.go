package observe

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// storeEvents adds to a ticket's log the events that it lacks, and that the planner has a use for.
func storeEvents(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket, events []trackers.Event, redated, firstRead bool) {
	positions := plan.MatchLog(t, events, redated)
	logged := len(t.Log)
	replayOurLabels(run, t, events)
	t.TakenOff, t.PutBack = plan.LabelsTakenOff(events, run.IsUs)
	inbox := plan.NewInbox(t, events, run.IsUs, tx.VerbsEnabled(), firstRead)
	approvers := sync.OnceValue(func() []string {
		route, _ := run.Cycle.RouteOf(tx, t)
		return route.Approvers
	})
	replies := sync.OnceValue(func() *plan.Replies { return inbox.Replies(approvers()) })
	peopleActed := false
	if plan.NoteRewrites(t, events, positions) {
		t.MarkDue()
	}
	for n, event := range events {
		own, comment, end := run.IsUs(event.Actor), event.Kind == trackers.Commented, len(t.Log)
		switch i, known := positions[n], positions[n] != plan.NotLogged; {
		case known && t.Log[i].GroupsUnknown:
			if inGroup, unknown := groupAnswer(run, event.Actor, approvers()); !unknown {
				plan.NoteGroupAnswer(&t.Log[i], inGroup, approvers())
				peopleActed = true
				t.MarkDue()
			}
		case known:
		case own && plan.EndsDeployWait(event):
			e := appendEntry(t, event, time.Time{})
			e.Own, e.Ignored, e.Text = true, true, event.Text
		case changesLabel(event) && (own || strings.ToLower(event.Text) != plan.LabelRetest):
		case comment && own:
			if m, ok := marker.Parse(event.Marker); ok {
				StoreComment(run.Cycle, tx, t, event, m)
			}
		case own:
			appendEntry(t, event, time.Time{}).Own = true
		case comment && (!inbox.ForUs(n) || setup.Listed(run.Conn.IgnoreActors, event.Actor.Login)):
		default:
			e := describeEvent(run, t, inbox, n, approvers())
			if !comment || replies().Admit(n, &e) {
				peopleActed = true
				storePersonsEvent(tx, t, event, e)
				if !firstRead {
					noteFound(run, tx, t, t.Log[len(t.Log)-1])
				}
			}
		}
		if len(t.Log) > end {
			positions[n] = end
		}
	}
	if len(t.Log) == logged {
		plan.ForgetUndone(t, positions)
	} else if !redated {
		plan.PlaceCrossed(t, events, positions, logged)
	}
	if peopleActed && run.Cycle.Effects.Rereads() {
		// What a person did is judged against the findings as they are now.
		for _, m := range t.Members {
			if f := tx.Finding(m.Finding); f.Ours() && !f.Gone {
				f.NeedsHistory = true
				ledger.Findings.Put(tx, f)
			}
		}
		run.Cycle.Advanced()
	}
}

func changesLabel(event trackers.Event) bool {
	return event.Kind == trackers.Labeled || event.Kind == trackers.Unlabeled
}

// replayOurLabels brings OurLabels up to date with those of our own label events that it does not reflect yet.
func replayOurLabels(run *cycle.TrackerRun, t *record.Ticket, events []trackers.Event) {
	count := 0
	for _, event := range events {
		if !changesLabel(event) || !run.IsUs(event.Actor) || !plan.ManagedLabel(strings.ToLower(event.Text)) {
			continue
		}
		count++
		if count > t.LabelEvents {
			t.SetOurLabel(strings.ToLower(event.Text), event.Kind == trackers.Labeled)
		}
	}
	t.LabelEvents = max(t.LabelEvents, count)
}

// adoptLabels takes as ours the labels that no event added, since we created the ticket with them.
func adoptLabels(t *record.Ticket, events []trackers.Event) {
	for _, label := range t.Labels {
		if !slices.ContainsFunc(events, func(e trackers.Event) bool { return e.Kind == trackers.Labeled && strings.EqualFold(e.Text, label) }) {
			t.SetOurLabel(label, true)
		}
	}
}

// appendEntry adds an event to a ticket's log, later than the entry before it and no earlier than notBefore.
func appendEntry(t *record.Ticket, event trackers.Event, notBefore time.Time) *record.Entry {
	at := record.Latest(event.At.UTC().Truncate(time.Microsecond), notBefore)
	if n := len(t.Log); n > 0 {
		at = record.Latest(at, t.Log[n-1].At.Add(time.Microsecond))
	}
	key := t.EntryKey(event.ID)
	if slices.ContainsFunc(t.Log, func(e record.Entry) bool { return e.Key == key }) { // A restored site gives out old ids again.
		key = t.EntryKey(event.ID + " " + event.At.UTC().Format(time.RFC3339Nano))
	}
	t.Log = append(t.Log, record.Entry{Key: key, Kind: event.Kind, At: at, Seen: cycle.Now()})
	return &t.Log[len(t.Log)-1]
}

// describeEvent returns the entry for a person's event, without its key and times.
func describeEvent(run *cycle.TrackerRun, t *record.Ticket, inbox *plan.Inbox, n int, approvers []string) record.Entry {
	e, actor := inbox.Entry(n), inbox.Events[n].Actor
	text, _ := run.Cycle.Config.Redactor.Text(e.Text)
	e.Name, e.Text = shorten(e.Name, 100), shorten(text, 2500)
	e.Team = e.Kind == trackers.Commented && run.Team[cycle.Person{PlaceID: t.Place.ID, Login: e.Login}]
	e.Ignored = setup.Listed(run.Conn.IgnoreActors, e.Login)
	if !e.Ignored && inbox.NeedsRoles(n) {
		e.InGroup, e.GroupsUnknown = groupAnswer(run, actor, approvers)
	}
	return e
}

func storePersonsEvent(tx *ledger.Tx, t *record.Ticket, event trackers.Event, e record.Entry) {
	stored := appendEntry(t, event, time.Time{})
	e.Key, e.At, e.Seen = stored.Key, stored.At, stored.Seen
	*stored = e
	if len(t.Members) > 0 {
		tx.Audit(record.Audit{At: event.At, Event: record.TicketEvent(event.Kind), Actor: e.Login, Finding: t.Members[0].Finding, Ticket: t.Key, Detail: e.Text})
	}
}

// StoreComment logs a comment of ours, just posted or found, and applies what its marker says about the ticket's findings.
func StoreComment(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, event trackers.Event, m marker.Marker) {
	// The comment is dated after the platform's event that it reports. The two clocks differ, and
	// a person's answer to the comment must not look older than that event.
	e := appendEntry(t, event, m.At.Add(time.Microsecond))
	e.Own, e.Marker = true, m.String()
	if t.Commenting != nil && t.Commenting.Cause == m.Cause() {
		t.Commenting = nil
		tx.Audit(record.Audit{At: event.At, Event: record.EventComment, Reason: plan.FoundByMarker, Finding: m.Finding, Ticket: t.Key})
	}
	for _, line := range plan.AuditDecisions(t, m) {
		line.At = event.At
		tx.Audit(line)
	}
	switch m.Kind {
	case marker.Join, marker.Link:
		storeArrival(tx, t, m, e.At)
	case marker.Unlink, marker.Retire:
		storeDeparture(c, tx, t, m)
	case marker.Note:
		if on, lacks := plan.DeletedRepeat(t, m, e.At); lacks {
			t.Members = append(t.Members, on)
		}
		if m.Seen > 0 { // The ticket's text is not ours to write, so a comment has the count. It need not be higher, if findings have left.
			t.Agreed.Seen, t.Agreed.LastSeen = max(t.Agreed.Seen, m.Seen), record.Latest(t.Agreed.LastSeen, m.LastSeen)
		}
	}
}
