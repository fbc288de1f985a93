package plan

import (
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

// membersBefore returns the members that came onto the ticket before m.
func membersBefore(p *planner, m *member) []*member { return p.members[:slices.Index(p.members, m)] }

// predecessor returns the newest of the members that came before m if they are all settled, and otherwise nil.
func predecessor(p *planner, m *member) *member {
	earlier := slices.DeleteFunc(slices.Clone(membersBefore(p, m)), func(o *member) bool {
		// Other repeats that are waiting for the same decision do not count.
		return o.Gone || untouchedRepeat(o) && o != p.members[0]
	})
	if slices.ContainsFunc(earlier, func(o *member) bool { return !o.Status.Settled() }) {
		return nil
	}
	return p.newest(earlier)
}

// inherits reports whether a repeat takes over the decision on its predecessor.
func inherits(p *planner, m, predecessor *member) bool {
	risen := m.Severity > predecessor.Severity || m.Severity == model.Unknown && predecessor.Severity != model.Unknown
	// The repeat may already have inherited the decision through another tracker's ticket, and been opened again since.
	earlier := m.changes[:len(m.changes)-len(m.sinceJoined)]
	takenBack := m.onTicket.Status == model.Open && slices.ContainsFunc(earlier, func(c change) bool { return c.Status.Settled() })
	return p.Route.InheritDecisions && predecessor.Status.Waived() && !risen && !takenBack
}

// untouchedRepeat reports whether a member joined as a repeat, is OPEN, and has not changed since.
func untouchedRepeat(m *member) bool {
	return m.onTicket.How == marker.Join && m.Status == model.Open && m.changedAt().IsZero()
}

// inheritDecisions gives each repeat of a waived finding the same decision if it may, and otherwise asks for a
// new decision.
func inheritDecisions(p *planner) {
	for _, m := range p.membersWhere(untouchedRepeat) {
		predecessor := predecessor(p, m)
		if predecessor == nil || !predecessor.Status.Waived() {
			continue
		}
		cause := inheritCause(m.ID)
		if !inherits(p, m, predecessor) || reportIfRefused(p, cause, predecessor.Status) {
			p.needsDecision = true
			continue
		}
		p.transition(Action{
			Reason: Inherited, To: predecessor.Status, Basis: ByPolicy,
			Text:   fmt.Sprintf("Takes over the decision on finding %s, which is the same issue, in %s", predecessor.ID, p.Ticket.URL),
			Marker: marker.Marker{Why: marker.Inherited, Causes: []string{cause}, Lead: predecessor.ID, Until: predecessor.current().mark.Until},
		}, m)
	}
}

// repeatReopens reports whether a new repeat reopens the closed ticket. Last is the ticket's latest change of
// state, or nil.
func repeatReopens(p *planner, m *member, last *entry) bool {
	if m.onTicket.Shown.IsZero() && p.Ticket.Commenting != nil {
		return false // the comment that explains it comes first
	}
	if predecessor := predecessor(p, m); predecessor != nil {
		return predecessor.Status == model.Remediated && (last == nil || last.Own || !m.shownAt(last.At))
	}
	// Found again after a claimed fix that no retest is going to judge.
	return last != nil && last.claimsFix() && !m.shownAt(last.At) && m.Found.After(last.At) && p.out.Order == nil && p.retest == nil
}

// announceNewMembers plans a comment for each member that the ticket does not show yet. The comment's marker
// records the membership.
func announceNewMembers(p *planner) {
	for _, m := range p.members {
		if !m.onTicket.Shown.IsZero() {
			continue
		}
		a := Action{Reason: Repeat, Finding: m.ID, Marker: MemberMarker(p.Ticket, m.onTicket)}
		predecessor := predecessor(p, m)
		switch {
		case m.onTicket.How == marker.Link:
			a.Reason, a.Marker.Revision = Linked, p.Ticket.Agreed
			a.Say = append(a.Say, compose.Say("**This ticket now tracks pentest finding %s** (severity %s, target %s).", m.ID, m.Severity.String(), targetHost(p, m)))
		case m.CopyOf != "" && (predecessor == nil || predecessor.Status.Waived()):
			a.Say = append(a.Say, compose.Say("The retest reported this issue again, as finding %s. This ticket tracks it too.", m.ID))
			a.Details = m.ID
		case predecessor == nil:
			a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s (severity %s). This ticket tracks it too.", m.Session, m.ID, m.Severity.String()))
		case predecessor.Status == model.Remediated:
			a.Reason, a.Details = Regression, m.ID
			a.Say = append(a.Say, compose.Say("**Regression:** this issue had been fixed, and session %s found it again, as finding %s.", m.Session, m.ID))
		case inherits(p, m, predecessor):
			a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s. The earlier decision (%s) carries over to it.", m.Session, m.ID, string(predecessor.Status)))
		default:
			a.Say = append(a.Say, compose.Say("**Found again** in session %s, as finding %s (severity %s). The earlier decision (%s) does not cover it, so it needs one of its own.", m.Session, m.ID, m.Severity.String(), string(predecessor.Status)), howToDecide(p))
		}
		p.comment(a)
	}
}

func targetHost(p *planner, m *member) string {
	if s := p.Sessions[m.Session]; s != nil && !p.MovedAway {
		return config.Host(s.Address) // the rest of the address may hold a password
	}
	return "on the platform"
}
