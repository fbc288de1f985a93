package undone

import (
	"cmp"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

func platformReads(s *survey) {
	s.add(s.Platform, plan.Undone{Work: plan.ListSessions}, nil) // Every cycle is to list them.
	if !s.Platform.HasDone(plan.ReadFindings) {
		seqs := append(ledger.SessionsChanged.List(s.tx, "", sample), ledger.SessionsDue.Until(s.tx, "", s.Started, sample)...)
		for _, session := range ledger.Sessions.All(s.tx, seqs) {
			if session.Retry == nil {
				s.add(s.Platform, plan.Undone{Work: plan.ReadFindings}, session.DetailsRetry)
			}
		}
		for _, reason := range []plan.Reason{plan.Failing, plan.Rejected} {
			for _, session := range ledger.Sessions.All(s.tx, ledger.SessionsByReason.List(s.tx, ledger.ReasonKey(string(reason)), sample)) {
				s.add(s.Platform, plan.Undone{Work: plan.ReadFindings}, session.Retry)
			}
		}
	}
	for _, f := range ledger.Findings.All(s.tx, ledger.FindingsToRead.Until(s.tx, "", s.now.Add(longestBackOff), sample)) {
		if f.NeedsHistory {
			s.add(s.Platform, plan.Undone{Work: plan.ReadHistories}, f.ReadRetry)
		}
	}
}

// expiries finds the findings that are to be opened because their accepted risk has expired.
func expiries(s *survey) {
	for _, f := range ledger.Findings.All(s.tx, ledger.FindingsDue.Until(s.tx, "", s.Started, sample)) {
		if f.Status == model.AcceptedRisk && len(plan.Finding(s.FindingCase(s.tx, f)).Transitions) > 0 {
			s.add(s.Platform, plan.Undone{Work: plan.Work(plan.Transition)}, nil)
		}
	}
}

// retests finds the sessions that are to be bought or started.
func retests(s *survey) {
	var orders []*plan.RetestOrder
	tickets := map[uint64]*record.Ticket{}
	for _, t := range ledger.Tickets.All(s.tx, ledger.TicketsPendingRetest.List(s.tx, "", ledger.NoLimit)) {
		if order := plan.Ticket(s.TicketCase(s.tx, t)).Order; order != nil && s.RunFor(s.tx, t) != nil {
			orders, tickets[t.Seq] = append(orders, order), t
		}
	}
	if len(orders) == 0 {
		return
	}
	for _, batch := range plan.Batches(orders, s.Spending(s.tx), s.Config.Defaults.Retest.MaxPerDay, s.Started) {
		t := tickets[batch.Orders[0].Ticket]
		if batch.Wait == "" && !plan.WaitsForAccount(t.PendingRetest.Wait) {
			s.add(s.Platform, plan.Undone{Work: plan.Work(plan.CreateSession), Held: heldByTracker(s, t)}, t.PendingRetest.Retry)
		}
	}
	for _, order := range orders {
		if plan.StartIsDue(order, s.Started) {
			s.add(s.Platform, plan.Undone{Work: plan.Work(plan.StartSession), Held: heldByTracker(s, tickets[order.Ticket])}, cmp.Or(order.Session.Retest.StartRetry, order.Session.Retest.Blocked))
		}
	}
}

// trims finds the waiting sessions that still name a finding whose claim was withdrawn.
func trims(s *survey) {
	for _, session := range ledger.Sessions.All(s.tx, ledger.SessionsLive.List(s.tx, "", sample)) {
		// A platform may allow no change to a scope. The session is then listed for a person.
		if !session.AwaitsStart() || plan.IsLasting(session.Retry) {
			continue
		}
		if _, all := setup.StillWanted(s.tx, session); !all {
			s.add(s.Platform, plan.Undone{Work: plan.Work(plan.TrimSession)}, session.Retry)
		}
	}
}

// notes finds whether the projects' notes are out of date. Most cycles leave them alone on purpose.
func notes(s *survey) {
	point, _ := ledger.Checkpoints.Get(s.tx, ledger.PlatformCheckpoint)
	if s.Config.Platform.Notes && point.NotesConfig != s.Config.Digest {
		s.add(s.Platform, plan.Undone{Work: plan.Work(plan.WriteNote), Held: s.NotesChecked.Before(s.Started)}, nil)
	}
}
