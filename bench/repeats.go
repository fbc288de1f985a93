package main

import (
	"fmt"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

// repeatSteps names the cycles that lifeOfABug measures.
var repeatSteps = []string{"Import", "One more repeat", "Its close", "Its passed retest"}

// measureRepeats compares a bug that many sessions have reported with one that a tenth as many have.
func (b *bench) measureRepeats(dialect workload.Dialect) {
	tenth, all := b.lifeOfABug(dialect, b.small/10), b.lifeOfABug(dialect, b.small)
	for i, step := range repeatSteps {
		growth := ratio(all[i].CPU, tenth[i].CPU)
		b.add("repeats", row{
			Work: fmt.Sprintf("%s, one bug found %s times, %s", step, count(b.small), dialect), cost: all[i],
			Target: "at most 12 times the CPU of a tenth", Result: fmt.Sprintf("%.1f times %s", growth, duration(tenth[i].CPU)), Met: growth <= 12,
		})
	}
}

func (b *bench) lifeOfABug(dialect workload.Dialect, times int) []cost {
	w := b.newWorld(dialect, 0)
	defer w.close()
	project := w.Platform.AddProject("Weekly", nil)
	w.Repeat(project, times)
	costs := []cost{w.once(1)}

	w.Platform.AddFinding(w.Platform.AddSession(platformsim.Session{ProjectID: project, Address: workload.RepeatAddress}), workload.Finding(0))
	costs = append(costs, w.once(0))

	w.Desk.Close(sandbox.Engineer, w.Desk.Tickets()[0].Key, sandbox.Fixed)
	costs = append(costs, w.once(0))

	for _, session := range w.Platform.Sessions() {
		if session.ByAPI {
			w.Platform.Conclude(session.ID, func(string) platformsim.Outcome { return platformsim.Fixed })
		}
	}
	costs = append(costs, w.once(0))
	for _, f := range w.Platform.Findings() {
		if f.Status != "REMEDIATED" {
			check(fmt.Errorf("%s: after the retest of %d repeats, one is %s", dialect, times, f.Status))
		}
	}
	return costs
}
