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

// withExtensions adds a turn for each extension, and gives the turns before it the deadline that they had.
// Since the last regression, the turns after the last extension keep theirs, which is the tickets'.
func withExtensions(turns []record.Turn, extensions []report.Extension) []record.Turn {
	var previous time.Time
	for _, x := range extensions {
		before := turnBefore(turns, x.At)
		if before.Status != model.Open {
			continue
		}
		at := slices.Index(turns, before) + 1
		turns = slices.Insert(turns, at, record.Turn{At: x.At, Status: model.Open, Since: before.Since, Due: before.Due})
		for i, turn := range turns {
			switch {
			case !turn.Since.Equal(before.Since):
			case i < at && !turn.At.Before(previous):
				turns[i].Due = x.From
			case i >= at && !turn.Since.Equal(turns[len(turns)-1].Since):
				turns[i].Due = x.To
			}
		}
		previous = x.At
	}
	return turns
}
