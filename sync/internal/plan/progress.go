package plan

// This file decides whether a connection's work is getting done.

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Work is a kind of read, or a Kind of write. The names appear in --json output.
type Work string

// The kinds of read.
const (
	ListSessions  Work = "list_sessions"
	ReadFindings  Work = "read_findings"
	ReadHistories Work = "read_histories"
	ReadEvidence  Work = "read_evidence"
	ListTickets   Work = "list_tickets"
	ReadTickets   Work = "read_tickets"
)

func (w Work) isWrite() bool {
	return !slices.Contains([]Work{ListSessions, ReadFindings, ReadHistories, ReadEvidence, ListTickets, ReadTickets}, w)
}

// oddAfter is how long a single ticket, finding or session can make its connection fail. From
// then on it is only listed as needing attention, where it is old enough to raise an alert.
const oddAfter = 24 * time.Hour

// Undone is a read or write that was still due when a cycle ended. Work that waits for a budget or a person is not due.
type Undone struct {
	Work Work
	// Trouble is why it has failed, or nil if no failure is its own.
	Trouble *record.Trouble
	// Shared says that Trouble is that of a whole place.
	Shared bool
	// Held says that it could not be tried in this cycle, through no fault of this connection.
	Held bool
}

// Effort is what one cycle did, and left undone, on one connection.
type Effort struct {
	Done   map[Work]bool
	Undone []Undone
	// Trouble is the connection's rate limit, outage or last failure in the cycle, or nil.
	Trouble *record.Trouble
	// OutOfTurns says that our own pace allowed no more writes, and OutOfTime that the cycle's time was up.
	OutOfTurns, OutOfTime bool
	// Interrupted says that the cycle was stopped half-way, so that Undone means nothing.
	Interrupted bool
}

// Progress returns how each kind of work stands after a cycle.
func (e Effort) Progress(before map[string]record.Progress, now time.Time) map[string]record.Progress {
	after := map[string]record.Progress{}
	for work, p := range before {
		if e.Interrupted {
			after[work] = p
		} else if !p.Done.IsZero() {
			after[work] = record.Progress{Done: p.Done}
		}
	}
	for work, undone := range e.due() {
		p := before[string(work)]
		undone = withoutOdd(undone, p.Done, now)
		held := !slices.ContainsFunc(undone, func(u Undone) bool { return !u.Held })
		switch {
		case len(undone) == 0, held && p.Cause == nil:
			continue
		case !held:
			// Since may lie in the future, if the clock was set back.
			p.Since, p.Seen, p.Cause = record.Earliest(p.Since, now), now, cmp.Or(ownTrouble(undone), e.Trouble, p.Cause)
		}
		after[string(work)] = p
	}
	for work := range e.Done {
		after[string(work)] = record.Progress{Done: now}
	}
	return after
}

// due sorts the undone work by kind, and allows for the writes that only wait for their turn.
func (e Effort) due() map[Work][]Undone {
	wrote := slices.ContainsFunc(slices.Collect(maps.Keys(e.Done)), Work.isWrite)
	due := map[Work][]Undone{}
	for _, u := range e.Undone {
		queued := u.Work.isWrite() && u.Trouble == nil
		if queued && wrote && (e.OutOfTurns || e.OutOfTime) {
			continue // Other writes have used the turns, and succeeded.
		}
		u.Held = u.Held || queued && e.OutOfTurns
		due[u.Work] = append(due[u.Work], u)
	}
	return due
}

// withoutOdd leaves out the work whose failure says nothing about the connection. Done is the last success of its kind.
func withoutOdd(undone []Undone, done, now time.Time) []Undone {
	outlived := func(u Undone) bool { return u.Trouble != nil && !u.Trouble.Since.After(done) }
	// A refusal is about the item itself, if others have been accepted since it began.
	undone = slices.DeleteFunc(undone, func(u Undone) bool { return outlived(u) && u.Trouble.Reason != string(Failing) })
	if len(undone) != 1 || undone[0].Trouble == nil {
		return undone
	}
	// A lone item's failure is its own too, once others have succeeded or it has lasted for oddAfter.
	if only := undone[0]; outlived(only) || !only.Shared && now.Sub(only.Trouble.Since) >= oddAfter {
		return nil
	}
	return undone
}

func ownTrouble(undone []Undone) *record.Trouble {
	for _, u := range undone {
		if u.Trouble != nil && u.Trouble.Detail != "" {
			return u.Trouble
		}
	}
	return nil
}

// Stuck returns the kinds of work that have been due without a success for a given time, the longest first.
func Stuck(progress map[string]record.Progress, after time.Duration, now time.Time) (stuck []string) {
	for work, p := range progress {
		// Work that has met no failure may only be waiting for the schedule, so the time since the last cycle does not count.
		until := p.Seen
		if p.Cause != nil {
			until = now
		}
		if !p.Since.IsZero() && until.Sub(p.Since) >= after {
			stuck = append(stuck, work)
		}
	}
	slices.SortFunc(stuck, func(a, b string) int { return cmp.Or(progress[a].Since.Compare(progress[b].Since), cmp.Compare(a, b)) })
	return stuck
}

// DueWrite is a planned write to a ticket, with the back-off of its own kind, or nil.
type DueWrite struct {
	Action
	Retry *record.Retry
}

// DueWrites returns those of a ticket's planned writes that show whether its tracker is working:
// the kinds that are backing off on their own, and the first of the others, which the rest wait behind.
func DueWrites(t *record.Ticket, out Outcome) (due []DueWrite) {
	closed := t.State == trackers.Done || t.State == trackers.NotPlanned
	for _, a := range out.Writes {
		var retry *record.Retry
		switch {
		case a.Kind == Comment:
			retry = t.CommentRetry
		case a.EditsFields():
			retry = t.EditRetry
		case a.EditsLabels():
			retry = t.LabelRetry
		}
		// Many sites let nobody edit a closed ticket.
		readOnly := a.Kind == Edit && closed && IsLasting(retry)
		if a.NeedsRequest() && !readOnly && !slices.ContainsFunc(due, func(w DueWrite) bool { return w.Retry == retry }) {
			due = append(due, DueWrite{a, retry})
		}
	}
	return due
}

// WaitsForAccount reports whether a retest waits for somebody to change the account on the platform.
func WaitsForAccount(wait string) bool {
	return wait == string(WaitBalance) || wait == string(WaitControl)
}

// StartIsDue reports whether an order's session should have been started by us, and is not known to have been.
func StartIsDue(order *RetestOrder, now time.Time) bool {
	if order.Session == nil {
		return false
	}
	r := order.Session.Retest
	if stillBlocked(order) {
		return !WaitsForAccount(r.Blocked.Reason) && mayStart(order, now) && order.Behind == ""
	}
	return r.Starting != nil || Starts(order, now)
}
