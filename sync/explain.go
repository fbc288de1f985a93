package sync

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// minPrefix is the shortest start of an id that names a finding.
const minPrefix = 6

// Explain takes a finding's id, or the start of it, or a ticket's key or URL. It reads only the state.
func (e *Engine) Explain(name string) (x report.Explanation, err error) {
	s := e.setup.Load()
	x = report.Explanation{Routing: []string{}, Timeline: []report.Event{}, Next: []string{}, Attention: []report.Attention{}}
	var lookup error
	err = ledger.View(e.store, func(tx *ledger.Tx) {
		var findings []*record.Finding
		if findings, lookup = s.find(tx, name); lookup != nil {
			return
		}
		var mentions []string
		var tickets []uint64
		for _, f := range findings {
			x.Findings, x.Attention = append(x.Findings, s.describe(tx, f)), append(x.Attention, findingAttention(f)...)
			x.Next = append(x.Next, s.nextForFinding(tx, f)...)
			mentions = append(append(mentions, f.ID), f.Retests...)
			for _, link := range f.Links {
				if !slices.Contains(tickets, link.Ticket) {
					tickets = append(tickets, link.Ticket)
				}
			}
		}
		for _, t := range ledger.Tickets.All(tx, tickets) {
			x.Attention, x.Next = append(x.Attention, ticketAttention(tx, t)...), append(x.Next, s.nextForTicket(tx, t)...)
			mentions = append(mentions, t.Key)
		}
		x.Routing = s.routing(tx, findings[0])
		tx.Trail(0, mentions, func(_ uint64, line record.Audit) bool {
			if slices.Contains(mentions, line.Finding) || line.Finding == "" && (slices.Contains(mentions, line.Ticket) || slices.Contains(mentions, line.Session)) {
				x.Timeline = append(x.Timeline, event(line))
			}
			return true
		})
		// Some trackers give whole seconds, so within one the order of recording is the better guide.
		slices.SortStableFunc(x.Timeline, func(a, b report.Event) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	})
	if err != nil {
		return x, err
	}
	return x, lookup
}

// find returns the finding with an id, or those of a ticket.
func (s *setup) find(tx *ledger.Tx, name string) (findings []*record.Finding, err error) {
	f, err := findFinding(tx, name)
	if err == nil {
		return []*record.Finding{f}, nil
	}
	for _, t := range s.findTickets(tx, name) {
		for _, m := range t.Members {
			if f := tx.Finding(m.Finding); f.Ours() {
				findings = append(findings, f)
			}
		}
	}
	if len(findings) > 0 {
		return findings, nil
	}
	for _, conn := range s.connections {
		if _, ok := conn.traits.Locate(name); ok {
			return nil, fmt.Errorf("no finding is on a ticket %q; `findingsync export` lists the tickets, and `findingsync link` adds one", name)
		}
	}
	return nil, err
}

func findFinding(tx *ledger.Tx, name string) (*record.Finding, error) {
	name = strings.TrimSpace(name)
	f := ledger.Findings.Get(tx, name)
	if f == nil && len(name) >= minPrefix {
		switch found := ledger.Findings.WithPrefix(tx, strings.ToLower(name), 2); len(found) {
		case 1:
			f = found[0]
		case 2:
			return nil, fmt.Errorf("several findings have an id that starts with %q; give more of it", name)
		}
	}
	switch {
	case f == nil || f.Session == "":
		return nil, fmt.Errorf("no finding %q has been seen: it is new since the last cycle, or outside platform.projects, or unreadable (see `findingsync status`)", name)
	case f.Outside:
		return nil, fmt.Errorf("finding %s is in a project outside platform.projects", f.ID)
	}
	return f, nil
}

// findTickets returns the known tickets with a key or URL. Several trackers can have the same key.
func (s *setup) findTickets(tx *ledger.Tx, name string) (tickets []*record.Ticket) {
	for _, conn := range s.connections {
		located, ok := conn.traits.Locate(name)
		if !ok {
			continue
		}
		number := located.Key[strings.LastIndexFunc(located.Key, func(r rune) bool { return r < '0' || r > '9' })+1:]
		ledger.Tickets.Search(tx, 0, number+`"`, func(t *record.Ticket) bool {
			if strings.EqualFold(t.Key, located.Key) && s.connectionTo(tx, t) == conn {
				tickets = append(tickets, t)
			}
			return true
		})
	}
	return tickets
}

// routing says what each route makes of a finding now.
func (s *setup) routing(tx *ledger.Tx, f *record.Finding) (lines []string) {
	about, session := subject(tx, f)
	if s.old(session) {
		lines = append(lines, "its session was last updated before platform.import_since")
	}
	for _, route := range s.Routes {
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
		if trial.Match = condition.alone; !trial.Matches(about) {
			failed = append(failed, "the "+condition.words)
		}
	}
	return strings.Join(failed, "; ")
}

func (s *setup) nextForFinding(tx *ledger.Tx, f *record.Finding) (next []string) {
	for _, want := range f.Wants {
		line := "a ticket is to be filed in " + want.Into
		d, _ := ledger.Destinations.Get(tx, want.Destination())
		switch why := s.whyWaiting(tx, want); {
		case why == plan.Unanswered:
			line = "a create in " + want.Into + " got no answer; it is looked for, and sent again only if it stays missing"
		case why == plan.DailyLimit:
			line += ", once the route's max_new_per_day allows"
		case want.Retry == nil && d.Blocker(want.Route) != nil:
			line += fmt.Sprintf(", but %s; %s", d.Blocker(want.Route).Detail, d.Blocker(want.Route).Remedy)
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
		}[s.whyNoTicket(tx, f)])
	}
	if wake := plan.Finding(s.findingCase(tx, f)).Wake; !wake.IsZero() {
		next = append(next, "its accepted risk expires on "+wake.Format(time.DateOnly))
	}
	return slices.DeleteFunc(next, func(line string) bool { return line == "" })
}

// outlook plans a ticket without storing anything.
func (s *setup) outlook(tx *ledger.Tx, t *record.Ticket) plan.Outcome {
	return plan.Ticket(s.ticketCase(tx, t))
}

func (s *setup) nextForTicket(tx *ledger.Tx, t *record.Ticket) (next []string) {
	out := s.outlook(tx, t)
	for _, a := range slices.Concat(out.Transitions, out.Writes) {
		if a.NeedsRequest() {
			next = append(next, strings.TrimSpace(fmt.Sprintf("%s: %s (%s) %s", t.Key, a.Kind, a.Reason, a.To)))
		}
	}
	for _, what := range out.Waiting {
		next = append(next, t.Key+" waits for "+what)
	}
	switch {
	case len(next) > 0 || t.Gone:
	case out.Incomplete || t.NeedsRead:
		next = append(next, t.Key+": the next cycle reads what has changed")
	case out.Unsettled > 0:
		next = append(next, t.Key+" is in step, and waits for a fix or a decision")
	default:
		next = append(next, t.Key+" is in step, and all its findings are settled")
	}
	return next
}
