package sync_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

func TestCostOnAzureBoards(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	for _, findings := range []int{40, 220} {
		t.Run(fmt.Sprint(findings), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &meter{Site: workload.New(workload.AzureBoards), t: t}
				m.Fill("Storefront", findings)
				m.open()
				m.wantOfCycle("the import", findings+6, findings)
				m.wantOfCycle("a cycle that still reaches back to the import", 3, 0)
				m.settle()
				m.wantOfCycle("an idle cycle", 2, 0)
				time.Sleep(7 * time.Hour)
				m.wantOfCycle("a cycle with a full rotation", 3, 0)
				m.wantOfCycle("the next one", 3, 0)
			})
		})
	}
}
