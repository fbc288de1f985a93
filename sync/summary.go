package sync

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const maxListed = 100

// did counts and logs a write.
func (c *cycle) did(a report.Action) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps++
	totals := &c.summary.Totals
	i, found := slices.BinarySearchFunc(*totals, a, func(t report.Total, a report.Action) int {
		return cmp.Or(cmp.Compare(t.Tracker, a.Tracker), cmp.Compare(t.Into, a.Into))
	})
	if !found {
		*totals = slices.Insert(*totals, i, report.Total{Tracker: a.Tracker, Into: a.Into, Actions: map[string]int{}})
	}
	(*totals)[i].Actions[a.Kind]++
	if c.onAction != nil {
		c.onAction(a)
	}
	if c.dry {
		return
	}
	attrs := []any{"reason", a.Reason, "connection", a.Tracker}
	for _, attr := range [][2]string{{"ticket", a.Ticket}, {"finding", a.Finding}, {"status", a.Status}, {"session", a.Session}} {
		if attr[1] != "" {
			attrs = append(attrs, attr[0], attr[1])
		}
	}
	c.engine.options.Log.Info(a.Kind, attrs...)
}

// advanced notes a change that is no write, but that a further round may build on.
func (c *cycle) advanced() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps++
}

// fail counts and logs a failure.
func (c *cycle) fail(subject string, trouble record.Trouble) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.summary.Failed++; c.summary.Failed <= maxListed {
		c.summary.Failures = append(c.summary.Failures, report.Failure{Subject: subject, Reason: trouble.Reason, Detail: trouble.Detail, Remedy: trouble.Remedy})
	}
	c.engine.options.Log.Warn("failed", "subject", subject, "reason", trouble.Reason, "error", trouble.Detail, "remedy", trouble.Remedy)
}

func (c *cycle) finish() report.Summary {
	s := &c.summary
	c.update(func(tx *ledger.Tx) {
		c.platform.record(tx, func(*record.Health) {})
		for _, l := range c.lanes {
			l.record(tx, l.remember)
		}
	})
	c.view(func(tx *ledger.Tx) {
		s.Unrouted = tx.Counts(ledger.CountUnrouted)
		s.Attention = sum(tx.Counts(ledger.CountAttention)) + len(c.placeTroubles(tx))
		s.Deferred = sum(tx.Counts(ledger.CountBacklog)) + tx.Count(ledger.CountUnread) +
			len(ledger.TicketsDue.Until(tx, "", c.started, ledger.NoLimit)) +
			len(ledger.FindingsDue.Until(tx, "", c.started, ledger.NoLimit))
	})
	s.Seconds = time.Since(c.started).Seconds()
	return *s
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}
