package bugs

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Reader gathers what notifications say of bugs. It is for one transaction in which no finding or ticket changes.
type Reader struct{ d describer }

// NewReader returns a Reader for a transaction.
func NewReader(s *setup.Setup, tx *ledger.Tx, now time.Time) Reader {
	return Reader{newDescriber(s, tx, now)}
}

// Row returns a bug as a list has it.
func (r Reader) Row(b *record.Bug) report.Bug { return r.d.row(b) }

// Subjects returns a bug's findings as a match sees them.
func (r Reader) Subjects(b *record.Bug) (subjects []model.Subject) {
	for _, f := range r.d.findings(b) {
		about, _ := setup.Subject(r.d.tx, f)
		subjects = append(subjects, about)
	}
	return subjects
}

// Story returns what can be told of a bug.
func (r Reader) Story(b *record.Bug) plan.Story {
	story := plan.Story{Bug: b, Findings: r.d.findings(b), Tickets: r.d.tickets(b)}
	story.Happenings = historyOf(story.Findings).happenings()
	if b.Waiting != "" {
		for _, t := range story.Tickets {
			story.Asks = append(story.Asks, plan.Ticket(r.d.TicketCase(r.d.tx, t)).Asks...)
		}
	}
	return story
}

// name names a step by its finding, and by how often that has had the step's status. An item's key would
// not do, since a change can be seen before the history that has it.
func (s *step) name() string {
	n := 0
	for earlier := s; earlier != nil; earlier = earlier.before {
		if earlier.Status == s.Status {
			n++
		}
	}
	return s.finding.ID + "/" + string(s.Status) + "/" + strconv.Itoa(n)
}

// returnName names a step that unsettles a finding by what it ends, or by itself if it is the first report.
// The step itself would not do, since a retest can be seen under way or only by its result.
func (s *step) returnName() string { return cmp.Or(s.before, s).name() }

// returnsAfter takes the step with which a fixed bug came back, and names the first return of each of its other
// findings from there on. It stops at next, the step that gives the bug another status, which may be nil.
func (h history) returnsAfter(first, next *step) (names []string) {
	back := map[*record.Finding]bool{first.finding: true}
	for _, s := range h.steps[slices.Index(h.steps, first):] {
		if s == next {
			break
		}
		if s.unsettles() && !back[s.finding] {
			names, back[s.finding] = append(names, s.returnName()), true
		}
	}
	return names
}

// verdictNames names the verdicts that findings got in the same moment as a step, with the same status. Any of them could name
// the event if the others left the bug. The oldest finding's comes first, since a split leaves that one where it is.
func (h history) verdictNames(s *step) (names []string) {
	first, _ := slices.BinarySearchFunc(h.steps, s.At, func(other *step, at time.Time) int { return other.At.Compare(at) })
	named := map[*step]bool{}
	for _, other := range h.steps[first:] {
		if !other.At.Equal(s.At) {
			break
		}
		if other.Status == s.Status && (other.before != nil || other == s) && !named[other.origin] {
			names, named[other.origin] = append(names, other.origin.name()), true
		}
	}
	return names
}

// happenings returns the bug's fixes, regressions and failed retests.
func (h history) happenings() (all []plan.Happening) {
	fixed, changes := false, h.statusChanges()
	for i, s := range changes {
		back := s
		if s.Status == model.InRetest { // A fixed bug that is tested again is back only if that fails.
			back = s.after
		}
		switch {
		case s.Status == model.Remediated && !fixed:
			names := h.verdictNames(s)
			all = append(all, plan.Happening{Kind: model.NewsFixed, Cause: names[0], Includes: names[1:], At: s.At, Finding: s.finding})
		case fixed && back != nil && !back.Status.Settled():
			var next *step
			if i+1 < len(changes) {
				next = changes[i+1]
			}
			all = append(all, plan.Happening{
				Kind: model.NewsRegression, Cause: s.returnName(), Includes: h.returnsAfter(s, next), At: back.At, Finding: s.finding, Reported: back.before == nil,
			})
		}
		fixed = s.Status == model.Remediated
	}
	for _, r := range h.retests() {
		// The findings that failed first name it. Its claim would not do, since one ticket can carry two bugs.
		var failed *step
		for _, s := range r.tested {
			if result := s.after; result != nil && result.Status == model.Open && result.At.Equal(r.At) && (failed == nil || s.finding.ID < failed.finding.ID) {
				failed = s
			}
		}
		if r.Verdict == report.RetestFailed && failed.before.Status != model.Remediated {
			names := h.verdictNames(failed.after)
			all = append(all, plan.Happening{Kind: model.NewsRetestFailed, Cause: names[0], Includes: names[1:], At: r.At, Finding: failed.finding})
		}
	}
	return all
}
