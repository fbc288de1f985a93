package plan

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/trackers"
)

// Fields are those that the engine keeps current.
var Fields = []trackers.Field{trackers.Title, trackers.Body, trackers.Priority, trackers.Due}

// TitleKey returns the short hash by which a Revision remembers a title.
func TitleKey(title string) string { return marker.Key("title", title)[:8] }

// wantedRevision returns what the ticket should show: the text of its first finding,
// the severity of its worst unsettled one, and the deadline of its oldest.
func wantedRevision(p *planner) marker.Revision {
	want := p.Ticket.Agreed
	first := p.members[0]
	givesText := first.onTicket == p.Ticket.Members[0] && first.onTicket.How != marker.Join
	if givesText && first.Rev != want.Content && !first.Gone {
		want.Content, want.Title, want.Severity = first.Rev, TitleKey(p.Title), first.Severity
	}
	countRepeats(p, &want)
	open := p.membersWhere(unsettled)
	if len(open) == 0 {
		return want
	}
	want.Severity = worstSeverity(open)
	want.Due, _ = ticketDeadline(p)
	return want
}

// editTicket brings the fields and labels up to date. A field that a person has changed is left alone, and a comment
// tells of the change instead.
func editTicket(p *planner) {
	t := p.Ticket
	have, want := t.Agreed, wantedRevision(p)
	a := Action{Kind: Edit, Reason: LabelsChanged, Revision: want}
	severityTakenOver := editLabels(p, &a)
	if p.needsDecision {
		p.waitFor("an approver's decision")
	}
	differs := map[trackers.Field]bool{
		trackers.Title:    want.Title != have.Title,
		trackers.Priority: want.Severity != have.Severity,
		trackers.Due:      !want.Due.Equal(have.Due),
	}
	changed := want.Content != have.Content || differs[trackers.Priority] || differs[trackers.Due]
	recounted := want.Seen != have.Seen || !want.LastSeen.Equal(have.LastSeen)
	differs[trackers.Body] = changed || recounted
	// withheld has the changed fields that must not be written.
	withheld := map[trackers.Field]bool{}
	for _, field := range Fields {
		if differs[field] && mustNotWrite(p, field) {
			withheld[field] = true
		} else if differs[field] {
			a.Fields = append(a.Fields, field)
		}
	}
	if withheld[trackers.Body] && commentOnCount(p, want) || mustNotWrite(p, trackers.Body) && recordCount(p, want) {
		return
	}
	// The body also shows the severity and the deadline, but only new text is worth repeating in a comment.
	withheld[trackers.Body] = withheld[trackers.Body] && want.Content != have.Content
	// After the loss of the state file, a priority that we set can pass for a person's. If our label
	// has the wanted severity already, the severity has not changed, and needs no comment.
	withheld[trackers.Priority] = withheld[trackers.Priority] && !slices.Contains(t.OurLabels, SeverityLabel(want.Severity)) || differs[trackers.Priority] && severityTakenOver
	// The same goes for a title, which is no news if the ticket has it.
	withheld[trackers.Title] = withheld[trackers.Title] && t.TheirTitle != want.Title
	if !commentOnEdit(p, want, withheld) {
		return
	}
	if changed {
		a.Reason = FindingEdited
	} else if recounted {
		a.Reason = Repeat
	}
	if a.EditsFields() && a.EditsLabels() && (t.EditRetry != nil || t.LabelRetry != nil) {
		// After a failure they go apart, so that a refused label does not hold up the text, or the reverse.
		fields := Action{Kind: Edit, Reason: a.Reason, Revision: want, Fields: a.Fields, Labels: t.OurLabels}
		a.Reason, a.Revision, a.Fields = LabelsChanged, have, nil
		p.out.Writes = append(p.out.Writes, fields)
	}
	if changed || recounted || a.NeedsRequest() || !slices.Equal(a.Labels, t.OurLabels) {
		p.out.Writes = append(p.out.Writes, a)
	}
}

func mustNotWrite(p *planner, field trackers.Field) bool {
	text := field == trackers.Title || field == trackers.Body
	noText := p.MovedAway || p.members[0].onTicket.How != marker.Ticket
	return p.Ticket.ByHand || slices.Contains(p.Ticket.PeopleEdited, field) || text && noText
}

// commentOnEdit plans a comment with the changes that are withheld from the fields. It reports whether the
// edit can go ahead, which is only once that comment is posted or none is needed.
func commentOnEdit(p *planner, want marker.Revision, withheld map[trackers.Field]bool) bool {
	if !withheld[trackers.Title] && !withheld[trackers.Body] && !withheld[trackers.Priority] {
		return true
	}
	// told sums up our comments since the text last changed. It comes from their markers, so it outlasts the state file.
	edits, told := 0, marker.Marker{}
	for _, e := range p.log {
		if e.mark.Kind == marker.Edit {
			edits++
			if e.mark.Content != told.Content {
				told = e.mark
			}
			told.Severity, told.Title, told.Finding = e.mark.Severity, cmp.Or(e.mark.Title, told.Title), cmp.Or(e.mark.Finding, told.Finding)
		}
	}
	if edits > 0 && told.Content == want.Content && (!withheld[trackers.Priority] || told.Severity == want.Severity) &&
		(!withheld[trackers.Title] || told.Title != "") && (!withheld[trackers.Body] || told.Finding != "") {
		return true
	}
	a := Action{Reason: FindingEdited, Marker: marker.Marker{Kind: marker.Edit, Revision: want, Causes: []string{editCause(edits)}}}
	a.Say = append(a.Say, compose.Say("**The finding changed on the pentest platform.** What people wrote on this ticket is left as it is."))
	// The marker records which parts the comment has. If people take over another field before the edit is
	// made, that part needs a further comment.
	if !withheld[trackers.Title] {
		a.Marker.Title = ""
	} else if !p.MovedAway {
		a.Say = append(a.Say, compose.Say("Its title is now: %s", p.Title))
	}
	if want.Severity != p.Ticket.Agreed.Severity {
		a.Say = append(a.Say, compose.Say("Its severity is now **%s**.", want.Severity.String()))
	}
	if withheld[trackers.Body] {
		a.Details, a.Marker.Finding = p.members[0].ID, p.members[0].ID
	}
	p.comment(a)
	return false
}
