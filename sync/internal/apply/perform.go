package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// evidenceTries is how often a session's evidence is asked for before a comment goes without it.
const evidenceTries = 5

// ticketWrite is what differs between the kinds of write to a ticket.
type ticketWrite struct {
	send func(context.Context, cycle.TrackerWriter, trackers.Ref) error
	// store puts the result of a successful send in the ticket's record.
	store func(*ledger.Tx, *record.Ticket)
}

// perform makes one planned write to a ticket.
func perform(p planned, a plan.Action) error {
	c, t := p.run.Cycle, p.Ticket
	w, err := prepare(p, a)
	if err != nil {
		return err
	}
	done := report.Action{Kind: string(a.Kind), Reason: string(a.Reason), Tracker: p.run.Name, Into: t.Place.Name, Ticket: t.Key, Finding: a.Finding, Session: a.Session, Detail: a.Why}
	if len(t.Members) > 0 {
		f := p.Findings[cmp.Or(a.Finding, t.Members[0].Finding)]
		done.Finding, done.Title, done.Severity = f.ID, f.Title, f.Severity.String()
	}
	link, isLink := linkEntry(p.run, t, a.Marker)
	err = p.run.Attempt(cycle.Write{
		Cause: a.Marker.Cause(),
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			ledger.Tickets.Change(tx, t.Seq, func(t *record.Ticket) {
				t.Version = ""
				// An edit or a change of state is safe to repeat after a fresh read, so it keeps no intent.
				if a.Kind == plan.Comment {
					t.Commenting = intent
				}
			})
			tx.MarkActive(t.Remote, t.Place, c.Started)
			if isLink {
				ledger.LastLinks.Put(tx, link.Link, link.Sent)
				storePlacing(tx, link)
			} else if a.Marker.Why == marker.Split {
				knowLinksEnded(p.run, tx, t, a.Marker)
			}
		},
		Send: func(ctx context.Context) error {
			if isLink {
				addToMemo(c, link)
			}
			return w.send(ctx, c.Effects.Tracker(p.run.Conn), t.Ref(p.Route.Options))
		},
		StoreResult: func(tx *ledger.Tx) {
			t := ledger.Tickets.At(tx, t.Seq)
			w.store(tx, t)
			tx.PutTicket(t, false)
			tx.Audit(record.Audit{Event: record.EventType(a.Kind), Reason: done.Reason, Finding: done.Finding, Ticket: t.Key, Session: a.Session, Detail: a.Why})
		},
	})
	if err == nil {
		c.Did(done)
	}
	return err
}

func prepare(p planned, a plan.Action) (ticketWrite, error) {
	switch a.Kind {
	case plan.Comment:
		return prepareComment(p, a)
	case plan.Edit:
		return prepareEdit(p, a)
	case plan.Close, plan.Reopen:
		return prepareSetState(p, a), nil
	default:
		return ticketWrite{}, fmt.Errorf("the action %q is no write to a ticket; report this as a bug", a.Kind)
	}
}

func prepareSetState(p planned, a plan.Action) ticketWrite {
	state := a.State
	return ticketWrite{
		send: func(ctx context.Context, tracker cycle.TrackerWriter, ref trackers.Ref) (err error) {
			if a.Original != nil && a.Original.Remote == p.Ticket.Remote {
				_, err = tracker.CloseAsDuplicate(ctx, ref, a.Original.Ref(nil))
			} else {
				_, err = tracker.SetState(ctx, ref, state)
			}
			return err
		},
		store: func(_ *ledger.Tx, t *record.Ticket) {
			t.Stuck = nil
			t.SetState(state)
			if state == trackers.Duplicate { // Trackers report such a close as NotPlanned.
				t.State = trackers.NotPlanned
			}
		},
	}
}

func prepareEdit(p planned, a plan.Action) (ticketWrite, error) {
	c := p.run.Cycle
	edit := trackers.Edit{Fields: a.Fields, AddLabels: a.AddLabels, RemoveLabels: a.RemoveLabels}
	if a.EditsFields() && !c.View(func(tx *ledger.Tx) { edit.Content = c.Content(tx, p.Ticket, p.Ticket.Members[0], p.Route, a.Revision) }) {
		return ticketWrite{}, cycle.ErrHalted
	}
	var stored trackers.Ticket
	return ticketWrite{
		send: func(ctx context.Context, tracker cycle.TrackerWriter, ref trackers.Ref) (err error) {
			stored, err = tracker.Edit(ctx, ref, edit)
			return err
		},
		store: func(_ *ledger.Tx, t *record.Ticket) {
			t.Agreed, t.OurLabels = a.Revision, a.Labels
			t.Labels = slices.DeleteFunc(t.Labels, func(label string) bool { return slices.Contains(a.RemoveLabels, label) })
			t.Labels = append(t.Labels, a.AddLabels...)
			for _, field := range a.Fields {
				// A tracker may alter what it is sent, so the baseline is the value that it stored.
				if value, ok := stored.Values[field]; ok {
					t.SetBaseline(field, value)
				}
				if field == trackers.Body {
					t.MarkerKey = marker.Key(edit.Marker)
				}
			}
		},
	}, nil
}

func prepareComment(p planned, a plan.Action) (ticketWrite, error) {
	body, err := commentBody(p, a)
	var posted trackers.Event
	return ticketWrite{
		send: func(ctx context.Context, tracker cycle.TrackerWriter, ref trackers.Ref) (err error) {
			posted, err = tracker.Comment(ctx, ref, body, a.Marker.String())
			if err == nil || !setup.Classify(err, trackers.Unknown).Intercepted {
				return err
			}
			if shorter := plan.WithoutProof(p.Ticket, a); shorter != nil {
				posted, err = tracker.Comment(ctx, ref, shorter, a.Marker.String())
			}
			return err
		},
		store: func(tx *ledger.Tx, t *record.Ticket) {
			posted.Kind, t.CommentRetry = trackers.Commented, nil
			observe.StoreComment(p.run.Cycle, tx, t, posted, a.Marker)
		},
	}, err
}

// commentBody returns a planned comment, with the finding's details and the evidence that it is to show.
func commentBody(p planned, a plan.Action) (trackers.Document, error) {
	c := p.run.Cycle
	body := trackers.Document{a.Say}
	if len(a.Notify) > 0 {
		mentions, err := mentionApprovers(p, a.Notify)
		if err != nil {
			return nil, err
		}
		body = append(body, trackers.Section{mentions})
	}
	addDetails := func(tx *ledger.Tx) {
		body = append(body, compose.Details(c.Material(tx, p.Findings[a.Details], p.Route))...)
	}
	if a.Details != "" && !c.View(addDetails) {
		return nil, cycle.ErrHalted
	}
	if a.Evidence == nil {
		return body, nil
	}
	events, err := c.Effects.Evidence(c, a.Evidence.Session)
	if err == nil {
		return append(body, compose.Evidence(a.Evidence.Select(events), c.Config.Redactor, p.Route.Summary)...), nil
	}
	switch trouble := c.Platform.Failed("session "+a.Evidence.Session, err); {
	case trouble == nil:
	case setup.Refused(err) || p.Ticket.Retry.Count() >= evidenceTries:
		return append(body, trackers.Section{compose.Say("The session's evidence could not be read; see it on the pentest platform.")}), nil
	default:
		backOff(c, p.Ticket.Seq, *trouble)
	}
	return nil, cycle.ErrSkipped
}
