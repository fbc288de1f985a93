package sync

import (
	"maps"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// quotaLeft returns how many tickets max_new_per_day lets a route file now; with no limit, more than a batch.
func quotaLeft(tx *ledger.Tx, route *config.Route) int {
	if route.MaxNewPerDay == 0 {
		return page
	}
	quota, _ := ledger.Quotas.Get(tx, route.Name)
	return route.MaxNewPerDay - len(lastDay(quota.Filed))
}

// countFiled counts a ticket against its route's limit, once however often it is told of.
func countFiled(tx *ledger.Tx, route *config.Route, birth string, at time.Time) {
	if route.MaxNewPerDay > 0 && time.Since(at) < day {
		ledger.Quotas.Change(tx, route.Name, func(q *record.Quota) {
			q.Filed = lastDay(q.Filed)
			q.Filed[birth] = at
		})
	}
}

func lastDay(filed map[string]time.Time) map[string]time.Time {
	recent := map[string]time.Time{}
	maps.Copy(recent, filed)
	maps.DeleteFunc(recent, func(_ string, at time.Time) bool { return time.Since(at) >= day })
	return recent
}
