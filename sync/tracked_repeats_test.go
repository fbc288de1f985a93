package sync

// This file adds to the tracked tickets the quiet repeats, which no marker names. The comment
// about a repeat also stands for other findings with its title and target.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/sync/internal/match"
)

// titleKey returns what a marker calls a finding's target and one of its titles.
func (w *world) titleKey(f platformsim.Finding, title string) string {
	s := w.platform.Session(f.SessionID)
	return match.RepeatKey(s.ProjectID, s.Address, title)
}

// isKeyOf reports whether a marker means a finding's title by a key. Some platforms do not say which project a session is in.
func (w *world) isKeyOf(key string, f platformsim.Finding, title string) bool {
	return key == w.titleKey(f, title) || key == match.RepeatKey("", w.platform.Session(f.SessionID).Address, title)
}

// titlesOf returns every title that a finding has had.
func (w *world) titlesOf(f platformsim.Finding) []string {
	return append(slices.Clone(w.formerTitles[f.ID]), f.Title)
}

// coversOf returns the stays whose comments could stand for a finding, under any title that it has had.
func (w *world) coversOf(t trackedTicket, f platformsim.Finding) []stay {
	return slices.DeleteFunc(slices.Clone(t.stays), func(s stay) bool {
		return s.covers == "" || s.finding == f.ID || !slices.ContainsFunc(w.titlesOf(f), func(title string) bool { return w.isKeyOf(s.covers, f, title) })
	})
}

// ticketsThatMayCarry is ticketsOf, with those on which the finding may be a quiet repeat.
func (w *world) ticketsThatMayCarry(finding string) []trackedTicket {
	f := w.platform.Finding(finding)
	return slices.DeleteFunc(w.tracked(), func(t trackedTicket) bool { return !t.carries(finding) && len(w.coversOf(t, f)) == 0 })
}

// withQuietRepeats returns a tracker's tickets with a stay for each quiet repeat. One that
// may have been on a ticket, and is not now, gets a stay that has ended.
//
// Where the tracker shows just one ticket for a repeat, it is on that. A changed route, a lost
// ticket or a person's correction can leave a choice, and only then are the exported rows asked
// which of those tickets it is. They cannot put a finding on a ticket that has no comment for it.
func (w *world) withQuietRepeats(r *remote, rows map[string]report.Finding) []trackedTicket {
	named, tickets := r.tracked(), r.tracked()
	for _, f := range w.platform.Findings() {
		for i, t := range named {
			for _, cover := range w.coversOf(t, f) {
				s := t.quietStay(f, cover)
				stands := t.deleted || cover.until.IsZero() && w.isKeyOf(cover.covers, f, f.Title) && !w.mergedInLater(t, cover, named, f)
				chosen := slices.ContainsFunc(rows[f.ID].Tickets, func(p report.Placed) bool { return p.Tracker == r.name && t.named(p.Key) })
				chosen = chosen && !w.departureWasErased(t, f.ID) // The row is then about the stay that has ended.
				if s.until.IsZero() && (!stands || tickets[i].carries(f.ID) || !chosen && !w.isOnlyTicketFor(t, named, f)) {
					s.until = cover.until
					if s.until.IsZero() {
						s.until = s.since
					}
				}
				tickets[i].stays = append(tickets[i].stays, s)
			}
		}
	}
	for _, t := range tickets {
		slices.SortStableFunc(t.stays[1:], func(a, b stay) int { return a.since.Compare(b.since) })
	}
	return tickets
}

// quietStay returns the stay that a cover gives a finding. It begins once the finding
// was found, and ends with a comment that names it or takes it off. A comment that names it after the
// cover has left is its arrival instead, if it was found only after that or a merge brings it.
func (t trackedTicket) quietStay(f platformsim.Finding, cover stay) stay {
	s := stay{finding: f.ID, how: marker.Join, quiet: true, wording: cover.wording, since: cover.since}
	if f.Created.After(s.since) {
		s.since = f.Created
	}
	for _, c := range t.ourComments() {
		m := markerIn(c.Body)
		switch {
		case c.Created.Before(cover.since):
		case m.Kind == marker.Join && m.Finding == f.ID:
			s.until = c.Created
			if left := cover.until; !left.IsZero() && left.Before(c.Created) && (left.Before(f.Created) || m.Why == marker.Merged) {
				s.until = left
			}
			return s
		case s.isEndedBy(m):
			s.until, s.endedBy = c.Created, m
			return s
		}
	}
	return s
}

// mergedInLater reports whether a repeat was named on another ticket until a merge brought it onto this one, under a later cover than the given one.
func (w *world) mergedInLater(t trackedTicket, cover stay, all []trackedTicket, f platformsim.Finding) bool {
	return slices.ContainsFunc(all, func(from trackedTicket) bool {
		return from.id != t.id && slices.ContainsFunc(from.stays, func(was stay) bool {
			return was.finding == f.ID && was.endedBy.Why == marker.Merged && slices.ContainsFunc(w.coversOf(t, f), func(later stay) bool {
				return later.merged && later.until.IsZero() && later.since.After(cover.since) && from.everCarried(later.finding) && period{was.since, was.until}.contains(later.since)
			})
		})
	})
}

// isOnlyTicketFor reports whether a repeat can be nowhere else in its tracker than on a ticket with a cover for it.
func (w *world) isOnlyTicketFor(t trackedTicket, all []trackedTicket, f platformsim.Finding) bool {
	hasTitle := func(other platformsim.Finding) bool {
		return slices.ContainsFunc(w.titlesOf(other), func(title string) bool { return w.titleKey(other, title) == w.titleKey(f, f.Title) })
	}
	// Equal titles join only if each is unique in its session.
	twin := slices.ContainsFunc(w.platform.Findings(), func(other platformsim.Finding) bool {
		return other.ID != f.ID && other.SessionID == f.SessionID && hasTitle(other)
	})
	rival := slices.ContainsFunc(all, func(other trackedTicket) bool {
		return slices.ContainsFunc(other.stays, func(s stay) bool {
			return (other.id != t.id || !s.until.IsZero()) && hasTitle(w.platform.Finding(s.finding))
		})
	})
	operated := slices.ContainsFunc(slices.Concat(w.linked, w.released), func(r operatorRequest) bool { return r.finding == f.ID })
	operated = operated || slices.ContainsFunc(t.ourComments(), func(c sandbox.Comment) bool { return markerIn(c.Body).Kind == marker.Unlink })
	// A split holds in all of a bug's destinations, also where no ticket had the finding yet.
	operated = operated || slices.ContainsFunc(w.tracked(), func(other trackedTicket) bool {
		return slices.ContainsFunc(other.stays, func(s stay) bool { return s.finding == f.ID && s.endedBy.Why == marker.Split })
	})
	return !twin && !rival && !operated && !t.away() && t.remote.former == "" && len(w.formerTitles[f.ID]) == 0 && !strings.Contains(w.routeKeys, "dedupe: false")
}

// shownBy reports whether the ticket showed a finding at a time, given in a tracker's whole
// seconds. A quiet repeat counts as shown from when it was found.
func (t trackedTicket) shownBy(finding string, at time.Time) bool {
	return slices.ContainsFunc(t.stays, func(s stay) bool { return s.finding == finding && s.since.Before(at.Add(time.Second)) })
}
