package apply

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

// Writer makes one cycle's writes to the trackers, over all of its rounds.
type Writer struct {
	cycle  *cycle.Cycle
	filers map[*cycle.TrackerRun]*filer
}

// NewWriter returns the Writer for a cycle.
func NewWriter(c *cycle.Cycle) *Writer {
	w := &Writer{cycle: c, filers: map[*cycle.TrackerRun]*filer{}}
	for _, run := range c.Trackers {
		w.filers[run] = &filer{run: run, blocked: map[string]bool{}, retryBatch: 1}
	}
	return w
}

// queued is a ticket with writes to make.
type queued struct {
	seq    uint64
	urgent bool
	// rank is the ticket's place in model.Severities, which starts with the most severe.
	rank int
}

// Write updates the due tickets and files new ones. A tracker's pace may not allow
// them all, so the order is: urgent updates, critical findings, other updates, other findings.
func (w *Writer) Write() {
	queues := map[*cycle.TrackerRun][]queued{}
	replanEach(w.cycle, dueTickets(w.cycle), func(p planned) {
		if len(p.Writes) > 0 {
			rank := slices.Index(model.Severities, p.Ticket.Agreed.Severity)
			queues[p.run] = append(queues[p.run], queued{seq: p.Ticket.Seq, urgent: slices.ContainsFunc(p.Writes, plan.Action.Urgent), rank: rank})
		}
	})
	w.cycle.EachTracker(func(run *cycle.TrackerRun) {
		queue := queues[run]
		slices.SortStableFunc(queue, func(a, b queued) int { return cmp.Compare(a.rank, b.rank) })
		writeQueue(run, queue, true)
		w.filers[run].file(model.Severities[:1])
		writeQueue(run, queue, false)
		w.filers[run].file(model.Severities[1:])
	})
}

func writeQueue(run *cycle.TrackerRun, queue []queued, urgent bool) {
	for i, q := range queue {
		if q.urgent == urgent && run.AwaitTurn() {
			run.Cycle.Progress("updating tickets in "+run.Name, i, len(queue))
			WriteTicket(run, q.seq)
		}
	}
}
