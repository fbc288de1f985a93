package sync

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// look is what was fetched about one finding.
type look struct {
	id string
	fetched
	finding *sighting
	history []model.HistoryItem
	gone    bool
}

// readHistories reads those that are owed: no ticket is planned on a stale one.
func (c *cycle) readHistories() {
	if c.assuming {
		return
	}
	seqs := c.list(func(tx *ledger.Tx) []uint64 { return ledger.FindingsToRead.Until(tx, "", c.started, ledger.NoLimit) })
	began := time.Now()
	for i := 0; i < len(seqs) && !c.platform.closed() && time.Since(began) < c.budget/4; i += page / 5 {
		c.progress("reading histories", i, len(seqs))
		c.readFindings(seqs[i:min(i+page/5, len(seqs))], false)
	}
}

// readFindings reads findings' histories, and with whole the findings too. It reports whether all were read.
func (c *cycle) readFindings(seqs []uint64, whole bool) bool {
	if c.assuming {
		return true
	}
	var findings []*record.Finding
	c.view(func(tx *ledger.Tx) { findings = ledger.Findings.All(tx, seqs) })
	looks := make([]fetcher, len(findings))
	for i, f := range findings {
		l := &look{id: f.ID}
		looks[i] = fetcher{
			subject: "finding " + f.ID, fetched: &l.fetched,
			fetch:  func() error { return c.fetchFinding(f, l, whole) },
			absorb: func(tx *ledger.Tx) { c.absorbLook(tx, l) },
		}
	}
	return c.fetchAll(looks)
}

// fetchFinding reads until the finding and its history agree, since either can change between two requests.
func (c *cycle) fetchFinding(f *record.Finding, l *look, whole bool) error {
	status := f.Status
	for attempt := range 3 {
		earlierStatus, earlierItems := status, len(l.history)
		if whole || attempt > 0 {
			got, err := c.client.Finding(c.ctx, f.ID)
			if l.gone = errors.Is(err, platform.ErrNotFound); l.gone {
				return nil
			} else if err != nil {
				return err
			}
			seen := c.sight(got)
			l.finding, status = &seen, got.Status
		}
		l.history, l.err = c.client.History(c.ctx, f.ID)
		if attempt > 0 && status == earlierStatus && len(l.history) == earlierItems {
			break // this platform's history does not show every change, or cannot be had
		}
		if errors.Is(l.err, platform.ErrNotFound) {
			continue
		}
		if l.err != nil || len(l.history) == 0 || l.history[len(l.history)-1].Status == status {
			break
		}
	}
	return l.err
}

func (c *cycle) absorbLook(tx *ledger.Tx, l *look) {
	switch {
	case l.gone:
		c.absorbGone(tx, l.id)
		return
	case l.err != nil:
		f := tx.Finding(l.id)
		f.NeedsHistory, f.ReadRetry = true, f.ReadRetry.Again(troubleOf(classify(l.err, trackers.Transient)), now())
		ledger.Findings.Put(tx, f)
		return
	case l.finding != nil:
		c.absorbDirect(tx, *l.finding, l.asOf)
	}
	f := tx.Finding(l.id)
	before := f.History
	f.History = c.items(l.history)
	for _, old := range before {
		if old.Unlisted && !hasItem(f.History, old.Key) {
			at := slices.IndexFunc(append(f.History, old), func(i record.Item) bool { return !i.At.Before(old.At) })
			f.History = slices.Insert(f.History, at, old)
		}
	}
	for i, item := range f.History {
		if j := slices.IndexFunc(before, func(old record.Item) bool { return old.Key == item.Key }); j >= 0 {
			f.History[i].After = before[j].After
			continue
		}
		if f.HistoryRead && item.Marker == "" {
			f.History[i].After = f.Checked
		}
		c.discovered(tx, f, i)
	}
	f.Transitioning = f.Transitioning.Missed(l.began, record.PlatformLag)
	f.NeedsHistory, f.HistoryRead, f.ReadRetry, f.Checked = false, true, nil, l.began
	f.MarkDue()
	ledger.Findings.Put(tx, f)
	tx.WakeTickets(f)
}

func hasItem(items []record.Item, key string) bool {
	return slices.ContainsFunc(items, func(i record.Item) bool { return i.Key == key })
}

func (c *cycle) items(history []model.HistoryItem) []record.Item {
	items := make([]record.Item, len(history))
	for i, h := range history {
		items[i] = record.Item{Key: marker.Key("item", h.ID), Status: h.Status, At: h.At.UTC(), Actor: shorten(h.Actor, 200)}
		// A person who quotes one of our reasons has not made our move.
		if rest, m, ok := marker.Cut(h.Reason, marker.Transition); ok && (h.ActorType == "" || strings.EqualFold(h.ActorType, "integration")) {
			h.Reason, items[i].Key, items[i].Marker = rest, record.TransitionKey(m), m.String()
		}
		reason, _ := c.Redactor.Text(h.Reason)
		items[i].Reason = shorten(reason, maxReason)
	}
	return items
}

// discovered takes in a history item that the state did not have.
func (c *cycle) discovered(tx *ledger.Tx, f *record.Finding, i int) {
	item := f.History[i]
	line := record.Audit{At: item.At, Event: record.EventStatusChanged, Actor: item.Actor, Basis: string(plan.ByPlatform), Status: string(item.Status), Finding: f.ID, Detail: item.Reason}
	m, ours := marker.Parse(item.Marker)
	switch {
	case ours:
		line.Event, line.Reason, line.Basis = record.EventTransition, plan.FoundByMarker, string(plan.BasisOf(m.Why))
	case i > 0 && f.History[i-1].Status == model.InRetest && item.Status != model.InRetest:
		if line.Event = record.EventVerdict; len(f.Retests) > 0 {
			line.Session = f.Retests[len(f.Retests)-1]
		}
	}
	tx.Audit(line)
	if f.Transitioning != nil && f.Transitioning.Cause == item.Key {
		f.Transitioning = nil
	} else if m.Why == marker.Claimed && i == len(f.History)-1 && !c.answered(tx, tx.Finding(m.Lead), item.Key) {
		// An earlier state file accepted this claim, and may have bought a session that is not listed yet.
		// Followers wait too, since the ticket may not show their lead.
		f.Buying = &record.Intent{Cause: item.Key, Sent: now()}
	}
}

// answered reports whether a known session answers a finding's IN_RETEST item.
func (c *cycle) answered(tx *ledger.Tx, f *record.Finding, item string) bool {
	return slices.ContainsFunc(f.Retests, func(id string) bool {
		return slices.ContainsFunc(ledger.Sessions.Get(tx, id).Retest.Refs, func(o marker.RetestRef) bool { return o.Item == item })
	})
}
