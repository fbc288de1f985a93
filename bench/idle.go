package main

import (
	"fmt"
	"runtime"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

const (
	// samples is how many cycles or commands a figure is made from.
	samples = 8
	// recheckLimit is the default of platform.recheck_limit.
	recheckLimit = 60
)

// idleCosts has the cost of a cycle in which nothing changed. In quiet, nothing is due to be read
// again. In capped, so much is due that the cycle rereads as many sessions (recheck) and tickets
// (rotation) as it may.
type idleCosts struct{ quiet, capped cost }

// trackerLimits has the tracker requests allowed in an idle cycle, and how many more are allowed for
// rereading tickets in rotation.
var trackerLimits = map[workload.Dialect]struct{ idle, rotation int }{
	workload.JiraCloud: {3, 0}, workload.JiraDataCenter: {2, 2}, workload.GitHub: {1, 1},
	workload.GitLab: {1, 1}, workload.AzureBoards: {3, 1},
}

func idleRow(w *world, c cost, capped bool) row {
	due, platform, tracker := "nothing due", 1, trackerLimits[w.Dialect].idle
	if capped {
		due, platform, tracker = "recheck and rotation at their caps", platform+recheckLimit, tracker+trackerLimits[w.Dialect].rotation
	}
	return row{
		Work: fmt.Sprintf("Idle cycle, %s tickets, %s, %s", count(len(w.Findings)), w.Dialect, due), cost: c,
		Target: fmt.Sprintf("no writes; at most %d + %d requests", platform, tracker), Met: c.Writes == 0 && c.Platform <= platform && c.Tracker <= tracker,
	}
}

func (b *bench) measureIdle(w *world) (costs idleCosts) {
	w.catchUp()
	d := w.startDaemon()
	costs.quiet = d.cycles(samples)
	d.stop()
	costs.capped = w.cappedCycles()
	b.add("idle", idleRow(w, costs.quiet, false))
	b.add("idle", idleRow(w, costs.capped, true))
	return costs
}

func (w *world) cappedCycles() cost {
	w.retime("overdue")
	d := w.startDaemon()
	defer d.stop()
	return d.cycles(samples)
}

func (b *bench) measureLargeIdle(w *world, reference idleCosts) {
	next, limit := w.catchUp(), 10+len(w.Findings)/800
	switch w.Dialect {
	case workload.GitHub:
		limit = 10 + len(w.Findings)/100
	case workload.GitLab: // Its pages overlap a little.
		limit = 10 + len(w.Findings)/95
	}
	b.add("scale", row{
		Work: "The next cycle, in which those tickets come back as changes", cost: next,
		Target: "at most " + count(limit) + " tracker requests", Met: next.Tracker <= limit,
	})
	add := func(c, small cost, capped bool) {
		r, growth := idleRow(w, c, capped), ratio(c.CPU, small.CPU)
		r.Target += "; under 50 ms of CPU, and at most twice that at " + count(b.small)
		r.Result, r.Met = fmt.Sprintf("%.1f times", growth), r.Met && c.CPU < 50*time.Millisecond && growth <= 2
		b.add("scale", r)
	}
	// The capped cycles are measured first. After measureChanges, their counts would include requests that
	// those changes cause.
	runtime.GC()
	add(w.cappedCycles(), reference.capped, true)
	w.retime("later")
	d := w.startDaemon()
	defer d.stop()
	quiet := d.cycles(samples)
	add(quiet, reference.quiet, false)
	b.measureStatus(d)
	b.measureChanges(d, quiet)
}

func (b *bench) measureStatus(d *daemon) {
	var command, page time.Duration
	for range samples {
		command = max(command, d.world.start("status").wait().Wall)
		began := time.Now()
		d.get("/")
		page = max(page, time.Since(began))
	}
	const limit = 200 * time.Millisecond
	of := count(len(d.world.Findings)) + " findings"
	b.add("scale", row{Work: "`status`, " + of, cost: cost{Wall: command}, Target: "under 200 ms", Met: command < limit})
	b.add("scale", row{Work: "The front page, " + of, cost: cost{Wall: page}, Target: "under 200 ms", Met: page < limit})
}

func (b *bench) measureChanges(d *daemon, idle cost) {
	w := d.world
	findings := len(w.Findings)
	for _, change := range []struct {
		name string
		make func()
	}{
		{"added", func() { w.Platform.AddFinding(w.Sessions[0], workload.Finding(findings)) }},
		{"edited", func() {
			w.Platform.EditFinding(w.Findings[findings/3], func(f *platformsim.Finding) { f.Impact += " Invoices too." })
		}},
		{"remediated", func() { w.Platform.SetStatus(w.Findings[findings/2], "REMEDIATED", "tester", "Verified.") }},
	} {
		change.make()
		c := d.cycle()
		if c.Writes == 0 {
			check(fmt.Errorf("a finding was %s, and the next cycle wrote nothing", change.name))
		}
		over, later := c.Tracker-idle.Tracker, d.cycle().Tracker+d.cycle().Tracker-2*idle.Tracker
		b.add("scale", row{
			Work: fmt.Sprintf("One finding %s among %s", change.name, count(findings)), cost: c, Target: "at most 5 tracker requests over idle",
			Result: fmt.Sprintf("%d over idle, and %d in later cycles", over, later), Met: over <= 5,
		})
	}
}
