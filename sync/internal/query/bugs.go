package query

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

func countBugs(tx *ledger.Tx, now time.Time) report.BugCounts {
	totals := tx.BugTotals()
	counts := report.BugCounts{ByStatus: byStatusAndSeverity(totals.Statuses), Waiting: map[string]int{}}
	for status, bySeverity := range counts.ByStatus {
		if !model.Status(status).Settled() {
			counts.Open += report.Sum(bySeverity)
		}
	}
	counts.Overdue = overdueIn(totals.Deadlines, now)
	for _, what := range report.Waits {
		counts.Waiting[what] = totals.Waiting[what]
	}
	return counts
}

// byStatusAndSeverity nests counts whose keys are "status/severity".
func byStatusAndSeverity(counts map[string]int) map[string]map[string]int {
	nested := map[string]map[string]int{}
	for key, n := range counts {
		cut := strings.LastIndex(key, "/")
		if nested[key[:cut]] == nil {
			nested[key[:cut]] = map[string]int{}
		}
		nested[key[:cut]][key[cut+1:]] = n
	}
	return nested
}

// overdueIn adds up those counts by due day that are overdue.
func overdueIn(deadlines map[string]int, now time.Time) (overdue int) {
	for date, n := range deadlines {
		if due, _ := time.Parse(time.DateOnly, date); plan.Overdue(due, now) {
			overdue += n
		}
	}
	return overdue
}
