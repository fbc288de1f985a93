package azure

// This file turns a ticket's content into fields, and back.

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
)

const maxTitle = 255

// ranks has the priority of each severity. Any other gets 3, as a medium one does.
var ranks = map[string]int{"critical": 1, "high": 2, "low": 4, "info": 4}

var severities = []string{1: "1 - Critical", "2 - High", "3 - Medium", "4 - Low"}

// rendered is a ticket's content, as the fields of one type take it.
type rendered struct {
	title, body string
	priority    int
	severity    string
	due         time.Time
}

// namedPriority returns the priority that a route names, or zero if that is none of the four.
func namedPriority(name string) int { return slices.Index([]string{"1", "2", "3", "4"}, name) + 1 }

func render(c trackers.Content, kind *itemType) rendered {
	rank := cmp.Or(ranks[c.Severity], 3)
	r := rendered{
		title: cmp.Or(richtext.Line(c.Title, maxTitle), "(no title)"), body: richtext.Render(c.Body, nil),
		priority: cmp.Or(namedPriority(c.Priority), rank), severity: severities[rank],
	}
	if !c.Due.IsZero() && kind.has(fieldDue) {
		r.due = c.Due.Add(12 * time.Hour) // The form shows a local time, and noon is the same day nearly everywhere.
	}
	return r
}

// values returns the content as Ticket.Values will have it.
func (r rendered) values(kind *itemType) map[trackers.Field]string {
	// Behind a marker, a first line that looks like one stays part of the body.
	return values(kind, r, richtext.Stored{Source: richtext.Join("findingsync/1 body", r.body)})
}

// values counts Priority and Severity as one field: a person who changes either has taken both over.
func values(kind *itemType, r rendered, body richtext.Stored) map[trackers.Field]string {
	all := map[trackers.Field]string{trackers.Title: r.title, trackers.Body: body.Canonical()}
	var ranking []string
	if kind.has(fieldPriority) {
		ranking = append(ranking, strconv.Itoa(r.priority))
	}
	if kind.has(fieldSeverity) {
		ranking = append(ranking, r.severity)
	}
	if len(ranking) > 0 {
		all[trackers.Priority] = strings.Join(ranking, ", ")
	}
	if kind.has(fieldDue) {
		all[trackers.Due] = ""
		if !r.due.IsZero() {
			all[trackers.Due] = r.due.UTC().Format(time.DateOnly)
		}
	}
	return all
}

// write returns the operations for a field other than the body.
func (r rendered) write(field trackers.Field, kind *itemType) patch {
	var all patch
	switch {
	case field == trackers.Title:
		return patch{set(fieldTitle, r.title)}
	case field == trackers.Priority:
		all = patch{set(fieldPriority, r.priority), set(fieldSeverity, r.severity)}
	case field == trackers.Due && r.due.IsZero():
		all = patch{{Op: "remove", Path: "/fields/" + fieldDue}}
	case field == trackers.Due:
		all = patch{set(fieldDue, r.due.Format(time.RFC3339))}
	}
	return slices.DeleteFunc(all, func(o operation) bool { return !kind.has(o.field()) })
}

// body returns the field that holds the ticket's text, and that text.
func (item typedItem) body() (field string, text richtext.Stored) {
	field = item.textField(item.kind.textField())
	return field, item.text(field)
}

// ticket returns all of a ticket that the fields say: not its URL, its state or its events.
func (item typedItem) ticket() trackers.Ticket {
	f := item.Fields
	_, body := item.body()
	ticket := trackers.Ticket{
		ID: item.id(), Key: item.key(), Place: item.project.place(), Version: item.version(), Created: f.Created.UTC(), Author: f.CreatedBy.actor(), Labels: item.tags(),
		Values: values(item.kind, rendered{title: f.Title, priority: f.Priority, severity: f.Severity, due: f.Due.Time}, body),
	}
	ticket.Marker, ticket.Sealed = trackers.Unseal(body.Marker(), ticket.Values)
	return ticket
}

// shownValues has, by id, a seal of the values that each ticket had when the engine last got it.
// The engine decided on those, so a field that has changed since is not ours to write.
type shownValues map[string]string

// maxShown bounds the memory. The engine reads a ticket shortly before it writes to it.
const maxShown = 20_000

func (s shownValues) note(ticket trackers.Ticket) {
	if len(s) >= maxShown {
		clear(s)
	}
	s[ticket.ID] = trackers.Seal("findingsync/1 shown", ticket.Values)
}

// changedSince reports whether one of some fields is no longer as it was shown.
func (s shownValues) changedSince(ticket trackers.Ticket, fields []trackers.Field) bool {
	seal, known := s[ticket.ID]
	_, same := trackers.Unseal(seal, ticket.Values)
	return known && slices.ContainsFunc(fields, func(field trackers.Field) bool { return !slices.Contains(same, field) })
}
