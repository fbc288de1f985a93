package bugs

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file finds the retests in a bug's history. It is pure.

// together is how far apart the platform's users may put a bug's findings IN_RETEST, for that to be one retest.
const together = time.Hour

// retest is one request to test a bug again.
type retest struct {
	report.BugRetest
	// tested has the steps that put findings IN_RETEST, apart from those that only took over another's verdict.
	tested []*step
}

// retests returns the bug's retests, without those that were taken back.
func (h history) retests() (all []*retest) {
	// Our transitions for one claim share a key. Changes made on the platform share none, so they go under the empty key.
	byKey := map[string]*retest{}
	for _, s := range h.steps {
		if result := s.after; s.Status != model.InRetest || result != nil && (result.mark.Why == marker.Withdrawn || result.origin != result) {
			continue
		}
		key := ""
		if s.Marker != "" {
			key = s.Key
		}
		r := byKey[key]
		if r == nil || key == "" && (s.At.Sub(r.Requested) > together || slices.ContainsFunc(r.tested, func(other *step) bool { return other.finding == s.finding })) {
			r = &retest{BugRetest: report.BugRetest{Requested: s.At}}
			byKey[key], all = r, append(all, r)
		}
		r.tested = append(r.tested, s)
	}
	for _, r := range all {
		r.Verdict, r.At = verdictOn(r.tested)
	}
	return all
}

// verdictOn returns a retest's verdict, or nothing. It fails when the first of its findings does, and passes
// once all have. An approver's word after a silent retest is no verdict.
func verdictOn(tested []*step) (verdict string, at time.Time) {
	var failed, passed time.Time
	allPassed := true
	for _, s := range tested {
		switch result := s.after; {
		case result == nil || result.mark.Why == marker.Decided:
			allPassed = false
		case result.Status == model.Open:
			failed = record.Earliest(failed, result.At)
		default:
			passed, allPassed = record.Latest(passed, result.At), allPassed && result.Status == model.Remediated
		}
	}
	switch {
	case !failed.IsZero():
		return report.RetestFailed, failed
	case allPassed:
		return report.RetestPassed, passed
	}
	return "", time.Time{}
}
