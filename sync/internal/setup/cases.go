package setup

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Subject returns what routes and templates can know about a finding, and its session.
func Subject(tx *ledger.Tx, f *record.Finding) (model.Subject, *record.Session) {
	s := cmp.Or(ledger.Sessions.Get(tx, f.Session), &record.Session{})
	p, _ := ledger.Projects.Get(tx, s.Project)
	return model.Subject{
		ID: f.ID, Title: f.Title, Severity: f.Severity, Score: f.Score, Vector: f.Vector,
		Address: s.Address, Host: config.Host(s.Address), SessionID: s.ID,
		Project: p.Model(s.Project),
	}, s
}

// FindingCase gathers what the planner needs for a finding.
func (s *Setup) FindingCase(tx *ledger.Tx, f *record.Finding) plan.FindingCase {
	about, session := Subject(tx, f)
	c := plan.FindingCase{
		Finding: f, MatchedRoutes: plan.MatchedRoutes(s.Config.Routes, about), PlaceKeys: map[string]string{},
		BeforeImport: s.BeforeImport(session), Now: time.Now(),
	}
	for _, matched := range c.MatchedRoutes {
		if d, _ := ledger.Destinations.Get(tx, matched.Want.Destination()); d.Place.ID != "" {
			c.PlaceKeys[matched.Want.Destination()] = d.Place.Key()
		}
	}
	return c
}

// TicketCase gathers what the planner needs for a ticket.
func (s *Setup) TicketCase(tx *ledger.Tx, t *record.Ticket) plan.Case {
	c := plan.Case{
		Ticket: t, Now: time.Now(), Partial: tx.Count(ledger.CountUnread) > 0,
		UnknownRetests: len(ledger.SessionsUndetailed.List(tx, ledger.AwaitedDetails, 1)) > 0,
		Findings:       map[string]*record.Finding{}, Sessions: map[string]*record.Session{}, OlderTickets: map[string]*record.Ticket{},
		LikelyTickets: map[string]*record.Ticket{}, Mergings: map[string]plan.Merging{},
	}
	c.Route, c.MovedAway = s.RouteOf(tx, t)
	if conn := s.ConnectionTo(tx, t); conn != nil {
		c.IgnoreActors = conn.IgnoreActors
	}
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
			about, _ := Subject(tx, f)
			c.Title, c.Siblings = s.title(c.Route, about), extendedSiblings(tx, t, f)
		}
		for _, item := range f.History {
			if mark, _ := marker.Parse(item.Marker); mark.Lead != "" {
				load(mark.Lead)
			}
		}
		for _, retest := range ledger.RetestsAwaitedBy(tx, f) {
			if !slices.Contains(c.AwaitedRetests, retest.ID) {
				c.AwaitedRetests, c.Sessions[retest.ID] = append(c.AwaitedRetests, retest.ID), retest
			}
		}
		for _, other := range ticketsBeside(tx, t, m, f) {
			if plan.KeepsFinding(other, t, m.Finding) {
				c.OlderTickets[m.Finding] = other
			}
			c.Absorbing = c.Absorbing || !other.Gone && plan.MergedInto(t, other, m.Finding)
		}
		for _, id := range f.Retests {
			if retest := c.Sessions[id]; retest != nil && f.Status == model.InRetest {
				loadReportedAgain(tx, &c, retest.Retest.Copies[f.ID], retest.Retest.Likely[f.ID])
			}
		}
	}
	for _, on := range t.Dropped { // Each is owed a comment.
		if c.Findings[on.Finding] == nil {
			c.Findings[on.Finding] = tx.Finding(on.Finding)
		}
	}
	loadHosts(tx, &c)
	loadClaimsRetests(tx, &c)
	if c.MergedInto = Successor(tx, t); c.MergedInto != nil {
		c.OlderTickets = nil
	} else if slices.ContainsFunc(t.Members, func(on record.Member) bool { return on.How == marker.Join }) {
		c.LeftBehind = s.Placement(tx, t).LeftBehind()
		if !c.MovedAway {
			c.Strays = s.strays(tx, t, c.Findings)
		}
	}
	for key, name := range plan.MergeRequests(t) {
		if len(t.Members) > 0 {
			c.Mergings[key] = Merging(s, tx, t, name, ticketNamedOn(s, tx, t, name))
		}
	}
	return c
}

// loadClaimsRetests adds the sessions that the ticket's claims have bought. If a finding has left, they may name only that.
func loadClaimsRetests(tx *ledger.Tx, c *plan.Case) {
	for _, e := range c.Ticket.Log {
		if e.Own {
			continue
		}
		for _, retest := range ledger.RetestsBoughtFor(tx, e.Key) {
			c.Sessions[retest.ID] = cmp.Or(c.Sessions[retest.ID], retest)
		}
	}
}

// extendedSiblings returns a finding's tickets, other than t, that have an extension.
func extendedSiblings(tx *ledger.Tx, t *record.Ticket, f *record.Finding) (siblings []*record.Ticket) {
	for _, link := range f.Links {
		if link.Ticket == t.Seq {
			continue
		}
		if other := ledger.Tickets.At(tx, link.Ticket); other.Extension != nil {
			siblings = append(siblings, other)
		}
	}
	return siblings
}

// ticketsBeside returns the other tickets that a member's finding has for the same place.
func ticketsBeside(tx *ledger.Tx, t *record.Ticket, m record.Member, f *record.Finding) (others []*record.Ticket) {
	for _, link := range f.Links {
		if link.Ticket != t.Seq && link.SamePlace(t.LinkFor(m)) {
			others = append(others, ledger.Tickets.At(tx, link.Ticket))
		}
	}
	return others
}

// TicketsKeeping returns a finding's tickets, without those that it is about to leave for another in the same place.
func TicketsKeeping(tx *ledger.Tx, f *record.Finding) []*record.Ticket {
	return slices.DeleteFunc(tx.TicketsOf(f), func(t *record.Ticket) bool {
		return slices.ContainsFunc(ticketsBeside(tx, t, *t.Member(f.ID), f), func(other *record.Ticket) bool { return plan.KeepsFinding(other, t, f.ID) })
	})
}

// loadReportedAgain adds to a case the findings that a retest has reported in place of a member. Their ids may be empty.
func loadReportedAgain(tx *ledger.Tx, c *plan.Case, ids ...string) {
	for _, id := range ids {
		if id == "" {
			continue
		}
		f := cmp.Or(c.Findings[id], tx.Finding(id))
		c.Findings[id] = f
		if link := f.LinkIn(c.Ticket.Home()); link != nil && link.Ticket != c.Ticket.Seq {
			c.LikelyTickets[id] = ledger.Tickets.At(tx, link.Ticket)
		}
	}
}

// RouteOf returns the route whose settings hold for a ticket, and whether the
// ticket was moved to a place that no route names.
func (s *Setup) RouteOf(tx *ledger.Tx, t *record.Ticket) (route *config.Route, movedAway bool) {
	return s.Placement(tx, t).Route()
}

// Placement gathers where the config leads in a ticket's tracker.
func (s *Setup) Placement(tx *ledger.Tx, t *record.Ticket) plan.Placement {
	p := plan.Placement{Ticket: t, Defaults: s.Config.Defaults}
	if len(t.Members) > 0 {
		p.About, _ = Subject(tx, tx.Finding(t.Members[0].Finding))
	}
	if conn := s.ConnectionTo(tx, t); conn != nil {
		p.Approvers = conn.Approvers
	}
	for _, route := range s.Config.Routes {
		if s.ConnectionOf(route).Remote != t.Remote {
			continue
		}
		if into, err := route.Destination(p.About); err == nil {
			d, _ := ledger.Destinations.Get(tx, record.DestinationKey(t.Remote, into))
			p.Routes = append(p.Routes, plan.RoutePlace{Route: route, Into: into, Place: d.Place})
		}
	}
	for _, conn := range s.Connections {
		for _, name := range conn.PreviousPlaces {
			if conn.Remote == t.Remote {
				d, _ := ledger.Destinations.Get(tx, record.DestinationKey(t.Remote, name))
				p.Previous = append(p.Previous, plan.RoutePlace{Into: name, Place: d.Place})
			}
		}
	}
	return p
}

// Backlog gathers what decides whether a finding's turn has come for one of the tickets that it wants.
func (s *Setup) Backlog(tx *ledger.Tx, f *record.Finding, want record.Want) plan.Backlog {
	d, _ := ledger.Destinations.Get(tx, want.Destination())
	return plan.Backlog{
		Want: want, Destination: d, QuotaLeft: QuotaLeft(tx, s.RouteNamed(want.Route)),
		Repeated: f.Repeat != "" && len(ledger.FindingsRepeat.List(tx, f.Repeat, 2)) == 2,
	}
}

// QuotaLeft returns how many more tickets max_new_per_day lets a route file now. A nil route has no limit.
func QuotaLeft(tx *ledger.Tx, route *config.Route) int {
	var quota record.Quota
	if route != nil {
		quota, _ = ledger.Quotas.Get(tx, route.Name)
	}
	return plan.QuotaLeft(route, quota, time.Now())
}

// CountFiled counts a ticket against its route's max_new_per_day.
func CountFiled(tx *ledger.Tx, route *config.Route, stableKey string, filed time.Time) {
	if route.MaxNewPerDay > 0 {
		ledger.Quotas.Change(tx, route.Name, func(q *record.Quota) { *q = plan.CountFiled(*q, stableKey, filed, time.Now()) })
	}
}

// Spending counts our retest sessions of the last day, including those whose purchase has had no answer.
func (s *Setup) Spending(tx *ledger.Tx) plan.Spending {
	spent := plan.Spending{}
	for _, session := range ledger.Sessions.All(tx, ledger.SessionsMarked.Since(tx, s.Client.Now().Add(-24*time.Hour))) {
		spent[session.Retest.Budget]++
	}
	counted := map[string]bool{}
	for _, f := range ledger.Findings.All(tx, ledger.FindingsBuying.List(tx, "", ledger.NoLimit)) {
		if !counted[f.Buying.Cause] {
			counted[f.Buying.Cause] = true
			spent[plan.BudgetOf(f.Buying.Cause)]++
		}
	}
	return spent
}

// Backlogs returns how many findings wait for a ticket in each of a connection's destinations, by the destination's key.
func (s *Setup) Backlogs(tx *ledger.Tx, conn *Connection) map[string]int {
	backlogs := map[string]int{}
	for into, n := range tx.Counts(ledger.CountBacklog + conn.Remote + "/") {
		key := conn.Remote + "/" + into
		if d, _ := ledger.Destinations.Get(tx, key); s.Connection(d.Remote, d.Connection) == conn {
			backlogs[key] = n
		}
	}
	return backlogs
}
