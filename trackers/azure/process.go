package azure

// This file says what a type's states and reasons mean.

import (
	"cmp"
	"slices"
	"strings"
)

// category is what a state means. Its name does not say: a bug's Resolved is resolved, and a user story's is in progress.
type category string

const (
	proposed   category = "Proposed"
	inProgress category = "InProgress"
	resolved   category = "Resolved"
	completed  category = "Completed"
	removed    category = "Removed"
)

func (c category) isOpen() bool { return c != resolved && c != completed && c != removed }

// itemType is the definition of a work item type.
type itemType struct {
	Name     string `json:"name"`
	Disabled bool   `json:"isDisabled"`
	Form     string `json:"xmlForm"`
	Fields   []struct {
		Reference string `json:"referenceName"`
		Name      string `json:"name"`
	} `json:"fields"`
	States []struct {
		Name     string   `json:"name"`
		Category category `json:"category"`
	} `json:"states"`
	Transitions map[string][]struct {
		To string `json:"to"`
	} `json:"transitions"`
}

// field returns the reference name of one of the type's fields, given by either of its names, or nothing.
func (t *itemType) field(name string) string {
	for _, f := range t.Fields {
		if strings.EqualFold(f.Reference, name) || strings.EqualFold(f.Name, name) {
			return f.Reference
		}
	}
	return ""
}

func (t *itemType) has(field string) bool { return t.field(field) != "" }

// textField returns the long field that the type's form shows. A bug has a description too, which nobody sees.
func (t *itemType) textField() string {
	if t.has(fieldReproSteps) && (strings.Contains(t.Form, fieldReproSteps) || !strings.Contains(t.Form, fieldDescription)) {
		return fieldReproSteps
	}
	return fieldDescription
}

// ownCategory is empty for a state that the type lacks. The type may be nil.
func (t *itemType) ownCategory(state string) category {
	if t != nil {
		for _, s := range t.States {
			if strings.EqualFold(s.Name, state) {
				return s.Category
			}
		}
	}
	return ""
}

// usualCategories is for a state in a history that its type no longer has.
var usualCategories = map[string]category{"Closed": completed, "Done": completed, "Removed": removed}

func (t *itemType) category(state string) category {
	return cmp.Or(t.ownCategory(state), usualCategories[state], inProgress)
}

// step is a transition.
type step struct{ from, to string }

// firstStep returns the next state on the shortest way to one that is wanted, or nothing. The way has no
// barred step, and leads through no state that ends a work item.
func (t *itemType) firstStep(from string, wanted func(category) bool, barred []step) string {
	first := map[string]string{from: ""}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, s := range t.States { // In the type's own order, so that a reopening leads to the first state that it can.
			_, reached := first[s.Name]
			if reached || !t.leads(queue[0], s.Name) || slices.Contains(barred, step{queue[0], s.Name}) {
				continue
			}
			if first[s.Name] = cmp.Or(first[queue[0]], s.Name); wanted(s.Category) {
				return first[s.Name]
			}
			if s.Category != completed && s.Category != removed {
				queue = append(queue, s.Name)
			}
		}
	}
	return ""
}

// stepsBack returns the steps that would take work that has begun back to the backlog.
func (t *itemType) stepsBack() (steps []step) {
	for _, from := range t.States {
		for _, to := range t.States {
			if from.Category != proposed && to.Category == proposed {
				steps = append(steps, step{from.Name, to.Name})
			}
		}
	}
	return steps
}

func (t *itemType) leads(from, to string) bool {
	for _, transition := range t.Transitions[from] {
		if transition.To == to {
			return true
		}
	}
	return false
}

// The tags with which we dismiss a work item, where no state or reason can say so.
const (
	tagNotPlanned = "not-planned"
	tagDuplicate  = "duplicate"
)

// dismissals are the reasons, states and tags that say that a work item ends without a fix.
var dismissals = []string{
	"as designed", "cannot reproduce", "copied to backlog", "deferred", "obsolete", "rejected", "not a bug", "removed from the backlog",
	"abandoned", "cut", "out of scope", "overtaken by events", "will not fix", "won't fix", "wontfix", "invalid", tagNotPlanned, tagDuplicate,
}

func isDismissal(name string) bool { return slices.Contains(dismissals, strings.ToLower(name)) }

func isFix(reason string) bool { return strings.HasPrefix(strings.ToLower(reason), "fixed") }
