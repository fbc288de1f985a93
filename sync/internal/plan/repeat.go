package plan

import (
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// before returns the members that came onto the ticket before m.
func (p *planner) before(m *member) []*member { return p.members[:slices.Index(p.members, m)] }

// precedent returns the newest earlier finding if all the earlier ones are settled, or nil.
func (p *planner) precedent(m *member) *member {
	earlier := slices.DeleteFunc(slices.Clone(p.before(m)), func(o *member) bool {
		// Further repeats that wait for the same decision do not count.
		return o.Gone || o.on.How == marker.Join && o.Status == model.Open && o.changedAt().IsZero() && o != p.members[0]
	})
	if slices.ContainsFunc(earlier, func(o *member) bool { return !o.Status.Settled() }) {
		return nil
	}
	return p.newest(earlier)
}

// inherits reports whether a repeat takes over the decision on its precedent.
func (p *planner) inherits(m, precedent *member) bool {
	risen := m.Severity > precedent.Severity || m.Severity == model.Unknown && precedent.Severity != model.Unknown
	// It may have inherited through another tracker's ticket, and been opened again since.
	earlier := m.changes[:len(m.changes)-len(m.news)]
	takenBack := m.on.Status == model.Open && slices.ContainsFunc(earlier, func(c change) bool { return c.Status.Settled() })
	return p.Route.InheritDecisions && precedent.Status.Waived() && !risen && !takenBack
}

func untouchedRepeat(m *member) bool {
	return m.on.How == marker.Join && m.Status == model.Open && m.changedAt().IsZero()
}

func (p *planner) inherit() {
	for _, m := range p.present(untouchedRepeat) {
		precedent := p.precedent(m)
		if precedent == nil || !precedent.Status.Waived() {
			continue
		}
		cause := marker.Key("inherit", m.ID)
		if !p.inherits(m, precedent) || p.refused(cause, precedent.Status) {
			p.undecided = true
			continue
		}
		p.move(Action{
			Reason: Inherited, To: precedent.Status, Basis: ByPolicy,
			Text:   fmt.Sprintf("Takes over the decision on finding %s, which is the same issue, in %s", precedent.ID, p.Ticket.URL),
			Marker: marker.Marker{Why: marker.Inherited, Causes: []string{cause}, Lead: precedent.ID, Until: precedent.current().mark.Until},
		}, m)
	}
}

// comesBack reports whether a repeat reopens a ticket that last was closed as given.
func (p *planner) comesBack(m *member, last *entry) bool {
	if m.on.Shown.IsZero() && p.Ticket.Commenting != nil {
		return false // the comment that explains it comes first
	}
	if precedent := p.precedent(m); precedent != nil {
		return precedent.Status == model.Remediated && (last == nil || last.Own || !m.shownAt(last.At))
	}
	// Found again after a claimed fix that no retest is going to judge.
	return last != nil && last.claimsFix() && !m.shownAt(last.At) && m.Found.After(last.At) && p.out.Order == nil && p.round == nil
}

// introduce names each finding that has joined the ticket, in the comment that also records it there.
func (p *planner) introduce() {
	for _, m := range p.members {
		if !m.on.Shown.IsZero() {
			continue
		}
		a := Action{Reason: Repeat, Finding: m.ID, Marker: MemberMarker(p.Ticket, m.on)}
		precedent := p.precedent(m)
		switch {
		case m.on.How == marker.Link:
			a.Reason, a.Marker.Revision = Linked, p.Ticket.Agreed
			a.Say = append(a.Say, compose.Say("**This ticket now tracks pentest finding %s** (severity %s, target %s).", m.ID, m.Severity.String(), p.target(m)))
		case m.CopyOf != "" && (precedent == nil || precedent.Status.Waived()):
			a.Say = append(a.Say, compose.Say("The retest reported this issue again, as finding %s. This ticket tracks it too.", m.ID))
			a.Details = m.ID
		case precedent == nil:
			a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s (severity %s). This ticket tracks it too.", m.Session, m.ID, m.Severity.String()))
		case precedent.Status == model.Remediated:
			a.Reason, a.Details = Regression, m.ID
			a.Say = append(a.Say, compose.Say("**Regression:** this issue had been fixed, and session %s found it again, as finding %s.", m.Session, m.ID))
		case p.inherits(m, precedent):
			a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s. The earlier decision (%s) carries over to it.", m.Session, m.ID, string(precedent.Status)))
		default:
			a.Say = append(a.Say, compose.Say("**Found again** in session %s, as finding %s (severity %s). The earlier decision (%s) does not cover it, so it needs one of its own.", m.Session, m.ID, m.Severity.String(), string(precedent.Status)), p.howToDecide())
		}
		p.comment(a)
	}
}

func (p *planner) target(m *member) string {
	if s := p.Sessions[m.Session]; s != nil && !p.MovedAway {
		return config.Host(s.Address) // the rest may hold a password
	}
	return "on the platform"
}

// MemberMarker returns the marker that puts a finding on a ticket.
func MemberMarker(t *record.Ticket, on record.Member) marker.Marker {
	m := marker.Marker{Kind: on.How, Finding: on.Finding, Status: on.Status, At: on.Since, Fanout: on.Fanout, PlaceKey: t.FiledIn}
	if on.How == marker.Ticket {
		m.Summary = t.Summary
	} else {
		// A finding can be taken off and put on again, and each time is a cause of its own.
		m.Causes = []string{marker.Key("member", on.Finding, fmt.Sprint(departures(t, on.Finding)))}
	}
	return m
}

// WasUnlinked reports whether a finding has ever been taken off a ticket.
func WasUnlinked(t *record.Ticket, finding string) bool { return departures(t, finding) > 0 }

func departures(t *record.Ticket, finding string) (n int) {
	for _, e := range t.Log {
		if m, _ := marker.Parse(e.Marker); m.Kind == marker.Unlink && m.Finding == finding {
			n++
		}
	}
	return n
}
