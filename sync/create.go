package sync

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// filing is a ticket about to be created.
type filing struct {
	finding *record.Finding
	route   *config.Route
	fanout  int
	draft   trackers.Draft
}

// create sends one batch, and returns how many tickets it made and whether all were refused.
func (l *lane) create(d record.Destination, filings []filing) (created int, refused bool) {
	c := l.cycle
	key, home := record.DestinationKey(d.Remote, d.Into), d.Place.Key()
	results := make([]trackers.Result, len(filings))
	var drafts []trackers.Draft
	c.view(func(tx *ledger.Tx) {
		for i := range filings {
			var err error
			if filings[i].draft, err = c.draft(tx, filings[i], home); err != nil {
				results[i].Err = &trackers.Error{Kind: trackers.Refused, Op: "fill in route " + filings[i].route.Name, Detail: err.Error(), Remedy: "correct the route's templates"}
				continue
			}
			drafts = append(drafts, filings[i].draft)
		}
	})
	setWant := func(tx *ledger.Tx, fl filing, change func(*record.Want)) {
		ledger.Findings.Change(tx, fl.finding.Seq, func(f *record.Finding) {
			if want := f.Want(key); want != nil {
				change(want)
				f.Fanout = fl.fanout
			}
		})
	}
	var done []report.Action
	err := l.attempt(write{
		hold: func(tx *ledger.Tx, intent *record.Intent) {
			for _, fl := range filings {
				if intent != nil { // done and the failures below settle each on its own
					setWant(tx, fl, func(w *record.Want) { w.PlaceKey, w.Creating = home, intent })
				}
			}
			ledger.Feeds.Change(tx, record.FeedKey(d.Remote, d.Place.ID), func(feed *record.Feed) { feed.Active = c.started.UTC() })
		},
		send: func(ctx context.Context) error {
			l.send(ctx, trackers.Destination{Name: d.Into, ID: d.Place.ID, Options: filings[0].route.Options}, drafts, results)
			return nil
		},
		done: func(tx *ledger.Tx) {
			for i, fl := range filings {
				switch err := results[i].Err; {
				case err == nil:
					done = append(done, l.filedAs(tx, fl, results[i]))
				case unanswered(err):
					setWant(tx, fl, func(w *record.Want) { w.Creating = &record.Intent{Sent: now()} })
				default:
					setWant(tx, fl, func(w *record.Want) { w.Creating = nil })
					continue
				}
				countFiled(tx, fl.route, birth(fl.finding.ID, home), now())
			}
		},
		batch: true,
	})
	if err != nil {
		return 0, false
	}
	for _, action := range done {
		c.did(action)
	}
	l.filed += len(done)
	c.progress("filing tickets in "+l.name, l.filed, 0)
	troubles := l.troubles(results, func(i int) string { return "finding " + filings[i].finding.ID })
	c.update(func(tx *ledger.Tx) {
		for i, trouble := range troubles {
			if trouble != nil {
				setWant(tx, filings[i], func(w *record.Want) { w.Retry = w.Retry.Again(*trouble, now()) })
			}
		}
	})
	return len(done), !slices.ContainsFunc(results, func(r trackers.Result) bool { return r.Err == nil || refusal(r.Err) == nil })
}

// send creates the drafts, and puts their results in the places of results that have no error yet.
func (l *lane) send(ctx context.Context, into trackers.Destination, drafts []trackers.Draft, results []trackers.Result) {
	if len(drafts) == 0 {
		return
	}
	got, err := l.tracker.Create(ctx, into, drafts)
	if err != nil {
		got = slices.Repeat([]trackers.Result{{Err: classify(err, trackers.Unknown)}}, len(drafts))
	}
	for i := range results {
		if results[i].Err == nil {
			if results[i], got = got[0], got[1:]; results[i].Err != nil {
				results[i].Err = classify(results[i].Err, trackers.Unknown)
			}
		}
	}
}

// filedAs stores a ticket that has just been created.
func (l *lane) filedAs(tx *ledger.Tx, fl filing, result trackers.Result) report.Action {
	f, got := fl.finding, result.Ticket
	got.Author, got.Marker = *l.account, fl.draft.Marker
	t := l.newTicket(tx, got.ID, got.Key, got.Place, got.Author, got.Marker)
	for field, value := range got.Values {
		setBase(t, field, value)
	}
	l.absorbFields(t, got)
	t.Route, t.Read, t.Unsettled, t.OurLabels = fl.route.Name, now(), 1, nil
	for _, label := range fl.draft.Labels {
		if plan.ManagedLabel(label) {
			applied(t, label, true)
		}
	}
	if !t.Agreed.Due.IsZero() && !slices.Contains(t.OurLabels, plan.LabelOverdue) {
		t.Due = t.Agreed.Due.AddDate(0, 0, 1)
	}
	tx.PutTicket(t, true)
	l.readAt[t.Seq] = time.Now()
	for _, warning := range result.Warnings {
		l.cycle.engine.options.Log.Warn("a value was left out", "ticket", t.Key, "detail", warning)
	}
	tx.Audit(record.Audit{Event: record.EventCreate, Reason: string(plan.NewFinding), Finding: f.ID, Ticket: t.Key, Detail: strings.Join(result.Warnings, "; ")})
	return report.Action{
		Kind: string(plan.Create), Reason: string(plan.NewFinding), Tracker: l.name, Into: t.Place.Name,
		Ticket: t.Key, Finding: f.ID, Title: f.Title, Severity: f.Severity.String(),
	}
}
