package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// member is a finding as one ticket knows it.
type member struct {
	timeline
	onTicket record.Member
	// sinceJoined has the changes since the finding came onto the ticket.
	sinceJoined []change
	// predecessor is the settled member that it repeats, or nil: see findPredecessors.
	predecessor *member
	// uncovered is set on a quiet member that no cover stands for any more.
	uncovered bool
}

func newMember(f *record.Finding, on record.Member, log []record.Entry) *member {
	m := &member{timeline: newTimeline(f, on.Status), onTicket: on}
	earlier := 0
	var earliest, dated time.Time
	for i, c := range m.changes {
		// The tracker's and the platform's clocks may differ. If we had seen a ticket event before this item
		// existed, the item is the newer of the two.
		for _, e := range log {
			if c.Marker == "" && !e.Seen.After(c.After) {
				earliest = record.Latest(earliest, e.At)
			}
		}
		earliest = record.Latest(c.effective, earliest.Add(time.Nanosecond))
		m.changes[i].effective = earliest
		// Times alone are too coarse to say which items came before the finding joined. The last of them must
		// also have the status that it joined with.
		firstReport := i == 0 && c.Status == model.Open && c.Marker == ""
		dated = record.Latest(dated, c.At) // The platform's clock may have been set back since the item before.
		if c.Status == on.Status && (firstReport || !dated.After(on.Since) && !c.After.After(on.Since)) {
			earlier = i + 1
		}
	}
	m.sinceJoined = m.changes[earlier:]
	return m
}

// changedAt returns when the status last changed, or zero if it has not since the finding came onto the ticket.
func (m *member) changedAt() time.Time {
	if c := lastTransition(m.sinceJoined); c != nil {
		return c.effective
	}
	return time.Time{}
}

// lastUnclaimed returns the last change of status since the finding came onto the ticket that no claim has caused, or nil.
func (m *member) lastUnclaimed() *change {
	return lastTransition(slices.DeleteFunc(slices.Clone(m.sinceJoined), func(c change) bool { return c.mark.Why == marker.Claimed }))
}

// statusAt returns the status just before a time.
func (m *member) statusAt(t time.Time) model.Status {
	status := m.onTicket.Status
	for _, c := range m.sinceJoined {
		if c.effective.Before(t) {
			status = c.Status
		}
	}
	return status
}

// shownAt reports whether the ticket showed the finding at a time in its log. A comment that names
// a quiet repeat does not take it out of the claims and commands that covered it until then.
func (m *member) shownAt(t time.Time) bool {
	if m.onTicket.WasQuiet {
		return !m.onTicket.Since.After(t)
	}
	return !m.onTicket.Shown.IsZero() && !m.onTicket.Shown.After(t)
}

// openSince returns when the time allowed for the fix began: when the finding was found, or when it came back
// after a fix.
func (m *member) openSince() time.Time {
	since, previous := m.Found, m.onTicket.Status
	for _, c := range m.sinceJoined {
		if previous == model.Remediated && c.Status.Unsettled() {
			since = c.At
		}
		previous = c.Status
	}
	return since
}

func unsettled(m *member) bool { return m.Status.Unsettled() }

func inRetest(m *member) bool { return m.Status == model.InRetest }

// membersWhere returns the members that pass a test. Those deleted from the platform are left out.
func (p *planner) membersWhere(keep func(*member) bool) []*member {
	return slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return m.Gone || !keep(m) })
}

// newest returns the member from the latest session, or nil.
func (p *planner) newest(members []*member) *member {
	var best *member
	for _, m := range members {
		if best == nil || !p.sessionTime(m).Before(p.sessionTime(best)) {
			best = m
		}
	}
	return best
}

func (p *planner) sessionTime(m *member) time.Time {
	if s := p.Sessions[m.Session]; s != nil && !s.Created.IsZero() {
		return s.Created
	}
	return m.Found
}
