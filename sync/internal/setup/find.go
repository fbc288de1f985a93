package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// FindFinding returns the finding whose id, or the start of it, a person has typed.
func FindFinding(tx *ledger.Tx, name string) (*record.Finding, error) {
	name = strings.TrimSpace(name)
	f := ledger.Findings.Get(tx, name)
	if f == nil && len(name) >= plan.ShortestID {
		switch found := ledger.Findings.WithPrefix(tx, strings.ToLower(name), 2); len(found) {
		case 1:
			f = found[0]
		case 2:
			return nil, fmt.Errorf("several findings have an id that starts with %q; give more of it", name)
		}
	}
	switch {
	case f == nil && isURL(name):
		return nil, fmt.Errorf("%q is a URL; give a finding's id, which `findingsync explain TICKET` shows", name)
	case f == nil && len(name) < plan.ShortestID:
		return nil, fmt.Errorf("no finding %q has been seen: give at least the first %d characters of its id", name, plan.ShortestID)
	case f == nil || f.Session == "":
		return nil, fmt.Errorf("no finding %q has been seen: it is new since the last cycle, or outside platform.projects, or unreadable (see `findingsync status`)", name)
	case f.Outside:
		return nil, fmt.Errorf("finding %s is in a project outside platform.projects", f.ID)
	}
	return f, nil
}

// FindTickets returns the known tickets with a key or URL. Several trackers can have the same key.
func (s *Setup) FindTickets(tx *ledger.Tx, name string) (tickets []*record.Ticket) {
	for _, conn := range s.Connections {
		located, ok := conn.Traits.Locate(name)
		if !ok {
			continue
		}
		for _, t := range ledger.TicketsNamed(tx, located.Key) {
			if s.ConnectionTo(tx, t) == conn {
				tickets = append(tickets, t)
			}
		}
	}
	// An adapter knows only the API's address, and people may see its tickets at another.
	if address, _, _ := strings.Cut(name, "#"); len(tickets) == 0 && isURL(address) {
		return ledger.TicketsNamed(tx, address)
	}
	return tickets
}

// MayBeTicket reports whether a name has the form of a key or URL in one of the trackers.
func (s *Setup) MayBeTicket(name string) bool {
	return slices.ContainsFunc(s.Connections, func(conn *Connection) bool {
		_, ok := conn.Traits.Locate(name)
		return ok
	})
}

// ForeignURL returns NoTicket's error if a name is a URL that fits no tracker, and otherwise nil. It is for a name that FindTickets does not know.
func (s *Setup) ForeignURL(name string) error {
	if isURL(name) && !s.MayBeTicket(name) {
		return NoTicket(name)
	}
	return nil
}

// NoTicket returns the error for a name that has not the form of any tracker's tickets.
func NoTicket(name string) error {
	return fmt.Errorf("%q is not the key or URL of a ticket in any configured tracker; compare it with the tickets that `findingsync list` shows", name)
}

func isURL(name string) bool { return strings.Contains(name, "://") }
