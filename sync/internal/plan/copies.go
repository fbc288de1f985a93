package plan

// This file decides which of the findings under test a retest has reported again, under a new id.
// The new finding is a copy, and the one under test is its original.

import (
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// OriginalOf returns the id of the finding under test that a retest has reported again with
// this title, or nothing unless exactly one has it. Retested has the titles under test by id.
func OriginalOf(title string, retested map[string]string) (original string) {
	for id, other := range retested {
		if match.FoldTitle(other) != match.FoldTitle(title) {
			continue
		}
		if original != "" {
			return ""
		}
		original = id
	}
	return original
}

// MayBeRewordedCopy reports whether the matcher is asked about a finding of a retest.
func MayBeRewordedCopy(f *record.Finding) bool {
	return f.CopyOf == "" && !f.NeedsContent && f.Status.Unsettled()
}

// Candidate is a finding under test, with what the matcher keeps of it.
type Candidate struct {
	Finding *record.Finding
	Traits  match.Traits
}

// RewordedOriginal returns the id of the finding under test that a retest's finding repeats in other words,
// or nothing. Unless sure is set, the two are only possibly one bug, and the retest has not failed.
func RewordedOriginal(traits match.Traits, underTest []Candidate) (original string, sure bool) {
	compared := make([]match.Candidate, len(underTest))
	for i, c := range underTest {
		compared[i].Traits = c.Traits
	}
	best := match.Best(traits, compared)
	if best.Sameness == match.Different {
		return "", false
	}
	return underTest[best.Candidate].Finding.ID, best.Sameness == match.Same
}
