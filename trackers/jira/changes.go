package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// poll is one call of Changes.
type poll struct {
	*session
	feeds   []trackers.Feed
	results []trackers.FeedResult
	// feedsOf has the feeds of each project, by its id or else its key.
	feedsOf map[string][]int
	// strays are our account's tickets in projects that no feed names.
	strays []trackers.Change
	// canary is in the present search's query, and sighted is what that search found: the canary if it could.
	canary, sighted string
}

// Changes makes one search for the feeds that have a time, and one for those
// that start from zero. Our own tickets in any other project, where a person
// may have moved them, come with the first feed of each kind that succeeds.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if len(feeds) == 0 {
		return nil, nil
	}
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	p := &poll{session: s, feeds: feeds, results: make([]trackers.FeedResult, len(feeds)), feedsOf: map[string][]int{}}
	var recent, whole []int
	for i, feed := range feeds {
		name := cmp.Or(feed.Place.ID, feed.Place.Name)
		p.feedsOf[name] = append(p.feedsOf[name], i)
		if feed.Since.IsZero() {
			whole = append(whole, i)
		} else {
			recent = append(recent, i)
		}
	}
	if len(whole) > 0 {
		if err := s.identify(); err != nil {
			return nil, err
		}
	}
	for _, group := range [][]int{recent, whole} {
		if err := p.readGroup(group); err != nil {
			return nil, err
		}
	}
	// Last, so that a token that died part-way is noticed.
	if err := s.confirm(); err != nil {
		return nil, err
	}
	for i := range p.results {
		result := &p.results[i]
		if result.Err == nil {
			result.Err = p.complete(result)
		}
		if stopsAll(result.Err) {
			return nil, result.Err
		}
		if result.Err != nil {
			*result = trackers.FeedResult{Err: result.Err}
		}
	}
	return p.results, nil
}

// readGroup returns only an error that ends the whole call.
func (p *poll) readGroup(group []int) error {
	if len(group) == 0 {
		return nil
	}
	p.strays = nil
	var err error
	if p.cloud {
		group, err = p.readCloud(group)
	} else {
		err = p.read(group, p.scope(group)+" OR "+p.strayScope(group), true)
	}
	if divisible(err) && len(group) > 0 {
		if err := cmp.Or(p.confirm(), p.isolate(group)); err != nil {
			return err
		}
		_, err = p.search(p.strayScope(group), p.collect(nil, true))
	}
	if stopsAll(err) {
		return err
	}
	for _, i := range group {
		result := &p.results[i]
		if result.Err = cmp.Or(result.Err, err); result.Err == nil {
			result.Changes, p.strays = append(result.Changes, p.strays...), nil
		}
	}
	return nil
}

// divisible reports whether one project alone may be at fault.
func divisible(err error) bool {
	return statusOf(err) == http.StatusBadRequest || errors.Is(err, errTruncated)
}

// isolate searches by halves, because Data Center fails a whole query for one unknown project.
func (p *poll) isolate(group []int) error {
	p.canary = ""
	for half := range slices.Chunk(group, (len(group)+1)/2) {
		err := p.read(half, p.scope(half), false)
		switch {
		case stopsAll(err):
			return err
		case divisible(err) && len(half) > 1:
			if err := p.isolate(half); err != nil {
				return err
			}
			continue
		case statusOf(err) == http.StatusBadRequest:
			err = noProject(searchOp, p.feeds[half[0]].Place.Name)
		}
		for _, i := range half {
			p.results[i].Err = err
		}
	}
	return nil
}

func (p *poll) read(group []int, jql string, strays bool) error {
	asOf, err := p.search(jql, p.collect(group, strays))
	for _, i := range group {
		p.results[i].AsOf = asOf
		if err != nil {
			p.results[i], p.strays = trackers.FeedResult{}, nil
		}
	}
	return err
}

// scope has a clause for each time. Milliseconds are the one form that no time zone affects.
func (p *poll) scope(group []int) string {
	projects := map[int64][]string{}
	for _, i := range group {
		ms := millis(p.feeds[i].Since)
		projects[ms] = append(projects[ms], projectTerm(p.feeds[i].Place))
	}
	var clauses []string
	for _, ms := range slices.Sorted(maps.Keys(projects)) {
		clauses = append(clauses, since("project in ("+strings.Join(projects[ms], ", ")+")", ms))
	}
	return strings.Join(clauses, " OR ")
}

// strayScope leaves out the projects that this call has read already.
func (p *poll) strayScope(group []int) string {
	var read []string
	for i, result := range p.results {
		if !result.AsOf.IsZero() {
			read = append(read, projectTerm(p.feeds[i].Place))
		}
	}
	clause, latest := "creator = currentUser()", int64(0)
	if len(read) > 0 {
		clause += " AND project not in (" + strings.Join(read, ", ") + ")"
	}
	for _, i := range group {
		latest = max(latest, millis(p.feeds[i].Since))
	}
	return since(clause, latest)
}

func millis(t time.Time) int64 { return max(t.UnixMilli(), 0) }

func since(clause string, ms int64) string {
	if ms == 0 {
		return "(" + clause + ")"
	}
	return fmt.Sprintf("(%s AND updated >= %d)", clause, ms)
}

// collect returns a visitor that keeps what the engine needs of a ticket, and none of its text.
func (p *poll) collect(group []int, strays bool) func(*issue) {
	return func(found *issue) {
		if p.met(found, group) {
			return
		}
		change := trackers.Change{
			ID: found.ID, Key: found.Key, Place: found.Fields.Project.place(),
			Version: found.version(), Author: found.Fields.Creator.actor(),
		}
		change.Marker, _ = trackers.Unseal(found.markerLine(markerOf(found.Fields.Description)), nil)
		feeds := slices.Concat(p.feedsOf[change.Place.ID], p.feedsOf[change.Place.Name])
		if len(feeds) == 0 && strays {
			change.MarkedComments = markedComments(found, time.Time{})
			p.strays = append(p.strays, change)
		}
		for _, i := range feeds {
			if _, wanted := slices.BinarySearch(group, i); !wanted {
				continue
			}
			change.MarkedComments = markedComments(found, p.feeds[i].Since)
			if !p.feeds[i].Since.IsZero() || change.Marker != "" || change.MarkedComments || p.doubtful(change) {
				p.results[i].Changes = append(p.results[i].Changes, change)
			}
		}
	}
}

// markedComments errs towards true where the search lists only some of the comments.
func markedComments(found *issue, since time.Time) bool {
	page := found.Fields.Comment
	return page.Comments == nil || page.Total > len(page.Comments) || slices.ContainsFunc(page.Comments, func(c comment) bool {
		return !c.Created.Before(since) && markerOf(c.Body) != ""
	})
}

// doubtful reports whether a search may have missed a ticket's marker or author.
// Data Center's cannot return properties, and Cloud's leaves out fields that fail to load.
func (p *poll) doubtful(change trackers.Change) bool {
	if change.Marker == "" {
		return !p.cloud && change.Author.ID == p.account.ID
	}
	return change.Author.ID == ""
}

// complete settles what the search left open.
func (p *poll) complete(result *trackers.FeedResult) error {
	for i := range result.Changes {
		change := &result.Changes[i]
		if !p.doubtful(*change) {
			continue
		}
		if marker, known := p.properties[change.ID]; known && change.Marker == "" {
			change.Marker = marker
			continue
		}
		found, err := p.fetch(change.ID, "")
		if err = p.blame(err); statusOf(err) == http.StatusNotFound {
			continue
		} else if err != nil {
			return err
		}
		change.Author = found.Fields.Creator.actor()
		change.Marker, _ = trackers.Unseal(found.markerLine(markerOf(found.Fields.Description)), nil)
		if len(p.properties) >= maxProperties {
			clear(p.properties)
		}
		p.properties[change.ID] = change.Marker
	}
	return nil
}

// maxProperties bounds tracker.properties, which only spares asking again while a ticket stays in the overlap.
const maxProperties = 1000
