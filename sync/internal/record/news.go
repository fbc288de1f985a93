package record

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// News says since when, and how far, events have been looked for. There is none while the config has no channel.
type News struct {
	// Since is the local time at which the first channel was added, or the state file was new.
	Since time.Time `json:"since"`
	// Listed is set once all the bugs that the state had then are marked to be looked at.
	Listed bool `json:"listed,omitempty"`
	// CatchingUp is set until the state has all that the platform had at Since.
	CatchingUp bool `json:"catching_up,omitempty"`
	// Line is the last line of the audit trail at the end of the last look.
	Line uint64 `json:"line,omitempty"`
	// Raised has, by reason, what was last told of the things that need attention.
	Raised map[string]Raised `json:"raised,omitempty"`
}

// Raised says since when the newest thing that was told of had needed attention, and when it was told.
type Raised struct {
	Newest time.Time `json:"newest,omitzero"`
	Told   time.Time `json:"told,omitzero"`
}

// Notice is a message for one channel. It is stored in a line of the audit trail, less its Events, and never changes.
type Notice struct {
	ID      string     `json:"id"`
	Channel string     `json:"channel"`
	Kind    model.News `json:"kind"`
	At      time.Time  `json:"at"`
	Batch
	// Backlog, on an import, is how many tickets were still to be filed.
	Backlog int `json:"backlog,omitempty"`
}

// Event is something that people are told of.
type Event struct {
	ID       string         `json:"id"`
	Kind     model.News     `json:"kind"`
	At       time.Time      `json:"at"`
	Bug      string         `json:"bug,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	// Row is the bug as `list --json` had it then, so that each resend says the same. It has a title only for a channel that shows them.
	Row string `json:"row,omitempty"`
	// Until is the day on which an accepted risk ends.
	Until time.Time `json:"until,omitzero"`
	// Reason and Subject say what needs attention.
	Reason  string `json:"reason,omitempty"`
	Subject string `json:"subject,omitempty"`
}

// Batch counts events by kind, and keeps the most severe of each kind, the worst first.
type Batch struct {
	Events []Event            `json:"events,omitempty"`
	Counts map[model.News]int `json:"counts,omitempty"`
}

// Add counts an event, and keeps it if it is among the worst so many of its kind. It returns the kept copy, or nil.
func (b *Batch) Add(e Event, keep int) *Event {
	if b.Counts == nil {
		b.Counts = map[model.News]int{}
	}
	b.Counts[e.Kind]++
	at, ahead, last := 0, 0, 0
	for i, other := range b.Events {
		if other.rank() >= e.rank() {
			at = i + 1
		}
		if other.Kind == e.Kind {
			last = i
			if i < at {
				ahead++
			}
		}
	}
	if ahead >= keep {
		return nil
	}
	if b.Counts[e.Kind] > keep {
		b.Events = slices.Delete(b.Events, last, last+1)
	}
	b.Events = slices.Insert(b.Events, at, e)
	return &b.Events[at]
}

// rank puts an unrated bug just after the critical ones, since it may be one.
func (e Event) rank() int {
	if e.Severity == model.Unknown {
		return 2*int(model.Critical) - 1
	}
	return 2 * int(e.Severity)
}

// Total counts the batch's events, kept or not.
func (b Batch) Total() (total int) {
	for _, n := range b.Counts {
		total += n
	}
	return total
}

// Channel has what is being gathered for a channel, and how far its notices have been delivered.
type Channel struct {
	// Gathered has this cycle's events, Imported its earlier bugs that got a ticket, and Fixed the fixes since the last digest.
	Gathered Batch `json:"gathered,omitzero"`
	Imported Batch `json:"imported,omitzero"`
	Fixed    Batch `json:"fixed,omitzero"`
	// ImportTold is set from an import's one message until that import has ended.
	ImportTold bool `json:"import_told,omitempty"`
	// Burst counts the events that wake-ups have told of in the burst that lasts until BurstEnds.
	// Held says that Gathered waits for that time, or for the end of a cycle.
	Burst     int       `json:"burst,omitempty"`
	BurstEnds time.Time `json:"burst_ends,omitzero"`
	Held      bool      `json:"held,omitempty"`
	// Digested is when the last digest was made. It is zero while the channel has none.
	Digested time.Time `json:"digested,omitzero"`

	// Cursor is the line of the audit trail after which Pending notices wait. Retry is their back-off.
	Cursor  uint64 `json:"cursor,omitempty"`
	Pending int    `json:"pending,omitempty"`
	Retry   *Retry `json:"retry,omitempty"`
	// Aside has earlier lines whose notices were refused, so that they hold up no other. AsideRetry is their back-off.
	Aside      []uint64 `json:"aside,omitempty"`
	AsideRetry *Retry   `json:"aside_retry,omitempty"`

	// Tried is when a delivery last began. Storing it shows that the state file can be written.
	Tried     time.Time `json:"tried,omitzero"`
	Succeeded time.Time `json:"succeeded,omitzero"`
	Sent      int       `json:"sent,omitempty"`
	Dropped   int       `json:"dropped,omitempty"`
	// Unproven is set from a failure's being forgotten, with nothing left to send, until the next success.
	Unproven bool `json:"unproven,omitempty"`
}

// Waiting counts the notices that have not been delivered.
func (c Channel) Waiting() int { return c.Pending + len(c.Aside) }

// Failure returns the back-off that matters most, or nil if the channel is not failing.
func (c Channel) Failure() *Retry {
	if c.Retry != nil {
		return c.Retry
	}
	return c.AsideRetry
}
