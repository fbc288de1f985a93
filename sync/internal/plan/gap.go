package plan

import (
	"slices"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// Gap is all that bears on whether a finding may have a ticket which a lost or restored state file has
// not come across yet. That ticket can be anywhere: a link needs no matching route, and routes change.
type Gap struct {
	record.Gap
	// Unsearched has the destinations that may have such tickets.
	Unsearched []record.Destination
}

// Holds reports whether a finding must wait for a search before it gets a ticket.
func (g Gap) Holds(f *record.Finding) bool {
	return slices.ContainsFunc(g.Unsearched, func(d record.Destination) bool { return g.Awaits(f, d) })
}

// Awaits reports whether a finding waits for the search of one of the Unsearched. A place in which it has a
// ticket or wants one does not count, since that takes no other's place and is searched before it is filed in.
// For a retest's copy each place counts, since it joins its original's tickets whatever the routes say.
func (g Gap) Awaits(f *record.Finding, d record.Destination) bool {
	if f.Found.After(g.FoundBy) || f.TakenOff.After(g.Sent) { // The other state file never saw it, or a person has since taken it off a ticket.
		return false
	}
	return JoinsOriginal(f) || f.Want(record.DestinationKey(d.Remote, d.Into)) == nil && f.LinkIn(d.Link()) == nil
}
