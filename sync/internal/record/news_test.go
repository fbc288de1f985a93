package record

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
)

func TestABatchKeepsWhatSortingAllItsEventsWould(t *testing.T) {
	for seed := range uint64(200) {
		draws := rand.New(rand.NewPCG(seed, 0))
		var batch Batch
		var all []Event
		for i := range draws.IntN(30) {
			e := Event{ID: strconv.Itoa(i), Kind: model.NewsEvents[draws.IntN(3)], Severity: model.Severities[draws.IntN(len(model.Severities))]}
			if kept := batch.Add(e, 3); kept != nil && kept.ID != e.ID {
				t.Fatalf("seed %d: Add returned %+v for %+v", seed, kept, e)
			}
			all = append(all, e)
		}
		total, counts := len(all), map[model.News]int{}
		slices.SortStableFunc(all, func(a, b Event) int { return cmp.Compare(b.rank(), a.rank()) })
		all = slices.DeleteFunc(all, func(e Event) bool {
			counts[e.Kind]++
			return counts[e.Kind] > 3
		})
		if !slices.Equal(batch.Events, all) || batch.Total() != total {
			t.Fatalf("seed %d: of %d it counts %d and keeps %+v, want %+v", seed, total, batch.Total(), batch.Events, all)
		}
	}
}
