package setup

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// maxMerges bounds how far a chain of merges is followed.
const maxMerges = 20

// Successor returns the ticket that a ticket is being merged into, or has been, or nil.
func Successor(tx *ledger.Tx, t *record.Ticket) *record.Ticket {
	if len(t.Members) > 0 {
		first := t.Members[0]
		for _, other := range ticketsBeside(tx, t, first, tx.Finding(first.Finding)) {
			if plan.MergedInto(other, t, first.Finding) {
				return other
			}
		}
	} else if m, merged := plan.MergedAway(t); merged {
		if link := tx.Finding(m.Finding).LinkIn(t.Home()); link != nil {
			return ledger.Tickets.At(tx, link.Ticket)
		}
	}
	return nil
}

// Merging gathers what decides whether from may be merged into the ticket that a person has named, which may be nil.
func Merging(s *Setup, tx *ledger.Tx, from *record.Ticket, name string, named *record.Ticket) plan.Merging {
	m := plan.Merging{From: BugOn(tx, from), Name: name, Named: named}
	if named == nil {
		return m
	}
	if into := Survivor(tx, named); len(into.Members) > 0 {
		m.Into = BugOn(tx, into)
		_, m.MovedAway = s.RouteOf(tx, into)
		m.Beside = ticketBeside(tx, m.From, into)
	}
	return m
}

// ticketBeside returns a ticket that a bug has in the place of another, if it would still have it after a merge into that one.
func ticketBeside(tx *ledger.Tx, from plan.Bug, into *record.Ticket) *record.Ticket {
	for i, f := range from.Findings {
		serves := from.Ticket.LinkFor(from.Ticket.Members[i])
		for _, link := range f.Links {
			if link.SamePlace(serves) || link.Ticket == into.Seq {
				continue
			}
			if other := ledger.Tickets.At(tx, link.Ticket); !other.Gone && other.Home().SamePlace(into.Home()) {
				return other
			}
		}
	}
	return nil
}

// Survivor returns the ticket that has a ticket's bug after all merges, which is usually itself.
func Survivor(tx *ledger.Tx, t *record.Ticket) *record.Ticket {
	for range maxMerges {
		next := Successor(tx, t)
		if next == nil {
			break
		}
		t = next
	}
	return t
}

// ticketNamedOn returns the ticket that a comment on another names, or nil. A bare number is one in the same
// place, and a key that several trackers have is the one in the same tracker.
func ticketNamedOn(s *Setup, tx *ledger.Tx, t *record.Ticket, name string) *record.Ticket {
	const digits = "0123456789"
	if number := strings.TrimPrefix(name, "#"); strings.Trim(number, digits) == "" {
		name = strings.TrimRight(t.Key, digits) + number
	}
	found := s.FindTickets(tx, name)
	if i := slices.IndexFunc(found, func(other *record.Ticket) bool { return other.Remote == t.Remote }); i >= 0 {
		return found[i]
	}
	if len(found) == 1 {
		return found[0]
	}
	return nil
}
