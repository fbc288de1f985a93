package setup

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Material returns what the text of a finding's ticket, or of a comment about it, is made of.
func (s *Setup) Material(tx *ledger.Tx, f *record.Finding, route *config.Route) compose.Ticket {
	about, _ := Subject(tx, f)
	return s.material(tx, f, about, route)
}

func (s *Setup) material(tx *ledger.Tx, f *record.Finding, about model.Subject, route *config.Route) compose.Ticket {
	text := tx.Text(f.Seq)
	content := model.Content{
		Title: text.Title, Description: text.Description, PoC: text.PoC, Impact: text.Impact, Remediation: text.Remediation,
		Severity: f.Severity, Score: f.Score, Vector: f.Vector, Redacted: text.Redacted,
	}
	if text.Edition < redact.Edition {
		content = s.Config.Redactor.Content(content)
	}
	return compose.Ticket{Route: route, Subject: s.redacted(about), Summary: route.Summary, Content: content}
}

// redacted takes secrets out of the address, and out of a title that an earlier release stored.
func (s *Setup) redacted(about model.Subject) model.Subject {
	about.Address, _ = s.Config.Redactor.Text(about.Address)
	about.Title, _ = s.Config.Redactor.Text(about.Title)
	return about
}

func (s *Setup) title(route *config.Route, about model.Subject) string {
	return compose.Title(route, s.redacted(about))
}

// Content returns what a ticket's fields should be at a revision, given the finding that they show.
func (s *Setup) Content(tx *ledger.Tx, t *record.Ticket, on record.Member, route *config.Route, revision marker.Revision) trackers.Content {
	f := tx.Finding(on.Finding)
	return s.content(tx, t, on, f, s.Material(tx, f, route), revision)
}

func (s *Setup) content(tx *ledger.Tx, t *record.Ticket, on record.Member, f *record.Finding, material compose.Ticket, revision marker.Revision) trackers.Content {
	route := material.Route
	material.Due, material.Seen, material.LastSeen = revision.Due, revision.Seen, revision.LastSeen
	content := trackers.Content{
		Title: compose.Title(route, material.Subject), Body: append(s.suggestion(tx, t, f), compose.Body(material)...),
		Severity: revision.Severity.String(), Priority: route.Priority[revision.Severity], Due: revision.Due,
	}
	// Once the finding that a ticket was filed for has left, the ticket's marker stays as it is.
	if on.How == marker.Ticket {
		mark := plan.MemberMarker(t, on)
		mark.Revision = revision
		content.Marker = mark.String()
	}
	return content
}

// Draft returns a new ticket for a finding, and when its labels must be planned again, or zero.
// Like is the finding whose ticket it may duplicate, or nil.
// It fails only if a template in the tracker's own route keys cannot be filled.
func (s *Setup) Draft(tx *ledger.Tx, f *record.Finding, route *config.Route, place record.Link, spread record.Spread, like *record.Finding) (draft trackers.Draft, wake time.Time, err error) {
	about, _ := Subject(tx, f)
	material := s.material(tx, f, about, route)
	revision := marker.Revision{
		Content: f.Rev, Title: plan.TitleKey(compose.Title(route, material.Subject)), Severity: f.Severity, Due: plan.Deadline(route.SLA, f.Severity, f.Found),
	}
	labels, wake := plan.NewTicketLabels(f.Status, like != nil, revision.Due, time.Now())
	t := &record.Ticket{Remote: place.Remote, FiledIn: place.PlaceKey, Summary: route.Summary, CommandSet: plan.CommandSet, Labels: labels}
	t.StableKey = f.NextStableKey(place.PlaceKey)
	if like != nil {
		t.Like = like.ID
	}
	draft.Content = s.content(tx, t, plan.NewMember(f, marker.Ticket, spread), f, material, revision)
	draft.Labels, draft.Assignee = append(routeLabels(route, about), labels...), fill(route.Assignee, about)
	draft.Options, err = route.OptionsFor(about)
	return draft, wake, err
}

// Samples returns a draft without text for each severity, with which a tracker can test a route's values.
func Samples(route *config.Route, about model.Subject) (drafts []trackers.Draft) {
	for _, about.Severity = range model.Severities {
		draft := trackers.Draft{Labels: routeLabels(route, about), Assignee: fill(route.Assignee, about), Options: route.Options}
		draft.Severity, draft.Priority = about.Severity.String(), route.Priority[about.Severity]
		draft.Due = plan.Deadline(route.SLA, about.Severity, time.Now())
		if options, err := route.OptionsFor(about); err == nil && about.SessionID != "" {
			draft.Options = options
		}
		drafts = append(drafts, draft)
	}
	return drafts
}

func routeLabels(route *config.Route, about model.Subject) []string {
	labels := []string{plan.SeverityLabel(about.Severity)}
	for _, template := range route.Labels {
		if label := fill(template, about); label != "" && !Listed(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// fill returns an optional value, or nothing if its template cannot be filled.
func fill(template *config.Template, about model.Subject) string {
	if template == nil {
		return ""
	}
	text, _ := template.Fill(about)
	return strings.TrimSpace(text)
}
