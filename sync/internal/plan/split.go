package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file takes a finding off a ticket as another bug, and keeps it off.

// ShortestID is the shortest start of an id that names a finding, on a ticket or on the command line.
const ShortestID = 6

// WhyNoSplit returns why a finding cannot be split off one of its tickets, or nothing.
func WhyNoSplit(t *record.Ticket, finding string) string {
	switch {
	case len(t.Members) == 1:
		return "the finding has " + t.Key + " to itself already"
	case t.Members[0].Finding == finding:
		return t.Key + " shows that finding's text; split the other findings off instead"
	case t.Gone:
		return t.Key + " is deleted or out of reach; `findingsync refile` gives its findings new tickets"
	}
	return ""
}

// splitCommand handles /split. Its reply is the comment that takes the finding off.
func splitCommand(p *planner, e entry, c Command) {
	switch named := membersNamed(p, c.Argument); {
	case len(named) == 0:
		decline(p, e, c, "this ticket has no finding "+c.Argument)
	case len(named) > 1:
		decline(p, e, c, "several findings have an id that starts with "+c.Argument)
	case WhyNoSplit(p.Ticket, named[0].ID) != "":
		decline(p, e, c, WhyNoSplit(p.Ticket, named[0].ID))
	case named[0].onTicket.Leaving == marker.Split: // The split is ordered already, and waits for a merge to end.
	case named[0].onTicket.How == marker.Link && !named[0].shownAt(e.At):
		decline(p, e, c, "the finding was linked to this ticket after the command was given")
	default:
		p.out.Split = &SplitOrder{Finding: named[0].ID, By: e.actorName()}
	}
}

// SplitOrder says that a finding is to leave each ticket that it shares.
type SplitOrder struct{ Finding, By string }

func membersNamed(p *planner, name string) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool {
		return m.ID != name && (len(name) < ShortestID || !strings.HasPrefix(strings.ToLower(m.ID), strings.ToLower(name)))
	})
}

// finishSplit plans the comment that takes a member off. A wording other than the ticket's own leaves as a whole.
func finishSplit(p *planner, m *member) {
	wording := m.onTicket.Wording
	leaving := p.membersWhere(func(other *member) bool { return other == m || wording != "" && sameWording(other, m) })
	callOffForSplit(p, leaving)
	if p.hasTransitions() {
		return
	}
	a := departureOf(p, m, marker.Split)
	a.Marker.Wording, a.Marker.Repeat = wording, m.Repeat
	if len(leaving) > 1 {
		a.Say = append(a.Say, compose.Say("The %d findings with its title leave together.", len(leaving)))
	}
	for _, other := range p.members {
		if found := toMicros(other.Found); wording == "" && other != m && other.Repeat == m.Repeat && !found.Before(a.Marker.LastSeen) {
			a.Marker.Lead, a.Marker.LastSeen = other.ID, found
		}
	}
	for e, c := range unansweredCommands(p) {
		if c.Verb == VerbSplit && isValid(p, e, c) && slices.Equal(membersNamed(p, c.Argument), []*member{m}) {
			a.Marker.Causes = append(a.Marker.Causes, replyCause(e.Key))
			break
		}
	}
	takeOff(p, a)
}

// RemembersSplit reports whether a finding that a split takes off a ticket is bound to the split finding's new ticket.
// A new state file cannot know that of a quiet repeat, so a settled one, which needs no ticket, counts as any other with its title.
func RemembersSplit(on record.Member, f *record.Finding) bool {
	return !on.Quiet || !f.Status.Settled()
}

// splitOff reports whether a person has split a finding off a ticket, or an earlier one in its wording, and has not merged it back.
func splitOff(t *record.Ticket, f *record.Finding) bool {
	return slices.ContainsFunc(splitsOn(t), func(s splitComment) bool { return s.takesOff(f) })
}

// splitComment is the comment that took a finding off a ticket as another bug.
type splitComment struct {
	marker.Marker
	posted time.Time
}

// takesOff reports whether a finding is the split one, or a later one with its title.
func (s splitComment) takesOff(f *record.Finding) bool {
	later := f.ID != s.Lead && !toMicros(f.Found).Before(s.LastSeen)
	return s.Finding == f.ID || f.Repeat != "" && s.Repeat == f.Repeat && later
}

// splitsOn returns a ticket's splits that no merge has undone.
func splitsOn(t *record.Ticket) (splits []splitComment) {
	for _, e := range t.Log {
		switch m, _ := marker.Parse(e.Marker); m.Why {
		case marker.Split:
			splits = append(splits, splitComment{m, e.At})
		case marker.Merged:
			splits = slices.DeleteFunc(splits, func(s splitComment) bool {
				return s.Finding == m.Finding || s.Repeat != "" && s.Repeat == m.Repeat
			})
		}
	}
	return splits
}
