package plan

// This file decides which repeats get no comment.
//
// A weekly pentest reports an unfixed bug every week, and a comment each time would bury the ticket. So the comment
// about a repeat is a cover: it also stands for later repeats with that title, until something happens to the bug.
// Those are the quiet repeats. No marker names them, so after the loss of the state file the same rule must
// give the same answer, and it uses only what the remotes keep.

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// toMicros gives a time the precision of a marker.
func toMicros(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }

// happening is something that happened to the bug, after which a repeat is news again.
type happening struct {
	at time.Time
	// final says that it would have changed the status of a repeat in this wording too, had that been on the ticket.
	final   bool
	wording string
}

// happenings lists the closes, reopenings and changes of status. It leaves out a quiet member's changes, which only copy another member's.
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

// coverRepeats makes a new member quiet if a cover stands for it. It also checks the members that are
// quiet already, as a new state file would, and marks one as uncovered if it needs a comment after all.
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
	slices.SortStableFunc(p.members[1:], func(a, b *member) int {
		return cmp.Or(shownOrNow(p, a).Compare(shownOrNow(p, b)), compareShownTogether(a, b))
	})
}

// compareShownTogether orders the members that one comment has shown: the one that it names, then the quiet ones as they were found.
func compareShownTogether(a, b *member) int {
	switch {
	case a.onTicket.Quiet && b.onTicket.Quiet:
		return cmp.Or(toMicros(a.Found).Compare(toMicros(b.Found)), cmp.Compare(a.ID, b.ID))
	case a.onTicket.Quiet:
		return 1
	case b.onTicket.Quiet:
		return -1
	}
	return 0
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
	return on, ok && !skipsHistory(p, m, on.Since)
}

// skipsHistory reports whether someone changed a member on the platform after the first cover of its title could
// stand for it, and no later than a time. A later cover that took it over then would leave that change untold.
func skipsHistory(p *planner, m *member, since time.Time) bool {
	first := slices.IndexFunc(p.Ticket.Covers, func(c record.Cover) bool { return c.Repeat == m.Repeat && c.Wording == m.onTicket.Wording })
	from := record.Latest(toMicros(m.Found), p.Ticket.Covers[first].Shown)
	for i, item := range m.History {
		firstReport := i == 0 && item.Status == model.Open
		if !firstReport && item.Marker == "" && item.At.After(from) && !item.At.After(since) {
			return true
		}
	}
	return false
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
// An uncovered member waits for the planned transitions, after which a cover may stand for it again.
func needsComment(p *planner, m *member) bool {
	return m.onTicket.Shown.IsZero() || m.uncovered && !m.Gone && !p.hasTransitions()
}
