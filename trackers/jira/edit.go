package jira

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// editFields are the ids of the fields that an edit may name.
var editFields = map[trackers.Field]string{
	trackers.Title: "summary", trackers.Body: "description", trackers.Priority: "priority", trackers.Due: "duedate",
}

// Edit sends only fields that are on the edit screen and would change.
func (t *tracker) Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return trackers.Ticket{}, err
	}
	ticket, err := editIssue(s, ref, edit)
	return ticket, s.orBadCredential(err)
}

func editIssue(s *session, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	found, err := s.fetch(idOf(ref), ",editmeta")
	if err != nil {
		return trackers.Ticket{}, err
	}
	op, opts := "edit "+found.Key, optionsOf(ref.Options)
	if found.EditMeta == nil {
		if err := s.get(op, issuePath(found.ID)+"/editmeta", &found.EditMeta); err != nil {
			return trackers.Ticket{}, err
		}
	}
	if found.EditMeta == nil || len(found.EditMeta.Fields) == 0 {
		return trackers.Ticket{}, rest.Refusal(op, "the account can edit none of its fields", "give it Edit Issues, and see that the ticket is not archived or locked by its status")
	}
	before, shorter := s.ticket(found, opts), false
	for {
		body := editBody(s, found, before, edit, shorter)
		if len(body) == 0 {
			return before, nil
		}
		err := s.write(op, http.MethodPut, issuePath(found.ID), body, nil)
		if err == nil {
			break
		}
		if !shorter && slices.Contains(edit.Fields, trackers.Body) && overLimit(err, "description") {
			shorter = true
		} else if !dropRejectedFields(found.EditMeta.Fields, err) {
			return trackers.Ticket{}, err
		}
	}
	if found, err = s.fetch(found.ID, ""); err != nil {
		return trackers.Ticket{}, trackers.Unconfirmed(op, err)
	}
	return s.ticket(found, opts), nil
}

// dropRejectedFields takes optional fields that Jira rejected off a screen, and reports whether there were any.
func dropRejectedFields(sc screen, err error) bool {
	before := len(sc)
	for _, id := range rejectedFields(err) {
		if id == "priority" || id == "duedate" || id == "labels" {
			delete(sc, id)
		}
	}
	return len(sc) < before
}

func editBody(s *session, found *issue, before trackers.Ticket, edit trackers.Edit, shorter bool) object {
	sc, fields, body := found.EditMeta.Fields, object{}, object{}
	marker := cmp.Or(edit.Marker, before.Marker)
	var description *text
	var written []trackers.Field
	values := map[trackers.Field]string{}
	for _, name := range edit.Fields {
		f, ok := sc[editFields[name]]
		var value string
		var toSend any
		switch name {
		case trackers.Title:
			value = fitTitle(edit.Title)
			toSend = value
		case trackers.Body:
			if ok {
				description = new(s.render(edit.Body, seal(marker, nil), shorter))
				value = description.canonical()
			}
		case trackers.Priority:
			choice, known := pick(f.AllowedValues, edit.Priority)
			if !known {
				choice, known = priorityFor(edit.Severity, f.AllowedValues)
			}
			value, toSend, ok = choice.ID, choice.reference("name"), known
		case trackers.Due:
			if value = day(edit.Due); value != "" {
				toSend = value
			}
		}
		if !ok {
			continue
		}
		values[name], written = value, append(written, name)
		if value != before.Values[name] {
			fields[editFields[name]] = toSend
		}
	}

	// Every edit updates the seal in the description, unless that would mean sending back text that a person wrote.
	line, oldLine := "", markerOf(found.Fields.Description)
	if marker != "" {
		line = trackers.Reseal(before, trackers.Edit{Content: edit.Content, Fields: written}, values)
	}
	_, changed := fields["description"]
	_, editable := sc["description"]
	if description != nil && (changed || line != oldLine) {
		fields["description"] = description.encode(line)
	} else if len(written) > 0 && editable && (description != nil || slices.Contains(before.Sealed, trackers.Body)) && oldLine != "" && line != oldLine {
		fields["description"] = replaceMarker(found.Fields.Description, line)
	}
	if len(written) > 0 && line != found.markerLine(oldLine) && (before.Marker != "" || description != nil) {
		body["properties"] = markerProperties(line)
	}
	if len(fields) > 0 || body["properties"] != nil { // Some versions refuse an edit with neither fields nor update.
		body["fields"] = fields
	}
	if _, ok := sc["labels"]; ok {
		if steps := labelSteps(before.Labels, edit); len(steps) > 0 {
			body["update"] = object{"labels": steps}
		}
	}
	return body
}

func labelSteps(present []string, edit trackers.Edit) (steps []object) {
	add := fitLabels(edit.AddLabels)
	for _, label := range fitLabels(edit.RemoveLabels) {
		if slices.Contains(present, label) && !slices.Contains(add, label) {
			steps = append(steps, object{"remove": label})
		}
	}
	for _, label := range add {
		if !slices.Contains(present, label) {
			steps = append(steps, object{"add": label})
		}
	}
	return steps
}

// internalComment hides a comment from a service desk's customers. It is always sent:
// other kinds of project ignore it, and asking for the kind would cost a request.
var internalComment = []property{{Key: "sd.public.comment", Value: object{"internal": true}}}

// Comment makes one request, and a second only if Jira finds the text too long.
func (t *tracker) Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return trackers.Event{}, err
	}
	op := "comment on " + cmp.Or(ref.Key, ref.ID)
	var posted comment
	for _, shorter := range []bool{false, true} {
		err = s.write(op, http.MethodPost, issuePath(idOf(ref))+"/comment",
			object{"body": s.render(body, marker, shorter).encode(marker), "properties": internalComment}, &posted)
		if !overLimit(err, "comment") {
			break
		}
	}
	if err == nil && posted.ID == "" {
		err = notJira(request{op: op, write: true})
	}
	if err != nil {
		return trackers.Event{}, s.orBadCredential(err)
	}
	return posted.event(), nil
}
