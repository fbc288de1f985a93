package query

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Troubles returns just two parts of the status: what needs attention, and the health of the platform and the trackers.
func Troubles(s *setup.Setup, tx *ledger.Tx) (attention []report.Attention, connections []report.Connection) {
	connections = append(connections, health(s, tx, report.Platform, report.Connection{Name: report.Platform}))
	for _, conn := range s.Connections {
		connections = append(connections, health(s, tx, conn.HealthKey, report.Connection{Name: conn.Name}))
	}
	attention, _ = needsAttention(s, tx)
	return attention, connections
}

// needsAttention returns the oldest things that need attention and the newest of each reason, so that
// no number of old ones hides a new one. It also returns the count of all by reason.
func needsAttention(s *setup.Setup, tx *ledger.Tx) ([]report.Attention, map[string]int) {
	all, counts := append([]report.Attention{}, slices.Concat(s.PlatformTroubles(tx), s.PlaceTroubles(tx), s.ChannelTroubles(tx))...), tx.Counts(ledger.CountAttention)
	for _, a := range all {
		counts[a.Reason]++
	}
	candidates := func(oldest, newest ledger.Index) []uint64 {
		seqs := oldest.List(tx, "", report.OldestListed)
		for reason := range counts {
			seqs = append(seqs, newest.List(tx, ledger.ReasonKey(reason), report.NewestListed)...)
		}
		slices.Sort(seqs)
		return slices.Compact(seqs)
	}
	for _, f := range ledger.Findings.All(tx, candidates(ledger.FindingsTroubled, ledger.FindingsByReason)) {
		all = append(all, findingAttention(f)...)
	}
	for _, t := range ledger.Tickets.All(tx, candidates(ledger.TicketsTroubled, ledger.TicketsByReason)) {
		all = append(all, ticketAttention(tx, t)...)
	}
	for _, session := range ledger.Sessions.All(tx, candidates(ledger.SessionsTroubled, ledger.SessionsByReason)) {
		for _, trouble := range ledger.SessionTroubles(session) {
			all = append(all, setup.Attention("session "+session.ID, trouble))
		}
	}
	return shortList(all), counts
}

// shortList sorts items by age, and keeps the oldest of all and the newest of each reason.
func shortList(all []report.Attention) []report.Attention {
	slices.SortStableFunc(all, func(a, b report.Attention) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Subject, b.Subject))
	})
	kept, newer := []report.Attention{}, map[string]int{}
	for i, a := range slices.Backward(all) {
		if i < report.OldestListed || newer[a.Reason] < report.NewestListed {
			kept = append(kept, a)
		}
		newer[a.Reason]++
	}
	slices.Reverse(kept)
	return kept
}

func findingAttention(f *record.Finding) (all []report.Attention) {
	for _, trouble := range ledger.FindingTroubles(f) {
		a := setup.Attention("finding "+f.ID, trouble)
		a.Title = f.Title
		all = append(all, a)
	}
	return all
}

func ticketAttention(tx *ledger.Tx, t *record.Ticket) (all []report.Attention) {
	for _, trouble := range ledger.TicketTroubles(t) {
		a := setup.Attention(t.Key, trouble)
		a.URL = t.URL
		if len(t.Members) > 0 {
			a.Title = tx.Finding(t.Members[0].Finding).Title
		}
		all = append(all, a)
	}
	return all
}
