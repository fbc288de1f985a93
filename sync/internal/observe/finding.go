package observe

import (
	"errors"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// maxTitle is how many bytes of a title a finding's record keeps. Its text has all of it.
const maxTitle = 500

// fetchedFinding is a finding as it was fetched, redacted, and with its long texts packed.
type fetchedFinding struct {
	model.Finding
	fullTitle string
	packed    []byte
	terms     []byte
	// rev and the repeat key, which is made from baselineTitle, stay the same when redaction improves.
	rev, baselineTitle string
}

func redactAndPack(c *cycle.Cycle, f model.Finding) fetchedFinding {
	text, base := c.Config.Redactor.Content(f.Content), c.Config.Redactor.Baseline(f.Content)
	f.Content = model.Content{Title: shorten(text.Title, maxTitle), Severity: text.Severity, Score: text.Score, Vector: text.Vector}
	long := record.Text{
		Title: text.Title, Description: text.Description, PoC: text.PoC, Impact: text.Impact, Remediation: text.Remediation,
		Redacted: text.Redacted, Edition: redact.Edition,
	}
	return fetchedFinding{
		Finding: f, fullTitle: text.Title, baselineTitle: base.Title,
		rev:    marker.Key(base.Title, base.Description, base.PoC, base.Impact, base.Remediation, text.Severity.String(), text.Vector),
		packed: ledger.Pack(long), terms: setup.Terms(long),
	}
}

func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// storeFinding stores a finding as it was fetched. If it has changed, it and its tickets become due.
func storeFinding(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding, got fetchedFinding, asOf time.Time) {
	edited := f.Rev != got.rev
	changed := edited || f.Status != got.Status || f.Gone || !f.Missing.IsZero() || !f.Updated.Equal(got.Updated)
	if f.Status != got.Status {
		f.Seen = asOf.UTC().Truncate(time.Microsecond)
		if !got.Status.Known() {
			c.Log.Warn("unknown status; the finding is left as it is", "finding", f.ID, "status", shorten(string(got.Status), 40))
		}
	}
	f.Status, f.Updated, f.Gone, f.Missing = got.Status, got.Updated, false, time.Time{}
	if edited {
		f.Title = got.Title // Better redaction alone must not change it, because the platform's notes list it.
		f.Terms = got.terms
	}
	f.Severity, f.Score, f.Vector, f.Rev = got.Severity, got.Score, got.Vector, got.rev
	if changed {
		c.CountFinding()
		f.NeedsHistory = f.NeedsContent || usesHistory(f)
		f.MarkDue()
		tx.WakeTickets(f)
	}
	f.NeedsHistory = f.NeedsHistory || f.SettledByUs // A settled finding's history gets no daily recheck.
	ledger.Findings.Put(tx, f)
	if edited {
		tx.PutText(f.Seq, got.packed)
	}
}

// usesHistory reports whether anything depends on a finding's history yet.
func usesHistory(f *record.Finding) bool {
	return len(f.Links) > 0 || len(f.History) > 0 || f.HistoryRead
}

// storeFindingRow stores a finding as its session's list gives it. A summary never replaces
// the content that is known. It only says when the finding is to be read by its id.
func storeFindingRow(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding, row fetchedFinding, asOf time.Time) {
	if !row.Summary && f.Row == "" {
		storeFinding(c, tx, f, row, asOf)
		return
	}
	parts := []string{row.rev, string(row.Status), row.Updated.String()}
	if row.Status.Unsettled() {
		parts = append(parts, c.Config.Digest) // It says what is redacted, and which member holds what.
	}
	if key := marker.Key(parts...); key != f.Row {
		f.Row, f.NeedsContent, f.NeedsHistory = key, true, true
		f.MarkDue()
	}
	if f.Rev != "" {
		row.rev, row.Updated = f.Rev, f.Updated
		row.Content = model.Content{Title: f.Title, Severity: f.Severity, Score: f.Score, Vector: f.Vector}
	}
	storeFinding(c, tx, f, row, asOf)
}

// storeSingleFinding stores a finding that was fetched by its id.
func storeSingleFinding(c *cycle.Cycle, tx *ledger.Tx, got fetchedFinding, asOf time.Time) {
	if f := tx.Finding(got.ID); f.Ours() {
		// A summary may have opened the finding again, and the matcher has had to wait for its text.
		rev, maybeSettled := f.Rev, f.Status.Settled() || f.NeedsContent && f.Seen.After(f.Checked)
		if f.NeedsContent {
			f.NeedsContent, f.NeedsHistory, f.ReadRetry = false, usesHistory(f), nil
			f.MarkDue()
		}
		storeFinding(c, tx, f, got, asOf)
		if f.Rev != rev || maybeSettled && f.Status.Unsettled() {
			RecheckIfCopy(c, tx, f)
		}
		ForgetListing(c, tx, f)
	}
}

// ForgetListing makes the next read of a finding's session parse the whole list. Call it when the
// finding's record changes in any other way, because the list may later return to exactly what it was.
func ForgetListing(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding) {
	s := ledger.Sessions.Get(tx, f.Session)
	s.Digest = ""
	if f.Status.Unsettled() {
		s.Unsettled, s.Due = true, record.Earliest(s.Due, cycle.Now().Add(c.Config.Platform.Recheck))
	}
	ledger.Sessions.Put(tx, s)
}

// ReadOtherShardsFinding reads only whether a finding that this shard does not track is unsettled, or deleted.
func ReadOtherShardsFinding(c *cycle.Cycle, id string) {
	if c.Platform.Stopped() {
		return
	}
	got, err := c.Client.Finding(c.Ctx, id)
	gone := errors.Is(err, platform.ErrNotFound)
	if err != nil && !gone && !setup.Refused(err) {
		c.Platform.Failed("finding "+id, err)
		return
	}
	c.Update(func(tx *ledger.Tx) {
		f := tx.Finding(id)
		f.Elsewhere = &record.Elsewhere{Unsettled: !gone && !got.Status.Settled(), Gone: gone, Asked: cycle.Now()}
		ledger.Findings.Put(tx, f)
	})
}
