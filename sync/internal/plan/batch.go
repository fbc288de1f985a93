package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// straggling is how long a batch waits for a claim that is due but whose move keeps failing.
const straggling = 10 * time.Minute

// Batch is the ready orders that share one retest session.
type Batch struct {
	Orders []*RetestOrder
	// Run says that the session is to be started unattended.
	Run bool
	// Wait is why the session cannot be created now, or empty.
	Wait Reason
}

// Spending counts the sessions of the last 24 hours by budget.
type Spending map[string]int

// Total counts them all.
func (s Spending) Total() (total int) {
	for _, n := range s {
		total += n
	}
	return total
}

// allows applies the route's own limit to its own sessions, and the top-level
// limit to all sessions, unless the route's own is the higher.
func (s Spending) allows(order *RetestOrder, overall int) bool {
	if order.Budget == "" {
		return s.Total() < overall
	}
	own := order.Policy.MaxPerDay
	return s[order.Budget] < own && (own > overall || s.Total() < overall)
}

// Batches gathers orders into sessions, oldest claim first, and spends the budget on them.
func Batches(orders []*RetestOrder, spent Spending, overall int, now time.Time) []Batch {
	orders = slices.Clone(orders)
	slices.SortStableFunc(orders, func(a, b *RetestOrder) int { return a.Claimed.Compare(b.Claimed) })
	var batches []Batch
	for _, order := range orders {
		if !order.Ready || order.Session != nil {
			continue
		}
		run := order.Policy.Mode == config.RetestRun && order.Policy.Targets.Allow(order.Origin.Address)
		i := slices.IndexFunc(batches, func(b Batch) bool { return b.has(order) })
		if i < 0 {
			i = slices.IndexFunc(batches, func(b Batch) bool { return b.Run == run && b.Orders[0].shares(order) })
		}
		if i < 0 {
			i, batches = len(batches), append(batches, Batch{Run: run})
		}
		batches[i].Orders = append(batches[i].Orders, order)
	}
	batches = slices.DeleteFunc(batches, func(b Batch) bool { return b.gathering(orders, now) })
	for i, b := range batches {
		switch first := b.Orders[0]; {
		case b.Run && first.Policy.Window.Next(now).After(now):
			batches[i].Wait = WaitWindow
		case !spent.allows(first, overall):
			batches[i].Wait = WaitBudget
		default:
			spent[first.Budget]++
		}
	}
	return batches
}

// has reports whether the batch answers the order's history item already, for another ticket.
func (b Batch) has(order *RetestOrder) bool {
	return slices.ContainsFunc(b.Orders, func(o *RetestOrder) bool { return o.Item == order.Item })
}

func (o *RetestOrder) shares(other *RetestOrder) bool {
	return o.Origin.ID == other.Origin.ID && o.Budget == other.Budget &&
		o.Policy.TimeLimit == other.Policy.TimeLimit && o.Policy.Window.String() == other.Policy.Window.String()
}

// gathering reports whether the batch waits for a claim that was made within
// the first one's delay, and whose own delay still runs.
func (b Batch) gathering(all []*RetestOrder, now time.Time) bool {
	if slices.ContainsFunc(b.Orders, func(o *RetestOrder) bool { return o.Urgent }) {
		return false
	}
	first := b.Orders[0]
	return slices.ContainsFunc(all, func(o *RetestOrder) bool {
		return !o.Ready && now.Before(o.Due.Add(straggling)) && first.shares(o) && o.Policy.Mode == first.Policy.Mode && o.Claimed.Before(first.Due) && !b.has(o)
	})
}

// Marker returns the marker of the batch's session.
func (b Batch) Marker() marker.Marker {
	m := marker.Marker{Kind: marker.Retest, Budget: b.Orders[0].Budget, Run: b.Run}
	for _, order := range b.Orders {
		if !slices.ContainsFunc(m.Refs, func(o marker.RetestRef) bool { return o.Item == order.Item }) {
			m.Refs = append(m.Refs, order.RetestRef)
		}
	}
	return m
}

const scopeLine = "Retest only these findings: "

// Scope returns a session's scope with our part, if it has one, replaced by
// the findings of a marker. No text of a ticket or a finding goes into it.
func Scope(original string, m marker.Marker) string {
	original, _, _ = marker.Cut(original, marker.Retest)
	lines := slices.DeleteFunc(strings.Split(original, "\n"), func(line string) bool { return strings.HasPrefix(line, scopeLine) })
	ids := []string{"none; every request was taken back"}
	if len(m.Refs) > 0 {
		ids = nil
	}
	for _, order := range m.Refs {
		ids = append(ids, order.Finding)
	}
	scope := strings.TrimSpace(strings.Join(lines, "\n")) + "\n\n" + scopeLine + strings.Join(ids, ", ")
	return marker.Append(strings.TrimSpace(scope), m)
}

// StillWanted returns those of a waiting session's orders whose findings still wait for it.
func StillWanted(s *record.Session, findings map[string]*record.Finding) []marker.RetestRef {
	return slices.DeleteFunc(slices.Clone(s.Retest.Refs), func(o marker.RetestRef) bool {
		f := findings[o.Finding]
		if f == nil || !f.Ours() || f.NeedsHistory || !f.HistoryRead {
			return false // not known well enough to take it out
		}
		return f.Gone || f.Status.Settled() || newTimeline(f, f.Status).current().Key != o.Item
	})
}

// mayStart holds every start, an approver's too, to the targets and the allowed hours.
func mayStart(order *RetestOrder, now time.Time) bool {
	return order.Policy.Targets.Allow(order.Session.Address) && !order.Policy.Window.Next(now).After(now)
}

// Starts reports whether an order's waiting session is to be started now.
func Starts(order *RetestOrder, now time.Time) bool {
	if order.Session == nil || order.Session.Retest.Starting != nil || !mayStart(order, now) {
		return false
	}
	r := order.Session.Retest
	stopped := r.Blocked.Waiting(now) || r.Blocked != nil && r.Blocked.Reason == string(WaitControl)
	return order.Ask != "" || r.Run && order.Policy.Mode == config.RetestRun && !stopped
}
