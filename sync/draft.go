package sync

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// content returns what a ticket's fields should be at a revision.
func (s *setup) content(tx *ledger.Tx, t *record.Ticket, on record.Member, route *config.Route, revision marker.Revision) trackers.Content {
	material := s.material(tx, tx.Finding(on.Finding), route)
	material.Due = revision.Due
	mark := plan.MemberMarker(t, on)
	mark.Revision = revision
	return trackers.Content{
		Title: compose.Title(route, material.Subject), Body: compose.Body(material), Marker: mark.String(),
		Severity: revision.Severity.String(), Priority: route.Priority[revision.Severity], Due: revision.Due,
	}
}

// draft draws a new ticket. Only a route's own keys can fail it: the rest is optional.
func (s *setup) draft(tx *ledger.Tx, fl filing, home string) (draft trackers.Draft, err error) {
	f, route := fl.finding, fl.route
	about, _ := subject(tx, f)
	revision := marker.Revision{Content: f.Rev, Title: plan.TitleKey(s.title(route, about)), Severity: f.Severity, Due: plan.Deadline(route.SLA, f.Severity, f.Found)}
	on := record.Member{Finding: f.ID, How: marker.Ticket, Since: f.Seen, Status: f.Status, Fanout: fl.fanout}
	draft.Content = s.content(tx, &record.Ticket{FiledIn: home, Summary: route.Summary}, on, route, revision)
	draft.Labels, draft.Assignee = routeLabels(route, about), fill(route.Assignee, about)
	if f.Status == model.InRetest {
		draft.Labels = append(draft.Labels, plan.LabelAwaiting)
	}
	if plan.Overdue(revision.Due, time.Now()) {
		draft.Labels = append(draft.Labels, plan.LabelOverdue)
	}
	draft.Options, err = route.OptionsFor(about)
	return draft, err
}

func routeLabels(route *config.Route, about model.Subject) []string {
	labels := []string{plan.SeverityLabel(about.Severity)}
	for _, template := range route.Labels {
		if label := fill(template, about); label != "" && !listed(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// fill returns an optional value, or nothing where its template cannot be filled.
func fill(template *config.Template, about model.Subject) string {
	if template == nil {
		return ""
	}
	text, _ := template.Fill(about)
	return strings.TrimSpace(text)
}
