package bugs

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// filled returns a state with bugs that were found over two years, of which a third are fixed.
func filled(b *testing.B, n int) *state.Store {
	store, err := state.Open(filepath.Join(b.TempDir(), "state.db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = store.Close() })
	random, now := rand.New(rand.NewPCG(1, 1)), time.Now()
	err = ledger.Update(store, func(tx *ledger.Tx) {
		for seq := uint64(1); seq <= uint64(n); seq++ {
			found := now.Add(-time.Duration(random.Int64N(int64(2 * 365 * 24 * time.Hour))))
			due := found.Truncate(24*time.Hour).AddDate(0, 0, 30)
			bug := &record.Bug{
				Seq: seq, ID: fmt.Sprintf("%036d", seq), Title: fmt.Sprintf("SQL injection in /api/v2/orders/%d/invoice", seq),
				Severity: model.Severities[random.IntN(len(model.Severities))], Status: model.Open, Found: found, LastSeen: found, Due: due,
				Projects: []string{fmt.Sprintf("%036d", seq%15)}, Hosts: []string{"www.shop.example"}, Routes: []string{"shop"}, Findings: []uint64{seq},
				Milestones: []record.Milestone{{At: found, Status: model.Open, Since: found, Due: due}},
			}
			if fixed := found.AddDate(0, 0, random.IntN(60)); seq%3 == 0 && fixed.Before(now) {
				bug.Status, bug.Verdicts = model.Remediated, []record.Verdict{{At: fixed, Passed: true}}
				bug.Milestones = append(bug.Milestones, record.Milestone{At: fixed, Status: model.Remediated, Since: found, Due: due})
			}
			tx.PutBug(bug)
		}
		tx.PutBugTotals(record.BugTotals{Complete: true, PlatformRead: now})
	})
	if err != nil {
		b.Fatal(err)
	}
	return store
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkQuestionsAbout100000Bugs(b *testing.B) {
	s, store := &setup.Setup{Config: &config.Config{}}, filled(b, 100_000)
	// Ask returns how many rows its answer has.
	measure := func(name string, atLeast int, ask func() (int, error)) {
		b.Run(name, func(b *testing.B) {
			began := cpuTime()
			for b.Loop() {
				if rows, err := ask(); err != nil || rows < atLeast {
					b.Fatalf("%d rows, %v", rows, err)
				}
			}
			b.ReportMetric((cpuTime()-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
	measure("list", 50, func() (rows int, err error) {
		_, err = List(s, store, report.BugQuery{Limit: 50}, func(report.Bug) error { rows++; return nil })
		return rows, err
	})
	measure("gate", maxGateBugs, func() (int, error) {
		g, err := Gate(s, store, report.GateQuery{Filter: report.Filter{Severity: model.High}, MaxAge: time.Hour})
		return len(g.Bugs), err
	})
	for by, groups := range map[string]int{"month": 24, "week": 104} {
		measure("report by "+by, groups, func() (int, error) {
			r, err := Report(s, store, report.ReportQuery{By: by})
			return len(r.Groups), err
		})
	}
}
