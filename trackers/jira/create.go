package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	bulkCreateLimit = 50
	// Drafts go in groups of bulkFetchLimit. So many groups are being created at a time, and as many read back.
	parallelGroups = 3
	// maxCreateAttempts limits how often a draft is sent. Each retry leaves out what
	// Jira rejected, and Jira may name only one fault at a time.
	maxCreateAttempts = 5
)

// creation is one draft on its way to Jira.
type creation struct {
	*filledForm
	draft  *trackers.Draft
	opts   *options
	result *trackers.Result
	// line is the marker's line as last sent, which identifies the stored ticket.
	line string
	// shorter is set once Jira has rejected the description as too long.
	shorter bool
	// err is the outcome of the last request for this draft, and nil if that created a ticket.
	err error
}

// Create sends bulk requests in parallel, and reads back the tickets that they created.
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
			return nil, s.orBadCredential(err)
		}
		if problem == nil {
			c.filledForm = fillFields(s, f, c.draft, c.opts, false)
			if optionsOf(into.Options).SecurityLevel != "" && c.fields["security"] == nil {
				c.problems.add("security_level", "the security level is empty for this finding", "give its template a default")
			}
			problem = c.problems.blocking()
		}
		if problem != nil {
			c.result.Err = rest.Refusal(op, problem.What, problem.Remedy)
			continue
		}
		ready = append(ready, c)
	}
	createAll(s, op, trySecurityLevels(s, op, ready))

	if slices.ContainsFunc(results, func(r trackers.Result) bool { return kindOf(r.Err) == trackers.Refused && !rest.StopsAll(r.Err) }) {
		s.screens = screenCache{} // the create screen may have changed, or an administrator is about to correct it
		if err := s.checkCredential(); err != nil {
			for i := range results {
				if kindOf(results[i].Err) == trackers.Refused {
					results[i].Err = err
				}
			}
		}
	}
	return results, nil
}

// createAll creates the drafts group by group, and reads each group's tickets while the next ones are created.
func createAll(s *session, op string, all []*creation) {
	groups := slices.Collect(slices.Chunk(all, bulkFetchLimit))
	made, fetched := make([][]createdIssue, len(groups)), make([][]fetchResult, len(groups))
	var stop stopper
	var reads errgroup.Group
	reads.SetLimit(parallelGroups)
	inParallel(len(groups), parallelGroups, func(i int) {
		made[i] = createGroup(s, op, groups[i], &stop)
		reads.Go(func() error {
			fetched[i] = fetchNew(s, made[i])
			for _, read := range fetched[i] {
				stop.note(read.err)
			}
			return nil
		})
	})
	_ = reads.Wait() // A read's error is in its result.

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
	matchNew(s, op, accepted, slices.Concat(made...), slices.Concat(fetched...))
}

// stopper holds the rate limit or rejected credential that any group has met. No draft is sent after that.
type stopper struct{ atomic.Pointer[error] }

func (s *stopper) note(err error) {
	if rest.StopsAll(err) {
		s.Store(new(err))
	}
}

// createGroup sets each creation's err, and returns the tickets that were made.
func createGroup(s *session, op string, group []*creation, stop *stopper) (made []createdIssue) {
	if err := stop.Load(); err != nil {
		for _, c := range group {
			c.err = *err
		}
		return nil
	}
	for round, pending := 1, group; len(pending) > 0; round++ {
		chunks := slices.Collect(slices.Chunk(pending, bulkCreateLimit))
		answers := make([][]createdIssue, len(chunks))
		inParallel(len(chunks), len(chunks), func(i int) { answers[i] = sendBulk(s, op, chunks[i]) })
		made = append(made, slices.Concat(answers...)...)
		for _, c := range pending {
			stop.note(c.err)
		}
		pending = slices.DeleteFunc(slices.Clone(pending), func(c *creation) bool {
			return stop.Load() != nil || round == maxCreateAttempts || !c.dropRejected()
		})
	}
	return made
}

// values returns what Ticket.Values will be once the ticket is stored.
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
	body := c.render(c.draft.Body, seal(c.draft.Marker, nil), c.shorter)
	values := c.values(body)
	c.line = seal(c.draft.Marker, values)
	c.fields["summary"], c.fields["description"] = values[trackers.Title], body.encode(c.line)
	return object{"fields": c.fields, "properties": markerProperties(c.line)}
}

// createdIssue is how a bulk reply names a new ticket.
type createdIssue struct{ ID, Key string }

type bulkReply struct {
	// Issues has the successes, in no promised order.
	Issues []createdIssue
	Errors []struct {
		FailedElementNumber, Status int
		ElementErrors               json.RawMessage
	}
}

// sendBulk sets each creation's err, and returns the tickets that were made.
func sendBulk(s *session, op string, chunk []*creation) []createdIssue {
	updates := make([]object, len(chunk))
	for i, c := range chunk {
		updates[i] = c.encode()
	}
	var reply bulkReply
	err := s.write(op, http.MethodPost, "issue/bulk", object{"issueUpdates": updates}, &reply)
	if r, ok := errors.AsType[*rejection](err); ok {
		switch {
		case decode(r.body, &reply) == nil && len(reply.Errors) == len(chunk):
			err = nil // If every draft fails, Jira sends the usual reply with the status 400.
		case len(chunk) > 1 && (r.failure.Intercepted || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusBadRequest):
			return sendHalves(s, op, chunk)
		}
	}
	if err == nil && (len(reply.Issues)+len(reply.Errors) != len(chunk) || slices.ContainsFunc(reply.Issues, func(h createdIssue) bool { return !numeric.MatchString(h.ID) })) {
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
	return slices.SortedFunc(slices.Values(reply.Issues), func(a, b createdIssue) int { return compareIDs(a.ID, b.ID) })
}

// sendHalves is for a request that was refused as a whole: for its size, or for the text of one
// draft, which a firewall took for an attack. In the end such a draft is alone in its request.
func sendHalves(s *session, op string, chunk []*creation) []createdIssue {
	first, second := chunk[:len(chunk)/2], chunk[len(chunk)/2:]
	made := sendBulk(s, op, first)
	last := first[len(first)-1].err
	if !rest.StopsAll(last) {
		return append(made, sendBulk(s, op, second)...)
	}
	for _, c := range second {
		c.err = last
	}
	return made
}

// dropRejected takes out what Jira rejected, and reports whether the draft is worth sending again.
func (c *creation) dropRejected() bool {
	r, ok := errors.AsType[*rejection](c.err)
	if !ok {
		return false
	}
	shorten := overLimit(r, "description") && !c.shorter
	drop := slices.DeleteFunc(c.screen.idsOf(r.fields), func(id string) bool { return id == "description" && shorten })
	if slices.ContainsFunc(drop, func(id string) bool { return c.keys[id] == "" || c.fields[id] == nil || !c.optional(id) }) {
		return false
	}
	c.shorter = c.shorter || shorten
	for _, id := range drop {
		delete(c.fields, id)
		c.problems.warn(c.keys[id], "Jira rejected the value of "+c.screen.title(id), "correct "+c.keys[id])
	}
	return shorten || len(drop) > 0
}

// explain rewrites a rejection so that it names the config keys to correct.
func (c *creation) explain() error {
	r, ok := errors.AsType[*rejection](c.err)
	if !ok || len(r.fields) == 0 {
		return c.err
	}
	var titles, remedies []string
	for _, id := range c.screen.idsOf(r.fields) {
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
	return rest.Refusal(r.failure.Op, "Jira rejected or misses "+strings.Join(titles, ", "), strings.Join(remedies, "; "))
}
