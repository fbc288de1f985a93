package sync

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// justNow is how old a read of a ticket may be when a write rests on it.
const justNow = 2 * time.Second

// queued is a ticket with writes to make.
type queued struct {
	seq uint64
	// minor is set if they are only edits, which can wait behind a new critical finding.
	minor bool
	rank  int
}

func (c *cycle) queueWrites() {
	for _, l := range c.lanes {
		l.queue = nil
	}
	c.replanEach(c.dueTickets(), func(p planned) {
		if len(p.Writes) > 0 {
			minor := !slices.ContainsFunc(p.Writes, func(a plan.Action) bool {
				return a.Kind != plan.Edit && a.Reason != plan.FindingEdited && a.Reason != plan.Repeat
			})
			p.lane.queue = append(p.lane.queue, queued{seq: p.Ticket.Seq, minor: minor, rank: slices.Index(model.Severities, p.Ticket.Agreed.Severity)})
		}
	})
}

// apply writes to the tracker: changes of state first, then new tickets, the most severe first.
func (l *lane) apply() {
	slices.SortStableFunc(l.queue, func(a, b queued) int { return cmp.Compare(a.rank, b.rank) })
	for _, minor := range []bool{false, true} {
		for i, q := range l.queue {
			if q.minor == minor && l.turn() {
				l.cycle.progress("updating tickets in "+l.name, i, len(l.queue))
				l.write(q.seq)
			}
		}
		if minor {
			l.file(model.Severities[1:])
		} else {
			l.file(model.Severities[:1])
		}
	}
}

// write makes a ticket's writes, each on a fresh read, planning again after each.
func (l *lane) write(seq uint64) {
	c := l.cycle
	var failure *record.Trouble
	defer func() {
		if failure != nil {
			c.backOff(seq, *failure)
		}
	}()
	var confirmed uint64
	for step := range maxSteps {
		var p planned
		c.update(func(tx *ledger.Tx) { p = c.replan(tx, seq) })
		// A ticket that takes no comments, such as a locked one, can still be closed.
		i := slices.IndexFunc(p.Writes, func(a plan.Action) bool { return failure == nil || a.Kind != plan.Comment })
		if i < 0 || p.lane != l || !l.turn() {
			return
		}
		a := p.Writes[i]
		if !c.assuming && (step == 0 || time.Since(l.readAt[seq]) > justNow) {
			if !l.read([]uint64{seq}) {
				return
			}
			continue
		}
		// A twin is given up only for a ticket that is known to be there.
		if elder := p.OlderTickets[a.Finding]; elder != nil && elder.Seq != confirmed {
			if confirmed = elder.Seq; !l.read([]uint64{elder.Seq}) {
				return
			}
			continue
		}
		if trouble, ok := l.permits(p); !ok {
			failure = trouble
			return
		}
		if err := l.perform(p, a); err != nil {
			var proceed bool
			if failure, proceed = l.writeFailed(p, a, err); !proceed {
				return
			}
		}
	}
}

// permits checks the ticket's place as it is now. Without a trouble, a refusal is the line's matter.
func (l *lane) permits(p planned) (*record.Trouble, bool) {
	t := p.Ticket
	got, err := l.inspect(trackers.Destination{Name: t.Place.Name, ID: t.Place.ID, Options: p.Route.Options})
	if err != nil {
		if trouble, own := l.failed(t.Key, err); own {
			return &trouble, false
		}
		return nil, false
	}
	trouble := unfit(got, t.Place.Name, p.Route)
	if trouble != nil {
		l.cycle.fail(t.Key, *trouble)
	}
	return trouble, trouble == nil
}

// writeFailed returns what the ticket is to back off for, and whether its other writes can go on.
func (l *lane) writeFailed(p planned, a plan.Action, err error) (*record.Trouble, bool) {
	if _, ok := err.(evidenceError); ok { //nolint:errorlint // never wrapped
		return nil, false
	}
	trouble, own := l.failed(p.Ticket.Key, err)
	switch {
	case !own:
		return nil, false
	case a.Kind == plan.Comment:
		return &trouble, refusal(err) != nil || unanswered(err)
	case a.Kind == plan.Edit || refusal(err) == nil:
		return &trouble, false
	}
	return nil, l.cycle.update(func(tx *ledger.Tx) {
		ledger.Tickets.Change(tx, p.Ticket.Seq, func(t *record.Ticket) {
			t.Stuck = &record.Stuck{State: a.State, Retry: record.Retry{Trouble: trouble, At: now().Add(refusedFor)}}
		})
	})
}

func (l *lane) perform(p planned, a plan.Action) error {
	c, t := l.cycle, p.Ticket
	target := ref(t, p.Route.Options)
	var w write
	var result func(*ledger.Tx, *record.Ticket)
	switch a.Kind {
	case plan.Comment:
		body, err := c.commentBody(p, a)
		if err != nil {
			return err
		}
		var posted trackers.Event
		w.cause = a.Marker.Cause()
		w.send = func(ctx context.Context) (err error) {
			posted, err = l.tracker.Comment(ctx, target, body, a.Marker.String())
			return err
		}
		result = func(tx *ledger.Tx, t *record.Ticket) {
			posted.Kind = trackers.Commented
			l.absorbComment(tx, t, posted, a.Marker)
		}
	case plan.Edit:
		edit := trackers.Edit{Fields: a.Fields, AddLabels: a.AddLabels, RemoveLabels: a.RemoveLabels}
		if len(a.Fields) > 0 && !c.view(func(tx *ledger.Tx) { edit.Content = c.content(tx, t, t.Members[0], p.Route, a.Revision) }) {
			return errHalted
		}
		var stored trackers.Ticket
		w.send = func(ctx context.Context) (err error) {
			stored, err = l.tracker.Edit(ctx, target, edit)
			return err
		}
		result = func(_ *ledger.Tx, t *record.Ticket) { edited(t, a, edit.Marker, stored) }
	default:
		w.send = func(ctx context.Context) error {
			_, err := l.tracker.SetState(ctx, target, a.State)
			return err
		}
		result = func(_ *ledger.Tx, t *record.Ticket) {
			if t.State, t.Stuck = a.State, nil; a.State == trackers.Duplicate {
				t.State = trackers.NotPlanned
			}
		}
	}
	done := report.Action{Kind: string(a.Kind), Reason: string(a.Reason), Tracker: l.name, Into: t.Place.Name, Ticket: t.Key, Finding: a.Finding, Session: a.Session}
	if len(t.Members) > 0 {
		f := p.Findings[cmp.Or(a.Finding, t.Members[0].Finding)]
		done.Finding, done.Title, done.Severity = f.ID, f.Title, f.Severity.String()
	}
	// An edit or a change of state is safe to repeat after a fresh read, so it keeps no intent.
	w.hold = func(tx *ledger.Tx, intent *record.Intent) {
		ledger.Tickets.Change(tx, t.Seq, func(t *record.Ticket) {
			if t.Version = ""; a.Kind == plan.Comment {
				t.Commenting = intent
			}
		})
		ledger.Feeds.Change(tx, record.FeedKey(t.Remote, t.Place.ID), func(feed *record.Feed) { feed.Active = c.started.UTC() })
	}
	w.done = func(tx *ledger.Tx) {
		t := ledger.Tickets.At(tx, t.Seq)
		result(tx, t)
		tx.PutTicket(t, false)
		tx.Audit(record.Audit{Event: record.EventType(a.Kind), Reason: done.Reason, Finding: done.Finding, Ticket: t.Key, Session: a.Session})
	}
	err := l.attempt(w)
	if err == nil {
		c.did(done)
	}
	return err
}

// edited takes what the tracker stored as the baseline of the fields that were written.
func edited(t *record.Ticket, a plan.Action, mark string, stored trackers.Ticket) {
	t.Agreed, t.OurLabels = a.Revision, a.Labels
	t.Labels = append(slices.DeleteFunc(t.Labels, func(label string) bool { return slices.Contains(a.RemoveLabels, label) }), a.AddLabels...)
	for _, field := range a.Fields {
		if value, ok := stored.Values[field]; ok {
			setBase(t, field, value)
		}
		if field == trackers.Body {
			t.MarkerKey = marker.Key(mark)
		}
	}
}
