package observe

import (
	"cmp"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file notes which of the findings under test a retest has reported again, under a new id.

// findOriginal notes a retest's finding as a copy if it has the title of one under test. The caller saves both records.
func findOriginal(tx *ledger.Tx, s *record.Session, f *record.Finding, listed fetchedFinding) {
	titles := map[string]string{}
	for _, original := range underTest(tx, s) {
		titles[original.ID] = tx.Text(original.Seq).Title
	}
	// A title that an earlier release stored has the baseline redaction.
	f.CopyOf = cmp.Or(plan.OriginalOf(listed.fullTitle, titles), plan.OriginalOf(listed.baselineTitle, titles))
	if f.CopyOf != "" && listed.Status.Unsettled() {
		noteReported(tx, s, &s.Retest.Copies, f.CopyOf, f.ID)
	}
}

// findRewordedOriginal does the same by the matcher, for a finding whose text is stored. It saves the finding, and the caller the session.
func findRewordedOriginal(c *cycle.Cycle, tx *ledger.Tx, s *record.Session, f *record.Finding) {
	if !plan.MayBeRewordedCopy(f) {
		return
	}
	var candidates []plan.Candidate
	for _, original := range underTest(tx, s) {
		if c.FindingCase(tx, original).Dedupes(config.DedupeSimilar, c.Config.Defaults) {
			candidates = append(candidates, plan.Candidate{Finding: original, Traits: c.Traits(tx, original)})
		}
	}
	switch original, sure := plan.RewordedOriginal(c.Traits(tx, f), candidates); {
	case sure:
		f.CopyOf = original
		ledger.Findings.Put(tx, f)
		noteReported(tx, s, &s.Retest.Copies, original, f.ID)
	case original != "":
		noteReported(tx, s, &s.Retest.Likely, original, f.ID)
	}
}

// recheckCopy is for a retest's finding that has new text, or is unsettled again: one that was settled
// when it was read has not counted against its original. The caller saves the session.
func recheckCopy(c *cycle.Cycle, tx *ledger.Tx, s *record.Session, f *record.Finding) {
	if f.CopyOf == "" {
		findRewordedOriginal(c, tx, s, f)
	} else if f.Status.Unsettled() && s.Retest.Copies[f.CopyOf] == "" {
		noteReported(tx, s, &s.Retest.Copies, f.CopyOf, f.ID)
	}
}

// RecheckIfCopy does the same for a finding of any session, and saves that session.
func RecheckIfCopy(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding) {
	if s := ledger.Sessions.Get(tx, f.Session); s.Retest != nil {
		recheckCopy(c, tx, s, f)
		ledger.Sessions.Put(tx, s)
	}
}

func underTest(tx *ledger.Tx, s *record.Session) (findings []*record.Finding) {
	for _, ref := range s.Retest.Refs {
		if f := tx.Finding(ref.Finding); f.Session != "" {
			findings = append(findings, f)
		}
	}
	return findings
}

func noteReported(tx *ledger.Tx, s *record.Session, byOriginal *map[string]string, original, again string) {
	if *byOriginal == nil {
		*byOriginal = map[string]string{}
	}
	(*byOriginal)[original] = again
	tx.WakeRetested(s)
}
