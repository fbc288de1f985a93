package plan

// This file decides what a ticket's record keeps of a plan between cycles.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// ReadFirst reports whether a ticket should be read before it is planned: it has changed,
// it is ours and has never been read, it is time to search it for a comment that got no answer,
// or the tracker is still to say whether someone is an approver.
func ReadFirst(t *record.Ticket, oursAndUnread bool, indexLag time.Duration, now time.Time) bool {
	return t.NeedsRead || oursAndUnread || awaitsComment(t) && !t.Commenting.NextSearch(indexLag).After(now) ||
		!t.Gone && slices.ContainsFunc(t.Log, func(e record.Entry) bool { return e.GroupsUnknown })
}

func awaitsComment(t *record.Ticket) bool { return t.Commenting != nil && !t.Gone }

// Keep stores in a ticket all of its plan that needs no request, and returns the writes that can be sent now.
// Now is the start of the cycle, so that nothing that failed in this cycle is tried again in it.
func Keep(t *record.Ticket, out Outcome, indexLag time.Duration, now time.Time) (writes []Action) {
	for i := range t.Log {
		t.Log[i].Ignored = t.Log[i].Ignored || slices.Contains(out.IgnoredClaims, t.Log[i].Key)
		if r := out.Released; r != nil && r.Claim == t.Log[i].Key {
			t.Log[i].Release = &r.Release
		}
	}
	if len(out.Covered) > 0 {
		members := t.MembersByID()
		for _, on := range out.Covered {
			*members[on.Finding] = on
		}
	}
	for _, a := range out.Writes {
		switch {
		case !a.NeedsRequest():
			t.Agreed, t.OurLabels = a.Revision, a.Labels
		case a.Kind == Comment && t.Commenting != nil:
			// Until the comment that got no answer is found or given up, any other might repeat it.
		default:
			writes = append(writes, a)
		}
	}
	t.Due = out.Wake
	if awaitsComment(t) {
		t.Due = record.Earliest(t.Due, t.Commenting.NextSearch(indexLag))
	}
	if out.Incomplete {
		return writes
	}
	t.Attention, t.Unsettled = KeepSince(out.Attention, t.Attention, now), out.Unsettled
	// Many workflows make closed tickets read-only. An edit of a finished one matters again only if it is reopened.
	finished := t.State != trackers.Open && out.Unsettled == 0
	for _, kind := range []writeKind{
		{retry: &t.CommentRetry, has: func(a Action) bool { return a.Kind == Comment }},
		{retry: &t.EditRetry, has: Action.EditsFields, mayDrop: finished},
		{retry: &t.LabelRetry, has: Action.EditsLabels, mayDrop: finished},
	} {
		writes = holdBack(t, kind, out, writes, now)
	}
	if len(out.Transitions)+len(writes) > 0 {
		t.MarkDue()
	} else if !awaitsComment(t) {
		t.Retry = nil
	}
	whole := out.whole()
	if whole && !slices.ContainsFunc(out.Attention, func(a record.Trouble) bool { return a.Reason == string(NoTransition) }) {
		t.Stuck = nil
	}
	if whole || out.DeployWait != nil || out.Order != nil {
		t.DeployWait = out.DeployWait
	}
	if whole {
		t.Request, t.Extension = out.Request, out.Extension
	}
	switch order := out.Order; {
	case order == nil && whole:
		t.PendingRetest = nil
	case order != nil && (t.PendingRetest == nil || t.PendingRetest.Claim != order.Claim || order.Session != nil):
		t.PendingRetest = &record.PendingRetest{Claim: order.Claim}
	}
	return writes
}

// writeKind is a kind of write to a ticket that backs off on its own.
type writeKind struct {
	retry **record.Retry
	has   func(Action) bool
	// mayDrop says that such a write is given up once it has been refused twice.
	mayDrop bool
}

// IsLasting reports whether a back-off, which may be nil, is for something that will not pass by itself.
func IsLasting(retry *record.Retry) bool { return retry != nil && retry.Reason != string(Failing) }

// holdBack takes a kind of write out of writes while that kind is backing off, so that the others go
// ahead. It lists the trouble, and ends the back-off once the plan no longer has such a write.
func holdBack(t *record.Ticket, kind writeKind, out Outcome, writes []Action, now time.Time) []Action {
	failed := *kind.retry
	switch {
	case failed == nil:
		return writes
	case !slices.ContainsFunc(out.Writes, kind.has) && out.whole():
		*kind.retry = nil
		return writes
	case kind.mayDrop && failed.Reason == string(Rejected) && failed.Tries > 1:
		return slices.DeleteFunc(writes, kind.has)
	}
	t.Attention = append(t.Attention, failed.Trouble)
	if !failed.Waiting(now) {
		return writes
	}
	t.Due = record.Earliest(t.Due, failed.At)
	return slices.DeleteFunc(writes, kind.has)
}

// KeepOrphan is Keep for a ticket that no connection in the config reaches. Nothing more is
// tried for it, and it needs attention while one of its findings is unsettled.
func KeepOrphan(t *record.Ticket, findings []*record.Finding, now time.Time) {
	var troubles []record.Trouble
	if slices.ContainsFunc(findings, func(f *record.Finding) bool { return f.Status.Unsettled() }) {
		troubles = []record.Trouble{{Reason: string(NoConnection), Detail: "no tracker in the config has this ticket's address any more", Remedy: "put the connection back, or run `findingsync refile`"}}
	}
	t.Due, t.PendingRetest, t.DeployWait, t.Retry, t.NeedsRead = time.Time{}, nil, nil, nil, false
	t.Attention = KeepSince(troubles, t.Attention, now)
}

// KeepSince dates troubles. One whose reason was there before keeps its earlier date.
func KeepSince(troubles, before []record.Trouble, now time.Time) []record.Trouble {
	troubles = slices.Clone(troubles)
	for i, trouble := range troubles {
		troubles[i].Since = now
		if j := slices.IndexFunc(before, func(old record.Trouble) bool { return old.Reason == trouble.Reason }); j >= 0 {
			troubles[i].Since = before[j].Since
		}
	}
	return troubles
}
