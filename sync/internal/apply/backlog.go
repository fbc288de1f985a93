package apply

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxRefusals is how many creates in a row a destination may refuse before the rest wait for the next cycle.
	maxRefusals = 5
	// pacedBatch is the most that a tracker creates in one request. The pacer allows one request at a time.
	pacedBatch = 50
)

// filer works through the backlogs of one tracker: the findings that wait for a ticket there.
type filer struct {
	run *cycle.TrackerRun
	// blocked has the keys of the destinations that get no more tickets in this cycle.
	blocked map[string]bool
	filed   int
	// retryBatch is how many findings that have failed before share a create. It doubles
	// with each success and is 1 after a failure, so one bad finding soon holds up no other.
	retryBatch int
}

// file gives tickets to the waiting findings of some severities, in that order. A wake-up files none.
func (fl *filer) file(severities []model.Severity) {
	run := fl.run
	if run.Cycle.Focus != nil {
		return
	}
	destinations := fl.destinations()
	refusals := map[string]int{}
	size := run.Conn.Traits.Batch
	if run.Conn.Pacer != nil {
		size = min(size, pacedBatch)
	}
	for i, severity := range severities {
		for _, key := range destinations {
			for after := uint64(0); !fl.blocked[key] && !run.OutOfWrites && !run.Stopped(); {
				var seqs []uint64
				run.Cycle.View(func(tx *ledger.Tx) {
					seqs = ledger.FindingsBacklog.After(tx, ledger.BacklogKey(key, severity), after, size)
				})
				if len(seqs) == 0 {
					break
				}
				after = seqs[len(seqs)-1]
				// A few findings go at once, and not with hundreds of milder ones. Nor may those overtake another destination's.
				if len(seqs) > pacedBatch && len(destinations) == 1 {
					seqs = fl.fillUp(seqs, size, key, severities[i+1:])
				}
				for len(seqs) > 0 && !fl.blocked[key] {
					n := fl.batchSize(key, seqs)
					again, refused := fl.fileBatch(key, seqs[:n:n])
					seqs = append(again, seqs[n:]...)
					if refused {
						refusals[key]++
					} else {
						refusals[key] = 0
					}
				}
				fl.blocked[key] = fl.blocked[key] || refusals[key] >= maxRefusals
			}
		}
	}
}

// fillUp fills a severity's last batch with milder findings, which saves requests that are half empty.
func (fl *filer) fillUp(seqs []uint64, size int, key string, milder []model.Severity) []uint64 {
	fl.run.Cycle.View(func(tx *ledger.Tx) {
		for _, severity := range milder {
			seqs = append(seqs, ledger.FindingsBacklog.List(tx, ledger.BacklogKey(key, severity), size-len(seqs))...)
		}
	})
	return seqs
}

// batchSize returns how many of the findings are to be filed together.
func (fl *filer) batchSize(key string, seqs []uint64) int {
	size, c := len(seqs), fl.run.Cycle
	if size <= fl.retryBatch {
		return size
	}
	c.View(func(tx *ledger.Tx) {
		if slices.ContainsFunc(ledger.Findings.All(tx, seqs), func(f *record.Finding) bool { return plan.KeepsFailing(f.Want(key), c.Started) }) {
			size = min(size, fl.retryBatch)
		}
	})
	return size
}

// destinations returns the keys of the tracker's destinations that have a backlog, and are not backing off.
func (fl *filer) destinations() (keys []string) {
	c, conn := fl.run.Cycle, fl.run.Conn
	c.View(func(tx *ledger.Tx) {
		for key := range c.Backlogs(tx, conn) {
			if d, _ := ledger.Destinations.Get(tx, key); !c.BackingOff(d.Retry) {
				keys = append(keys, key)
			}
		}
	})
	slices.Sort(keys)
	return keys
}

// fileBatch gives findings their tickets in one destination, new or shared. It returns the findings
// to try again now that others have their tickets, and whether the tracker refused every create.
func (fl *filer) fileBatch(key string, seqs []uint64) (again []uint64, refused bool) {
	run, c := fl.run, fl.run.Cycle
	var d record.Destination
	var routes []*config.Route
	c.View(func(tx *ledger.Tx) {
		d, _ = ledger.Destinations.Get(tx, key)
		seqs = slices.DeleteFunc(seqs, func(seq uint64) bool {
			f := ledger.Findings.At(tx, seq)
			if len(unseenLinks(run, tx, f.ID)) > 0 {
				return true
			}
			route := routeIfReady(c, tx, f, key)
			if route != nil && !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
			return route == nil
		})
	})
	if len(seqs) == 0 || !run.AwaitTurn() {
		return nil, false
	}
	routes = slices.DeleteFunc(routes, func(route *config.Route) bool {
		var fit bool
		d, fit = observe.CheckDestination(run, d, route)
		return !fit
	})
	fl.blocked[key] = d.Retry != nil || len(routes) > 0 && !observe.CatchUp(run, d)
	if fl.blocked[key] || len(routes) == 0 {
		return nil, false
	}
	var b batch
	var scanFirst bool
	c.Update(func(tx *ledger.Tx) {
		b = joinOrQueue(run, tx, d, routes, seqs)
		for _, one := range b.toCreate {
			scanFirst = observe.RescanFor(run, tx, d, one.finding) || scanFirst
		}
	})
	if scanFirst {
		return seqs, false
	}
	if len(b.toRead) > 0 && !observe.ReadTickets(run, b.toRead...) {
		b.again = nil
	}
	if len(b.toCreate) == 0 {
		return b.again, false
	}
	created, refused := fl.create(d, b.toCreate)
	if created == 0 {
		fl.retryBatch = 1
		return nil, refused
	}
	fl.retryBatch = min(2*fl.retryBatch, run.Conn.Traits.Batch)
	return b.again, refused
}

// routeIfReady returns the route by which a finding can be filed in a destination now, or nil.
func routeIfReady(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding, destination string) *config.Route {
	want := f.Want(destination)
	if want == nil || !c.Backlog(tx, f, *want).MayFile(c.Started) {
		return nil
	}
	return c.RouteNamed(want.Route)
}
