package observe

// A finding that the platform no longer has is first only missing, and nothing is done about it.
// It counts as deleted once it is clear that most other findings are still there.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// missingProbes is how many missing findings a cycle asks for again while none of them comes back.
const missingProbes = 10

// storeMissingFinding notes that a read did not find a finding.
func storeMissingFinding(c *cycle.Cycle, tx *ledger.Tx, id string, read fetched) {
	f := tx.Finding(id)
	if !f.Ours() {
		return
	}
	if f.Gone || ledger.Sessions.Get(tx, f.Session).EarlierAccount {
		storeDeletedFinding(tx, f)
		return
	}
	if f.Missing.IsZero() {
		tx.ChangeTrust(func(t *record.Trust) { t.CountFrom = record.Earliest(t.CountFrom, read.asOf) })
		f.MarkDue()
		c.Advanced()
	}
	f.Missing, f.NeedsHistory, f.Transitioning, f.ReadRetry = read.began, false, nil, nil
	ledger.Findings.Put(tx, f)
}

func storeDeletedFinding(tx *ledger.Tx, f *record.Finding) {
	if !f.Gone {
		tx.Audit(record.Audit{Event: record.EventFindingGone, Finding: f.ID, Session: f.Session})
	}
	f.Gone, f.Missing, f.NeedsHistory, f.Transitioning, f.ReadRetry = true, time.Time{}, false, nil, nil
	f.MarkDue()
	ledger.Findings.Put(tx, f)
	tx.WakeTickets(f)
}

// DeleteMissing takes the findings that were last found missing at or after a time for deleted.
func DeleteMissing(c *cycle.Cycle, since time.Time) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) { seqs = ledger.FindingsMissing.Since(tx, since) })
	for chunk := range slices.Chunk(seqs, cycle.Page) {
		c.Update(func(tx *ledger.Tx) {
			for _, f := range ledger.Findings.All(tx, chunk) {
				storeDeletedFinding(tx, f)
			}
		})
	}
}

// countMissing returns how many findings are missing, and how many there are with them.
func countMissing(c *cycle.Cycle) (missing, all int) {
	c.View(func(tx *ledger.Tx) {
		missing, all = len(ledger.FindingsMissing.List(tx, "", ledger.NoLimit)), tx.Total(ledger.CountFindings)
	})
	return missing, all
}

// weighMissing takes the missing findings for deleted, or asks about them if they are too many.
func weighMissing(c *cycle.Cycle) {
	before := trust(c)
	if missing, _ := countMissing(c); missing == 0 && before.CountFrom.IsZero() && before.Question == nil {
		return
	}
	counted := before.CountFrom.IsZero()
	if !counted {
		// The platform may have given the same key to another account.
		if _, err := c.Client.Me(c.Ctx); err != nil {
			c.Platform.Down(err)
			return
		}
		if checkAccount(c) != nil {
			return
		}
		counted = lookForMore(c, before.CountFrom)
	}
	askAgain(c)
	question := plan.AskAboutVanished(countMissing(c))
	c.Update(func(tx *ledger.Tx) {
		tx.ChangeTrust(func(t *record.Trust) {
			if setQuestion(t, plan.FindingsVanished, question); counted {
				t.CountFrom = time.Time{}
			}
		})
	})
	if counted && question == nil {
		DeleteMissing(c, c.Started)
	}
}

// lookForMore reads samples of the sessions that have not been read since a time, until one shows no further
// missing finding. The rechecks alone would meet a great loss bit by bit. It reports whether it came to an end.
func lookForMore(c *cycle.Cycle, since time.Time) (done bool) {
	missing, all := countMissing(c)
	if missing == 0 || all < plan.FewestVanished {
		return true
	}
	var unread []*record.Session
	c.View(func(tx *ledger.Tx) {
		ledger.Sessions.Each(tx, 0, func(s *record.Session) bool {
			if !s.Outside && len(s.Findings) > 0 && s.Read.Before(since) && s.Retry.Count() < 2 {
				unread = append(unread, s)
			}
			return true
		})
	})
	usedUp := c.Timer(cycle.ForHistories)
	for len(unread) > 0 && !usedUp() {
		var sample []uint64
		for _, s := range plan.SampleSessions(unread, sessionsPerCommit) {
			sample = append(sample, s.Seq)
		}
		// A session that failed gets a second try in the next cycle, and is then left out.
		if !ReadSessions(c, sample...) {
			return false
		}
		before := missing
		if missing, _ = countMissing(c); missing <= before {
			return true
		}
		unread = slices.DeleteFunc(unread, func(s *record.Session) bool { return slices.Contains(sample, s.Seq) })
	}
	return len(unread) == 0
}

// askAgain asks for the findings that went missing in earlier cycles, since they may be back. While
// they are too many to count as deleted, it stops at the first few of which none is.
func askAgain(c *cycle.Cycle) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		for _, seq := range ledger.FindingsMissing.Until(tx, "", c.Started.Add(-time.Microsecond), ledger.NoLimit) {
			if !c.BackingOff(ledger.Findings.At(tx, seq).ReadRetry) {
				seqs = append(seqs, seq)
			}
		}
	})
	usedUp := c.Timer(cycle.ForHistories)
	for size := missingProbes; len(seqs) > 0 && !c.Platform.Stopped() && !usedUp(); size = historiesPerCommit {
		size = min(size, len(seqs))
		before, _ := countMissing(c)
		readHistories(c, seqs[:size], true)
		if missing, all := countMissing(c); missing == before && plan.AskAboutVanished(missing, all) != nil {
			return
		}
		seqs = seqs[size:]
	}
}
