package plan

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// lateClaimGrace is how long a batch waits for a claim whose delay is over but whose transition keeps failing,
// and how long a purchase waits for a stalled claim on another of the bug's tickets.
const lateClaimGrace = 10 * time.Minute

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
	// An item that was claimed on several tickets is tested once. All findings of a claim have one item, and may be on several hosts.
	type itemOn struct{ item, address string }
	batchOf := map[itemOn]int{}
	for _, order := range orders {
		if !order.Ready || order.Session != nil {
			continue
		}
		run := order.Policy.Mode == config.RetestRun && order.Policy.Targets.Allow(order.Origin.Address)
		key := itemOn{order.Item, order.Origin.Address}
		i, batched := batchOf[key]
		if !batched {
			i = slices.IndexFunc(batches, func(b Batch) bool { return b.Run == run && b.Orders[0].canShareSession(order) })
		}
		if i < 0 {
			i = len(batches)
			batches = append(batches, Batch{Run: run})
		}
		batches[i].Orders, batchOf[key] = append(batches[i].Orders, order), i
	}
	coming := slices.DeleteFunc(orders, func(o *RetestOrder) bool { return o.Ready || !now.Before(o.Due.Add(lateClaimGrace)) })
	batches = slices.DeleteFunc(batches, func(b Batch) bool { return b.waitsForMore(coming) })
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

// First returns the batch with at most its first n findings, for a platform that limits a scope's length.
// A claim buys one session, so an order is cut only if it is too long alone. An approver then verifies the rest.
func (b Batch) First(n int) Batch {
	refs := b.Marker().Refs
	refs = refs[:min(n, len(refs))]
	lacks := func(ref marker.RetestRef) bool {
		return !slices.ContainsFunc(refs, func(kept marker.RetestRef) bool { return kept.Item == ref.Item && kept.Finding == ref.Finding })
	}
	all := b.Orders
	b.Orders = slices.DeleteFunc(slices.Clone(all), func(o *RetestOrder) bool { return slices.ContainsFunc(o.Refs(), lacks) })
	if len(b.Orders) == 0 && len(refs) > 0 {
		shorter := *all[0]
		shorter.Others = refs[1:]
		b.Orders = []*RetestOrder{&shorter}
	}
	return b
}

// Fitting returns the batch with as many findings as a scope of so many characters has room for, which may be none.
func (b Batch) Fitting(originalScope string, limit int) Batch {
	for len(b.Orders) > 0 && utf8.RuneCountInString(Scope(originalScope, b.Marker())) > limit {
		b = b.First(len(b.Marker().Refs) - 1)
	}
	return b
}

// FewerFindings returns how many findings to try after a scope with n was refused, or zero. A refusal
// is free and a session is not, so the steps are small.
func FewerFindings(n int) int { return n - max(n/8, 1) }

// has reports whether the batch already tests the order's finding, because it was also claimed on another ticket.
func (b Batch) has(order *RetestOrder) bool {
	return slices.ContainsFunc(b.Orders, func(o *RetestOrder) bool { return o.Item == order.Item })
}

func (o *RetestOrder) canShareSession(other *RetestOrder) bool {
	return mayAgree(o.Origin, other.Origin) && o.Budget == other.Budget &&
		o.Policy.TimeLimit == other.Policy.TimeLimit && o.Policy.Window.String() == other.Policy.Window.String()
}

// mayAgree reports whether two sessions agree in project, address and scope, as far as is known. See OfOneScope.
func mayAgree(a, b *record.Session) bool {
	return a.Project == b.Project && a.Address == b.Address && (a.ScopeKey == b.ScopeKey || a.ScopeKey == "" || b.ScopeKey == "")
}

// OfOneScope returns the batch with only the orders whose original sessions have just been read, and
// agree with the first such. Origins has those sessions by id. The other orders are left for another session.
func (b Batch) OfOneScope(origins map[string]model.Session) Batch {
	key := ""
	b.Orders = slices.DeleteFunc(slices.Clone(b.Orders), func(o *RetestOrder) bool {
		origin, read := origins[o.Origin.ID]
		if read && key == "" {
			key = ScopeKey(origin)
		}
		return !read || ScopeKey(origin) != key
	})
	return b
}

// waitsForMore reports whether the batch waits for a claim that was made within
// the first one's delay, and whose own delay still runs.
func (b Batch) waitsForMore(coming []*RetestOrder) bool {
	if slices.ContainsFunc(b.Orders, func(o *RetestOrder) bool { return o.Urgent }) {
		return false
	}
	first := b.Orders[0]
	return slices.ContainsFunc(coming, func(o *RetestOrder) bool {
		fits := first.canShareSession(o) && o.Policy.Mode == first.Policy.Mode && o.Claimed.Before(first.Due)
		return fits && !b.has(o)
	})
}

// DeferPurchase reports whether a ticket's purchase waits for one of the stalled tickets, and keeps in the ticket since
// when. Those have a claim that cannot be acted on now. One that shares a finding with this ticket would take the
// session for its own retest, and its further wordings would never be tested.
func DeferPurchase(t *record.Ticket, stalled []*record.Ticket, now time.Time) bool {
	pending := t.PendingRetest
	if !slices.ContainsFunc(stalled, func(other *record.Ticket) bool { return sharesOnlySomeWordings(other, t) }) {
		pending.Deferred = time.Time{}
		return false
	}
	pending.Deferred = record.Earliest(pending.Deferred, now)
	return now.Before(pending.Deferred.Add(lateClaimGrace))
}

// sharesOnlySomeWordings reports whether some of a ticket's wordings have a finding on another ticket, and some have none.
func sharesOnlySomeWordings(t, other *record.Ticket) bool {
	there := other.MembersByID()
	all, shared := map[string]bool{}, map[string]bool{}
	for _, on := range t.Members {
		all[on.Wording] = true
		if there[on.Finding] != nil {
			shared[on.Wording] = true
		}
	}
	return len(shared) > 0 && len(shared) < len(all)
}
