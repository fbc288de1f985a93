package main

import (
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

// cpuPerFinding is the target for a large import: 120 seconds for 100,000.
const cpuPerFinding = 1200 * time.Microsecond

func importOf(w *world) string {
	return fmt.Sprintf("First import, %s findings, %s", count(len(w.Findings)), w.Dialect)
}

// jiraRequests is the most requests that an import into Jira may make.
func jiraRequests(findings int) int { return max(40, findings*40/1000) }

func (b *bench) measureImport(w *world) {
	limit := jiraRequests(b.small)
	if w.Dialect == workload.GitHub || w.Dialect == workload.GitLab || w.Dialect == workload.AzureBoards {
		limit = b.small + 30
	}
	c := w.importAll()
	b.add("import", row{Work: importOf(w), cost: c, Target: "at most " + count(limit) + " tracker requests", Met: c.Tracker <= limit})
}

// measureThirdCycle shows what the tickets of an import cost while every poll still reaches back to them.
func (b *bench) measureThirdCycle(dialect workload.Dialect) {
	w := b.newWorld(dialect, b.small*3/2)
	defer w.close()
	w.importAll()
	b.sleep(2 * time.Second) // Times are in whole seconds, and cycles are never closer than that in use.
	w.once(0)
	c, limit := w.once(0), 6
	if time.Since(w.imported) > time.Minute {
		check(fmt.Errorf("%s: the third cycle came after the overlap window", dialect))
	}
	b.add("overlap", row{
		Work: fmt.Sprintf("The third cycle after an import of %s, inside the overlap window, %s", count(len(w.Findings)), dialect), cost: c,
		Target: "at most " + count(limit) + " tracker requests", Met: c.Tracker <= limit,
	})
}

func (b *bench) measureLatency() {
	slow := func(dialect workload.Dialect, measure func(*world) cost) cost {
		w := b.newWorld(dialect, b.small)
		defer w.close()
		w.addLatency()
		c := measure(w)
		if tickets := len(w.Desk.Tickets()); tickets != b.small {
			check(fmt.Errorf("%s has %d tickets for %d findings", dialect, tickets, b.small))
		}
		return c
	}
	self, err := os.Executable()
	check(err)
	at := fmt.Sprintf("%s findings at %d ms latency", count(b.small), b.latency.Milliseconds())
	plain := func(name string, workers int) cost {
		c := slow(workload.JiraCloud, func(w *world) cost {
			return w.withRequests(b.start(self, baselineCommand, w.tracker.URL, w.Into, strconv.Itoa(b.small), strconv.Itoa(workers)).wait())
		})
		b.add("latency", row{Work: "Baseline, " + at + ", " + name, cost: c})
		return c
	}
	sequential, parallel := plain("sequential", 1), plain("8 workers", 8)
	for _, dialect := range []workload.Dialect{workload.JiraCloud, workload.JiraDataCenter} {
		c := slow(dialect, (*world).importAll)
		overSequential, overParallel := ratio(sequential.Wall, c.Wall), ratio(parallel.Wall, c.Wall)
		b.add("latency", row{
			Work: fmt.Sprintf("First import, %s, %s", at, dialect), cost: c,
			Target: "20 and 5 times as fast as the baselines, with at most " + count(jiraRequests(b.small)) + " tracker requests",
			Result: fmt.Sprintf("%.1f and %.1f times", overSequential, overParallel),
			Met:    overSequential >= 20 && overParallel >= 5 && c.Tracker <= jiraRequests(b.small),
		})
	}
}

// measureLargeImport returns the world with the large import in it. The caller closes it.
// Questions has how long each of those took with a tenth of the findings, if their rows are wanted.
func (b *bench) measureLargeImport() (w *world, questions []time.Duration) {
	tenth := b.newWorld(b.dialect, b.large/10)
	reference := tenth.importAll()
	if b.wants("bugs") {
		questions = b.measureQuestions(tenth, nil)
	}
	tenth.close()
	b.add("scale", row{Work: importOf(tenth), cost: reference})

	w = b.newWorld(b.dialect, b.large)
	c := w.importAll()
	findings := int64(b.large)
	growth, text := ratio(c.Wall, reference.Wall), w.storedText()
	beyond, cpu := (c.State-text)/findings, time.Duration(findings)*cpuPerFinding
	b.add("scale", row{
		Work: importOf(w), cost: c, Target: "at most 12 times the time of a tenth, " + duration(cpu) + " of CPU and 100 MB of heap",
		Result: fmt.Sprintf("%.1f times", growth), Met: growth <= 12 && c.CPU <= cpu && c.Heap <= 100*megabyte,
	})
	b.add("scale", row{
		Work: "The state after that import", cost: cost{State: c.State}, Target: "under 2 KB per finding beyond its text",
		Result: fmt.Sprintf("%s bytes per finding, %s beyond the text as stored", count(int(c.State/findings)), count(int(beyond))), Met: beyond < 2048,
	})
	return w, questions
}
