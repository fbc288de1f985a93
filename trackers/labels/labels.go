// Package labels has what adapters share about labels: making names fit, and
// using labels as the reason for a close where a tracker records none.
package labels

import (
	"slices"
	"strings"
	"unicode"

	"github.com/findingsync/findingsync/trackers"
)

// Fit makes each name one line of at most limit characters, and drops empty and repeated ones.
func Fit(names []string, limit int) []string {
	var fitted []string
	for _, name := range names {
		words := strings.FieldsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		runes := []rune(strings.Join(words, " "))
		if name = strings.TrimSpace(string(runes[:min(len(runes), limit)])); name != "" && !slices.Contains(fitted, name) {
			fitted = append(fitted, name)
		}
	}
	return fitted
}

// NotPlanned is the labels that turn a close into something other than a fix.
type NotPlanned []string

// CheckNotPlanned validates a route's not_planned_labels.
func CheckNotPlanned(names []string) []trackers.Problem {
	unusable := func(name string) bool { return len(Fit([]string{name}, 1)) == 0 || strings.Contains(name, "{{") }
	if !slices.ContainsFunc(names, unusable) {
		return nil
	}
	return []trackers.Problem{{Key: "not_planned_labels", What: "a label is blank or a template", Remedy: "list the labels by their names"}}
}

// NewNotPlanned returns a route's not_planned_labels as [Fit] makes them, or the default if it has none.
func NewNotPlanned(names []string, limit int) NotPlanned {
	if fitted := Fit(names, limit); len(fitted) > 0 {
		return fitted
	}
	return NotPlanned{"wontfix", "won't fix", "duplicate", "invalid", "not-planned"}
}

// Has reports whether a label is one of them.
func (n NotPlanned) Has(label string) bool {
	return slices.ContainsFunc(n, func(name string) bool { return isNamed(label, name) })
}

// For returns the label that stands for [trackers.NotPlanned] or [trackers.Duplicate].
func (n NotPlanned) For(state trackers.State) string {
	i := slices.IndexFunc(n, func(name string) bool { return isNamed(name, "duplicate") == (state == trackers.Duplicate) })
	return n[max(i, 0)]
}

// isNamed reports whether label is name, ignoring case and a scope, as in
// Gitea's "Reviewed/Won't Fix" and GitLab's "closed::duplicate".
func isNamed(label, name string) bool {
	bare := label[strings.LastIndexByte(label, '/')+1:]
	if at := strings.LastIndex(bare, "::"); at >= 0 {
		bare = bare[at+len("::"):]
	}
	return strings.EqualFold(label, name) || strings.EqualFold(bare, name)
}
