package bugs

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file dates a bug's extensions, so that one granted today leaves an earlier period's overdue bug overdue. It is pure.

// extensionsOn returns the extensions that a bug's tickets announce, oldest first. One that other tickets repeat is there once.
func extensionsOn(tickets []*record.Ticket) (all []report.Extension) {
	byCause := map[string]int{}
	for _, t := range tickets {
		for _, e := range t.Log {
			m, _ := marker.Parse(e.Marker)
			if m.Why != marker.Extended || e.Ignored {
				continue
			}
			x := report.Extension{At: e.At, From: m.Due, To: m.Until}
			if i := slices.IndexFunc(t.Log, func(command record.Entry) bool { return plan.AnsweredBy(command.Key, m.Causes) }); i >= 0 {
				x.At, x.By = t.Log[i].At, plan.ActorName(t.Log[i])
			}
			if i, known := byCause[m.Cause()]; !known {
				byCause[m.Cause()], all = len(all), append(all, x)
			} else if x.By != "" {
				all[i] = x
			}
		}
	}
	slices.SortStableFunc(all, func(a, b report.Extension) int { return a.At.Compare(b.At) })
	return all
}

// withExtensions adds a milestone for each extension, and gives the milestones before it the deadline that they had.
// Since the last regression, the milestones after the last extension keep theirs, which is the tickets'.
func withExtensions(milestones []record.Milestone, extensions []report.Extension) []record.Milestone {
	var previous time.Time
	for _, x := range extensions {
		before := milestoneBefore(milestones, x.At)
		if before.Status != model.Open {
			continue
		}
		at := slices.Index(milestones, before) + 1
		milestones = slices.Insert(milestones, at, record.Milestone{At: x.At, Status: model.Open, Since: before.Since, Due: before.Due})
		for i, milestone := range milestones {
			switch {
			case !milestone.Since.Equal(before.Since):
			case i < at && !milestone.At.Before(previous):
				milestones[i].Due = x.From
			case i >= at && !milestone.Since.Equal(milestones[len(milestones)-1].Since):
				milestones[i].Due = x.To
			}
		}
		previous = x.At
	}
	return milestones
}
