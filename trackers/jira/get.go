package jira

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	bulkFetchLimit = 100
	reconcileLimit = 50
	// After maxFailedReads failures in a row, Jira is taken to be down, and the other tickets are not tried.
	maxFailedReads = 5
	// parallelReads is how many tickets are read at once. Up to twice that number are read one after another.
	parallelReads = 8
	// embeddedHistories is how many changelog entries Cloud includes in a list.
	embeddedHistories = 40
)

// fetchResult is a stored ticket, or the reason that it could not be read.
type fetchResult struct {
	issue *issue
	err   error
}

// Get reads tickets one by one or, on Cloud, in searches with reconcileIssues, which makes the results up to date.
func (t *tracker) Get(ctx context.Context, refs []trackers.Ref) ([]trackers.Result, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	results := make([]trackers.Result, 0, len(refs))
	var stop error // a rate limit or a rejected credential, after which nothing more is sent
	for chunk := range slices.Chunk(refs, reconcileLimit) {
		if stop != nil {
			results = append(results, slices.Repeat([]trackers.Result{{Err: stop}}, len(chunk))...)
			continue
		}
		ids := make([]string, len(chunk))
		for i, ref := range chunk {
			ids[i] = idOf(ref)
		}
		for i, read := range s.fetchAll(ids, s.listFresh) {
			result := trackers.Result{Err: read.err}
			switch {
			case isHidden(read.err):
				result = trackers.Result{Gone: true}
			case read.err != nil:
			case stop != nil && !s.hasWholeHistory(read.issue):
				result.Err = stop
			default:
				result.Ticket, result.Err = s.ticketWithEvents(read.issue, optionsOf(chunk[i].Options))
			}
			if rest.StopsAll(result.Err) {
				stop = result.Err
			}
			results = append(results, result)
		}
	}
	// Jira answers an expired credential as it does a stranger, so a 404 or a refusal counts only if the credential still works.
	doubtful := func(r trackers.Result) bool { return r.Gone || kindOf(r.Err) == trackers.Refused }
	if stop == nil && slices.ContainsFunc(results, doubtful) {
		stop = s.checkCredential()
	}
	if stop == nil {
		return results, nil
	}
	if kindOf(stop) == trackers.Refused || !slices.ContainsFunc(results, func(r trackers.Result) bool { return r.Err == nil && !r.Gone }) {
		return nil, stop
	}
	for i := range results {
		if doubtful(results[i]) {
			results[i] = trackers.Result{Err: stop}
		}
	}
	return results, nil
}

func idOf(ref trackers.Ref) string { return cmp.Or(ref.ID, ref.Key) }

func issuePath(id string) string { return "issue/" + url.PathEscape(id) }

// fetch reads one ticket with its changelog, and whatever else expand names after a comma.
func (s *session) fetch(id, expand string) (*issue, error) {
	op := "read the Jira ticket " + id
	found, err := getIssue(s, op, id, expand)
	switch {
	case err != nil:
		return nil, err
	case found.ID != "" && found.unreadable != nil:
		return nil, unreadableTicket(op, "Jira sends its "+found.unreadable.Error()+" in an unknown form")
	case found.ID == "" || found.Fields.Status.ID == "":
		return nil, notJira(request{op: op})
	}
	return found, nil
}

// fetchAll reads the tickets with one call of list. It then reads, one by one,
// those that are missing or incomplete in the list, or all of them if list failed.
func (s *session) fetchAll(ids []string, list func(ids []string) ([]issue, error)) []fetchResult {
	fetched := make([]fetchResult, len(ids))
	var listed []issue
	var err error
	if len(ids) > 1 {
		listed, err = list(ids)
	}
	var missing []int
	for i, id := range ids {
		at := slices.IndexFunc(listed, func(found issue) bool { return found.ID == id })
		switch {
		case rest.StopsAll(err):
			fetched[i].err = err
		case err == nil && at >= 0 && s.isComplete(&listed[at]):
			fetched[i].issue = &listed[at]
		default:
			missing = append(missing, i)
		}
	}
	width := 1
	if len(missing) > 2*parallelReads {
		width = parallelReads
	}
	var stop atomic.Pointer[error]
	var failures atomic.Int32
	inParallel(len(missing), width, func(n int) {
		read := &fetched[missing[n]]
		if err := stop.Load(); err != nil {
			read.err = *err
			return
		}
		read.issue, read.err = s.fetch(ids[missing[n]], "")
		if read.err == nil {
			failures.Store(0)
		} else if rest.StopsAll(read.err) || kindOf(read.err) == trackers.Transient && failures.Add(1) >= maxFailedReads {
			stop.Store(&read.err)
		}
	})
	return fetched
}

// isComplete reports whether a ticket from a list has everything that reading it alone would give.
func (s *session) isComplete(found *issue) bool {
	f := &found.Fields
	return found.unreadable == nil && f.Status.ID != "" && f.Project.ID != "" && f.Creator != user{} && f.Description != nil && f.Summary != "" &&
		f.Resolution.present && f.Labels != nil && f.Comment.Comments != nil && (s.cloud || markerOf(f.Description) != "")
}

// listFresh lists tickets in their current state. On Data Center, where every list may lag, it lists
// none. On Cloud it searches with reconcileIssues, because the bulk fetch is not promised to be current.
func (s *session) listFresh(ids []string) ([]issue, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !numeric.MatchString(id) })
	if !s.cloud || len(ids) == 0 {
		return nil, nil
	}
	numbers := make([]json.Number, len(ids))
	for i, id := range ids {
		numbers[i] = json.Number(id)
	}
	var page searchPage
	_, err := s.query("read Jira tickets", "search/jql", object{
		"jql": "id in (" + strings.Join(ids, ", ") + ")", "reconcileIssues": numbers, "maxResults": len(ids),
		"fields": issueFields, "properties": []string{markerProperty}, "expand": "changelog",
	}, &page)
	return page.Issues, err
}

// listNew lists tickets that were just created. Lag is harmless here: a new ticket may be missing, but has no older state.
func (s *session) listNew(ids []string) ([]issue, error) {
	path, body := "issue/bulkfetch", object{"issueIdsOrKeys": ids, "properties": []string{markerProperty}}
	if !s.cloud {
		path, body = "search", object{"jql": "id in (" + strings.Join(ids, ", ") + ")", "maxResults": len(ids), "validateQuery": false}
	}
	body["fields"], body["expand"] = issueFields, []string{"changelog"}
	var page searchPage
	_, err := s.query("read Jira tickets", path, body, &page)
	return page.Issues, err
}

// ticket converts a stored ticket, without its events.
func (s *session) ticket(found *issue, opts *options) trackers.Ticket {
	f := &found.Fields
	s.rememberEntry(statuses, f.Status)
	s.rememberEntry(resolutions, f.Resolution.value)
	values := map[trackers.Field]string{trackers.Title: f.Summary, trackers.Body: found.description().body}
	if f.Priority.present {
		values[trackers.Priority] = f.Priority.value.ID
	}
	if f.DueDate.present {
		values[trackers.Due] = f.DueDate.value
	}
	ticket := trackers.Ticket{
		ID: found.ID, Key: found.Key, URL: s.site + "/browse/" + found.Key, Place: f.Project.place(),
		Version: found.version(), Created: f.Created.Time, Author: f.Creator.actor(),
		State: opts.Workflow.meaningOf(found).state, Labels: f.Labels, Values: values,
	}
	ticket.Marker, ticket.Sealed = trackers.Unseal(found.markerLine(found.description().line), values)
	return ticket
}

func (s *session) ticketWithEvents(found *issue, opts *options) (trackers.Ticket, error) {
	if err := s.fetchRest(found); err != nil {
		return trackers.Ticket{}, err
	}
	ticket := s.ticket(found, opts)
	for _, c := range slices.SortedStableFunc(slices.Values(found.Fields.Comment.Comments), func(a, b comment) int { return compareIDs(a.ID, b.ID) }) {
		ticket.Events = append(ticket.Events, c.event())
	}
	changes, err := s.historyEvents(found, &opts.Workflow)
	if err != nil {
		return trackers.Ticket{}, err
	}
	ticket.Events = append(ticket.Events, changes...)
	slices.SortStableFunc(ticket.Events, func(a, b trackers.Event) int { return a.At.Compare(b.At) })
	return ticket, nil
}

func (s *session) hasWholeHistory(found *issue) bool {
	return hasAllComments(found) && s.hasWholeChangelog(found)
}

func hasAllComments(found *issue) bool {
	page := &found.Fields.Comment
	return page.Comments != nil && page.Total <= len(page.Comments)
}

func (s *session) hasWholeChangelog(found *issue) bool {
	log := found.Changelog
	return log != nil && log.Total <= len(log.Histories) && (!s.cloud || len(log.Histories) != embeddedHistories)
}

// fetchRest reads the comments and the changelog, where the ticket came with only a part of them.
func (s *session) fetchRest(found *issue) (err error) {
	op := "read the history of " + found.Key
	if !hasAllComments(found) {
		if found.Fields.Comment.Comments, err = allPages[comment](s, op, issuePath(found.ID)+"/comment"); err != nil {
			return err
		}
	}
	if s.hasWholeChangelog(found) {
		return nil
	}
	if !s.cloud {
		return incomplete(op, "Jira left out a part of the changelog")
	}
	found.Changelog = new(changelog)
	found.Changelog.Histories, err = allPages[history](s, op, issuePath(found.ID)+"/changelog")
	return err
}

func (c comment) event() trackers.Event {
	marker, body := parseText(c.Body)
	return trackers.Event{
		ID: "c" + c.ID, Kind: trackers.Commented, At: c.Created.Time, Actor: c.Author.actor(),
		Text: body.firstLine(), Marker: marker, Edited: c.isEdited(),
	}
}

// day is a due date as Jira writes it, or empty.
func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}
