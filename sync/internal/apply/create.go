package apply

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// filing is a ticket about to be created.
type filing struct {
	finding *record.Finding
	route   *config.Route
	spread  record.Spread
	// like is the ticket that it may duplicate, if any.
	like  plan.Share
	draft trackers.Draft
	// wake is when the new ticket's labels must be planned again, or zero.
	wake time.Time
}

// create files a batch, and returns how many tickets it made and whether all were refused. A
// route's first ticket in a destination goes alone, in case the place hides our tickets from us.
func (fl *filer) create(d record.Destination, filings []filing) (created int, refused bool) {
	triedAlone := map[string]bool{}
	needsTrial := func(one filing) bool {
		key := observe.TrialKey(one.route)
		_, filedBefore := d.Trials[key]
		return !filedBefore && !triedAlone[key]
	}
	refused = true
	for len(filings) > 0 {
		var batch []filing
		if i := slices.IndexFunc(filings, needsTrial); i >= 0 {
			batch = []filing{filings[i]}
			triedAlone[observe.TrialKey(filings[i].route)] = true
			filings = slices.Delete(filings, i, i+1)
		} else {
			batch, filings = filings, nil
		}
		n, allRefused, unread := fl.send(d, batch)
		created, refused = created+n, refused && allRefused
		if unread || len(filings) > 0 && !fl.run.MayWrite() {
			break
		}
	}
	return created, refused
}

// send makes one call of Create. It returns what create does, and whether a new ticket could not be read back.
func (fl *filer) send(d record.Destination, filings []filing) (created int, refused, unread bool) {
	run, c := fl.run, fl.run.Cycle
	key, placeKey := record.DestinationKey(d.Remote, d.Into), d.Place.Key()
	results := draftAll(c, d, filings)
	changeWant := func(tx *ledger.Tx, one filing, change func(*record.Want)) {
		ledger.Findings.Change(tx, one.finding.Seq, func(f *record.Finding) {
			if want := f.Want(key); want != nil {
				change(want)
				f.Spread = one.spread
			}
		})
	}
	var done []report.Action
	placing := placingEntry(c)
	err := run.Attempt(cycle.Write{
		Batch: true,
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			tx.MarkActive(d.Remote, d.Place, c.Started)
			if intent == nil {
				return // StoreResult removes the intents one by one, since each ticket has its own outcome.
			}
			storePlacing(tx, placing)
			for _, one := range filings {
				changeWant(tx, one, func(w *record.Want) { w.PlaceKey, w.Creating = placeKey, intent })
			}
		},
		Send: func(ctx context.Context) error {
			addToMemo(c, placing)
			sendDrafts(ctx, run, d, filings, results)
			return nil
		},
		StoreResult: func(tx *ledger.Tx) {
			for i, one := range filings {
				switch err := results[i].Err; {
				case err == nil || results[i].Ticket.ID != "":
					done = append(done, storeFiled(run, tx, key, one, results[i]))
				case setup.Unanswered(err):
					changeWant(tx, one, func(w *record.Want) { w.Creating = &record.Intent{Sent: cycle.Now()} })
				default:
					changeWant(tx, one, func(w *record.Want) { w.Creating = nil })
					continue
				}
				setup.CountFiled(tx, one.route, one.finding.NextStableKey(placeKey), cycle.Now())
			}
		},
	})
	if err != nil {
		return 0, false, false
	}
	for _, action := range done {
		c.Did(action)
	}
	fl.filed += len(done)
	c.Progress("filing tickets in "+run.Name, fl.filed, 0)
	troubles := run.Troubles(results, func(i int) string { return "finding " + filings[i].finding.ID })
	c.Update(func(tx *ledger.Tx) {
		for i, trouble := range troubles {
			if trouble != nil {
				changeWant(tx, filings[i], func(w *record.Want) { w.Retry = w.Retry.Again(*trouble, cycle.Now()) })
			}
		}
	})
	refused = !slices.ContainsFunc(results, func(r trackers.Result) bool { return r.Err == nil || !setup.Refused(r.Err) })
	return len(done), refused, slices.ContainsFunc(results, isUnread)
}

// draftAll writes the filings' drafts, on all cores. It returns a result for each, which has an error if the draft failed.
func draftAll(c *cycle.Cycle, d record.Destination, filings []filing) []trackers.Result {
	const perTurn = 25
	results := make([]trackers.Result, len(filings))
	cycle.InParallel(runtime.GOMAXPROCS(0), slices.Collect(slices.Chunk(filings, perTurn)), func(turn int, chunk []filing) {
		c.View(func(tx *ledger.Tx) {
			for i := range chunk {
				one := &chunk[i]
				var err error
				if one.draft, one.wake, err = c.Draft(tx, one.finding, one.route, d.Link(), one.spread, one.like.With); err != nil {
					results[turn*perTurn+i].Err = &trackers.Error{
						Kind: trackers.Refused, Op: "fill in route " + one.route.Name, Detail: err.Error(), Remedy: "correct the route's templates",
					}
				}
			}
		})
	})
	return results
}

// isUnread reports whether a create was acknowledged, while its ticket could not be read back.
func isUnread(r trackers.Result) bool { return r.Ticket.ID != "" && (r.Err != nil || r.Gone) }

// sendDrafts creates the tickets of the filings that could be drafted, and fills in their results.
func sendDrafts(ctx context.Context, run *cycle.TrackerRun, d record.Destination, filings []filing, results []trackers.Result) {
	var drafts []trackers.Draft
	var positions []int
	for i, one := range filings {
		if results[i].Err == nil {
			drafts, positions = append(drafts, one.draft), append(positions, i)
		}
	}
	if len(drafts) == 0 {
		return
	}
	into := trackers.Destination{Name: d.Into, ID: d.Place.ID, Options: filings[0].route.Options}
	got, err := run.Cycle.Effects.Tracker(run.Conn).Create(ctx, into, drafts)
	if err != nil {
		got = slices.Repeat([]trackers.Result{{Err: setup.Classify(err, trackers.Unknown)}}, len(drafts))
	}
	for i, result := range got {
		if result.Err != nil {
			result.Err = setup.Classify(result.Err, trackers.Unknown)
		}
		results[positions[i]] = result
	}
}

// storeFiled stores a ticket that has just been created.
func storeFiled(run *cycle.TrackerRun, tx *ledger.Tx, destination string, one filing, result trackers.Result) report.Action {
	f, got := one.finding, result.Ticket
	got.Author, got.Marker = *run.Account, one.draft.Marker
	t := observe.NewTicket(run, tx, got)
	for field, value := range got.Values {
		if !slices.Contains(got.Sealed, field) { // StoreFields takes those for ours by itself.
			t.SetBaseline(field, value)
		}
	}
	observe.StoreFields(run, t, got)
	t.Route, t.Read, t.Due, t.Unsettled, t.OurLabels = one.route.Name, cycle.Now(), one.wake, 1, nil
	for _, label := range one.draft.Labels {
		if plan.ManagedLabel(label) {
			t.SetOurLabel(label, true)
		}
	}
	if isUnread(result) {
		t.Read, t.NeedsRead, t.FiledHidden = time.Time{}, true, result.Gone
		t.MarkDue()
	}
	tx.PutTicket(t, true)
	var unread uint64
	if isUnread(result) {
		unread = t.Seq
	} else {
		run.ReadAt[t.Seq] = time.Now()
	}
	ledger.Destinations.Change(tx, destination, func(d *record.Destination) { d.NoteTrial(observe.TrialKey(one.route), unread) })
	for _, warning := range result.Warnings {
		run.Cycle.Log.Warn("a value was left out", "ticket", t.Key, "detail", warning)
	}
	details, suggestion := result.Warnings, ""
	if like := one.like; like.Ticket != nil {
		suggestion = "possibly the same as " + like.Ticket.Key + ": " + like.Reason
		details = append([]string{suggestion}, details...)
	}
	tx.Audit(record.Audit{Event: record.EventCreate, Reason: string(plan.NewFinding), Finding: f.ID, Ticket: t.Key, Detail: strings.Join(details, "; ")})
	return report.Action{
		Kind: string(plan.Create), Reason: string(plan.NewFinding), Tracker: run.Name, Into: t.Place.Name,
		Ticket: t.Key, Finding: f.ID, Title: f.Title, Severity: f.Severity.String(), Detail: suggestion,
	}
}
