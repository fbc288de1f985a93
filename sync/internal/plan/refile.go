package plan

// This file decides which findings the operator's refile command moves, and off which tickets.

import (
	"errors"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// RefiledWith reports whether refiling a route includes the finding, whose tickets are given.
func (c FindingCase) RefiledWith(route string, tickets []*record.Ticket) bool {
	f := c.Finding
	filed := slices.ContainsFunc(tickets, func(t *record.Ticket) bool { return t.Route == route })
	matched := slices.ContainsFunc(c.MatchedRoutes, func(m MatchedRoute) bool { return m.Route.Name == route })
	return !f.Gone && f.Status.Unsettled() && (filed || matched && (!c.BeforeImport || len(tickets) > 0))
}

// WhyNoRefile returns why the finding keeps the tickets that it has, or nil.
func (c FindingCase) WhyNoRefile() error {
	switch {
	case c.Finding.Gone || !c.Finding.Status.Unsettled():
		return errors.New("only a finding that is OPEN or IN_RETEST gets a ticket")
	case len(c.MatchedRoutes) == 0:
		return errors.New("no route matches the finding, so it keeps what it has")
	}
	return nil
}

// IsServedBy reports whether a ticket is the one that the route calls for, given the key of its destination's place.
func (m MatchedRoute) IsServedBy(ticket *record.Ticket, placeKey string) bool {
	return !ticket.Gone && ticket.Remote == m.Want.Remote && ticket.Place.Key() == placeKey
}
