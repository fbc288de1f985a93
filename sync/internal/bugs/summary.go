package bugs

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// summary sums up a bug. Its findings come oldest first.
func (s *summarizer) summary(first *record.Finding, findings []*record.Finding) *record.Bug {
	b := &record.Bug{Seq: first.Seq, ID: first.ID, Found: findings[0].Found, LastSeen: findings[len(findings)-1].Found}
	if !first.Ours() {
		first = findings[0]
	}
	b.Title = first.Title
	s.addPlaces(b, first)
	for _, f := range findings {
		if f != first && (f.Target != first.Target || mayBeElsewhere(f, b)) {
			s.addPlaces(b, f)
		}
		if f.PastUnread() {
			b.Unread++
		}
		b.Findings = append(b.Findings, f.Seq)
	}
	past := historyOf(findings)
	b.Status, b.Severity, b.Milestones = past.status(), worstSeverity(findings), past.milestones()
	for _, retest := range past.retests() {
		if retest.Verdict != "" {
			b.Verdicts = append(b.Verdicts, record.Verdict{At: retest.At, Passed: retest.Verdict == report.RetestPassed})
		}
	}
	s.addDeadlines(b, first)
	// An unrated finding may be a critical one, so no filter or gate may pass it over for a milder one. That changes no deadline.
	if b.Severity != model.Critical && slices.ContainsFunc(findings, func(f *record.Finding) bool { return f.Severity == model.Unknown && !f.Status.Settled() }) {
		b.Severity = model.Unknown
	}
	if !b.Status.Settled() {
		s.addStanding(b, findings)
	}
	return b
}

// mayBeElsewhere reports whether a finding may have a ticket or a route that the bug does not list yet. Most repeats have neither.
func mayBeElsewhere(f *record.Finding, b *record.Bug) bool {
	return f.Unfiled() || len(f.Wants) > 0 || slices.ContainsFunc(f.Links, func(l record.Link) bool { return !slices.Contains(b.Tickets, l.Ticket) })
}

// addPlaces adds a finding's project, host, tickets and routes.
func (s *summarizer) addPlaces(b *record.Bug, f *record.Finding) {
	about, _ := setup.Subject(s.tx, f)
	b.Projects, b.Hosts = with(b.Projects, about.Project.ID), with(b.Hosts, config.ASCIIHost(about.Address))
	for _, t := range s.inRouteOrder(s.TicketsOf(f)) {
		b.Tickets = with(b.Tickets, t.Seq)
		if route, _ := s.RouteOf(s.tx, t); route.Name != "" && s.RouteNamed(route.Name) != nil {
			b.Routes = with(b.Routes, route.Name)
		}
	}
	if len(f.Links) == 0 || len(f.Wants) > 0 {
		for _, matched := range plan.MatchedRoutes(s.Config.Routes, about) {
			b.Routes = with(b.Routes, matched.Route.Name)
		}
	}
}

// inRouteOrder sorts tickets as the config has their routes. The order of a finding's links is that in which
// the trackers happened to answer, and would put a bug under another route with each new state file.
func (s *summarizer) inRouteOrder(tickets []*record.Ticket) []*record.Ticket {
	position := func(t *record.Ticket) int {
		route, _ := s.RouteOf(s.tx, t)
		return slices.Index(s.Config.Routes, s.RouteNamed(route.Name))
	}
	slices.SortFunc(tickets, func(a, b *record.Ticket) int {
		return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a.Key, b.Key))
	})
	return tickets
}

func with[T comparable](set []T, item T) []T {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func worstSeverity(findings []*record.Finding) model.Severity {
	if unsettled := slices.DeleteFunc(slices.Clone(findings), func(f *record.Finding) bool { return f.Status.Settled() }); len(unsettled) > 0 {
		findings = unsettled
	}
	return slices.MaxFunc(findings, func(a, b *record.Finding) int { return cmp.Compare(a.Severity, b.Severity) }).Severity
}

// addDeadlines dates the milestones. The present deadline is the one on the bug's tickets. An earlier one, or that of
// a bug with no ticket, is what the routes give.
func (s *summarizer) addDeadlines(b *record.Bug, first *record.Finding) {
	var tickets []*record.Ticket
	for _, seq := range b.Tickets {
		tickets = append(tickets, s.Ticket(seq))
	}
	last := b.Milestones[len(b.Milestones)-1]
	for i, milestone := range b.Milestones {
		if milestone.Since.Equal(last.Since) && len(tickets) > 0 {
			b.Milestones[i].Due = plan.SharedDeadline(tickets)
			continue
		}
		for _, route := range s.routesOf(b) {
			b.Milestones[i].Due = record.Earliest(b.Milestones[i].Due, plan.Deadline(route.SLA, b.Severity, milestone.Since))
		}
	}
	if len(tickets) == 0 && last.Status == model.Open {
		if _, session := setup.Subject(s.tx, first); s.BeforeImport(session) {
			b.Milestones[len(b.Milestones)-1].Due = time.Time{} // Its status is not even kept current.
		}
	}
	b.Milestones = withExtensions(b.Milestones, extensionsOn(tickets))
	b.Due = b.Milestones[len(b.Milestones)-1].Due
}

func (s *summarizer) routesOf(b *record.Bug) (routes []*config.Route) {
	for _, name := range b.Routes {
		routes = append(routes, s.RouteNamed(name))
	}
	if len(routes) == 0 {
		return []*config.Route{s.Config.Defaults}
	}
	return routes
}

// addStanding asks the planner what an unsettled bug waits for. Of its tickets, the one that needs a person most counts.
func (s *summarizer) addStanding(b *record.Bug, findings []*record.Finding) {
	untouched := !slices.ContainsFunc(findings, func(f *record.Finding) bool { return f.Status != model.Open })
	waits, claimed := map[string]bool{}, map[uint64]bool{}
	for _, seq := range b.Tickets {
		t := s.Ticket(seq)
		if untouched && len(t.Log) == 0 {
			continue
		}
		standing := plan.Ticket(s.TicketCase(s.tx, t)).Standing
		claimed[seq] = standing.Claimed
		for what, does := range map[string]bool{
			report.WaitsDecision: standing.Decision, report.WaitsVerification: standing.Verification,
			report.WaitsDeployment: standing.Deployment, report.WaitsRetest: standing.Retest,
		} {
			waits[what] = waits[what] || does
		}
	}
	if i := slices.IndexFunc(report.Waits, func(what string) bool { return waits[what] }); i >= 0 {
		b.Waiting = report.Waits[i]
	}
	// A claim covers only its ticket's findings. Others may be waiting for a ticket, or be grouped otherwise in that place.
	b.Claimed = !slices.ContainsFunc(findings, func(f *record.Finding) bool {
		return !f.Status.Settled() && !slices.ContainsFunc(f.Links, func(l record.Link) bool { return claimed[l.Ticket] })
	})
}
