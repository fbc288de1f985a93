package undone

import (
	"cmp"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func trackerReads(s *survey, run *cycle.TrackerRun) {
	if run.Unavailable() {
		s.add(run.Remote, plan.Undone{Work: plan.ListTickets}, nil)
	}
	if !run.HasDone(plan.ListTickets) {
		for _, feed := range ledger.Feeds.All(s.tx, run.Conn.Remote+"/") {
			_, tried := run.Polled[feed.Place.ID]
			if feed.Retry != nil && (tried || s.BackingOff(feed.Retry)) && s.Connection(feed.Remote, feed.Connection) == run.Conn {
				s.add(run.Remote, plan.Undone{Work: plan.ListTickets, Shared: true}, feed.Retry)
			}
		}
	}
	for _, t := range ledger.Tickets.All(s.tx, ledger.TicketsToRead.List(s.tx, run.Conn.Remote+"/", sample)) {
		if s.RunFor(s.tx, t) == run && !failedOnPlatform(t) {
			s.add(run.Remote, plan.Undone{Work: plan.ReadTickets}, t.Retry)
		}
	}
}

// backlogs finds the tickets that are to be filed, whatever keeps them from it.
func backlogs(s *survey, run *cycle.TrackerRun) {
	create := plan.Work(plan.Create)
	if run.HasDone(create) {
		return
	}
	held, gap := s.WaitsForOthers(s.tx, run.Conn), s.Gap(s.tx)
	for key := range s.Backlogs(s.tx, run.Conn) {
		d, _ := ledger.Destinations.Get(s.tx, key)
		feed, _ := ledger.Feeds.Get(s.tx, record.FeedKey(d.Remote, d.Place.ID))
		seqs := append(ledger.FindingsCreating.List(s.tx, d.Remote+d.Place.Key(), sample), ledger.FindingsBacklog.List(s.tx, key+"\x00", sample)...)
		for _, f := range ledger.Findings.All(s.tx, seqs) {
			want := f.Want(key)
			if want == nil || want.Creating == nil && s.Backlog(s.tx, f, *want).QuotaLeft <= 0 {
				continue
			}
			ofPlace := cmp.Or(d.Blocker(want.Route), feed.Retry)
			s.add(run.Remote, plan.Undone{Work: create, Shared: ofPlace != nil, Held: held || gap.Holds(f)}, cmp.Or(ofPlace, want.Retry))
		}
	}
}

// dueTickets finds the writes that tickets call for, to their trackers and to the platform.
func dueTickets(s *survey) {
	for _, t := range ledger.Tickets.All(s.tx, ledger.TicketsDue.Until(s.tx, "", s.now.Add(longestBackOff), ledger.NoLimit)) {
		run := s.RunFor(s.tx, t)
		if run == nil || cmp.Or(t.Retry, t.CommentRetry, t.EditRetry, t.LabelRetry) == nil && t.Due.After(s.Started) {
			continue
		}
		onPlatform, onTracker := (*record.Retry)(nil), t.Retry
		if failedOnPlatform(t) {
			onPlatform, onTracker = t.Retry, nil
		}
		out := plan.Ticket(s.TicketCase(s.tx, t))
		if len(out.Transitions) > 0 {
			s.add(s.Platform, plan.Undone{Work: plan.Work(plan.Transition), Held: heldByTracker(s, t)}, onPlatform)
		}
		for _, w := range plan.DueWrites(t, out) {
			retry := cmp.Or(w.Retry, onTracker)
			if w.Evidence != nil && retry == nil && (onPlatform != nil || s.Platform.Unavailable()) {
				s.add(s.Platform, plan.Undone{Work: plan.ReadEvidence}, onPlatform)
			} else {
				s.add(run.Remote, plan.Undone{Work: plan.Work(w.Kind), Held: onPlatform != nil}, retry)
			}
		}
	}
}

func failedOnPlatform(t *record.Ticket) bool { return t.Retry != nil && t.Retry.Platform }

// heldByTracker reports whether a ticket cannot be read again, as it must be before the platform is written to on its word.
func heldByTracker(s *survey, t *record.Ticket) bool {
	return s.RunFor(s.tx, t).Unavailable() || t.Retry != nil && !t.Retry.Platform
}
