package observe

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file notes which of the findings under test a retest has reported again, under a new id.

// findOriginal does so for a finding with the title of one of them.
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

// findRewordedOriginal asks the matcher about a stored finding, and saves it. The caller saves the session.
func findRewordedOriginal(c *cycle.Cycle, tx *ledger.Tx, s *record.Session, f *record.Finding) {
	if f.CopyOf != "" || f.NeedsContent || !f.Status.Unsettled() {
		return
	}
	originals := slices.DeleteFunc(underTest(tx, s), func(original *record.Finding) bool {
		return !c.FindingCase(tx, original).Dedupes(config.DedupeSimilar, c.Config.Defaults)
	})
	candidates := make([]match.Candidate, len(originals))
	for i, original := range originals {
		candidates[i].Traits = c.Traits(tx, original)
	}
	switch best := match.Best(c.Traits(tx, f), candidates); best.Verdict {
	case match.Same:
		f.CopyOf = originals[best.Candidate].ID
		ledger.Findings.Put(tx, f)
		noteReported(tx, s, &s.Retest.Copies, f.CopyOf, f.ID)
	case match.Possibly:
		noteReported(tx, s, &s.Retest.Likely, originals[best.Candidate].ID, f.ID)
	case match.Different:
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
