package sync_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

func TestCostOnGitLab(t *testing.T) {
	if testing.Short() {
		t.Skip("it imports hundreds of findings")
	}
	for _, findings := range []int{40, 120} {
		t.Run(fmt.Sprint(findings), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := &meter{Site: workload.New(workload.GitLab), t: t}
				m.Fill("Storefront", findings)
				m.open()
				m.wantOfCycle("the import", findings+5, findings)
				m.cycle()
				m.take()
				m.wantOfCycle("the third cycle", 1, 0)
				m.settle()
				m.wantOfCycle("an idle cycle", 1, 0)
				m.Desk.Comment(sandbox.Engineer, m.Desk.Tickets()[0].Key, "On it")
				m.wantOfCycle("a cycle after a comment", 5, 0)
				m.settle()
				time.Sleep(7 * time.Hour)
				m.wantOfCycle("a cycle with a full rotation", 2, 0)
				m.wantOfCycle("the next one", 2, 0)
			})
		})
	}
}
