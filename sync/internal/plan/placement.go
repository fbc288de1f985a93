package plan

// This file decides which route governs a ticket.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Placement is all that bears on which route governs a ticket.
type Placement struct {
	Ticket *record.Ticket
	// About describes the ticket's first finding.
	About model.Subject
	// Routes has those that lead into the ticket's tracker, in the config's order.
	Routes []RoutePlace
	// Previous has the tracker's previous_places, which have no Route.
	Previous []RoutePlace
	Defaults *config.Route
	// Approvers are those of the ticket's connection.
	Approvers []string
}

// RoutePlace is where a route leads for one finding.
type RoutePlace struct {
	Route *config.Route
	Into  string
	// Place has no ID until the tracker has been asked what Into is.
	Place record.Place
}

// Route returns the route whose settings hold for the ticket: one that names its place, else one that names the
// place it was filed in, else for a previous place the one that has taken over, else the defaults. It also reports
// whether the ticket was moved to a place that the config does not name.
func (p Placement) Route() (route *config.Route, movedAway bool) {
	t := p.Ticket
	if route := p.routeTo(t.Place.Key()); route != nil {
		return route, false
	}
	movedAway = t.Place.Key() != t.FiledIn && !p.isPrevious(t.Place.Key())
	withheld := false // A place that got no evidence gets none from a route that leads elsewhere.
	if route = p.routeTo(t.FiledIn); route == nil && (p.isPrevious(t.Place.Key()) || p.isPrevious(t.FiledIn)) {
		route, withheld = p.successor(), t.Summary
	}
	if route != nil {
		elsewhere := *route
		elsewhere.AllowPublic = false // allow_public holds only for the route's own place.
		elsewhere.Summary = route.Summary || withheld
		return &elsewhere, movedAway
	}
	fallback := *p.Defaults
	fallback.Options, fallback.AllowPublic, fallback.Summary = nil, false, fallback.Summary || t.Summary
	fallback.Approvers = slices.Concat(p.Approvers, fallback.Approvers)
	return &fallback, movedAway
}

// Reached reports whether a route or previous_places names the ticket's place.
func (p Placement) Reached() bool {
	return p.routeTo(p.Ticket.Place.Key()) != nil || p.isPrevious(p.Ticket.Place.Key())
}

// LeftBehind reports whether no route leads to the place that the ticket was filed in.
func (p Placement) LeftBehind() bool { return p.routeTo(p.Ticket.FiledIn) == nil }

func (p Placement) isPrevious(placeKey string) bool {
	return slices.ContainsFunc(p.Previous, func(previous RoutePlace) bool { return p.leadsTo(previous, placeKey) })
}

// successor returns the route that filed the ticket, else the first that would take its finding now, or nil.
func (p Placement) successor() (matching *config.Route) {
	for _, candidate := range p.Routes {
		if p.filed(candidate.Route) {
			return candidate.Route
		}
		if matching == nil && candidate.Route.Matches(p.About) {
			matching = candidate.Route
		}
	}
	return matching
}

// filed reports whether a route filed the ticket. A name such as "#3" is only a position in the file, which another route may have taken.
func (p Placement) filed(route *config.Route) bool {
	return route.Name == p.Ticket.Route && !strings.HasPrefix(route.Name, "#")
}

// routeTo returns, of the routes that name a place, the one that filed the
// ticket, else the first that matches its finding, else the first.
func (p Placement) routeTo(placeKey string) *config.Route {
	var first, matching *config.Route
	// The severity may have changed since the ticket was filed, and that does not move a ticket.
	anySeverity := p.About
	anySeverity.Severity = model.Unknown
	for _, candidate := range p.Routes {
		route := candidate.Route
		if !p.leadsTo(candidate, placeKey) {
			continue
		}
		if p.filed(route) {
			return route
		}
		if matching == nil && route.Matches(p.About) {
			matching = route
		}
		if first == nil || !first.Matches(anySeverity) && route.Matches(anySeverity) {
			first = route
		}
	}
	return cmp.Or(matching, first)
}

func (p Placement) leadsTo(candidate RoutePlace, placeKey string) bool {
	if candidate.Place.ID == "" {
		return placeKey == p.Ticket.Place.Key() && strings.EqualFold(candidate.Into, p.Ticket.Place.Name)
	}
	return candidate.Place.Key() == placeKey
}
