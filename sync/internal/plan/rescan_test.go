package plan

import (
	"testing"

	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestFirstScanIsRepeatedAtDoublingIntervals(t *testing.T) {
	var days []int
	for day := 1; day <= 40; day++ {
		feed := record.Feed{FirstPolled: noon, Polled: noon.AddDate(0, 0, day-1)}
		if RescanDue(feed, noon.AddDate(0, 0, day)) {
			days = append(days, day)
		}
	}
	equal(t, days, []int{1, 2, 4, 8, 16, 32})
	equal(t, RescanDue(record.Feed{Polled: noon}, noon.AddDate(1, 0, 0)), false)
}
