package plan

// This file decides when a routed finding gets its ticket.

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Backlog is all that bears on whether a finding's turn in a destination has come.
type Backlog struct {
	Want        record.Want
	Destination record.Destination
	// QuotaLeft is the result of QuotaLeft for the want's route.
	QuotaLeft int
	// Repeated says that another finding is the same bug.
	Repeated bool
}

// MayFile reports whether the finding can be filed, or join a ticket, now.
func (b Backlog) MayFile(now time.Time) bool {
	if b.Want.Creating != nil || b.Want.Retry.Waiting(now) || b.Destination.RouteBlocked[b.Want.Route].Waiting(now) {
		return false
	}
	// A repeat may join a ticket, which the daily limit does not count.
	return b.QuotaLeft > 0 || b.Repeated
}

// WhyWaiting returns why the finding has no ticket there yet. Awaited has the other places that must be searched first.
func (b Backlog) WhyWaiting(awaited []string) Reason {
	switch blocker := cmp.Or(b.Want.Retry, b.Destination.Blocker(b.Want.Route)); {
	case b.Want.Creating != nil:
		return Unanswered
	case blocker != nil:
		return Reason(blocker.Reason)
	case b.QuotaLeft <= 0:
		return DailyLimit
	case len(awaited) > 0:
		return SearchPending
	}
	return Queued
}

// KeepsFailing reports whether a create that is about to be tried again has failed at least twice.
// A bulk create fails as a whole, so the cause may be any one finding of its batch.
func KeepsFailing(want *record.Want, now time.Time) bool {
	return want != nil && want.Creating == nil && want.Retry.Count() >= 2 && !want.Retry.Waiting(now)
}

// WhyNotRouted returns why a finding has no ticket and is in no backlog.
func WhyNotRouted(f *record.Finding) Reason {
	switch {
	case f.Gone:
		return FindingGone
	case f.Status.Settled():
		return Settled
	case !f.Status.Known():
		return UnknownStatus
	}
	return cmp.Or(Reason(f.Unrouted), Queued)
}

// FilingStep is what to do next about a finding whose turn has come.
type FilingStep int

// The steps.
const (
	// StayInBacklog leaves the finding for a later cycle.
	StayInBacklog FilingStep = iota
	// ReadShared reads the ticket that it is to share, and then decides again.
	ReadShared
	JoinShared
	// AfterBatch decides again once the batch has been filed, because that holds the same bug.
	AfterBatch
	FileNew
)

// Filing is all that bears on the choice of a FilingStep.
type Filing struct {
	// Shared is the ticket of the same bug, or nil. SharedMayExist says that a create for that bug has had no answer.
	Shared         *record.Ticket
	SharedMayExist bool
	// SharedIsFresh says that Shared has just been read.
	SharedIsFresh bool
	// SameInBatch says that the batch being put together has a finding of the same bug.
	SameInBatch bool
	// QuotaLeft is what the batch has left of the route's daily limit.
	QuotaLeft int
}

// Step chooses between waiting, joining a ticket and creating one.
func (f Filing) Step() FilingStep {
	switch {
	case f.SharedMayExist:
		return StayInBacklog
	case f.Shared != nil && !f.SharedIsFresh:
		return ReadShared
	case f.Shared != nil:
		return JoinShared
	case f.SameInBatch:
		return AfterBatch
	case f.QuotaLeft > 0:
		return FileNew
	}
	return StayInBacklog
}

// BeingFiled reports whether a create for a finding has been sent and has had no answer.
func BeingFiled(f *record.Finding) bool {
	return slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil })
}

// Spread returns how many tickets the finding is to have in all. The routes decide that
// once, when it gets its first ticket; later changes to them add none.
func (c FindingCase) Spread() record.Spread {
	f := c.Finding
	if len(f.Links) == 0 && !BeingFiled(f) {
		return c.RoutedSpread()
	}
	// A ticket too many, as a link or a lost state file can leave, must not be filed again once the finding is taken off it.
	return f.AtLeast(record.Spread{Fanout: min(f.Places()+len(f.Wants), len(c.MatchedRoutes))})
}

// RoutedSpread returns how many tickets the present routes give the finding.
func (c FindingCase) RoutedSpread() record.Spread {
	remotes := map[string]bool{}
	for _, matched := range c.MatchedRoutes {
		remotes[matched.Want.Remote] = true
	}
	spread := record.Spread{Fanout: len(c.MatchedRoutes)}
	if len(remotes) > 1 {
		spread.Trackers = len(remotes)
	}
	return spread
}

// QuotaLeft returns how many more tickets max_new_per_day lets a route file now. A nil route has no limit.
func QuotaLeft(route *config.Route, quota record.Quota, now time.Time) int {
	if route == nil || route.MaxNewPerDay == 0 {
		return math.MaxInt
	}
	return route.MaxNewPerDay - len(filedInLastDay(quota, now))
}

// CountFiled returns a quota that includes a ticket. Counting the same ticket twice changes nothing.
func CountFiled(quota record.Quota, stableKey string, filed, now time.Time) record.Quota {
	recent := filedInLastDay(quota, now)
	if now.Sub(filed) < 24*time.Hour {
		recent[stableKey] = filed
	}
	return record.Quota{Filed: recent}
}

func filedInLastDay(quota record.Quota, now time.Time) map[string]time.Time {
	recent := map[string]time.Time{}
	for key, filed := range quota.Filed {
		if now.Sub(filed) < 24*time.Hour {
			recent[key] = filed
		}
	}
	return recent
}

// PurchaseCause names the intent to buy a retest session: its first claim, and the budget that it counts against.
func PurchaseCause(claim, budget string) string { return claim + "/" + budget }

// AnswersPurchase reports whether the session with a marker, which names a finding by ref, is the one that the finding's
// intent waits for, and no earlier one. The cause is a PurchaseCause or, if a purchase is only suspected, the key of an item.
func AnswersPurchase(m marker.Marker, ref marker.RetestRef, cause string) bool {
	return cause == ref.Item || slices.ContainsFunc(m.Refs, func(r marker.RetestRef) bool { return cause == PurchaseCause(r.Claim, m.Budget) })
}

// BudgetOf returns the budget in a PurchaseCause.
func BudgetOf(cause string) string {
	_, budget, _ := strings.Cut(cause, "/")
	return budget
}
