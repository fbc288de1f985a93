package record

import (
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// Bug sums up a group of findings that one fix closes. It is worked out from the other records, and kept so
// that a query about 100,000 bugs need not read those. For the same reason it is packed, and not JSON.
type Bug struct {
	// Seq, ID and Title are those of its first finding.
	Seq       uint64
	ID, Title string
	Severity  model.Severity
	Status    model.Status
	// Waiting is one of report.Waits, or empty. Claimed says that a fix is claimed, and waits for its deployment or its retest.
	Waiting string
	Claimed bool
	// Due is zero if there is no deadline.
	Found, LastSeen, Due time.Time
	// A merge can give a bug several projects, by id, and hosts, and it can have several routes. The first of each is its own.
	Projects, Hosts, Routes []string
	// Findings and Tickets have sequence numbers.
	Findings, Tickets []uint64
	// Unread counts its settled findings whose history has not been read.
	Unread     int
	Milestones []Milestone
	Verdicts   []Verdict
}

// Milestone is a moment at which a whole bug became unsettled, was settled, or had its deadline extended.
type Milestone struct {
	At time.Time
	// Status is Open for any unsettled one.
	Status model.Status
	// Since is when the bug was found, or last came back after a fix. Due is the deadline from At on, or zero.
	Since, Due time.Time
}

// Verdict is the result of a retest.
type Verdict struct {
	At     time.Time
	Passed bool
}

// BugTotals has the counts over all bugs, and says how current the bugs are.
type BugTotals struct {
	// Config is the digest of the config that they were worked out with. Complete is set once all have been.
	Config   string `json:"config,omitempty"`
	Complete bool   `json:"complete,omitempty"`
	// PlatformRead is the local time from which they reflect the platform.
	PlatformRead time.Time `json:"platform_read,omitzero"`
	// Statuses has counts by "status/severity". Deadlines, by day, and Waiting count only unsettled bugs.
	Statuses  map[string]int `json:"statuses,omitempty"`
	Deadlines map[string]int `json:"deadlines,omitempty"`
	Waiting   map[string]int `json:"waiting,omitempty"`
}

// Count adds a bug to the totals, or with n of -1 takes it out.
func (t *BugTotals) Count(b *Bug, n int) {
	count := func(counts *map[string]int, key string) {
		if *counts == nil {
			*counts = map[string]int{}
		}
		if (*counts)[key] += n; (*counts)[key] == 0 {
			delete(*counts, key)
		}
	}
	count(&t.Statuses, string(b.Status)+"/"+b.Severity.String())
	if !b.Status.Settled() && !b.Due.IsZero() {
		count(&t.Deadlines, b.Due.Format(time.DateOnly))
	}
	if b.Waiting != "" {
		count(&t.Waiting, b.Waiting)
	}
}
