// Package bugs is the one layer that answers questions about bugs, for the commands, the API and the pages.
// It makes no request. Each cycle ends by summing up the bugs that have changed, and the answers come from those sums.
package bugs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// perCommit is how many changed records share a commit.
const perCommit = 1000

// Current reports whether the stored bugs reflect the state and the config.
func Current(s *setup.Setup, tx *ledger.Tx) bool {
	totals := tx.BugTotals()
	return totals.Complete && totals.Config == s.Config.Digest && !tx.AnyChanged()
}

// Refresh brings the stored bugs up to date, unless ctx ends first. Update commits a change and reports whether that
// worked. PlatformRead, unless it is zero, is the time up to which the state reflects the platform.
func Refresh(ctx context.Context, s *setup.Setup, update func(func(*ledger.Tx)) bool, platformRead time.Time) {
	var unmarked []uint64
	for listed, done := false, false; !done && ctx.Err() == nil; listed = true {
		committed := update(func(tx *ledger.Tx) {
			totals := tx.BugTotals()
			if totals.Config != s.Config.Digest && !listed { // Routes give bugs their deadlines.
				unmarked = ledger.Findings.Seqs(tx)
			}
			n := min(len(unmarked), perCommit)
			for _, seq := range unmarked[:n] {
				ledger.Findings.MarkChanged(tx, seq)
			}
			unmarked = unmarked[n:]
			newSummarizer(s, tx, &totals).sumChanged()
			if done = len(unmarked) == 0 && !tx.AnyChanged(); done {
				totals.Config, totals.Complete = s.Config.Digest, true
				totals.PlatformRead = cmp.Or(platformRead.UTC(), totals.PlatformRead)
			}
			tx.PutBugTotals(totals)
		})
		done = done || !committed
	}
}

// summarizer sums up bugs in one transaction, in which it reads each record once.
type summarizer struct {
	*setup.Setup
	*setup.Grouper
	tx     *ledger.Tx
	totals *record.BugTotals
	// queue has the bugs to sum up, and queued those that are or were in it.
	queue  []uint64
	queued map[uint64]bool
}

func newSummarizer(s *setup.Setup, tx *ledger.Tx, totals *record.BugTotals) *summarizer {
	return &summarizer{Setup: s, Grouper: setup.NewGrouper(s, tx), tx: tx, totals: totals, queued: map[uint64]bool{}}
}

// sumChanged does one commit's work. Tickets wait until no finding is left, since a bug takes its tickets' marks
// with it. So after an import each bug is summed up once, and in the order of the table, whose pages are then full.
func (s *summarizer) sumChanged() {
	findings := ledger.Findings.TakeChanged(s.tx, perCommit)
	for _, seq := range findings {
		s.enqueueBugsOf(s.Finding(seq))
	}
	for _, seq := range ledger.Tickets.TakeChanged(s.tx, perCommit-len(findings)) {
		s.enqueueBugsOn(seq)
	}
	for i := 0; i < len(s.queue); i++ {
		s.sum(s.queue[i])
	}
}

func (s *summarizer) enqueueBugsOn(ticket uint64) {
	if t := s.Ticket(ticket); t != nil {
		for _, f := range s.FindingsOn(t) {
			s.enqueueBugsOf(f)
		}
	}
}

// enqueueBugsOf queues the bug that a finding was in, and the one that it is in now. A new repeat was in none,
// and summing up a bug for it would read all the other repeats, once for each of them.
func (s *summarizer) enqueueBugsOf(f *record.Finding) {
	if was := s.tx.BugOf(f.Seq); !s.queued[was] && s.tx.Bug(was) != nil {
		s.enqueue(was)
	}
	s.enqueue(s.FirstOf(f).Seq)
}

func (s *summarizer) enqueue(bug uint64) {
	if !s.queued[bug] {
		s.queued[bug], s.queue = true, append(s.queue, bug)
	}
}

func (s *summarizer) sum(seq uint64) {
	b := &record.Bug{Seq: seq}
	if findings := s.FindingsOf(s.Finding(seq)); len(findings) > 0 {
		b = s.summary(s.Finding(seq), findings)
	}
	moved := b.Findings
	if old := s.tx.Bug(seq); old != nil {
		s.totals.Count(old, -1)
		moved = slices.Concat(moved, old.Findings)
	}
	for _, finding := range moved { // One that has come or gone changes another bug too.
		s.enqueueBugsOf(s.Finding(finding))
	}
	for _, ticket := range b.Tickets {
		if ledger.Tickets.TakeMark(s.tx, ticket) {
			s.enqueueBugsOn(ticket)
		}
	}
	if s.tx.PutBug(b); len(b.Findings) > 0 {
		s.totals.Count(b, 1)
		if len(s.Config.Notify) > 0 {
			ledger.MarkNewsDue(s.tx, b.Seq, time.Time{})
		}
	}
}
