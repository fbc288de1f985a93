package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// tick keeps history items in order when the platform gives them the same time.
const tick = time.Microsecond

// change is an item of a finding's history, with its parsed marker.
type change struct {
	record.Item
	mark marker.Marker
	// effective is the time by which the change is ordered among the ticket's events. A transition of ours
	// takes the time of the event that caused it, so that later events still count as newer.
	effective time.Time
	// isTransition is false for someone else's item that only repeats the status before it.
	isTransition bool
	// unrecorded is set on a change that the platform made without a history item.
	unrecorded bool
}

// timeline is a finding with its history.
type timeline struct {
	*record.Finding
	changes []change
}

// newTimeline parses a finding's history. StartStatus is its status before the first item. If the history does
// not end in the finding's present status, an unrecorded change is added.
func newTimeline(f *record.Finding, startStatus model.Status) timeline {
	t := timeline{Finding: f}
	var previous change
	add := func(c change) {
		c.mark, _ = marker.Parse(c.Marker)
		c.effective = c.At
		if !c.mark.At.IsZero() {
			c.effective = c.mark.At
		}
		c.effective = record.Latest(c.effective, previous.effective.Add(tick))
		c.isTransition = c.Status != previous.Status || c.Marker != ""
		t.changes = append(t.changes, c)
		previous = c
		startStatus = c.Status
	}
	for _, item := range f.History {
		add(change{Item: item})
	}
	if startStatus != f.Status {
		add(change{Item: record.Item{Key: unrecordedKey(f.ID, previous.Key), Status: f.Status, At: f.Seen}, unrecorded: true})
	}
	return t
}

// current returns the change that gave the finding its status. If the history has none, the result has only a
// key and the status.
func (t timeline) current() change {
	if c := lastTransition(t.changes); c != nil {
		return *c
	}
	return change{Item: record.Item{Key: unrecordedKey(t.ID, ""), Status: t.Status}}
}

// resultAfter returns the first change to a status other than IN_RETEST after the item with a key, or nil.
func (t timeline) resultAfter(key string) *change {
	found := key == unrecordedKey(t.ID, "")
	for i, c := range t.changes {
		if found && c.isTransition && c.Status != model.InRetest {
			return &t.changes[i]
		}
		found = found || c.Key == key
	}
	return nil
}

func lastTransition(changes []change) *change {
	for i := len(changes) - 1; i >= 0; i-- {
		if changes[i].isTransition {
			return &changes[i]
		}
	}
	return nil
}

// MergeHistory returns a finding's history after a read. Known is the one from before, fetched is
// in the order of the platform's times, and status is the finding's own.
func MergeHistory(known, fetched []record.Item, status model.Status) []record.Item {
	byTime := slices.Clone(fetched)
	// Keep the transitions of ours that the platform has confirmed, but does not list yet.
	for _, ours := range known {
		if ours.Unlisted && record.IndexOfItem(byTime, ours.Key) < 0 {
			// With ours appended, the search ends at len(byTime) if every item is earlier.
			at := slices.IndexFunc(append(byTime, ours), func(item record.Item) bool { return !item.At.Before(ours.At) })
			byTime = slices.Insert(byTime, at, ours)
		}
	}
	// The platform's clock can be set back, and then its times are out of order. The order in which
	// the items appeared is right, provided that it leads to the finding's status.
	appeared := func(item record.Item) int {
		if i := record.IndexOfItem(known, item.Key); i >= 0 {
			return i
		}
		return len(known)
	}
	byAppearance := slices.Clone(byTime)
	slices.SortStableFunc(byAppearance, func(a, b record.Item) int { return cmp.Compare(appeared(a), appeared(b)) })
	if n := len(byAppearance); n > 0 && byAppearance[n-1].Status == status {
		return byAppearance
	}
	return byTime
}
