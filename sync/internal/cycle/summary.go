package cycle

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// maxFailures is how many failures a summary lists, besides the first of each further reason. It counts them all.
const maxFailures = 100

// Did counts and logs a write that succeeded.
func (c *Cycle) Did(a report.Action) {
	c.remoteNamed(a.Tracker).Done(plan.Work(a.Kind))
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
	if c.OnAction != nil {
		c.OnAction(a)
	}
	c.Effects.LogWrite(a)
}

// Advanced notes a change that is no write, but that a further round of planning may build on.
func (c *Cycle) Advanced() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.steps++
}

// Steps counts the calls of Did and Advanced so far. Call it between phases.
func (c *Cycle) Steps() int { return c.steps }

// CountSession counts a session that was read. Call it inside Update, which takes turns.
func (c *Cycle) CountSession() {
	c.summary.Sessions++
	c.Platform.Done(plan.ReadFindings)
}

// CountFinding counts a finding that is new or has changed. Call it inside Update.
func (c *Cycle) CountFinding() { c.summary.Findings++ }

// FindingsChanged returns how many findings have been counted. Call it between phases.
func (c *Cycle) FindingsChanged() int { return c.summary.Findings }

// Quiet reports whether the cycle has done nothing, and has seen no finding change. Call it between phases.
func (c *Cycle) Quiet() bool { return c.steps+c.summary.Findings == 0 }

// Fail counts and logs a failure.
func (c *Cycle) Fail(subject string, trouble record.Trouble) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.summary.Failed++
	listed := slices.ContainsFunc(c.summary.Failures, func(f report.Failure) bool { return f.Reason == trouble.Reason })
	if c.summary.Failed <= maxFailures || !listed {
		c.summary.Failures = append(c.summary.Failures, report.Failure{Subject: subject, Reason: trouble.Reason, Detail: trouble.Detail, Remedy: trouble.Remedy})
	}
	c.Log.Warn("failed", "subject", subject, "reason", trouble.Reason, "error", trouble.Detail, "remedy", trouble.Remedy)
}

// Progress says how far a step has come. A total of zero is unknown.
func (c *Cycle) Progress(step string, done, total int) {
	if c.OnProgress != nil {
		c.OnProgress(report.Progress{Step: step, Done: done, Total: total})
	}
}

// Chunks yields seqs in chunks of a size, and before each gives way and reports the step's progress.
func (c *Cycle) Chunks(step string, seqs []uint64, size int) iter.Seq[[]uint64] {
	return func(yield func([]uint64) bool) {
		for done := 0; done < len(seqs); done += size {
			c.GiveWay()
			c.Progress(step, done, len(seqs))
			if !yield(seqs[done:min(done+size, len(seqs))]) {
				return
			}
		}
	}
}

// Finish stores the health of the connections, and returns the cycle's summary.
func (c *Cycle) Finish() report.Summary {
	c.Update(func(tx *ledger.Tx) {
		c.Platform.storeHealth(tx)
		for _, run := range c.Trackers {
			run.finish(tx)
		}
	})
	s := &c.summary
	c.Platform.reportPause(s)
	for _, run := range c.Trackers {
		run.reportPause(s)
	}
	c.View(func(tx *ledger.Tx) {
		s.Unrouted = tx.Counts(ledger.CountUnrouted)
		s.Attention = c.CountAttention(tx)
		s.Deferred = tx.Total(ledger.CountBacklog) + tx.Count(ledger.CountUnread) +
			len(ledger.TicketsDue.Until(tx, "", c.Started, ledger.NoLimit)) +
			len(ledger.FindingsDue.Until(tx, "", c.Started, ledger.NoLimit))
	})
	s.Seconds = time.Since(c.Started).Seconds()
	return *s
}
