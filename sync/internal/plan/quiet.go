package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// A weekly pentest reports an unfixed bug every week, and a comment each time would bury the ticket. So the comment
// about a repeat is a cover: it also stands for the repeats with that title that follow, until something happens to
// the bug. No marker names those. They are found again by the same rule after the loss of the state file, so the rule
// uses only what the remotes keep.

// Repeater is a finding that is not on a ticket, and has the title of one that is.
type Repeater struct {
	FindingCase
	// Shared is the result of Sharing.For.
	Shared *record.Ticket
	// CountedBefore says that a ticket in a place to which the routes used to lead may have it.
	CountedBefore bool
}

// Joins reports whether the finding goes on the ticket, in the place that a link serves.
func (r Repeater) Joins(t *record.Ticket, place record.Link, movedAway bool) bool {
	f, covered := r.Finding, t.CoverFor(r.Finding.Repeat) != nil
	switch {
	case !f.Ours() || f.Gone || !f.Missing.IsZero() || f.LinkIn(place) != nil || BeingFiled(f):
		return false
	case !covered && (r.Shared == nil || !f.Status.Unsettled()):
		return false
	case !leadsTo(r.Shared, t, f):
		return false
	}
	// The ticket may count findings that a lost state file knew, and that no route sends there any more.
	counted := covered && len(t.Members) < t.Agreed.Seen && !toMicros(f.Found).After(t.Agreed.LastSeen) && !HasOtherInTracker(f, place)
	return counted || !movedAway && !r.CountedBefore && r.routedTo(place)
}

// leadsTo reports whether a finding's title leads to a ticket with a cover for it. Shared is the result of Sharing.For.
func leadsTo(shared, t *record.Ticket, f *record.Finding) bool {
	if shared != nil {
		return shared.Seq == t.Seq
	}
	return f.Split == "" && !KeptOff(t, f)
}

// Strays reports whether a quiet member's title no longer leads to its ticket, as after a merge when a third has that title too.
func (s Sharing) Strays(t *record.Ticket, f *record.Finding) bool {
	// A new state file may not know that the ticket was filed for a split, and then only the split finding's name leads there.
	if f.Split == f.ID || f.Split != "" && t.Member(f.Split) == nil {
		return true
	}
	if len(s.Tickets) == 1 {
		return KeptOff(t, f)
	}
	forgotten := *f
	forgotten.Split = "" // No marker says that a quiet repeat was split off with its wording.
	share, _ := s.For(&forgotten)
	return !leadsTo(share.Ticket, t, &forgotten)
}

// CrowdedOut reports whether a quiet member's other tickets would leave it no room for the one that a link leads to.
// The ticket's count does not bring back a finding that has another in the same tracker, so only the routes can.
func (c FindingCase) CrowdedOut(link record.Link) bool {
	without := *c.Finding
	without.Links = slices.DeleteFunc(slices.Clone(without.Links), func(l record.Link) bool { return l.Ticket == link.Ticket })
	c.Finding, c.Targets = &without, slices.Clone(c.Targets)
	for i, target := range c.Targets {
		resumed := *target.Route
		resumed.Hold, c.Targets[i].Route = false, &resumed // A hold only puts the join off.
	}
	return !Repeater{FindingCase: c}.routedTo(link)
}

// HasOtherInTracker reports whether a finding has a ticket in a link's tracker that serves another place.
func HasOtherInTracker(f *record.Finding, link record.Link) bool {
	return slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Remote == link.Remote && !l.SamePlace(link) })
}

// Spread returns how many tickets the finding has in all. Its stored Wants may be from before it joined another ticket.
func (r Repeater) Spread() record.Spread {
	var routed FindingOutcome
	r.route(&routed)
	now := *r.Finding
	now.Wants, r.Finding = routed.Wants, &now
	return r.FindingCase.Spread()
}

func (r Repeater) routedTo(place record.Link) bool {
	var routed FindingOutcome
	r.route(&routed)
	return slices.ContainsFunc(r.Targets, func(target Target) bool {
		here := target.Want.Remote == place.Remote && r.PlaceKeys[target.Want.Destination()] == place.PlaceKey
		wanted := slices.ContainsFunc(routed.Wants, func(w record.Want) bool { return w.Destination() == target.Want.Destination() })
		return here && wanted && target.Route.Dedupe != config.DedupeOff
	})
}

// MayHaveCounted reports whether a finding may be among those that a ticket counts, and not on it.
func MayHaveCounted(t *record.Ticket, f *record.Finding) bool {
	linked := slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Ticket == t.Seq })
	return !linked && !toMicros(f.Found).After(t.Agreed.LastSeen) && !KeptOff(t, f)
}

// toMicros gives a time the precision of a marker.
func toMicros(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// happening is something that happened to the bug, after which a repeat is news again.
type happening struct {
	at time.Time
	// final says that it would have changed the status of a repeat in this wording too, had that been on the ticket.
	final   bool
	wording string
}

// happenings lists the closes, reopenings and changes of status. Those of quiet members only follow the others'.
func happenings(p *planner) (all []happening) {
	for _, e := range p.log {
		if changesState(e.Kind) && (!e.Own || e.Kind != trackers.Reopened) {
			all = append(all, happening{at: e.At})
		}
	}
	for _, m := range p.members {
		for _, c := range m.sinceJoined {
			if !m.onTicket.Quiet && !m.onTicket.Shown.IsZero() && c.isTransition && c.mark.Why != marker.Inherited {
				final := c.Status != model.Open && (c.Marker != "" || p.Ticket.State != trackers.Open)
				all = append(all, happening{at: c.effective, final: final, wording: m.onTicket.Wording})
			}
		}
	}
	return all
}

// coverRepeats takes the new members that a cover stands for as shown. It judges
// the quiet ones again, as a new state file would, and notes those that fail.
func coverRepeats(p *planner) {
	happened := happenings(p)
	for i, m := range p.members {
		was := m.onTicket
		if was.How != marker.Join || !was.Shown.IsZero() && !was.Quiet || was.StartsWording() {
			continue
		}
		switch on, ok := covered(p, m, happened); {
		case !ok:
			m.uncovered = was.Quiet
		case !on.Shown.Equal(was.Shown):
			p.members[i], p.out.Covered = newMember(m.Finding, on, p.Ticket.Log), append(p.out.Covered, on)
		}
	}
	if len(p.Ticket.Covers) == 0 {
		return
	}
	// Quiet members are found again in any order, so they are put in that of their arrival.
	slices.SortStableFunc(p.members[1:], func(a, b *member) int { return shownOrNow(p, a).Compare(shownOrNow(p, b)) })
}

func shownOrNow(p *planner, m *member) time.Time {
	if m.onTicket.Shown.IsZero() {
		return p.Now.Add(24 * time.Hour) // The tracker's clock may be ahead.
	}
	return m.onTicket.Shown
}

// covered returns a member's entry under the first cover that stands for it, and reports whether one does.
func covered(p *planner, m *member, happened []happening) (on record.Member, ok bool) {
	// The marker of a split names its finding and keeps it off other tickets, so only a marker can say that it was merged.
	splitAndMerged := m.Split == m.ID && m.onTicket.Merged
	if splitAndMerged || p.Strays[m.ID] || p.Route.Dedupe == config.DedupeOff && !m.onTicket.Quiet {
		return on, false
	}
	if leading := p.Ticket.LeadingCover(m.Repeat, m.onTicket.Serves); leading == nil || leading.Wording != m.onTicket.Wording {
		return on, false
	}
	for _, cover := range p.Ticket.Covers {
		if on, ok = coveredBy(cover, m, happened); ok {
			break
		}
	}
	return on, ok
}

// coveredBy returns a member's entry as a quiet one, if a cover stands for it. It counts as shown from when it was found.
func coveredBy(cover record.Cover, m *member, happened []happening) (on record.Member, ok bool) {
	on = m.onTicket
	if cover.Repeat != m.Repeat || cover.Wording != on.Wording {
		return on, false
	}
	since := record.Latest(toMicros(m.Found), cover.Shown)
	unchanged := m.Status == model.Open && !slices.ContainsFunc(m.History, func(item record.Item) bool { return item.Status != model.Open })
	isNews := m.CopyOf != "" || cover.Status.Settled() || risen(m.Severity, cover.Severity) || slices.ContainsFunc(happened, func(h happening) bool {
		// A finding can be listed long after it was found. If it has missed what happened since, the ticket must say so.
		return h.at.After(cover.Shown) && (!h.at.After(since) || h.final && h.wording == on.Wording && unchanged)
	})
	if isNews && !m.Status.Settled() {
		return on, false
	}
	on.Quiet, on.Since, on.Shown, on.Status, on.Reason = true, since, since, m.Status, ""
	if len(m.History) > 0 {
		on.Status = model.Open
	}
	for _, item := range m.History {
		if !item.At.After(since) {
			on.Status = item.Status
		}
	}
	return on, true
}

// risen reports whether a severity is worse than another. An unknown one may be.
func risen(now, before model.Severity) bool {
	return now > before || now == model.Unknown && before != model.Unknown
}

// needsComment reports whether the ticket does not record a member: it is new, or no cover stands for it any more.
// A transition that is still to be made can put that right.
func needsComment(p *planner, m *member) bool {
	return m.onTicket.Shown.IsZero() || m.uncovered && !m.Gone && !p.hasTransitions()
}

// timesSeen counts the ticket's findings, and returns when the newest was found.
func timesSeen(p *planner) (times int, last time.Time) {
	for _, m := range p.members {
		last = record.Latest(last, toMicros(m.Found))
	}
	return len(p.Ticket.Members), last
}

// countRepeats has the ticket's text say how often the bug was seen, once some repeat has no comment.
func countRepeats(p *planner, want *marker.Revision) {
	if want.Seen == 0 && !slices.ContainsFunc(p.members, func(m *member) bool { return m.onTicket.Quiet }) {
		return
	}
	// A repeat that the platform has deleted is not found again with a new state file, but it was seen.
	someLeft := slices.ContainsFunc(p.log, func(e entry) bool { return e.mark.Kind == marker.Unlink })
	if times, last := timesSeen(p); times > want.Seen || last.After(want.LastSeen) || someLeft {
		want.Seen, want.LastSeen = times, last
	}
}

// commentOnCount is for a ticket whose text is not ours to write. It plans a comment when the count
// passes 10, 30, 100, 300 and so on, and reports whether it has.
func commentOnCount(p *planner, want marker.Revision) bool {
	passed := 0
	for step := 10; step <= want.Seen; step *= 10 {
		if passed = step; 3*step <= want.Seen {
			passed = 3 * step
		}
	}
	if passed <= p.Ticket.Agreed.Seen || p.commented[seenCause(passed)] {
		return false
	}
	sayCount(p, passed, want)
	return true
}

// recordCount is for a ticket whose text is not ours to write, in a place to which no route leads any more. Only
// its count then tells a new state file that repeats belong on it, so a comment keeps that. It reports whether it has planned one.
func recordCount(p *planner, want marker.Revision) bool {
	recorded := slices.ContainsFunc(p.log, func(e entry) bool { return e.mark.Kind == marker.Note && e.mark.Seen >= want.Seen })
	quiet := slices.ContainsFunc(p.members, func(m *member) bool { return m.onTicket.Quiet })
	if !p.LeftBehind || !quiet || recorded || p.commented[seenCause(want.Seen)] {
		return false
	}
	sayCount(p, want.Seen, want)
	return true
}

func sayCount(p *planner, step int, want marker.Revision) {
	mark := marker.Marker{Causes: []string{seenCause(step)}, Revision: marker.Revision{Seen: want.Seen, LastSeen: want.LastSeen}}
	p.comment(Action{Reason: Repeat, Marker: mark, Say: []trackers.Block{seenSoFar(p)}})
}

func seenSoFar(p *planner) trackers.Block {
	times, last := timesSeen(p)
	return compose.Say("This bug has been seen %d times, last on %s.", times, last.Format(time.DateOnly))
}
