package jira

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// commentField is the id under which a transition takes a comment.
const commentField = "comment"

// demands are what a workflow's validators want of a transition although its screen does not
// say so. Only an administrator can read validators, so they are learnt from Jira's refusals.
type demands struct {
	comment bool
	// resend is set if required fields must be sent even where the ticket has a value.
	resend bool
}

// learn adds what a refusal may be asking for, and reports whether that is new. Many validators name no
// field, and their text is free. The values are then tried first, since a comment leaves a trace.
func (d *demands) learn(refused *filledTransition, err error) bool {
	before, named := *d, refused.Fields.idsOf(rejectedFields(err))
	if len(named) == 0 {
		d.comment = d.comment || d.resend || len(refused.kept) == 0
		d.resend = len(refused.kept) > 0
	}
	for _, id := range named {
		d.comment = d.comment || id == commentField
		d.resend = d.resend || refused.kept[id] != nil
	}
	return *d != before
}

// transitionComment returns the text for a transition that demands a comment.
func (w *workflow) transitionComment(goal trackers.State) string {
	for _, name := range slices.Sorted(maps.Keys(w.Fields)) {
		if text, _ := scalar(w.Fields[name]); text != "" && strings.EqualFold(name, commentField) {
			return text
		}
	}
	if goal == trackers.Open {
		return "Reopened by findingsync."
	}
	return "Closed by findingsync."
}

// loadScreenValues reads what a ticket has in the fields that its transitions require or the route fills.
// It makes no request if there are none.
func loadScreenValues(s *session, found *issue, w *workflow) error {
	var ids []string
	for _, t := range found.Transitions {
		ids = append(ids, slices.DeleteFunc(t.Fields.ids(), func(id string) bool { return !t.Fields[id].needsValue() })...)
		for name := range w.Fields {
			ids = append(ids, t.Fields.find(name)...)
		}
	}
	ids = without(without(slices.Compact(slices.Sorted(slices.Values(ids))), resolutions), commentField)
	found.screenValues = object{}
	if len(ids) == 0 {
		return nil
	}
	query := url.Values{"fields": {strings.Join(ids, ",")}}
	if s.cloud {
		query.Set("failFast", "true")
	}
	var reply struct {
		Fields object `decode:"needed"`
	}
	err := s.get("read the fields of "+found.Key, issuePath(found.ID)+"?"+query.Encode(), &reply)
	for id, value := range reply.Fields {
		if members, isObject := value.(object); !blankValue(value) && (!isObject || len(members) > 0) {
			found.screenValues[id] = value
		}
	}
	return err
}

// sendable returns a value that was read from a ticket in the form that sets it.
func (f field) sendable(value any) any {
	if list, ok := value.([]any); ok {
		out := make([]any, len(list))
		for i, item := range list {
			out[i] = f.sendable(item)
		}
		return out
	}
	if option, ok := value.(object); ok && f.takesBareID() {
		return option["id"]
	}
	return value
}
