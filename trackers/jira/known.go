package jira

// This file keeps polls and the rotation from reading tickets that the engine has already.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	// idsPerPage is what a Cloud search gives if it is asked for no field.
	idsPerPage = 5000
	// versionsPerRequest is what Data Center's search gives, and Cloud's bulk fetch for fields with one value.
	versionsPerRequest = 1000
	parallelFetches    = 4
)

var (
	// stateFields are those of issue.stateVersion, and versionFields those of issue.version, with the project.
	stateFields   = []string{"updated", "status", "resolution"}
	versionFields = []string{"updated", "status", "resolution", "summary", "labels", "comment", "project"}

	errEnough = errors.New("the search was ended early")
)

// listedVersion is a ticket's version, or the start of it. It is empty if Jira did not tell.
type listedVersion struct{ id, version string }

func (l listedVersion) is(known string) bool {
	return l.version != "" && strings.HasPrefix(known, l.version)
}

// searchUnknown is search, but may leave out the tickets that the engine has in their present version. After an
// import there can be thousands, in every poll until the index can no longer lag. So once a page is mostly
// such tickets, the rest are listed by version alone. Every ticket is still compared in every poll.
func (p *poll) searchUnknown(jql string, visit func(*issue)) (asOf time.Time, err error) {
	known := p.feeds[0].Known
	w := p.newSearch(visit)
	if known != nil {
		w.enough = func(page []issue) bool {
			listed := make([]listedVersion, len(page))
			for i := range page {
				listed[i] = listedVersion{page[i].ID, page[i].version()}
			}
			return 2*len(unknownAmong(known, listed)) < len(page)
		}
	}
	if err := w.run(jql); !errors.Is(err, errEnough) {
		return w.asOf, err
	}
	visitOnce := func(found *issue) {
		if _, again := w.seen[found.ID]; !again {
			w.seen[found.ID] = struct{}{}
			visit(found)
		}
	}
	listed, err := p.searchVersions(jql, w.seen)
	if err == nil {
		err = p.searchIDs(unknownAmong(known, listed), visitOnce)
	}
	if err != nil && !rest.StopsAll(err) { // Not every site gives so many at once.
		_, err = p.search(jql, visitOnce)
	}
	return w.asOf, err
}

func unknownAmong(known trackers.Known, listed []listedVersion) (unknown []string) {
	for chunk := range slices.Chunk(listed, versionsPerRequest) {
		ids := make([]string, len(chunk))
		for i, ticket := range chunk {
			ids[i] = ticket.id
		}
		for i, version := range known.Versions(ids) {
			if !chunk[i].is(version) {
				unknown = append(unknown, ids[i])
			}
		}
	}
	return unknown
}

// searchVersions lists the tickets that jql finds, but for those that have been seen.
func (s *session) searchVersions(jql string, seen map[string]struct{}) (listed []listedVersion, err error) {
	w := s.newSearch(func(found *issue) {
		if _, skip := seen[found.ID]; !skip {
			listed = append(listed, listedVersion{found.ID, ifReadable(found, found.version)})
		}
	})
	w.brief, w.fields, w.fullSize = true, versionFields, versionsPerRequest
	if s.cloud {
		w.fields, w.fullSize = []string{"id"}, idsPerPage
	}
	if err = w.run(jql); err == nil && len(w.seen) == 0 {
		err = incomplete(searchOp, "Jira no longer lists what it has just listed")
	}
	if err == nil && s.cloud {
		err = s.fetchStateVersions(listed)
	}
	return listed, err
}

func ifReadable(found *issue, version func() string) string {
	if found.unreadable != nil || found.Fields.Updated.IsZero() {
		return ""
	}
	return version()
}

// fetchStateVersions fills in the versions on Cloud, whose search gives only a hundred tickets with fields.
// A bulk fetch of this size has no comments or labels, but a change to those moves the time of the last update.
func (s *session) fetchStateVersions(listed []listedVersion) error {
	chunks := slices.Collect(slices.Chunk(listed, versionsPerRequest))
	var failure atomic.Pointer[error]
	inParallel(len(chunks), parallelFetches, func(n int) {
		if failure.Load() != nil {
			return
		}
		ids, byID := make([]string, len(chunks[n])), map[string]*listedVersion{}
		for i, ticket := range chunks[n] {
			ids[i], byID[ticket.id] = ticket.id, &chunks[n][i]
		}
		var page searchPage
		if _, err := s.query(searchOp, "issue/bulkfetch", object{"issueIdsOrKeys": ids, "fields": stateFields}, &page); err != nil {
			failure.CompareAndSwap(nil, &err)
			return
		}
		for i := range page.Issues {
			if found := &page.Issues[i]; byID[found.ID] != nil {
				byID[found.ID].version = ifReadable(found, found.stateVersion)
			}
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

// searchIDs visits tickets that a search has just listed. It fails if one
// is missing, since Cloud answers a query that it dislikes with no tickets.
func (s *session) searchIDs(ids []string, visit func(*issue)) error {
	for chunk := range slices.Chunk(ids, pageSize) {
		w := s.newSearch(visit)
		if err := w.run(idsJQL(chunk)); err != nil {
			return err
		}
		if len(w.seen) < len(chunk) {
			return incomplete(searchOp, "Jira no longer lists what it has just listed")
		}
	}
	return nil
}

func idsJQL(ids []string) string { return "id in (" + strings.Join(ids, ", ") + ")" }

// ListVersions implements trackers.VersionLister, with one search on Data Center. On Cloud, or for one ticket, Get costs no more.
// The first ticket is left to Get, since a change may never reach a node's index.
func (t *tracker) ListVersions(ctx context.Context, refs []trackers.Ref) ([]trackers.Ticket, error) {
	var ids []string
	workflows := map[string]*workflow{}
	for i, ref := range refs {
		if i > 0 && numeric.MatchString(ref.ID) {
			ids, workflows[ref.ID] = append(ids, ref.ID), &optionsOf(ref.Options).Workflow
		}
	}
	s, err := t.begin(ctx)
	if err != nil || s.cloud || len(ids) < 2 {
		return nil, err
	}
	// With validation, one ticket that is deleted or hidden would fail the whole search.
	body := object{"jql": idsJQL(ids), "maxResults": len(ids), "validateQuery": false, "fields": versionFields, "expand": []string{"changelog"}}
	var page searchPage
	if _, err := s.query("list Jira tickets", "search", body, &page); err != nil {
		return nil, err
	}
	var tickets []trackers.Ticket
	for i := range page.Issues {
		if found := &page.Issues[i]; workflows[found.ID] != nil {
			tickets = append(tickets, trackers.Ticket{
				ID: found.ID, Key: found.Key, Place: found.Fields.Project.place(),
				Version: ifReadable(found, found.version), State: workflows[found.ID].meaningOf(found).state,
			})
		}
	}
	return tickets, nil
}
