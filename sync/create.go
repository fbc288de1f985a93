package sync

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxRefusals is how many creates in a row a destination may refuse before the rest wait for the next cycle.
const maxRefusals = 5

// pacedBatch is as much as a tracker takes in one request, which is what one turn of the pacer allows.
const pacedBatch = 50

// filing is a ticket about to be created.
type filing struct {
	finding *record.Finding
	route   *config.Route
	fanout  int
	draft   trackers.Draft
}

// file works through the backlogs of some severities, in that order.
func (l *lane) file(severities []model.Severity) {
	destinations := l.backlogs()
	refusals := map[string]int{}
	batch := l.conn.traits.Batch
	if l.conn.pacer != nil {
		batch = min(batch, pacedBatch)
	}
	for _, severity := range severities {
		for _, key := range destinations {
			for after := uint64(0); !l.blocked[key] && !l.paced && !l.closed(); {
				seqs := l.cycle.list(func(tx *ledger.Tx) []uint64 {
					return ledger.FindingsBacklog.After(tx, ledger.BacklogKey(key, severity), after, batch)
				})
				if len(seqs) == 0 {
					break
				}
				after = seqs[len(seqs)-1]
				for len(seqs) > 0 {
					var refused bool
					if seqs, refused = l.fileBatch(key, seqs); refused {
						refusals[key]++
					} else {
						refusals[key] = 0
					}
				}
				l.blocked[key] = l.blocked[key] || refusals[key] >= maxRefusals
			}
		}
	}
}

// fileBatch gives findings their tickets in one destination, new or shared. It
// returns those to try again now that others have theirs, and whether the
// tracker refused every ticket.
func (l *lane) fileBatch(key string, seqs []uint64) (again []uint64, refused bool) {
	c := l.cycle
	var d record.Destination
	var routes []*config.Route
	c.view(func(tx *ledger.Tx) {
		d, _ = ledger.Destinations.Get(tx, key)
		seqs = slices.DeleteFunc(seqs, func(seq uint64) bool {
			route := c.mayFile(tx, ledger.Findings.At(tx, seq), key)
			if route != nil && !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
			return route == nil
		})
	})
	if len(seqs) == 0 || !l.turn() {
		return nil, false
	}
	routes = slices.DeleteFunc(routes, func(route *config.Route) bool {
		var fit bool
		d, fit = l.resolve(d, route, true)
		return !fit
	})
	if l.blocked[key] = d.Retry != nil || len(routes) > 0 && !l.caughtUp(d); l.blocked[key] || len(routes) == 0 {
		return nil, false
	}
	var filings []filing
	var unread []uint64
	c.update(func(tx *ledger.Tx) {
		room := map[*config.Route]int{}
		for _, route := range routes {
			room[route] = quotaLeft(tx, route)
		}
		for _, f := range ledger.Findings.All(tx, seqs) {
			// Catching up may have found its ticket, or that two routes name one place.
			c.route(tx, f)
			route := c.mayFile(tx, f, key)
			if !slices.Contains(routes, route) {
				continue
			}
			fanout := max(f.Fanout, len(f.Links)+len(f.Wants))
			if len(f.Links) == 0 && !slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil }) {
				fanout = len(c.findingCase(tx, f).Targets)
			}
			shared, pending := l.sibling(tx, f, route, d)
			switch {
			case pending:
			case shared != nil && time.Since(l.readAt[shared.Seq]) > recently:
				unread, again = append(unread, shared.Seq), append(again, f.Seq)
			case shared != nil:
				c.join(tx, shared, f, marker.Join, fanout)
			case route.Dedupe && f.Repeat != "" && slices.ContainsFunc(filings, func(o filing) bool { return o.finding.Repeat == f.Repeat }):
				again = append(again, f.Seq)
			case room[route] > 0:
				room[route]--
				filings = append(filings, filing{finding: f, route: route, fanout: fanout})
			}
		}
	})
	slices.Sort(unread)
	if unread = slices.Compact(unread); len(unread) > 0 && !l.read(unread) {
		again = nil
	}
	for _, seq := range unread {
		l.readAt[seq] = record.Latest(l.readAt[seq], c.assumedRead())
	}
	if len(filings) == 0 {
		return again, false
	}
	created, refused := l.create(d, filings)
	if created == 0 {
		again = nil
	}
	return again, refused
}

// assumedRead is the present in a plan, which reads nothing twice, and otherwise never.
func (c *cycle) assumedRead() time.Time {
	if c.assuming {
		return time.Now()
	}
	return time.Time{}
}

// mayFile returns the route by which a finding can be filed in a destination now, or nil.
func (c *cycle) mayFile(tx *ledger.Tx, f *record.Finding, destination string) *config.Route {
	want := f.Want(destination)
	if want == nil || want.Creating != nil || c.holds(want.Retry) {
		return nil
	}
	route := c.routeNamed(want.Route)
	if d, _ := ledger.Destinations.Get(tx, destination); c.holds(d.Unfit[want.Route]) {
		return nil
	}
	// Over the daily limit, only a repeat can still get its place on a ticket.
	if route == nil || quotaLeft(tx, route) <= 0 && len(ledger.FindingsRepeat.List(tx, f.Repeat, 2)) < 2 {
		return nil
	}
	return route
}

// sibling returns the ticket that a finding is to share with an earlier one of
// the same issue, or reports that such a ticket may be on its way.
func (l *lane) sibling(tx *ledger.Tx, f *record.Finding, route *config.Route, d record.Destination) (shared *record.Ticket, pending bool) {
	var others []*record.Finding
	if f.Repeat != "" && route.Dedupe {
		others = ledger.Findings.All(tx, slices.DeleteFunc(ledger.FindingsRepeat.List(tx, f.Repeat, ledger.NoLimit), func(seq uint64) bool { return seq == f.Seq }))
	}
	if f.CopyOf != "" {
		others = append(others, tx.Finding(f.CopyOf))
	}
	home := d.Place.Home()
	tried := map[uint64]bool{}
	for _, other := range slices.Backward(others) {
		pending = pending || slices.ContainsFunc(other.Wants, func(w record.Want) bool { return w.Creating != nil && w.Remote == d.Remote && w.Home == home })
		for _, link := range other.Links {
			if link.Remote != d.Remote || link.Home != home || tried[link.Ticket] || other.Session == f.Session {
				continue
			}
			tried[link.Ticket] = true
			t := ledger.Tickets.At(tx, link.Ticket)
			// A finding from before the ticket's own is no regression of it.
			earlier := f.Found.Before(other.Found) && other.Status.Settled()
			if _, astray := l.cycle.routeOf(tx, t); !t.Gone && !astray && !earlier && !plan.Left(t, f.ID) && t.Member(other.ID).Leaving == "" {
				return t, false
			}
		}
	}
	return nil, pending
}

// content returns what a ticket's fields should be at a revision.
func (s *setup) content(tx *ledger.Tx, t *record.Ticket, on record.Member, route *config.Route, revision marker.Revision) trackers.Content {
	material := s.material(tx, tx.Finding(on.Finding), route)
	material.Due = revision.Due
	mark := plan.MemberMarker(t, on)
	mark.Revision = revision
	return trackers.Content{
		Title: compose.Title(route, material.Subject), Body: compose.Body(material), Marker: mark.String(),
		Severity: revision.Severity.String(), Priority: route.Priority[revision.Severity], Due: revision.Due,
	}
}

// draft draws a new ticket. Only a route's own keys can fail it: the rest is optional.
func (s *setup) draft(tx *ledger.Tx, fl filing, home string) (draft trackers.Draft, err error) {
	f, route := fl.finding, fl.route
	about, _ := subject(tx, f)
	revision := marker.Revision{Content: f.Rev, Title: plan.TitleKey(s.title(route, about)), Severity: f.Severity, Due: plan.Deadline(route.SLA, f.Severity, f.Found)}
	on := record.Member{Finding: f.ID, How: marker.Ticket, Since: f.Seen, Status: f.Status, Fanout: fl.fanout}
	draft.Content = s.content(tx, &record.Ticket{Home: home, Summary: route.Summary}, on, route, revision)
	draft.Labels, draft.Assignee = routeLabels(route, about), fill(route.Assignee, about)
	if f.Status == model.InRetest {
		draft.Labels = append(draft.Labels, plan.LabelAwaiting)
	}
	if plan.Overdue(revision.Due, time.Now()) {
		draft.Labels = append(draft.Labels, plan.LabelOverdue)
	}
	draft.Options, err = route.OptionsFor(about)
	return draft, err
}

func routeLabels(route *config.Route, about model.Subject) []string {
	labels := []string{plan.SeverityLabel(about.Severity)}
	for _, template := range route.Labels {
		if label := fill(template, about); label != "" && !listed(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// fill returns an optional value, or nothing where its template cannot be filled.
func fill(template *config.Template, about model.Subject) string {
	if template == nil {
		return ""
	}
	text, _ := template.Fill(about)
	return strings.TrimSpace(text)
}

// create sends one batch, and returns how many tickets it made and whether all were refused.
func (l *lane) create(d record.Destination, filings []filing) (created int, refused bool) {
	c := l.cycle
	key, home := record.DestinationKey(d.Remote, d.Into), d.Place.Home()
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
					setWant(tx, fl, func(w *record.Want) { w.Home, w.Creating = home, intent })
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
	t.Route, t.Read, t.Unsettled, t.Applied = fl.route.Name, now(), 1, nil
	for _, label := range fl.draft.Labels {
		if plan.Managed(label) {
			applied(t, label, true)
		}
	}
	if !t.Agreed.Due.IsZero() && !slices.Contains(t.Applied, plan.LabelOverdue) {
		t.Due = t.Agreed.Due.AddDate(0, 0, 1)
	}
	tx.PutTicket(t, true)
	l.readAt[t.Seq] = time.Now()
	for _, warning := range result.Warnings {
		l.cycle.engine.options.Log.Warn("a value was left out", "ticket", t.Key, "detail", warning)
	}
	tx.Audit(record.Audit{Event: string(plan.Create), Reason: string(plan.NewFinding), Finding: f.ID, Ticket: t.Key, Detail: strings.Join(result.Warnings, "; ")})
	return report.Action{
		Kind: string(plan.Create), Reason: string(plan.NewFinding), Tracker: l.name, Into: t.Place.Name,
		Ticket: t.Key, Finding: f.ID, Title: f.Title, Severity: f.Severity.String(),
	}
}
