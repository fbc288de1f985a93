package observe

import (
	"errors"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

const (
	historiesPerCommit = 100
	// maxReason is how many bytes of a history item's reason are kept.
	maxReason = 8000
)

// fetchedHistory is all that was fetched about one finding.
type fetchedHistory struct {
	fetched
	// finding is nil if only the history was fetched.
	finding *fetchedFinding
	items   []model.HistoryItem
	gone    bool
	// contentOnly says that the history was not fetched, since nothing depends on it.
	contentOnly bool
}

// ReadHistories reads the findings' histories that may be out of date. No ticket is planned with such a history.
func ReadHistories(c *cycle.Cycle) {
	if !c.Effects.Rereads() {
		return
	}
	seqs := c.ListUntil(ledger.FindingsToRead, c.Started)
	usedUp := c.Timer(cycle.ForHistories)
	for chunk := range c.Chunks("reading histories", seqs, historiesPerCommit) {
		if c.Platform.Stopped() || usedUp() {
			return
		}
		readHistories(c, chunk, false)
	}
}

// ReadFinding reads a finding and its history again before it is acted on, and reports whether that worked.
func ReadFinding(c *cycle.Cycle, seq uint64) bool {
	return !c.Effects.Rereads() || readHistories(c, []uint64{seq}, true)
}

func readHistories(c *cycle.Cycle, seqs []uint64, withFindings bool) bool {
	var findings []*record.Finding
	c.View(func(tx *ledger.Tx) { findings = ledger.Findings.All(tx, seqs) })
	reads := make([]platformRead, len(findings))
	for i, f := range findings {
		got := &fetchedHistory{}
		reads[i] = platformRead{
			subject: "finding " + f.ID, fetched: &got.fetched,
			fetch: func() error { return fetchHistory(c, f, got, withFindings) },
			store: func(tx *ledger.Tx) { storeHistory(c, tx, f.ID, got) },
		}
	}
	return readAll(c, reads)
}

// fetchHistory tries up to three times to get a finding and a history that agree,
// since either can change between the two requests.
func fetchHistory(c *cycle.Cycle, f *record.Finding, got *fetchedHistory, withFinding bool) (err error) {
	status := f.Status
	got.contentOnly = f.NeedsContent && !withFinding && !usesHistory(f)
	withFinding = withFinding || f.Row != "" // An edit may not show in a summary.
	for attempt := range 3 {
		earlierStatus, earlierItems := status, len(got.items)
		if withFinding || attempt > 0 {
			finding, err := c.Client.Finding(c.Ctx, f.ID)
			if got.gone = errors.Is(err, platform.ErrNotFound); got.gone {
				return nil
			} else if err != nil {
				return err
			}
			got.finding, status = new(redactAndPack(c, finding)), finding.Status
		}
		if got.contentOnly {
			return nil
		}
		got.items, err = c.Client.History(c.Ctx, f.ID)
		if attempt > 0 && status == earlierStatus && len(got.items) == earlierItems {
			break // Nothing changed, so this platform's history does not show every change, or cannot be had.
		}
		if errors.Is(err, platform.ErrNotFound) {
			continue // The finding itself says whether it was deleted.
		}
		if err != nil || len(got.items) == 0 || got.items[len(got.items)-1].Status == status {
			break
		}
	}
	return err
}

func storeHistory(c *cycle.Cycle, tx *ledger.Tx, id string, got *fetchedHistory) {
	switch {
	case got.gone:
		storeMissingFinding(c, tx, id, got.fetched)
		return
	case got.err != nil:
		f := tx.Finding(id)
		f.NeedsHistory, f.ReadRetry = true, f.ReadRetry.Again(setup.TroubleOf(got.err), cycle.Now())
		ledger.Findings.Put(tx, f)
		return
	case got.finding != nil:
		storeSingleFinding(c, tx, *got.finding, got.asOf)
	}
	c.Platform.Done(plan.ReadHistories)
	if got.contentOnly {
		return
	}
	f := tx.Finding(id)
	before := f.History
	f.History = plan.MergeHistory(before, historyItems(c, got.items), f.Status)
	for i, item := range f.History {
		if j := record.IndexOfItem(before, item.Key); j >= 0 {
			f.History[i].After = before[j].After
			continue
		}
		if f.HistoryRead && item.Marker == "" {
			f.History[i].After = f.Checked
		}
		storeNewItem(tx, f, i)
	}
	f.Transitioning = f.Transitioning.Missed(got.began, record.PlatformLag)
	f.NeedsHistory, f.SettledByUs, f.HistoryRead, f.ReadRetry, f.Checked = false, false, true, nil, got.began
	f.MarkDue()
	ledger.Findings.Put(tx, f)
	tx.WakeTickets(f)
}

func historyItems(c *cycle.Cycle, history []model.HistoryItem) []record.Item {
	items := make([]record.Item, len(history))
	for i, h := range history {
		items[i] = record.Item{Key: marker.Key("item", h.ID), Status: h.Status, At: h.At.UTC(), Actor: shorten(h.Actor, 200)}
		// A marker counts only from an integration: a person may have quoted one of our reasons.
		if rest, m, ok := marker.Cut(h.Reason, marker.Transition); ok && (h.ActorType == "" || strings.EqualFold(h.ActorType, "integration")) {
			h.Reason, items[i].Key, items[i].Marker = rest, record.TransitionKey(m), m.String()
		}
		reason, _ := c.Config.Redactor.Text(h.Reason)
		items[i].Reason = shorten(reason, maxReason)
	}
	return items
}

// storeNewItem adds a history item that the state did not have to the audit trail, and updates the finding's intents.
func storeNewItem(tx *ledger.Tx, f *record.Finding, i int) {
	item := f.History[i]
	line := record.Audit{
		At: item.At, Event: record.EventStatusChanged, Actor: item.Actor, Basis: string(plan.ByPlatform),
		Status: string(item.Status), Finding: f.ID, Detail: item.Reason,
	}
	m, ours := marker.Parse(item.Marker)
	switch {
	case ours:
		line.Event, line.Reason, line.Basis = record.EventTransition, plan.FoundByMarker, string(plan.BasisOf(m.Why))
	case i > 0 && f.History[i-1].Status == model.InRetest && item.Status != model.InRetest:
		line.Event = record.EventVerdict
		if len(f.Retests) > 0 {
			line.Session = f.Retests[len(f.Retests)-1]
		}
	}
	tx.Audit(line)
	if f.Transitioning != nil && f.Transitioning.Cause == item.Key {
		f.Transitioning = nil
	} else if m.Why == marker.Claimed && i == len(f.History)-1 && !hasRetestFor(tx, tx.Finding(m.Lead), item.Key) {
		// We accepted this claim with a state file that is now lost, and may have bought a session that is not
		// listed yet. The claim's other findings wait too, since their ticket may not show the one under test.
		cause := item.Key
		if f.Buying != nil { // It may name a later claim's purchase, for which a session with this item must not be taken.
			cause = f.Buying.Cause
		}
		f.Buying = &record.Intent{Cause: cause, Sent: cycle.Now()}
	}
}

// hasRetestFor reports whether a known session was bought for one of a finding's IN_RETEST items.
func hasRetestFor(tx *ledger.Tx, f *record.Finding, item string) bool {
	return slices.ContainsFunc(f.Retests, func(id string) bool {
		return slices.ContainsFunc(ledger.Sessions.Get(tx, id).Retest.Refs, func(ref marker.RetestRef) bool { return ref.Item == item })
	})
}
