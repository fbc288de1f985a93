package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Fields are those that the engine keeps current.
var Fields = []trackers.Field{trackers.Title, trackers.Body, trackers.Priority, trackers.Due}

// Deadline returns the day by which a finding is due, or zero.
func Deadline(sla config.SLA, severity model.Severity, since time.Time) time.Time {
	days, ok := sla.Days[severity]
	if !ok {
		return time.Time{}
	}
	return day(record.Latest(since, sla.NotBefore)).AddDate(0, 0, days)
}

// Overdue reports whether the whole of a due day has passed.
func Overdue(due, now time.Time) bool { return !due.IsZero() && day(now).After(due) }

// TitleKey returns a title as a Revision holds it.
func TitleKey(title string) string { return marker.Key("title", title)[:8] }

// openSince returns when a finding's clock started: when it was found, or came back after a fix.
func (m *member) openSince() time.Time {
	since, previous := m.Found, m.on.Status
	for _, c := range m.news {
		if previous == model.Remediated && c.Status.Unsettled() {
			since = c.At
		}
		previous = c.Status
	}
	return since
}

// revision returns what the ticket should show: the text of its first finding,
// the severity of its worst unsettled one, and the deadline of its oldest.
func (p *planner) revision() marker.Revision {
	want := p.Ticket.Agreed
	if first := p.members[0]; first.on == p.Ticket.Members[0] && first.on.How != marker.Join && first.Rev != want.Content && !first.Gone {
		want.Content, want.Title, want.Severity = first.Rev, TitleKey(p.Title), first.Severity
	}
	open := p.present(unsettled)
	if len(open) == 0 {
		return want
	}
	var since time.Time
	want.Severity = model.Unknown
	for _, m := range open {
		want.Severity = max(want.Severity, m.Severity)
		since = record.Earliest(since, m.openSince())
	}
	want.Due = Deadline(p.Route.SLA, want.Severity, since)
	return want
}

// edit brings our own fields and labels up to date. What a person has changed
// stays, and a comment carries the change instead.
func (p *planner) edit() {
	t := p.Ticket
	have, want := t.Agreed, p.revision()
	a := Action{Kind: Edit, Reason: LabelsChanged, Revision: want}
	labelTheirs := p.editLabels(&a)
	if p.undecided {
		p.waitFor("an approver's decision")
	}
	differs := map[trackers.Field]bool{
		trackers.Title:    want.Title != have.Title,
		trackers.Priority: want.Severity != have.Severity,
		trackers.Due:      !want.Due.Equal(have.Due),
	}
	changed := want.Content != have.Content || differs[trackers.Priority] || differs[trackers.Due]
	differs[trackers.Body] = changed
	withheld := map[trackers.Field]bool{}
	for _, field := range Fields {
		text := field == trackers.Title || field == trackers.Body
		noText := p.MovedAway || p.members[0].on.How != marker.Ticket
		if theirs := t.ByHand || slices.Contains(t.PeopleEdited, field) || text && noText; differs[field] && theirs {
			withheld[field] = true
		} else if differs[field] {
			a.Fields = append(a.Fields, field)
		}
	}
	withheld[trackers.Body] = withheld[trackers.Body] && want.Content != have.Content
	withheld[trackers.Priority] = withheld[trackers.Priority] || differs[trackers.Priority] && labelTheirs
	if !p.carry(want, withheld) {
		return
	}
	if changed {
		a.Reason = FindingEdited
	}
	if changed || a.NeedsRequest() || !slices.Equal(a.Labels, t.OurLabels) {
		p.out.Writes = append(p.out.Writes, a)
	}
}

// carry plans the comment for changes that cannot be written in place, and
// reports whether the ticket has been told. Only then may the revision count as agreed.
func (p *planner) carry(want marker.Revision, withheld map[trackers.Field]bool) bool {
	if !withheld[trackers.Title] && !withheld[trackers.Body] && !withheld[trackers.Priority] {
		return true
	}
	edits, told := 0, false
	for _, e := range p.log {
		if e.mark.Kind == marker.Edit {
			edits++
			told = e.mark.Content == want.Content && e.mark.Severity == want.Severity &&
				(!withheld[trackers.Title] || e.mark.Title != "") && (!withheld[trackers.Body] || e.mark.Finding != "")
		}
	}
	if told {
		return true
	}
	a := Action{Reason: FindingEdited, Marker: marker.Marker{Kind: marker.Edit, Revision: want, Causes: []string{marker.Key("edit", fmt.Sprint(edits))}}}
	a.Say = append(a.Say, compose.Say("**The finding changed on the pentest platform.** What people wrote on this ticket is left as it is."))
	// The marker says what the comment carries: people may take over more before the edit is made.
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
