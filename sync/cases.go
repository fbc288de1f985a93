package sync

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// subject returns a finding in its setting, and its session.
func subject(tx *ledger.Tx, f *record.Finding) (model.Subject, *record.Session) {
	s := ledger.Sessions.Get(tx, f.Session)
	if s == nil {
		s = &record.Session{}
	}
	p, _ := ledger.Projects.Get(tx, s.Project)
	return model.Subject{
		ID: f.ID, Title: f.Title, Severity: f.Severity, Score: f.Score, Vector: f.Vector,
		Address: s.Address, Host: config.Host(s.Address), SessionID: s.ID,
		Project: model.Project{ID: s.Project, Name: p.Name, Metadata: p.Metadata},
	}, s
}

// material returns what a ticket's text, or a comment's, is made of.
func (s *setup) material(tx *ledger.Tx, f *record.Finding, route *config.Route) compose.Ticket {
	about, _ := subject(tx, f)
	about.Address, _ = s.Redactor.Text(about.Address)
	text := tx.Text(f.Seq)
	return compose.Ticket{Route: route, Subject: about, Summary: route.Summary, Content: model.Content{
		Title: text.Title, Description: text.Description, PoC: text.PoC, Impact: text.Impact, Remediation: text.Remediation,
		Severity: f.Severity, Score: f.Score, Vector: f.Vector, Redacted: text.Redacted,
	}}
}

func (s *setup) title(route *config.Route, about model.Subject) string {
	about.Address, _ = s.Redactor.Text(about.Address)
	return compose.Title(route, about)
}

// routeOf returns the route whose settings hold for a ticket: one that names
// its place, else one that names the place it was filed in, else the defaults.
// A ticket is astray if it was moved to a place that no route names.
func (s *setup) routeOf(tx *ledger.Tx, t *record.Ticket) (route *config.Route, astray bool) {
	var about model.Subject
	if len(t.Members) > 0 {
		about, _ = subject(tx, tx.Finding(t.Members[0].Finding))
	}
	if route := s.routeTo(tx, t, about, t.Place.Key()); route != nil {
		return route, false
	}
	astray = t.Place.Key() != t.FiledIn
	if route := s.routeTo(tx, t, about, t.FiledIn); route != nil {
		elsewhere := *route
		elsewhere.AllowPublic = false // that was said of another place
		return &elsewhere, astray
	}
	fallback := *s.Defaults
	fallback.Options, fallback.AllowPublic, fallback.Summary = nil, false, fallback.Summary || t.Summary
	if conn := s.connectionTo(tx, t); conn != nil {
		fallback.Approvers = slices.Concat(conn.Approvers, fallback.Approvers)
	}
	return &fallback, astray
}

// routeTo returns, of the routes that name a place, the one that filed the
// ticket, else the first that matches its finding, else the first.
func (s *setup) routeTo(tx *ledger.Tx, t *record.Ticket, about model.Subject, home string) *config.Route {
	var first, matching *config.Route
	// Severity and title may have changed since the ticket was filed; they do not move it.
	anySeverity := about
	anySeverity.Severity = model.Unknown
	for _, route := range s.Routes {
		if s.connectionOf(route).remote != t.Remote {
			continue
		}
		into, err := route.Destination(about)
		if err != nil || !s.leadsTo(tx, t, into, home) {
			continue
		}
		if route.Name == t.Route && !strings.HasPrefix(route.Name, "#") {
			return route
		}
		if matching == nil && route.Matches(about) {
			matching = route
		}
		if first == nil || !first.Matches(anySeverity) && route.Matches(anySeverity) {
			first = route
		}
	}
	if matching != nil {
		return matching
	}
	return first
}

func (s *setup) leadsTo(tx *ledger.Tx, t *record.Ticket, into, home string) bool {
	d, _ := ledger.Destinations.Get(tx, record.DestinationKey(t.Remote, into))
	if d.Place.ID == "" {
		return home == t.Place.Key() && strings.EqualFold(into, t.Place.Name)
	}
	return d.Place.Key() == home
}

// ticketCase gathers all that the planner needs for a ticket.
func (s *setup) ticketCase(tx *ledger.Tx, t *record.Ticket) plan.Case {
	c := plan.Case{
		Ticket: t, Now: time.Now(), Partial: tx.Count(ledger.CountUnread) > 0,
		Findings: map[string]*record.Finding{}, Sessions: map[string]*record.Session{}, OlderTickets: map[string]*record.Ticket{},
	}
	c.Route, c.MovedAway = s.routeOf(tx, t)
	load := func(id string) *record.Finding {
		if c.Findings[id] == nil {
			c.Findings[id] = tx.Finding(id)
			for _, session := range append([]string{c.Findings[id].Session}, c.Findings[id].Retests...) {
				if c.Sessions[session] == nil {
					c.Sessions[session] = ledger.Sessions.Get(tx, session)
				}
			}
		}
		return c.Findings[id]
	}
	for i, m := range t.Members {
		f := load(m.Finding)
		if i == 0 {
			about, _ := subject(tx, f)
			c.Title = s.title(c.Route, about)
		}
		for _, item := range f.History {
			if mark, _ := marker.Parse(item.Marker); mark.Lead != "" {
				load(mark.Lead)
			}
		}
		for _, link := range f.Links {
			if link.Ticket != t.Seq && link.Remote == t.Remote && link.PlaceKey == t.FiledIn {
				if other := ledger.Tickets.At(tx, link.Ticket); elder(other, t, m.Finding) {
					c.OlderTickets[m.Finding] = other
				}
			}
		}
	}
	return c
}

// elder reports whether a finding is to stay on ticket a rather than on b.
func elder(a, b *record.Ticket, finding string) bool {
	if on := a.Member(finding); a.Gone || a.Read.IsZero() || on.Leaving != "" || on.Shown.IsZero() {
		return false
	}
	if !a.Created.Equal(b.Created) {
		return a.Created.Before(b.Created)
	}
	return len(a.ID) < len(b.ID) || len(a.ID) == len(b.ID) && a.ID < b.ID
}
