package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

const (
	bulkCreateLimit = 50
	// createRounds bounds how often a draft is sent, each time with less, since Jira may name one fault at a time.
	createRounds = 5
)

// creation is one draft on its way to Jira.
type creation struct {
	*filling
	draft  *trackers.Draft
	opts   *options
	result *trackers.Result
	// line is the sealed marker as last sent, by which the stored ticket is recognised.
	line  string
	tight bool
	// err is Jira's answer to the last send, and nil if that made a ticket.
	err error
}

// Create sends bulk requests side by side, and reads back what they made.
func (t *tracker) Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	op := "create a ticket in " + into.Name
	results := make([]trackers.Result, len(drafts))
	var ready []*creation
	for i := range drafts {
		c := &creation{draft: &drafts[i], opts: optionsOf(drafts[i].Options, into.Options), result: &results[i]}
		f, problem, err := s.form(trackers.Place{ID: into.ID, Name: into.Name}, c.opts.IssueType)
		if err != nil {
			return nil, s.blame(err)
		}
		if problem == nil {
			c.filling = s.fill(f, c.draft, c.opts, false)
			if optionsOf(into.Options).SecurityLevel != "" && c.fields["security"] == nil {
				c.problems.add("security_level", "the security level is empty for this finding", "give its template a default")
			}
			problem = c.problems.blocking()
		}
		if problem != nil {
			c.result.Err = refusal(op, problem.What, problem.Remedy)
			continue
		}
		ready = append(ready, c)
	}
	s.createAll(op, s.tryLevels(op, ready))

	if slices.ContainsFunc(results, func(r trackers.Result) bool { return kindOf(r.Err) == trackers.Refused && !stopsAll(r.Err) }) {
		s.screens = screenCache{} // the screen may have changed, or be about to
		if err := s.confirm(); err != nil {
			for i := range results {
				if kindOf(results[i].Err) == trackers.Refused {
					results[i].Err = err
				}
			}
		}
	}
	return results, nil
}

func (s *session) createAll(op string, all []*creation) {
	var made []handle
	for round, pending := 1, all; len(pending) > 0; round++ {
		chunks := slices.Collect(slices.Chunk(pending, bulkCreateLimit))
		answers := make([][]handle, len(chunks))
		sideBySide(len(chunks), createBatch/bulkCreateLimit, func(i int) { answers[i] = s.sendBulk(op, chunks[i]) })
		made = append(made, slices.Concat(answers...)...)
		stopped := slices.ContainsFunc(pending, func(c *creation) bool { return stopsAll(c.err) })
		pending = slices.DeleteFunc(slices.Clone(pending), func(c *creation) bool { return stopped || round == createRounds || !c.amend() })
	}
	var accepted []*creation
	for _, c := range all {
		if c.err != nil {
			c.result.Err = c.explain()
			continue
		}
		accepted = append(accepted, c)
		for _, problem := range c.problems {
			c.result.Warnings = append(c.result.Warnings, problem.Key+": "+problem.What+"; "+problem.Remedy)
		}
	}
	s.readBack(op, accepted, made)
}

// values are those that the stored ticket will have.
func (c *creation) values(body text) map[trackers.Field]string {
	values := map[trackers.Field]string{trackers.Title: fitTitle(c.draft.Title), trackers.Body: body.canonical()}
	if priority, ok := c.fields["priority"].(object); ok {
		values[trackers.Priority], _ = priority["id"].(string)
	} else if usual, ok := c.screen["priority"].DefaultValue.(object); ok {
		values[trackers.Priority], _ = usual["id"].(string)
	}
	values[trackers.Due], _ = c.fields["duedate"].(string)
	return values
}

func (c *creation) encode() object {
	body := c.draw(c.draft.Body, seal(c.draft.Marker, nil), c.tight)
	values := c.values(body)
	c.line = seal(c.draft.Marker, values)
	c.fields["summary"], c.fields["description"] = values[trackers.Title], body.encode(c.line)
	return object{"fields": c.fields, "properties": markerProperties(c.line)}
}

// handle names a ticket that was just made.
type handle struct{ ID, Key string }

type bulkReply struct {
	// Issues has the successes, in no promised order.
	Issues []handle
	Errors []struct {
		FailedElementNumber, Status int
		ElementErrors               json.RawMessage
	}
}

// sendBulk sets each creation's err, and returns the tickets that were made.
func (s *session) sendBulk(op string, chunk []*creation) []handle {
	updates := make([]object, len(chunk))
	for i, c := range chunk {
		updates[i] = c.encode()
	}
	var reply bulkReply
	err := s.write(op, http.MethodPost, "issue/bulk", object{"issueUpdates": updates}, &reply)
	if statusOf(err) == http.StatusRequestEntityTooLarge && len(chunk) > 1 { // a proxy's limit
		return append(s.sendBulk(op, chunk[:len(chunk)/2]), s.sendBulk(op, chunk[len(chunk)/2:])...)
	}
	// Where every element fails, the same shape comes with a 400.
	if r, ok := errors.AsType[*rejection](err); ok && json.Unmarshal(r.body, &reply) == nil && len(reply.Errors) == len(chunk) {
		err = nil
	}
	if err == nil && (len(reply.Issues)+len(reply.Errors) != len(chunk) || slices.ContainsFunc(reply.Issues, func(h handle) bool { return !numeric.MatchString(h.ID) })) {
		err = notJira(request{op: op, write: true})
	}
	for _, c := range chunk {
		c.err = err
		delete(c.fields, "description")
	}
	if err != nil {
		return nil
	}
	for _, failed := range reply.Errors {
		if n := failed.FailedElementNumber; n >= 0 && n < len(chunk) {
			chunk[n].err = s.classify(request{op: op, write: true},
				&http.Response{StatusCode: max(failed.Status, http.StatusBadRequest)}, failed.ElementErrors)
		}
	}
	return reply.Issues
}

// amend takes out what Jira rejected, and reports whether the draft is worth sending again.
func (c *creation) amend() bool {
	r, ok := errors.AsType[*rejection](c.err)
	if !ok {
		return false
	}
	shorten := overLimit(r, "description") && !c.tight
	drop := slices.DeleteFunc(slices.Clone(r.fields), func(id string) bool { return id == "description" && shorten })
	if slices.ContainsFunc(drop, func(id string) bool { return c.keys[id] == "" || c.fields[id] == nil || !c.optional(id) }) {
		return false
	}
	c.tight = c.tight || shorten
	for _, id := range drop {
		delete(c.fields, id)
		c.problems.warn(c.keys[id], "Jira rejected the value of "+c.screen.title(id), "correct "+c.keys[id])
	}
	return shorten || len(drop) > 0
}

// explain words a rejection in terms of the config.
func (c *creation) explain() error {
	r, ok := errors.AsType[*rejection](c.err)
	if !ok || len(r.fields) == 0 {
		return c.err
	}
	var titles, remedies []string
	for _, id := range r.fields {
		titles = append(titles, c.screen.title(id))
		switch key := cmp.Or(c.keys[id], ownFields[id]); {
		case id == "project" || id == "pid":
			remedies = append(remedies, "give the account Create Issues in "+c.project.Name)
		case key != "":
			remedies = append(remedies, "correct "+key+c.screen[id].choices())
		default:
			remedies = append(remedies, c.screen.example("fields", id))
		}
	}
	return refusal(r.failure.Op, "Jira rejected or misses "+strings.Join(titles, ", "), strings.Join(remedies, "; "))
}
