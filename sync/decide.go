package sync

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxSteps bounds the work on one ticket in one round.
	maxSteps = 400
	// recently is how old a read of a ticket may be when a move or a retest rests on it.
	recently = 30 * time.Second
)

// planned is a ticket with its plan.
type planned struct {
	plan.Case
	plan.Outcome
	lane *lane
	// unread says that the ticket must be read before it can be planned.
	unread bool
}

// replan plans a ticket, and stores with it all of the plan that needs no request.
func (c *cycle) replan(tx *ledger.Tx, seq uint64) (p planned) {
	t := ledger.Tickets.At(tx, seq)
	if t == nil {
		return p
	}
	defer ledger.Tickets.Put(tx, t)
	p.Ticket, p.lane = t, c.laneOf(tx, t)
	switch {
	case p.lane == nil:
		t.Due, t.PendingRetest, t.Retry, t.NeedsRead = time.Time{}, nil, nil, false
		t.Attention = keepSince(c.orphaned(tx, t), t.Attention)
		return p
	case c.holds(t.Retry):
		t.Due = t.Retry.At
		return p
	case t.NeedsRead || t.Read.IsZero() && c.carriesOurs(tx, t) || t.Commenting != nil && !t.Gone && !t.Commenting.NextSearch(p.lane.conn.IndexLag).After(c.started):
		p.unread = p.lane.readAt[seq].IsZero() || t.NeedsRead
		t.MarkDue()
		if p.unread {
			return p
		}
	}
	p.Case = c.ticketCase(tx, t)
	p.Outcome = plan.Ticket(p.Case)
	for i := range t.Log {
		t.Log[i].Ignored = t.Log[i].Ignored || slices.Contains(p.IgnoredClaims, t.Log[i].Key)
	}
	p.Writes = slices.DeleteFunc(p.Writes, func(a plan.Action) bool {
		if !a.NeedsRequest() {
			t.Agreed, t.OurLabels = a.Revision, a.Labels
		}
		// Until a comment with no answer is found or given up, any other might repeat it.
		return !a.NeedsRequest() || a.Kind == plan.Comment && t.Commenting != nil
	})
	c.keep(t, &p)
	return p
}

// keep stores a plan's standing results in its ticket.
func (c *cycle) keep(t *record.Ticket, p *planned) {
	if t.Due = p.Wake; t.Commenting != nil && !t.Gone {
		t.Due = record.Earliest(t.Due, t.Commenting.NextSearch(p.lane.conn.IndexLag))
	}
	if p.Incomplete {
		return
	}
	t.Attention, t.Unsettled = keepSince(p.Attention, t.Attention), p.Unsettled
	if len(p.Transitions)+len(p.Writes) > 0 {
		t.MarkDue()
	} else if t.Commenting == nil || t.Gone {
		t.Retry = nil
	}
	if len(p.Transitions) > 0 {
		if p.Order == nil {
			return
		}
	} else if !slices.ContainsFunc(p.Attention, func(t record.Trouble) bool { return t.Reason == string(plan.NoTransition) }) {
		t.Stuck = nil
	}
	if p.Order == nil {
		t.PendingRetest = nil
	} else if t.PendingRetest == nil || t.PendingRetest.Claim != p.Order.Claim || p.Order.Session != nil {
		t.PendingRetest = &record.PendingRetest{Claim: p.Order.Claim}
	}
}

func (c *cycle) carriesOurs(tx *ledger.Tx, t *record.Ticket) bool {
	return slices.ContainsFunc(t.Members, func(m record.Member) bool { return tx.Finding(m.Finding).Ours() })
}

func (c *cycle) orphaned(tx *ledger.Tx, t *record.Ticket) []record.Trouble {
	if !slices.ContainsFunc(t.Members, func(m record.Member) bool { return tx.Finding(m.Finding).Status.Unsettled() }) {
		return nil
	}
	return []record.Trouble{{Reason: string(plan.NoConnection), Detail: "no tracker in the config has this ticket's address any more", Remedy: "put the connection back, or run `findingsync refile`"}}
}

// replanEach plans tickets, a page to a commit.
func (c *cycle) replanEach(seqs []uint64, visit func(planned)) {
	for chunk := range slices.Chunk(seqs, page) {
		if c.over() {
			return
		}
		c.update(func(tx *ledger.Tx) {
			for _, seq := range chunk {
				if p := c.replan(tx, seq); p.Ticket != nil && p.lane != nil {
					visit(p)
				}
			}
		})
	}
}

func (c *cycle) dueTickets() []uint64 {
	return c.list(func(tx *ledger.Tx) []uint64 { return ledger.TicketsDue.Until(tx, "", time.Now(), ledger.NoLimit) })
}

// decide makes the moves on the platform that due tickets call for.
func (c *cycle) decide() {
	var moving []uint64
	var others []string
	unread := map[*lane][]uint64{}
	c.replanEach(c.dueTickets(), func(p planned) {
		if others = append(others, p.OtherShards...); p.unread {
			unread[p.lane] = append(unread[p.lane], p.Ticket.Seq)
		} else if len(p.Transitions) > 0 {
			moving = append(moving, p.Ticket.Seq)
		}
	})
	for _, seq := range moving {
		c.settle(seq)
	}
	for _, id := range others {
		c.askElsewhere(id)
	}
	c.eachLane(func(l *lane) {
		began := time.Now()
		for chunk := range slices.Chunk(unread[l], l.perRead()) {
			if time.Since(began) < c.budget/4 && l.read(chunk) {
				c.advanced()
			}
		}
	})
}

// settle makes a ticket's moves, each on a recent read of the ticket and a fresh one of its finding.
func (c *cycle) settle(seq uint64) {
	fresh := ""
	for range maxSteps {
		var p planned
		if c.platform.closed() || !c.update(func(tx *ledger.Tx) { p = c.replan(tx, seq) }) || len(p.Transitions) == 0 {
			return
		}
		move := p.Transitions[0]
		f := p.Findings[move.Finding]
		var ok bool
		switch {
		case f.Transitioning != nil || c.holds(f.ReadRetry):
		case time.Since(p.lane.readAt[seq]) > recently && !c.assuming:
			ok = p.lane.read([]uint64{seq})
		case fresh != f.ID:
			ok, fresh = c.readFindings([]uint64{f.Seq}, true), f.ID
		default:
			ok, fresh = c.move(move, p.Ticket), ""
		}
		if !ok {
			return
		}
	}
}

// move makes one transition. It reports whether the platform answered, if only with a refusal.
func (c *cycle) move(a plan.Action, t *record.Ticket) bool {
	key := record.TransitionKey(a.Marker)
	line := record.Audit{Event: record.EventTransition, Reason: string(a.Reason), Actor: a.Actor, Basis: string(a.Basis), Status: string(a.To), Finding: a.Finding, Session: a.Session, Detail: a.Text}
	if t != nil {
		line.Ticket = t.Key
	}
	done := report.Action{Kind: string(plan.Transition), Reason: line.Reason, Tracker: report.Platform, Ticket: line.Ticket, Finding: a.Finding, Status: line.Status}
	var got model.Finding
	err := c.platform.attempt(write{
		cause: key,
		hold: func(tx *ledger.Tx, intent *record.Intent) {
			f := tx.Finding(a.Finding)
			f.Transitioning = intent
			ledger.Findings.Put(tx, f)
		},
		send: func(ctx context.Context) (err error) {
			got, err = c.platform.writer.Transition(ctx, a.Finding, a.To, marker.Append(a.Text, a.Marker))
			return err
		},
		done: func(tx *ledger.Tx) {
			f := tx.Finding(a.Finding)
			at := c.client.Now().UTC().Truncate(time.Microsecond)
			f.Status, f.Seen, f.Updated = a.To, at, got.Updated
			f.MarkDue()
			f.History = append(f.History, record.Item{Key: key, Status: a.To, At: at, Actor: "findingsync", Reason: a.Text, Marker: a.Marker.String(), Unlisted: true})
			ledger.Findings.Put(tx, f)
			c.distrustList(tx, f)
			tx.WakeTickets(f)
			tx.Audit(line)
			done.Title, done.Severity = f.Title, f.Severity.String()
		},
	})
	if err == nil {
		c.did(done)
		return true
	}
	if e := refusal(err); e != nil {
		line.Event, line.Detail = record.EventTransitionRefused, e.Op+": "+e.Detail
		c.refuse(a, t, line)
		return true
	}
	if trouble, own := c.platform.failed("finding "+a.Finding, err); own && t != nil {
		c.backOff(t.Seq, trouble)
	}
	return false
}

// refuse stores the platform's refusal of a move. It is an answer, and the move is not tried again.
func (c *cycle) refuse(a plan.Action, t *record.Ticket, line record.Audit) {
	c.engine.options.Log.Warn("the platform refused a move", "finding", a.Finding, "status", line.Status, "error", line.Detail)
	c.advanced()
	c.update(func(tx *ledger.Tx) {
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
			t.Refused[a.Marker.Cause()] = line.Detail
		})
	})
}

func (c *cycle) backOff(ticket uint64, trouble record.Trouble) {
	c.update(func(tx *ledger.Tx) {
		ledger.Tickets.Change(tx, ticket, func(t *record.Ticket) {
			t.Retry = t.Retry.Again(trouble, now())
			t.Due = t.Retry.At
		})
	})
}
