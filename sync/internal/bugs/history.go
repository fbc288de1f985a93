package bugs

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file makes one history of those of a bug's findings. It is pure.

// step is a finding's first report, a change of its status, or an approver's new word on the status that it has.
type step struct {
	record.Item
	finding *record.Finding
	// before and after are the finding's neighbouring steps, or nil.
	before, after *step
	mark          marker.Marker
	// origin is the verdict or decision on another finding that this step takes over, or else the step itself.
	origin *step
}

// history has the steps of all of a bug's findings, in order.
type history struct {
	findings []*record.Finding
	steps    []*step
}

// historyOf takes the findings oldest first.
func historyOf(findings []*record.Finding) history {
	h, first := history{findings: findings}, map[string]*step{}
	for _, f := range findings {
		last := &step{Item: record.Item{Status: model.Open, At: f.Found}, finding: f}
		h.steps, first[f.ID], last.origin = append(h.steps, last), last, last
		// A history that is unread, or that lacks the last change, ends when the finding was last updated.
		for _, item := range append(slices.Clip(f.History), record.Item{Status: f.Status, At: cmp.Or(f.Updated, f.Seen)}) {
			if mark, _ := marker.Parse(item.Marker); item.Status != last.Status || mark.Why == marker.Decided {
				item.At = record.Latest(item.At, last.At)
				last.after = &step{Item: item, finding: f, before: last, mark: mark}
				last = last.after
				h.steps, last.origin = append(h.steps, last), last
			}
		}
	}
	byTime := func(a, b *step) int { return a.At.Compare(b.At) }
	slices.SortStableFunc(h.steps, byTime)
	for _, s := range h.steps {
		if s.mark.Why == marker.Followed || s.mark.Why == marker.Inherited {
			s.follow(first[s.mark.Lead])
		}
	}
	slices.SortStableFunc(h.steps, byTime)
	return h
}

// follow finds a step's origin among the lead's steps. A verdict dates from when the lead got it, however late we passed it on.
func (s *step) follow(lead *step) {
	for ; lead != nil; lead = lead.after {
		// The first match counts even if it is dated after s: until the platform lists a transition, it has our clock's time.
		if lead.before != nil && lead.Status == s.Status && (s.origin == s || !lead.At.After(s.At)) {
			s.origin = lead.origin
		}
	}
	if s.mark.Why == marker.Followed && s.origin.At.Before(s.At) {
		s.At = record.Latest(s.origin.At, s.before.At)
	}
}

// unsettles reports whether a step leaves its finding unsettled in a way that counts for the bug. Two ways
// do not: the wait of a repeat for the decision that it takes over, and a retest that a fixed finding passes again.
func (s *step) unsettles() bool {
	switch next := s.after; {
	case s.Status.Settled():
		return false
	case next == nil:
		return true
	case s.before == nil:
		return next.mark.Why != marker.Inherited || next.origin == next
	default:
		return s.Status != model.InRetest || s.before.Status != model.Remediated || next.Status != model.Remediated
	}
}

// statusChanges returns the steps that gave the whole bug a new status, or that renewed the acceptance of its risk.
// A bug is settled when its last unsettled finding is.
func (h history) statusChanges() (changes []*step) {
	unsettled, last := 0, &step{}
	for _, s := range h.steps {
		if s.before != nil && s.before.unsettles() {
			unsettled--
		}
		var changed bool
		switch {
		case s.unsettles():
			unsettled++
			changed = len(changes) == 0 || last.Status.Settled()
		case s.Status.Settled() && unsettled == 0:
			changed = s.Status != last.Status || s.mark.Why == marker.Decided && s.before.Status == s.Status && s.Key != last.Key
		}
		if changed {
			last, changes = s, append(changes, s)
		}
	}
	return changes
}

// milestones returns the bug's milestones, without their deadlines. There is at least one.
func (h history) milestones() (milestones []record.Milestone) {
	var last record.Milestone
	for _, s := range h.statusChanges() {
		milestone := record.Milestone{At: s.At, Status: s.Status, Since: last.Since}
		if !s.Status.Settled() {
			milestone.Status = model.Open
		}
		if len(milestones) == 0 || milestone.Status == model.Open && last.Status == model.Remediated {
			milestone.Since = s.At
		}
		if milestone.Status != last.Status {
			last, milestones = milestone, append(milestones, milestone)
		}
	}
	return milestones
}

// status returns the bug's present status. One that this version does not know counts as unsettled.
func (h history) status() model.Status {
	var unsettled []model.Status
	for _, f := range h.findings {
		if !f.Status.Settled() {
			unsettled = append(unsettled, f.Status)
		}
	}
	switch changes := h.statusChanges(); {
	case len(unsettled) == 0:
		return changes[len(changes)-1].Status
	case slices.Contains(unsettled, model.Open):
		return model.Open
	}
	return unsettled[0]
}
