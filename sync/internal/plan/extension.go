package plan

// This file moves a ticket's deadline at an approver's word. The marker of our reply records the extension.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func worstSeverity(members []*member) (worst model.Severity) {
	for _, m := range members {
		worst = max(worst, m.Severity)
	}
	return worst
}

// ticketDeadline returns the earliest deadline of the unsettled members, or zero, and the ticket's extension
// that gives it, or nil. Further extensions count as if they had been granted.
func ticketDeadline(p *planner, further ...record.Extension) (due time.Time, by *record.Extension) {
	open := p.membersWhere(unsettled)
	severity := worstSeverity(open)
	granted := extensionsInForce(p, open, severity, further)
	carried := carriedExtensions(open, severity)
	for _, m := range open {
		deadline := Deadline(p.Route.SLA, severity, m.openSince())
		if !regressed(m) {
			deadline = record.Earliest(deadline, m.onTicket.Deadline)
		}
		if deadline.IsZero() {
			continue
		}
		var moved *record.Extension
		if x := carried[m.onTicket.Wording]; x != nil && x.Until.After(deadline) && !regressed(m) {
			deadline, moved = x.Until, x
		}
		for i, x := range granted {
			if x.Until.After(deadline) && extends(x, m) {
				deadline, moved = x.Until, &granted[i]
			}
		}
		if due.IsZero() || deadline.Before(due) {
			due, by = deadline, moved
		}
	}
	return due, by
}

// regressed reports whether a member has come back after a fix, which starts a new deadline.
func regressed(m *member) bool { return !m.openSince().Equal(m.Found) }

// grantedFor reports whether the ticket showed a member when an extension was asked for, and no fix has failed since.
func grantedFor(x record.Extension, m *member) bool {
	return m.shownAt(x.At) && (!regressed(m) || !m.openSince().After(x.At))
}

// extends reports whether an extension that is in force covers a member. It covers later repeats, since those are the same
// bug. One that people merge or link in later keeps its own deadline.
func extends(x record.Extension, m *member) bool {
	return grantedFor(x, m) || !m.shownAt(x.At) && m.onTicket.How == marker.Join && !m.onTicket.Merged && !regressed(m)
}

// extensionsInForce returns the extensions for which some finding is still open, and no worse than the approver knew.
func extensionsInForce(p *planner, open []*member, severity model.Severity, further []record.Extension) []record.Extension {
	all := slices.Clone(further)
	for _, e := range p.log {
		if m := e.mark; m.Why == marker.Extended && !e.Ignored {
			all = append(all, record.Extension{Cause: m.Cause(), Until: m.Until, At: m.At, Severity: m.Severity})
		}
	}
	return slices.DeleteFunc(all, func(x record.Extension) bool {
		return severity > x.Severity || !slices.ContainsFunc(open, func(m *member) bool { return grantedFor(x, m) })
	})
}

// carriedExtensions returns, by wording, the extensions that came along with merged tickets.
func carriedExtensions(open []*member, severity model.Severity) map[string]*record.Extension {
	carried := map[string]*record.Extension{}
	for _, m := range open {
		if on := m.onTicket; on.Extended && severity <= on.ExtendedFor && !regressed(m) {
			carried[on.Wording] = &record.Extension{Until: on.Deadline, Severity: on.ExtendedFor}
		}
	}
	return carried
}

// newExtension returns the extension that an event would grant. Asked is when it was asked for.
func newExtension(p *planner, e entry, asked, until time.Time) record.Extension {
	return record.Extension{Cause: replyCause(e.Key), Until: until, At: asked, Severity: worstSeverity(p.membersWhere(unsettled))}
}

// whyNoExtension returns why an extension would not move the deadline, or nothing.
func whyNoExtension(p *planner, x record.Extension) string {
	before, _ := ticketDeadline(p)
	switch after, _ := ticketDeadline(p, x); {
	case len(p.membersWhere(unsettled)) == 0:
		return "the finding is settled"
	case before.IsZero():
		return "this ticket has no deadline"
	case after.After(before):
		return ""
	case x.Until.After(before):
		return "the deadline, " + formatDay(before) + ", is that of a finding which has come or come back since"
	}
	return "the deadline is " + formatDay(before) + " already, and " + formatDay(x.Until) + " is no later"
}

func extensionMarker(x record.Extension, before time.Time) marker.Marker {
	return marker.Marker{
		Why: marker.Extended, Causes: []string{x.Cause}, Until: x.Until, At: x.At,
		Revision: marker.Revision{Due: before, Severity: x.Severity},
	}
}

func extendCommand(p *planner, e entry, c Command) {
	if datePassed(c, e) {
		decline(p, e, c, "its date is not in the future")
		return
	}
	extend(p, e, c, nil)
}

// extend grants an extension. If e approves a request, c is what that asks for. The edit follows once the reply is in the log.
func extend(p *planner, e entry, c Command, approved *request) {
	until, capped := grantedUntil(p, e, c)
	x, who := newExtension(p, e, e.At, until), e.actorName()+" decided"
	if approved != nil {
		x.At, who = approved.pinned.At, approved.actorName()+" asked and "+e.actorName()+" approved"
	}
	if why := whyNoExtension(p, x); why != "" {
		if capped {
			why += ", the longest allowed"
		}
		given, _ := ParseCommand(e.Text)
		decline(p, e, given, why)
		return
	}
	before, _ := ticketDeadline(p)
	after, _ := ticketDeadline(p, x)
	a := Action{Reason: Extended, Marker: extensionMarker(x, before), Say: []trackers.Block{
		compose.Say("**Done:** the deadline moves from %s to %s, as %s.", formatDay(before), formatDay(after), who),
	}}
	if after.Before(until) {
		a.Say = append(a.Say, compose.Say("That is the deadline of a finding which has come onto this ticket since."))
	} else if capped {
		a.Say = append(a.Say, compose.Say("That is the longest that a deadline can be extended for."))
	}
	if r := openRequest(p, e.At); r != nil && r.index < e.index {
		a.Marker.Request, p.request = r.Key, nil
		if approved == nil {
			a.Say = append(a.Say, compose.Say("That ends the request by %s.", r.actorName()))
		}
	}
	p.comment(a)
}

// followExtensions gives the ticket the extensions that its bug has got in other destinations. Each gets a
// comment here, so that this ticket's deadline depends on nothing but its own log.
func followExtensions(p *planner) {
	var before time.Time
	before, p.out.Extension = ticketDeadline(p)
	for _, other := range p.Siblings {
		x, there := *other.Extension, other.MembersByID()
		sameBug := !slices.ContainsFunc(p.members, func(m *member) bool {
			return there[m.ID] == nil && (m.onTicket.How != marker.Join || m.onTicket.Merged)
		})
		// An extension that came along with a merge has no cause, and came to this ticket in the same way.
		if x.Cause != "" && sameBug && whyNoExtension(p, x) == "" {
			p.comment(Action{Reason: Extended, Marker: extensionMarker(x, before), Say: []trackers.Block{
				compose.Say("**The deadline is extended** from %s to %s, as an approver decided in %s.", formatDay(before), formatDay(x.Until), linkTo(other)),
			}})
		}
	}
}

// SharedDeadline returns the deadline of a finding that has some tickets, or zero: the earliest of those that
// have an extension, or else of all. A ticket that is out of reach cannot follow another's extension.
func SharedDeadline(tickets []*record.Ticket) (due time.Time) {
	var extended time.Time
	for _, t := range tickets {
		if due = record.Earliest(due, t.Agreed.Due); t.Extension != nil {
			extended = record.Earliest(extended, t.Extension.Until)
		}
	}
	return record.Latest(due, extended)
}
