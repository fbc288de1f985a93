package query

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Explain says what has happened to a finding, or to the findings of a ticket, and what happens next.
func Explain(s *setup.Setup, store *state.Store, name string) (x report.Explanation, err error) {
	x = report.Explanation{Routing: []string{}, Timeline: []report.Event{}, Next: []string{}, Attention: []report.Attention{}}
	var lookup error
	err = ledger.View(store, func(tx *ledger.Tx) {
		var findings []*record.Finding
		if findings, lookup = find(s, tx, name); lookup != nil {
			return
		}
		var mentions []string
		var tickets []uint64
		bugs, awaited := setup.NewGrouper(s, tx), s.AwaitedPlaces(tx)
		for _, f := range findings {
			x.Findings, x.Attention = append(x.Findings, describe(s, tx, f, bugs, awaited)), append(x.Attention, findingAttention(f)...)
			x.Next = append(x.Next, nextForFinding(s, tx, f, awaited)...)
			mentions = append(append(mentions, f.ID), f.Retests...)
			for _, link := range f.Links {
				if !slices.Contains(tickets, link.Ticket) {
					tickets = append(tickets, link.Ticket)
				}
			}
		}
		for _, t := range ledger.Tickets.All(tx, tickets) {
			x.Attention, x.Next = append(x.Attention, ticketAttention(tx, t)...), append(x.Next, nextForTicket(s, tx, t, inCodes)...)
			mentions = append(mentions, t.Key)
		}
		x.Routing = routing(s, tx, findings[0])
		tx.Trail(0, mentions, func(_ uint64, line record.Audit) bool {
			if slices.Contains(mentions, line.Finding) || line.Finding == "" && (slices.Contains(mentions, line.Ticket) || slices.Contains(mentions, line.Session)) {
				x.Timeline = append(x.Timeline, event(line))
			}
			return true
		})
		// Some trackers give whole seconds, so lines of the same second stay in the order written.
		slices.SortStableFunc(x.Timeline, func(a, b report.Event) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	})
	if err != nil {
		return x, err
	}
	return x, lookup
}

// find returns the finding with an id, or those of a ticket.
func find(s *setup.Setup, tx *ledger.Tx, name string) (findings []*record.Finding, err error) {
	f, err := setup.FindFinding(tx, name)
	if err == nil {
		return []*record.Finding{f}, nil
	}
	for _, t := range s.FindTickets(tx, name) {
		for _, f := range tx.FindingsOn(t) {
			if f.Ours() {
				findings = append(findings, f)
			}
		}
	}
	if len(findings) > 0 {
		return findings, nil
	}
	for _, t := range s.FindTickets(tx, name) {
		if now := setup.Survivor(tx, t); now.Seq != t.Seq {
			return nil, fmt.Errorf("%s has been merged into %s; ask about that ticket", t.Key, now.Key)
		}
		if deleted := plan.DescribeGoneUnread(tx.FindingsOn(t)); deleted != "" {
			return nil, fmt.Errorf("%s: %s", t.Key, deleted)
		}
	}
	if s.MayBeTicket(name) || len(s.FindTickets(tx, name)) > 0 {
		return nil, fmt.Errorf("no finding is on a ticket %q; `findingsync export` lists the tickets, and `findingsync link` adds one", name)
	}
	return nil, cmp.Or(s.ForeignURL(name), err)
}

// routing says what each route makes of a finding now.
func routing(s *setup.Setup, tx *ledger.Tx, f *record.Finding) (lines []string) {
	about, session := setup.Subject(tx, f)
	if s.BeforeImport(session) {
		lines = append(lines, "its session was last updated before platform.import_since")
	}
	for _, route := range s.Config.Routes {
		if !route.Matches(about) {
			lines = append(lines, fmt.Sprintf("route %s does not match: %s", route.Name, mismatch(route, about)))
			continue
		}
		into, err := route.Destination(about)
		switch line := fmt.Sprintf("route %s matches", route.Name); {
		case err != nil:
			lines = append(lines, line+", but "+err.Error())
		case route.Hold:
			lines = append(lines, fmt.Sprintf("%s: %s %s, on hold", line, route.Tracker.Name, into))
		default:
			lines = append(lines, fmt.Sprintf("%s: %s %s", line, route.Tracker.Name, into))
		}
		if !route.Continue {
			break
		}
	}
	return lines
}

// mismatch names the conditions that fail, by trying each alone.
func mismatch(route *config.Route, about model.Subject) string {
	if trial := (config.Route{Into: route.Into, Tracker: route.Tracker}); !trial.Matches(about) {
		return "the project lacks the metadata that its into needs"
	}
	m := route.Match
	var failed []string
	for _, condition := range []struct {
		words string
		alone config.Match
	}{
		{"project is " + about.Project.Name + " (" + about.Project.ID + ")", config.Match{Project: m.Project}},
		{"address is on " + about.Host, config.Match{Address: m.Address}},
		{"severity is " + about.Severity.String(), config.Match{MinSeverity: m.MinSeverity}},
		{"title differs", config.Match{Title: m.Title}},
		{"project's metadata differs", config.Match{Metadata: m.Metadata}},
	} {
		trial := *route
		trial.Match = condition.alone
		if !trial.Matches(about) {
			failed = append(failed, "the "+condition.words)
		}
	}
	return strings.Join(failed, "; ")
}

// Next says in words what comes next for a bug's findings and tickets.
func Next(s *setup.Setup, tx *ledger.Tx, findings []*record.Finding, tickets []*record.Ticket) []string {
	next, awaited := []string{}, s.AwaitedPlaces(tx)
	for _, f := range findings {
		if !f.Status.Settled() || f.Status == model.AcceptedRisk && len(f.Links) > 0 {
			next = append(next, nextForFinding(s, tx, f, awaited)...)
		}
	}
	for _, t := range tickets {
		next = append(next, nextForTicket(s, tx, t, inWords)...)
	}
	return slices.Compact(next)
}

func nextForFinding(s *setup.Setup, tx *ledger.Tx, f *record.Finding, awaited setup.AwaitedPlaces) (next []string) {
	for _, want := range f.Wants {
		line := "a ticket is to be filed in " + want.Into
		backlog, places := s.Backlog(tx, f, want), awaited(f, want)
		blocker := backlog.Destination.Blocker(want.Route)
		switch why := backlog.WhyWaiting(places); {
		case why == plan.Unanswered:
			line = "a create in " + want.Into + " got no answer; it is looked for, and sent again only if it stays missing"
		case why == plan.DailyLimit:
			line += ", once the route's max_new_per_day allows"
		case why == plan.SearchPending:
			line += ", after a search of " + strings.Join(places, ", ") + ", where it may have one already"
		case want.Retry == nil && blocker != nil:
			line += fmt.Sprintf(", but %s; %s", blocker.Detail, blocker.Remedy)
		}
		next = append(next, line)
	}
	if len(f.Links)+len(f.Wants) == 0 {
		next = append(next, map[plan.Reason]string{
			plan.NoRoute:      "nothing, until a route matches it",
			plan.BeforeImport: "nothing, until its session is updated or import_since is moved back",
			plan.Held:         "nothing, until the route's hold is lifted",
			plan.BadRoute:     "nothing, until its destination is corrected",
			plan.Settled:      "nothing: a settled finding gets no ticket",
			plan.Queued:       "the next cycle routes it",
		}[plan.WhyNotRouted(f)])
	}
	if wake := plan.Finding(s.FindingCase(tx, f)).Wake; !wake.IsZero() {
		next = append(next, "its accepted risk expires on "+wake.Format(time.DateOnly))
	}
	return slices.DeleteFunc(next, func(line string) bool { return line == "" })
}

func nextForTicket(s *setup.Setup, tx *ledger.Tx, t *record.Ticket, say phrasing) (next []string) {
	out := plan.Ticket(s.TicketCase(tx, t))
	for _, a := range slices.Concat(out.Transitions, out.Writes) {
		if a.NeedsRequest() {
			next = append(next, t.Key+": "+say.action(a))
		}
	}
	for _, what := range out.Waiting {
		next = append(next, t.Key+" waits for "+say.wait(what))
	}
	switch {
	case len(next) > 0 || t.Gone:
	case out.Incomplete || t.NeedsRead:
		next = append(next, t.Key+": the next cycle reads what has changed")
	case len(out.Attention) > 0:
		next = append(next, t.Key+" needs attention")
	case out.Unsettled > 0:
		next = append(next, t.Key+" is in step, and waits for a fix or a decision")
	default:
		next = append(next, t.Key+" is in step, and all its findings are settled")
	}
	return next
}

// Waiting says what each ticket with a claim waits for.
func Waiting(s *setup.Setup, store *state.Store) (waits []report.Wait, err error) {
	waits = []report.Wait{}
	err = ledger.View(store, func(tx *ledger.Tx) {
		claimed := append(ledger.TicketsPendingRetest.List(tx, "", ledger.NoLimit), ledger.TicketsAwaitingDeploy.List(tx, "", ledger.NoLimit)...)
		for _, t := range ledger.Tickets.All(tx, claimed) {
			for _, what := range plan.Ticket(s.TicketCase(tx, t)).Waiting {
				waits = append(waits, report.Wait{Ticket: t.Key, URL: t.URL, For: what})
			}
		}
	})
	return waits, err
}
