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
	"github.com/findingsync/findingsync/trackers/rest"
)

// poll is the state of one call of Changes. Its methods take a group of feeds as a list of indexes into feeds.
type poll struct {
	*session
	feeds   []trackers.Feed
	results []trackers.FeedResult
	// feedsOf has the feeds of each project, by its id or else its key.
	feedsOf map[string][]int
	// outside has the tickets that our account created and that are in projects which no feed names.
	outside []trackers.Change
	// canary is the ticket that the current search also asks for (see canary.go), and
	// foundID is a ticket that it found, which is the canary if that was among the results.
	canary, foundID string
}

// Changes makes one search for the feeds with a Since, and one for those
// that ask for every ticket. Our own tickets in any other project, where a person
// may have moved them, are added to the first successful feed of each search.
func (t *tracker) Changes(ctx context.Context, feeds []trackers.Feed) ([]trackers.FeedResult, error) {
	if len(feeds) == 0 {
		return nil, nil
	}
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	p := &poll{session: s, feeds: feeds, results: make([]trackers.FeedResult, len(feeds)), feedsOf: map[string][]int{}}
	var recent, fromStart []int
	for i, feed := range feeds {
		name := cmp.Or(feed.Place.ID, feed.Place.Name)
		p.feedsOf[name] = append(p.feedsOf[name], i)
		if feed.Since.IsZero() {
			fromStart = append(fromStart, i)
		} else {
			recent = append(recent, i)
		}
	}
	if len(fromStart) > 0 {
		if err := s.identify(); err != nil {
			return nil, err
		}
	}
	for _, group := range [][]int{recent, fromStart} {
		if err := p.readGroup(group); err != nil {
			return nil, err
		}
	}
	// The credential is checked last, so that a token that expired during the searches is noticed.
	if err := s.checkCredential(); err != nil {
		return nil, err
	}
	for i := range p.results {
		result := &p.results[i]
		if result.Err == nil {
			result.Err = p.fetchMissing(result)
		}
		if rest.StopsAll(result.Err) {
			return nil, result.Err
		}
		if result.Err != nil {
			*result = trackers.FeedResult{Err: result.Err}
		}
	}
	return p.results, nil
}

// readGroup fills in the results of a group of feeds. It returns only errors that end the whole call.
func (p *poll) readGroup(group []int) error {
	if len(group) == 0 {
		return nil
	}
	p.outside = nil
	var err error
	if p.cloud {
		group, err = p.readCloud(group)
	} else {
		err = p.read(group, p.projectsJQL(group)+" OR "+p.outsideJQL(group), true)
	}
	if mayBeOneProject(err) && len(group) > 0 {
		if err := cmp.Or(p.checkCredential(), p.findFailingProject(group)); err != nil {
			return err
		}
		_, err = p.search(p.outsideJQL(group), p.collect(nil, true))
	}
	if rest.StopsAll(err) {
		return err
	}
	for _, i := range group {
		result := &p.results[i]
		if result.Err = cmp.Or(result.Err, err); result.Err == nil {
			result.Changes, p.outside = append(result.Changes, p.outside...), nil
		}
	}
	return nil
}

// mayBeOneProject reports whether a search may have failed because of just one of its projects.
func mayBeOneProject(err error) bool {
	return statusOf(err) == http.StatusBadRequest || errors.Is(err, errTruncated)
}

// findFailingProject finds the failing project by searching each half of the group: Data
// Center fails a whole query for one unknown project.
func (p *poll) findFailingProject(group []int) error {
	p.canary = ""
	for half := range slices.Chunk(group, (len(group)+1)/2) {
		err := p.read(half, p.projectsJQL(half), false)
		switch {
		case rest.StopsAll(err):
			return err
		case mayBeOneProject(err) && len(half) > 1:
			if err := p.findFailingProject(half); err != nil {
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

func (p *poll) read(group []int, jql string, outside bool) error {
	asOf, err := p.searchUnknown(jql, p.collect(group, outside))
	for _, i := range group {
		p.results[i].AsOf = asOf
		if err != nil {
			p.results[i], p.outside = trackers.FeedResult{}, nil
		}
	}
	return err
}

// projectsJQL returns the JQL for a group of feeds. Times are in Unix milliseconds: JQL reads any other form in the account's time zone.
func (p *poll) projectsJQL(group []int) string {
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

// outsideJQL returns the JQL for our account's tickets in the projects that this call has not read yet.
func (p *poll) outsideJQL(group []int) string {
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

func (p *poll) feedsFor(found *issue) []int {
	return slices.Concat(p.feedsOf[found.Fields.Project.ID], p.feedsOf[found.Fields.Project.Key])
}

func millis(t time.Time) int64 { return max(t.UnixMilli(), 0) }

func since(clause string, ms int64) string {
	if ms == 0 {
		return "(" + clause + ")"
	}
	return fmt.Sprintf("(%s AND updated >= %d)", clause, ms)
}

// collect returns a visitor that keeps what the engine needs of a ticket, and none of its text.
func (p *poll) collect(group []int, outside bool) func(*issue) {
	return func(found *issue) {
		if !p.place(found) || p.noteFound(found, group) {
			return
		}
		change := trackers.Change{
			ID: found.ID, Key: found.Key, Place: found.Fields.Project.place(),
			Version: found.version(), Author: found.Fields.Creator.actor(),
		}
		change.Marker, _ = trackers.Unseal(found.storedMarkerLine(), nil)
		feeds := p.feedsFor(found)
		if len(feeds) == 0 && outside {
			change.MarkedComments = markedComments(found, time.Time{})
			p.outside = append(p.outside, change)
		}
		for _, i := range feeds {
			if _, wanted := slices.BinarySearch(group, i); !wanted {
				continue
			}
			change.MarkedComments = markedComments(found, p.feeds[i].Since)
			if !p.feeds[i].Since.IsZero() || change.Marker != "" || change.MarkedComments || p.needsFetch(change) {
				p.results[i].Changes = append(p.results[i].Changes, change)
			}
		}
	}
}

// place gives a ticket whose project Jira left out the feed's project that its key names. It reports whether the ticket has one.
func (p *poll) place(found *issue) bool {
	for _, feed := range p.feeds {
		if found.Fields.Project.ID != "" {
			break
		}
		if strings.HasPrefix(found.Key, feed.Place.Name+"-") {
			found.Fields.Project = project{ID: feed.Place.ID, Key: feed.Place.Name}
		}
	}
	return found.Fields.Project != project{}
}

// markedComments reports whether a comment since then has a marker, or might: a search may list only some comments.
func markedComments(found *issue, since time.Time) bool {
	page := found.Fields.Comment
	return page.Comments == nil || page.Total > len(page.Comments) || slices.ContainsFunc(page.Comments, func(c comment) bool {
		return (c.undated || !c.Created.Before(since)) && markerOf(c.Body) != ""
	})
}

// needsFetch reports whether a search result may lack the ticket's marker or author. Data
// Center's search cannot return properties, and Cloud's leaves out fields that fail to load.
func (p *poll) needsFetch(change trackers.Change) bool {
	if change.Marker == "" {
		return !p.cloud && change.Author.ID == p.account.ID
	}
	return change.Author.ID == ""
}

// fetchMissing reads each ticket whose marker or author the search may have left out.
func (p *poll) fetchMissing(result *trackers.FeedResult) error {
	for i := range result.Changes {
		change := &result.Changes[i]
		if !p.needsFetch(*change) {
			continue
		}
		if marker, known := p.properties[change.ID+change.Version]; known && change.Marker == "" {
			change.Marker = marker
			continue
		}
		found, err := p.fetch(change.ID, "")
		if err = p.orBadCredential(err); unlessRefused(err) != nil {
			return err
		} else if err != nil {
			// Unless the ticket is gone, the engine is to read it too, and so to list it as unreadable.
			change.MarkedComments = change.MarkedComments || !isGone(err)
			continue
		}
		change.Author = found.Fields.Creator.actor()
		change.Marker, _ = trackers.Unseal(found.storedMarkerLine(), nil)
		if len(p.properties) >= maxProperties {
			clear(p.properties)
		}
		p.properties[change.ID+change.Version] = change.Marker
	}
	return nil
}

// maxProperties bounds the cache tracker.properties. Emptying it only costs a few repeated reads.
const maxProperties = 1000
