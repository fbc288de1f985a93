package sync

import (
	"errors"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// The record keeps the start of a title and of a history item's reason.
const (
	maxTitle  = 500
	maxReason = 8000
)

// sighting is a finding as it was read: redacted, its long texts packed.
type sighting struct {
	model.Finding
	rev       string
	sameTitle string
	packed    []byte
}

func (c *cycle) sight(f model.Finding) sighting {
	text := c.Redactor.Content(f.Content)
	s := sighting{
		Finding:   f,
		rev:       marker.Key(text.Title, text.Description, text.PoC, text.Impact, text.Remediation, text.Severity.String(), text.Vector),
		sameTitle: match.SameTitle(text.Title),
		packed:    ledger.Pack(record.Text{Title: text.Title, Description: text.Description, PoC: text.PoC, Impact: text.Impact, Remediation: text.Remediation, Redacted: text.Redacted}),
	}
	s.Content = model.Content{Title: shorten(text.Title, maxTitle), Severity: text.Severity, Score: text.Score, Vector: text.Vector}
	return s
}

func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// absorbFinding stores a finding as it was seen, and makes due all that depends on a change in it.
func (c *cycle) absorbFinding(tx *ledger.Tx, f *record.Finding, got sighting, asOf time.Time) (changed bool) {
	edited := f.Rev != got.rev
	changed = edited || f.Status != got.Status || f.Gone || !f.Updated.Equal(got.Updated)
	if f.Status != got.Status {
		f.Seen = asOf.UTC().Truncate(time.Microsecond)
		if !got.Status.Known() {
			c.engine.options.Log.Warn("unknown status; the finding is left as it is", "finding", f.ID, "status", shorten(string(got.Status), 40))
		}
	}
	f.Status, f.Updated, f.Gone = got.Status, got.Updated, false
	f.Title, f.Severity, f.Score, f.Vector, f.Rev = got.Title, got.Severity, got.Score, got.Vector, got.rev
	if changed {
		c.summary.Findings++
		f.NeedsHistory = len(f.Links) > 0 || len(f.History) > 0
		f.MarkDue()
		tx.WakeTickets(f)
	}
	ledger.Findings.Put(tx, f)
	if edited {
		tx.PutText(f.Seq, got.packed)
	}
	return changed
}

// absorbDirect stores a finding that was read on its own.
func (c *cycle) absorbDirect(tx *ledger.Tx, got sighting, asOf time.Time) (changed bool) {
	f := tx.Finding(got.ID)
	if !f.Ours() {
		return false
	}
	changed = c.absorbFinding(tx, f, got, asOf)
	c.distrustList(tx, f)
	return changed
}

// distrustList is for a finding that was seen apart from its session's list.
// That list may come back byte for byte as it was, and must be parsed all the same.
func (c *cycle) distrustList(tx *ledger.Tx, f *record.Finding) {
	s := ledger.Sessions.Get(tx, f.Session)
	if s.Digest = ""; f.Status.Unsettled() {
		s.Unsettled, s.Due = true, record.Earliest(s.Due, now().Add(c.Platform.Recheck))
	}
	ledger.Sessions.Put(tx, s)
}

func (c *cycle) absorbGone(tx *ledger.Tx, id string) {
	if f := tx.Finding(id); f.Ours() {
		if !f.Gone {
			tx.Audit(record.Audit{Event: record.EventFindingGone, Finding: id, Session: f.Session})
		}
		f.Gone, f.NeedsHistory, f.Transitioning, f.ReadRetry = true, false, nil, nil
		f.MarkDue()
		ledger.Findings.Put(tx, f)
		tx.WakeTickets(f)
	}
}

// askElsewhere reads only the status of a finding that is not this shard's.
func (c *cycle) askElsewhere(id string) {
	if c.platform.closed() {
		return
	}
	got, err := c.client.Finding(c.ctx, id)
	gone := errors.Is(err, platform.ErrNotFound)
	if err != nil && !gone && refusal(err) == nil {
		c.platform.failed("finding "+id, err)
		return
	}
	c.update(func(tx *ledger.Tx) {
		f := tx.Finding(id)
		f.Elsewhere = &record.Elsewhere{Unsettled: !gone && !got.Status.Settled(), Asked: now()}
		ledger.Findings.Put(tx, f)
	})
}
