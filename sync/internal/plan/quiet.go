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
}

// Joins reports whether the finding goes on the ticket, in the place that a link serves.
func (r Repeater) Joins(t *record.Ticket, place record.Link, movedAway bool) bool {
	f, covered := r.Finding, t.CoverFor(r.Finding.Repeat) != nil
	switch {
	case !f.Ours() || f.Gone || !f.Missing.IsZero() || f.LinkIn(place) != nil || BeingFiled(f):
		return false
	case !covered && (r.Shared == nil || !f.Status.Unsettled()):
		return false
	case r.Shared != nil && r.Shared.Seq != t.Seq, r.Shared == nil && (f.Split != "" || KeptOff(t, f)):
		return false
	}
	// The ticket may count findings that a lost state file knew, and that no route sends there any more.
	counted := covered && len(t.Members) < t.Agreed.Seen && !toMicros(f.Found).After(t.Agreed.LastSeen) &&
		!slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Remote == place.Remote })
	return counted || !movedAway && r.routedTo(place)
}

func (r Repeater) routedTo(place record.Link) bool {
	f := r.Finding
	hasRoom := len(f.Links) == 0 && !r.BeforeImport || len(f.Links) > 0 && f.Places() < f.Fanout
	return hasRoom && slices.ContainsFunc(r.Targets, func(target Target) bool {
		here := target.Want.Remote == place.Remote && r.PlaceKeys[target.Want.Destination()] == place.PlaceKey
		return here && target.Err == nil && !target.Route.Hold && target.Route.Dedupe != config.DedupeOff
	})
}

// toMicros gives a time the precision of a marker.
func toMicros(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// happening is something that happened to the bug, after which a repeat is news again.
type happening struct {
	at time.Time
	// final says that it would have changed a repeat's status too, had that been on the ticket.
	final bool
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
				all = append(all, happening{at: c.effective, final: c.Marker != "" || p.Ticket.State != trackers.Open})
			}
		}
	}
	return all
}

// coverRepeats takes the new members that a cover stands for as shown.
func coverRepeats(p *planner) {
	if len(p.Ticket.Covers) == 0 {
		return
	}
	happened := happenings(p)
	for i, m := range p.members {
		if on := m.onTicket; on.How != marker.Join || !on.Shown.IsZero() || on.StartsWording() {
			continue
		}
		for _, cover := range p.Ticket.Covers {
			if on, ok := coveredBy(cover, m, happened); ok {
				p.members[i], p.out.Covered = newMember(m.Finding, on, p.Ticket.Log), append(p.out.Covered, on)
				break
			}
		}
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
		return h.at.After(cover.Shown) && (!h.at.After(since) || h.final && unchanged)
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

// needsComment reports whether the ticket does not record a member: it is new, or its cover no longer fits its title.
func needsComment(p *planner, m *member) bool {
	return m.onTicket.Shown.IsZero() || m.onTicket.Quiet && p.Ticket.CoverFor(m.Repeat) == nil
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
	p.note(Repeat, seenCause(passed), seenSoFar(p))
	return true
}

func seenSoFar(p *planner) trackers.Block {
	times, last := timesSeen(p)
	return compose.Say("This bug has been seen %d times, last on %s.", times, last.Format(time.DateOnly))
}
