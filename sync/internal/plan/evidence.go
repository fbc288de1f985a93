package plan

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

// Select returns those of a session's events that are the evidence, in their order. These are the events
// that validate one of the findings, and the steps under them. If none of them has a command or output,
// the steps that they are under count too.
func (e Evidence) Select(events []model.Event) []model.Event {
	byID := map[int64]model.Event{}
	for _, event := range events {
		byID[event.ID] = event
	}
	isEvidence := func(event model.Event) bool {
		for range events { // Climb at most once per event, in case the parents form a cycle.
			if event.Validates != "" || event.Parent == 0 {
				break
			}
			event = byID[event.Parent]
		}
		return slices.ContainsFunc(e.Findings, func(id string) bool { return strings.EqualFold(id, event.Validates) })
	}
	showsWork := func(event model.Event) bool { return event.Command != "" || event.Output != "" }
	selected := slices.DeleteFunc(slices.Clone(events), func(event model.Event) bool { return !isEvidence(event) })
	if slices.ContainsFunc(selected, showsWork) {
		return selected
	}
	return slices.DeleteFunc(slices.Clone(events), func(event model.Event) bool {
		isParent := slices.ContainsFunc(selected, func(child model.Event) bool { return child.Parent != 0 && child.Parent == event.ID })
		return !isEvidence(event) && (!isParent || event.Validates != "" || !showsWork(event))
	})
}

// and returns the evidence for both, or the later one's if they are of different sessions.
func (e *Evidence) and(later *Evidence) *Evidence {
	if e != nil && e.Session == later.Session {
		later.Findings = append(e.Findings, slices.DeleteFunc(later.Findings, func(id string) bool { return slices.Contains(e.Findings, id) })...)
	}
	return later
}
