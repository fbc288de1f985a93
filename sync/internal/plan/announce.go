package plan

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file has the comments that put a finding on a ticket. Those that take one off are in membership.go.

// announceNewMembers plans a comment for each member that the ticket does not record yet. The comment's marker
// records the membership. Of members with one title only the first gets one now, since it may cover the others.
func announceNewMembers(p *planner) {
	announced := map[string]bool{}
	for _, m := range p.members {
		if !needsComment(p, m) || announced[m.Repeat] && m.onTicket.How == marker.Join {
			continue
		}
		a := arrivalOf(p, m)
		if a.Marker.Repeat != "" {
			announced[m.Repeat] = true
		}
		p.comment(a)
	}
}

// arrivalOf returns the comment that puts a member on the ticket.
func arrivalOf(p *planner, m *member) Action {
	on := m.onTicket
	on.Merged = on.Merged && (!on.Quiet || p.Absorbing) // A marker that says Merged takes a claim back, which a merge that is long over must not do.
	if on.Merged && on.Shown.IsZero() && on.Status.Settled() && unsettled(m) {
		on.Since, on.Status = m.Seen, m.Status // It has been opened since the merge began, so the marker must take a claim back.
	}
	a := Action{Reason: Repeat, Finding: m.ID, Marker: MemberMarker(p.Ticket, on)}
	switch {
	case on.How == marker.Link:
		a.Reason, a.Marker.Revision = Linked, p.Ticket.Agreed
		a.Say = append(a.Say, compose.Say("**This ticket now tracks pentest finding %s** (severity %s, target %s).", m.ID, m.Severity.String(), targetHost(p, m)))
	case on.Merged:
		sayMerged(p, m, &a)
	default:
		a.Marker.WasQuiet = on.Quiet
		sayFoundAgain(p, m, &a)
	}
	if on.How == marker.Join && m.Repeat != "" {
		a.Marker.Repeat, a.Marker.Severity = m.Repeat, m.Severity
	}
	return a
}

// stillToBeShown reports whether a member waits for its comment. Until then nothing but the state file says that it
// is this ticket's bug, so no other member takes its status. A ticket that refuses comments does not wait.
func stillToBeShown(p *planner, m *member) bool {
	return m.onTicket.Shown.IsZero() && !IsLasting(p.Ticket.CommentRetry)
}

// MayShow reports whether a ticket shows a member, or may do so because the comment that adds it got no answer.
// A merge's comment does not count until it is seen, since the finding still has the ticket that it comes from.
func MayShow(t *record.Ticket, on record.Member) bool {
	return !on.Shown.IsZero() || !on.Merged && t.Commenting != nil && t.Commenting.Cause == joinCause(on.Finding, timesLeft(t, on.Finding))
}

func sayFoundAgain(p *planner, m *member, a *Action) {
	switch predecessor := m.predecessor; {
	case m.CopyOf != "" && (predecessor == nil || predecessor.Status.Waived()):
		a.Say = append(a.Say, compose.Say("The retest reported this bug again, as finding %s. This ticket tracks it too.", m.ID))
		a.Details = m.ID
	case predecessor == nil:
		a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s (severity %s). This ticket tracks it too.", m.Session, m.ID, m.Severity.String()))
	case m.CopyOf != "" && predecessor.Status == model.Remediated:
		a.Reason, a.Details = Regression, m.ID
		a.Say = append(a.Say, compose.Say("**Not fixed:** finding %s is REMEDIATED, but the retest reported this bug again, as finding %s.", predecessor.ID, m.ID))
	case predecessor.Status == model.Remediated:
		a.Reason, a.Details = Regression, m.ID
		a.Say = append(a.Say, compose.Say("**Regression:** this bug had been fixed, and session %s found it again, as finding %s.", m.Session, m.ID))
	case inherits(p, m, predecessor):
		a.Say = append(a.Say, compose.Say("Found again in session %s, as finding %s. The earlier decision (%s) carries over to it.", m.Session, m.ID, string(predecessor.Status)))
	default:
		a.Say = append(a.Say, compose.Say("**Found again** in session %s, as finding %s (severity %s). The earlier decision (%s) does not cover it, so it needs one of its own.", m.Session, m.ID, m.Severity.String(), string(predecessor.Status)), howToDecide(p))
	}
	a.Say = append(a.Say, seenSoFar(p))
	if on := m.onTicket; on.StartsWording() {
		if a.Reason == Repeat {
			a.Reason = Reworded
		}
		a.Why = "the same bug in other words: " + on.Reason
		if !p.MovedAway {
			a.Say = append(a.Say, compose.Say("It is worded differently, and was taken for the same bug: `%s`", on.Reason))
		}
		showWording(p, m, a)
	}
}

func sayMerged(p *planner, m *member, a *Action) {
	a.Reason, a.Why = Merged, m.onTicket.Reason
	a.Say = append(a.Say, compose.Say("**%s.** This ticket now tracks finding %s too (severity %s).", m.onTicket.Reason, m.ID, m.Severity.String()))
	switch last := p.lastStateChange(); {
	case !unsettled(m):
	case m.predecessor != nil && m.predecessor.Status.Waived():
		a.Say = append(a.Say, compose.Say("The earlier decision (%s) does not cover it, so it needs one of its own.", string(m.predecessor.Status)), howToDecide(p))
	case last != nil && last.claimsFix(), slices.ContainsFunc(membersBefore(p, m), inRetest):
		a.Say = append(a.Say, compose.Say("The earlier fix does not count for it. Close this ticket again once both are fixed."))
	}
	if m.onTicket.StartsWording() {
		showWording(p, m, a)
	}
}

func membersBefore(p *planner, m *member) []*member { return p.members[:slices.Index(p.members, m)] }

// showWording adds all of a finding's text, so that a wrong join loses nothing.
func showWording(p *planner, m *member, a *Action) {
	a.Say, a.Details = append(a.Say, compose.Say("If it is another bug, comment `/split %s`.", m.ID)), m.ID
	if !p.MovedAway {
		a.Say = append(a.Say, compose.Say("**Title:** %s", m.Title))
	}
}

func targetHost(p *planner, m *member) string {
	if s := p.Sessions[m.Session]; s != nil && !p.MovedAway {
		return config.Host(s.Address) // the rest of the address may hold a password
	}
	return "on the platform"
}

// MemberMarker returns the marker that puts a finding on a ticket.
func MemberMarker(t *record.Ticket, on record.Member) marker.Marker {
	m := marker.Marker{
		Kind: on.How, Finding: on.Finding, Status: on.Status, At: on.Since, Fanout: on.Fanout, Trackers: on.Trackers,
		PlaceKey: cmp.Or(t.MarkerPlace, t.FiledIn), Wording: on.Wording, Serves: on.Serves,
	}
	if on.How == marker.Ticket {
		m.Summary, m.CommandSet, m.Like = t.Summary, t.CommandSet, t.Like
	} else {
		m.Causes = []string{joinCause(on.Finding, timesLeft(t, on.Finding))}
	}
	if on.How == marker.Link && t.ByHand || on.How == marker.Ticket && t.StableKey != record.StableKeyIn(m) {
		m.StableKey = t.StableKey
	}
	if on.Merged {
		m.Why, m.Due = marker.Merged, on.Deadline
	}
	if on.Extended {
		m.Until, m.Severity = on.Deadline, on.ExtendedFor
	}
	return m
}
