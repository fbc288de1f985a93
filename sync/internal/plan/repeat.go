package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/match"
)

// findPredecessors gives each member its predecessor, if the members before it are all settled. That is
// the newest of them with its wording, or else the newest of all. A link can give a wording several titles,
// and of the decisions on those, the one on its own title counts.
func findPredecessors(p *planner) {
	var newest *member
	newestOf, newestTitled := map[string]*member{}, map[[2]string]*member{}
	later := func(a, b *member) *member { return p.newest([]*member{cmp.Or(a, b), b}) }
	for i, m := range p.members {
		wording := m.onTicket.Wording
		title := [2]string{wording, match.FoldTitle(m.Title)}
		m.predecessor = cmp.Or(newestOf[wording], newest)
		if own := newestTitled[title]; own != nil && own.Status.Waived() && m.predecessor.Status.Waived() {
			m.predecessor = own
		}
		switch {
		case m.Gone, i > 0 && untouchedRepeat(m): // Other repeats that are waiting for the same decision do not count.
		case !m.Status.Settled():
			return
		default:
			newest, newestOf[wording] = later(newest, m), later(newestOf[wording], m)
			newestTitled[title] = later(newestTitled[title], m)
		}
	}
}

// inherits reports whether a repeat takes over the decision on its predecessor. A guess or another title inherits nothing.
func inherits(p *planner, m, predecessor *member) bool {
	// The repeat may already have inherited the decision through another tracker's ticket, and been opened again since.
	earlier := m.changes[:len(m.changes)-len(m.sinceJoined)]
	takenBack := m.onTicket.Status == model.Open && slices.ContainsFunc(earlier, func(c change) bool { return c.Status.Settled() })
	// A retest's copy can have another repeat key, and an earlier release may have redacted a title differently.
	titled := sameTitle(m.Finding, predecessor.Finding) || m.Repeat != "" && m.Repeat == predecessor.Repeat
	return p.Route.InheritDecisions && predecessor.Status.Waived() && sameWording(m, predecessor) && titled && !risen(m.Severity, predecessor.Severity) && !takenBack
}

// untouchedRepeat reports whether a member joined as a repeat, is OPEN, and has not changed since.
func untouchedRepeat(m *member) bool {
	return m.onTicket.How == marker.Join && m.Status == model.Open && m.changedAt().IsZero()
}

// inheritDecisions gives each repeat of a waived finding the same decision if it may, and otherwise asks for a
// new decision.
func inheritDecisions(p *planner) {
	for _, m := range p.membersWhere(untouchedRepeat) {
		predecessor := m.predecessor
		if predecessor == nil || !predecessor.Status.Waived() || stillToBeShown(p, predecessor) {
			continue
		}
		cause := inheritCause(m.ID)
		if !inherits(p, m, predecessor) || reportIfRefused(p, cause, predecessor.Status) {
			if n := len(p.out.Asks); n > 0 { // One decision covers the later repeats too.
				p.out.Asks[n-1].Includes = append(p.out.Asks[n-1].Includes, cause)
			} else {
				waitForApprover(p, cause, m.Found)
			}
			continue
		}
		p.transition(Action{
			Reason: Inherited, To: predecessor.Status, Basis: ByPolicy,
			Text:   fmt.Sprintf("Takes over the decision on finding %s, which is the same bug, in %s", predecessor.ID, p.Ticket.URL),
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
	if m.predecessor != nil {
		return m.predecessor.Status == model.Remediated && (last == nil || last.Own || !m.shownAt(last.At))
	}
	// Found again after a claimed fix that no retest is going to judge.
	return last != nil && last.claimsFix() && !m.shownAt(last.At) && m.Found.After(last.At) && p.out.Order == nil && p.out.DeployWait == nil && p.retest == nil
}
