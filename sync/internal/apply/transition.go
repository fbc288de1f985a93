package apply

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Transitions changes the status of findings on the platform, as the due tickets call for.
// They go one at a time, since tickets in several trackers can share a finding.
func Transitions(c *cycle.Cycle) {
	var withTransitions []uint64
	var otherShards []string
	unread := map[*cycle.TrackerRun][]uint64{}
	replanEach(c, dueTickets(c), func(p planned) {
		otherShards = append(otherShards, p.OtherShards...)
		if p.unread {
			unread[p.run] = append(unread[p.run], p.Ticket.Seq)
		} else if len(p.Transitions) > 0 {
			withTransitions = append(withTransitions, p.Ticket.Seq)
		}
	})
	for _, seq := range withTransitions {
		c.GiveWay()
		applyTransitions(c, seq)
	}
	usedUp := c.Timer(cycle.ForHistories)
	for _, id := range otherShards {
		if c.GiveWay(); usedUp() {
			break
		}
		observe.ReadOtherShardsFinding(c, id)
	}
	c.EachTracker(func(run *cycle.TrackerRun) { observe.ReadBeforePlanning(run, unread[run]) })
}

// applyTransitions makes a ticket's transitions. Before each, it reads the ticket and the finding, and plans again.
func applyTransitions(c *cycle.Cycle, seq uint64) {
	justRead := ""
	for range maxSteps {
		var p planned
		if c.Platform.Stopped() || !c.Update(func(tx *ledger.Tx) { p = replan(c, tx, seq) }) || len(p.Transitions) == 0 {
			return
		}
		next := p.Transitions[0]
		f := p.Findings[next.Finding]
		var ok bool
		switch {
		case f.Transitioning != nil || c.BackingOff(f.ReadRetry):
		case !p.run.IsFresh(seq, freshForPlatform):
			ok = observe.ReadTickets(p.run, seq)
		case justRead != f.ID:
			ok, justRead = observe.ReadFinding(c, f.Seq), f.ID
		default:
			answered, made := transition(c, next, p.Ticket)
			ok, justRead = answered && (!made || transitionAlike(p)), ""
		}
		if !ok {
			return
		}
	}
}

// transitionAlike makes the plan's further transitions that have the cause of its first, while the ticket's read is fresh and
// their findings prove unchanged. Planning again for each of a thousand repeats would take minutes. It reports false after a failure.
func transitionAlike(p planned) bool {
	c := p.run.Cycle
	for _, next := range p.Transitions[1:] {
		before := p.Findings[next.Finding]
		if next.Marker.Cause() != p.Transitions[0].Marker.Cause() || before.Transitioning != nil || c.BackingOff(before.ReadRetry) ||
			c.Platform.Stopped() || !p.run.IsFresh(p.Ticket.Seq, freshForPlatform) {
			break
		}
		var f *record.Finding
		if !observe.ReadFinding(c, before.Seq) || !c.View(func(tx *ledger.Tx) { f = ledger.Findings.At(tx, before.Seq) }) {
			return false
		}
		if f.Status != before.Status || len(f.History) != len(before.History) || f.Gone || !f.Missing.IsZero() {
			break
		}
		if answered, made := transition(c, next, p.Ticket); !made {
			return answered
		}
	}
	return true
}

// transition makes one transition, for a ticket or, if t is nil, for the finding alone.
// A refusal counts as answered, and not as made.
func transition(c *cycle.Cycle, a plan.Action, t *record.Ticket) (answered, made bool) {
	key := record.TransitionKey(a.Marker)
	line := record.Audit{
		Event: record.EventTransition, Reason: string(a.Reason), Actor: a.Actor, Basis: string(a.Basis),
		Status: string(a.To), Finding: a.Finding, Session: a.Session, Detail: a.Text,
	}
	if t != nil {
		line.Ticket = t.Key
	}
	done := report.Action{Kind: string(plan.Transition), Reason: line.Reason, Tracker: report.Platform, Ticket: line.Ticket, Finding: a.Finding, Status: line.Status}
	var got model.Finding
	err := c.Platform.Attempt(cycle.Write{
		Cause: key,
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			f := tx.Finding(a.Finding)
			f.Transitioning = intent
			ledger.Findings.Put(tx, f)
		},
		Send: func(ctx context.Context) (err error) {
			got, err = c.Effects.Transition(ctx, a.Finding, a.To, marker.Append(a.Text, a.Marker))
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			f := tx.Finding(a.Finding)
			at := c.Client.Now().UTC().Truncate(time.Microsecond)
			reopened := f.Status.Settled() && a.To.Unsettled()
			f.Status, f.Seen, f.Updated, f.SettledByUs = a.To, at, got.Updated, a.To.Settled()
			f.MarkDue()
			f.History = append(f.History, record.Item{Key: key, Status: a.To, At: at, Actor: "findingsync", Reason: a.Text, Marker: a.Marker.String(), Unlisted: true})
			ledger.Findings.Put(tx, f)
			if reopened {
				observe.RecheckIfCopy(c, tx, f)
			}
			observe.ForgetListing(c, tx, f)
			tx.WakeTickets(f)
			tx.Audit(line)
			done.Title, done.Severity = f.Title, f.Severity.String()
		},
	})
	switch {
	case err == nil:
		c.Did(done)
		return true, true
	case setup.Refused(err):
		line.Event, line.Detail = record.EventTransitionRefused, setup.TroubleOf(err).Detail
		storeRefusal(c, a, t, line)
		return true, false
	}
	if trouble := c.Platform.Failed("finding "+a.Finding, err); trouble != nil && t != nil {
		backOff(c, t.Seq, *trouble)
	}
	return false, false
}

// storeRefusal notes that the platform refused a transition, which is then not tried again.
func storeRefusal(c *cycle.Cycle, a plan.Action, t *record.Ticket, line record.Audit) {
	c.Log.Warn("the platform refused a move", "finding", a.Finding, "status", line.Status, "error", line.Detail)
	c.Advanced()
	c.Update(func(tx *ledger.Tx) {
		tx.Audit(line)
		if t == nil {
			f := tx.Finding(a.Finding)
			f.Refused = a.Marker.Cause()
			ledger.Findings.Put(tx, f)
			return
		}
		ledger.Tickets.Change(tx, t.Seq, func(t *record.Ticket) {
			if t.Refused == nil {
				t.Refused = map[string]string{}
			}
			if t.RefusedFor == nil {
				t.RefusedFor = map[string]string{}
			}
			t.RefusedFor[a.Marker.Cause()] = a.Finding
			t.Refused[a.Marker.Cause()], t.RefusedAt = line.Detail, c.Client.Now()
		})
	})
}
