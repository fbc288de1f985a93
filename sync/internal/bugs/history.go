package bugs

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file makes one history of those of a bug's findings. It is pure.

// step is a finding's change of status, or its first report.
type step struct {
	record.Item
	finding *record.Finding
	// before is the finding's step before this one, or nil.
	before *step
	mark   marker.Marker
}

// history has the steps of all of a bug's findings, in order.
type history struct {
	findings []*record.Finding
	steps    []*step
}

func historyOf(findings []*record.Finding) history {
	h := history{findings: findings}
	for _, f := range findings {
		last := &step{Item: record.Item{Status: model.Open, At: f.Found}, finding: f}
		h.steps = append(h.steps, last)
		// A history that is unread, or that lacks the last change, ends when the finding was last updated.
		for _, item := range append(slices.Clip(f.History), record.Item{Status: f.Status, At: cmp.Or(f.Updated, f.Seen)}) {
			if item.Status != last.Status {
				item.At = record.Latest(item.At, last.At)
				last = &step{Item: item, finding: f, before: last}
				last.mark, _ = marker.Parse(item.Marker)
				h.steps = append(h.steps, last)
			}
		}
	}
	slices.SortStableFunc(h.steps, func(a, b *step) int { return a.At.Compare(b.At) })
	return h
}

// turning returns the steps that gave the whole bug a new status. It is settled when its last unsettled finding is.
func (h history) turning() (turning []*step) {
	unsettled, status := 0, model.Status("")
	for _, s := range h.steps {
		if s.before != nil && !s.before.Status.Settled() {
			unsettled--
		}
		if !s.Status.Settled() {
			unsettled++
		}
		now := s.Status
		if unsettled > 0 {
			now = model.Open
		}
		if now != status {
			status, turning = now, append(turning, s)
		}
	}
	return turning
}

// turns returns the bug's turns, without their deadlines. There is at least one.
func (h history) turns() (turns []record.Turn) {
	var last record.Turn
	for _, s := range h.turning() {
		turn := record.Turn{At: s.At, Status: s.Status, Since: last.Since}
		if !s.Status.Settled() {
			turn.Status = model.Open
		}
		if len(turns) == 0 || turn.Status == model.Open && last.Status == model.Remediated {
			turn.Since = s.At
		}
		last, turns = turn, append(turns, turn)
	}
	return turns
}

// status returns the bug's present status. One that this version does not know counts as unsettled.
func (h history) status() model.Status {
	var unsettled []model.Status
	for _, f := range h.findings {
		if !f.Status.Settled() {
			unsettled = append(unsettled, f.Status)
		}
	}
	switch turning := h.turning(); {
	case len(unsettled) == 0:
		return turning[len(turning)-1].Status
	case slices.Contains(unsettled, model.Open):
		return model.Open
	}
	return unsettled[0]
}

// retest is the findings that one request put IN_RETEST, by the key of that history item.
type retest struct {
	report.BugRetest
	item string
	// waiting counts those that have not passed.
	waiting int
}

// retests returns the bug's retests, without those that were taken back. One fails if any of its findings
// does, and passes once all have. An approver's word after a silent retest is no verdict.
func (h history) retests() (all []*retest) {
	byItem := map[string]*retest{}
	for _, s := range h.steps {
		if s.Status == model.InRetest {
			if byItem[s.Key] == nil {
				byItem[s.Key] = &retest{BugRetest: report.BugRetest{Requested: s.At}, item: s.Key}
				all = append(all, byItem[s.Key])
			}
			byItem[s.Key].waiting++
		}
		if s.before == nil || s.before.Status != model.InRetest {
			continue
		}
		switch r := byItem[s.before.Key]; {
		case s.mark.Why == marker.Withdrawn:
			all = slices.DeleteFunc(all, func(other *retest) bool { return other == r })
		case r.Verdict != "" || s.mark.Why == marker.Decided:
		case s.Status == model.Open && s.mark.Why != marker.Followed:
			r.Verdict, r.At = report.RetestFailed, s.At
		case s.Status == model.Remediated:
			if r.waiting--; r.waiting == 0 {
				r.Verdict, r.At = report.RetestPassed, s.At
			}
		}
	}
	return all
}
