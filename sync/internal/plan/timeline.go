package plan

import (
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// tick separates moments that a coarse clock gives as one.
const tick = time.Microsecond

// change is a history item with its marker read.
type change struct {
	record.Item
	mark marker.Marker
	// when is the time of the item's cause. A move that answers a ticket event
	// counts from that event, so the events after it are still newer.
	when time.Time
	// moved is unset on an item that only repeats the status before it.
	moved bool
	// unrecorded is set on a change that the platform made without a history item.
	unrecorded bool
}

// timeline is a finding with its history.
type timeline struct {
	*record.Finding
	changes []change
}

// newTimeline takes the status that the finding is known to have had once.
func newTimeline(f *record.Finding, once model.Status) timeline {
	t := timeline{Finding: f}
	var previous change
	add := func(c change) {
		c.mark, _ = marker.Parse(c.Marker)
		c.when = c.At
		if !c.mark.At.IsZero() {
			c.when = c.mark.At
		}
		c.when = record.Latest(c.when, previous.when.Add(tick))
		c.moved = c.Status != previous.Status || c.Marker != ""
		t.changes, previous = append(t.changes, c), c
		once = c.Status
	}
	for _, item := range f.History {
		add(change{Item: item})
	}
	if once != f.Status {
		add(change{Item: record.Item{Key: standInKey(f.ID, previous.Key), Status: f.Status, At: f.Seen}, unrecorded: true})
	}
	return t
}

// standInKey names a status that no history item accounts for, by the item before it.
func standInKey(finding, previous string) string { return marker.Key("seen", finding, previous) }

// current returns the change that gave the finding its status. Where none is
// known, that is a stand-in with a key of its own and no time.
func (t timeline) current() change {
	if c := lastMove(t.changes); c != nil {
		return *c
	}
	return change{Item: record.Item{Key: standInKey(t.ID, ""), Status: t.Status}}
}

// answer returns the change that followed the item with a key, or nil.
func (t timeline) answer(key string) *change {
	found := key == standInKey(t.ID, "")
	for i, c := range t.changes {
		if found && c.moved && c.Status != model.InRetest {
			return &t.changes[i]
		}
		found = found || c.Key == key
	}
	return nil
}

func lastMove(changes []change) *change {
	for i := len(changes) - 1; i >= 0; i-- {
		if changes[i].moved {
			return &changes[i]
		}
	}
	return nil
}

// member is a finding as one ticket knows it.
type member struct {
	timeline
	on record.Member
	// news has the changes since the finding came onto the ticket.
	news []change
}

func newMember(f *record.Finding, on record.Member, log []record.Entry) *member {
	m := &member{timeline: newTimeline(f, on.Status), on: on}
	earlier := 0
	var floor time.Time
	for i, c := range m.changes {
		// An event that we saw before the item existed is older, whatever the two clocks say.
		for _, e := range log {
			if c.Marker == "" && !e.Seen.After(c.After) {
				floor = record.Latest(floor, e.At)
			}
		}
		floor = record.Latest(c.when, floor.Add(time.Nanosecond))
		m.changes[i].when = floor
		// Clocks are coarse, so the earlier part must also end in the status that the ticket started from.
		firstReport := i == 0 && c.Status == model.Open && c.Marker == ""
		if c.Status == on.Status && (firstReport || !c.At.After(on.Since) && !c.After.After(on.Since)) {
			earlier = i + 1
		}
	}
	m.news = m.changes[earlier:]
	return m
}

// changedAt returns when the status last changed on this ticket's watch, or zero.
func (m *member) changedAt() time.Time {
	if c := lastMove(m.news); c != nil {
		return c.when
	}
	return time.Time{}
}

// statusAt returns the status just before a time.
func (m *member) statusAt(t time.Time) model.Status {
	status := m.on.Status
	for _, c := range m.news {
		if c.when.Before(t) {
			status = c.Status
		}
	}
	return status
}

// shownAt reports whether the ticket showed the finding at a time in its log.
func (m *member) shownAt(t time.Time) bool { return !m.on.Shown.IsZero() && !m.on.Shown.After(t) }
