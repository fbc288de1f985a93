package jira

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	pageSize = 100
	// maxPages bounds a search, and maxListPages any other list.
	maxPages     = 100_000
	maxListPages = 500
	searchOp     = "search Jira for tickets that changed"
)

// errTruncated says that Jira answered a search only in part. A search of fewer projects may work.
var errTruncated = incomplete(searchOp, "Jira warns that its answer is not complete")

type searchPage struct {
	// Issues is nil if the answer is not a search's.
	Issues        []issue
	NextPageToken string `decode:"needed"`
	Total         int    `decode:"needed"`
	Warnings      []json.RawMessage
}

// pagedSearch is one search, read page by page so that only one page of descriptions is in memory.
type pagedSearch struct {
	*session
	visit func(*issue)
	seen  map[string]struct{}
	pages int
	asOf  time.Time
	// size is how many tickets a page is to have. It goes back to fullSize once shortUntil tickets have been seen.
	size, fullSize, shortUntil int
	fields                     []string
	// brief is set if the fields are too few for a whole ticket.
	brief bool
	// enough, if set, is given each page but the last, and can end the search with errEnough.
	enough func(page []issue) bool
}

func (s *session) newSearch(visit func(*issue)) *pagedSearch {
	return &pagedSearch{session: s, visit: visit, seen: map[string]struct{}{}, fields: issueFields, fullSize: pageSize}
}

// search visits each ticket that jql finds once, and returns Jira's time before the first page.
func (s *session) search(jql string, visit func(*issue)) (asOf time.Time, err error) {
	w := s.newSearch(visit)
	err = w.run(jql)
	return w.asOf, err
}

func (w *pagedSearch) run(jql string) error {
	if w.cloud {
		return w.byToken(jql)
	}
	return w.byID(jql)
}

// request asks for the next page. After a reply that is too large, it asks for fewer tickets until those are
// passed. A ticket that is too large alone comes without its comments, and then without its description too.
func (w *pagedSearch) request(path string, body object) (page searchPage, asOf time.Time, err error) {
	if len(w.seen) >= w.shortUntil {
		w.size = w.fullSize
	}
	fields, dispensable := w.fields, []string{"comment", "description"}
	for {
		body["fields"], body["maxResults"] = fields, w.size
		if asOf, err = w.query(searchOp, path, body, &page); !rest.IsTooLarge(err) || len(dispensable) == 0 {
			break
		}
		w.shortUntil = len(w.seen) + w.size
		if w.size > 1 {
			w.size /= 4
		} else {
			fields, dispensable = without(fields, dispensable[0]), dispensable[1:]
		}
	}
	if err == nil && len(fields) < len(w.fields) && len(page.Issues) == 1 {
		err = unlessRefused(countComments(w.session, searchOp, &page.Issues[0]))
	}
	return page, asOf, err
}

// unlessRefused drops an error that is about one ticket, and would come again. A search goes on with what it knows of that ticket.
func unlessRefused(err error) error {
	if kindOf(err) == trackers.Refused && !rest.StopsAll(err) {
		return nil
	}
	return err
}

func (w *pagedSearch) page(path string, body object) (searchPage, error) {
	w.pages++
	if w.pages > maxPages {
		return searchPage{}, incomplete(searchOp, "the pages do not end")
	}
	page, asOf, err := w.request(path, body)
	switch {
	case err != nil:
		return page, err
	case len(page.Warnings) > 0:
		return page, errTruncated
	case page.Issues == nil:
		return page, notJira(request{op: searchOp})
	case w.asOf.IsZero() && asOf.IsZero():
		return page, rest.Refusal(searchOp, "the answer has no Date header", "let the proxy pass it on")
	case w.asOf.IsZero():
		w.asOf = asOf
	}
	for i := range page.Issues {
		found := &page.Issues[i]
		if err := w.mend(found); err != nil {
			return page, err
		}
		if _, again := w.seen[found.ID]; !again && numeric.MatchString(found.ID) {
			w.seen[found.ID] = struct{}{}
			w.visit(found)
		}
	}
	return page, nil
}

// mend reads a ticket alone if a list does not say which one it is, or neither where it is nor whose.
func (w *pagedSearch) mend(found *issue) error {
	if w.brief && !numeric.MatchString(found.ID) {
		return notJira(request{op: searchOp})
	}
	id := cmp.Or(found.ID, found.Key)
	if w.brief || id == "" || found.ID != "" && (found.Fields.Project.ID != "" || found.Fields.Creator != user{}) {
		return nil
	}
	whole, err := getIssue(w.session, searchOp, id, "")
	if err == nil && whole.ID != "" {
		*found = *whole
	}
	return unlessRefused(err)
}

// byToken follows Cloud's cursor. Only a missing token ends it: a short or empty page does not.
func (w *pagedSearch) byToken(jql string) error {
	body := object{"jql": "(" + jql + ") ORDER BY created ASC, key ASC"}
	if !w.brief {
		body["properties"] = []string{markerProperty}
	}
	tokens := map[string]bool{}
	for {
		page, err := w.page("search/jql", body)
		if err != nil || page.NextPageToken == "" {
			return err
		}
		if w.enough != nil && w.enough(page.Issues) {
			return errEnough
		}
		if tokens[page.NextPageToken] {
			return incomplete(searchOp, "Jira repeated a page token, so the list cannot be trusted")
		}
		tokens[page.NextPageToken], body["nextPageToken"] = true, page.NextPageToken
	}
}

// byID pages through Data Center's results by id, because offsets shift and stop at 10,000. Some
// versions take "id >" to mean later keys in that ticket's project only. So if fewer tickets
// arrive than Jira counted, the search goes on with the projects that it has not seen yet.
func (w *pagedSearch) byID(jql string) error {
	var seenProjects []string
	for scope := "(" + jql + ")"; ; scope = "(" + jql + ") AND project not in (" + strings.Join(seenProjects, ", ") + ")" {
		expected, before, after := -1, len(w.seen), ""
		for {
			known := len(w.seen)
			page, err := w.page("search", object{"jql": scope + after + " ORDER BY id ASC", "startAt": 0})
			if err != nil {
				return err
			}
			if expected < 0 {
				expected = page.Total
			}
			for i := range page.Issues {
				found := &page.Issues[i]
				if project := found.Fields.Project.ID; numeric.MatchString(project) && !slices.Contains(seenProjects, project) {
					seenProjects = append(seenProjects, project)
				}
				if numeric.MatchString(found.ID) {
					after = " AND id > " + found.ID
				}
			}
			if len(page.Issues) >= page.Total {
				break
			}
			if w.enough != nil && w.enough(page.Issues) {
				return errEnough
			}
			if len(w.seen) == known {
				return incomplete(searchOp, "Jira counts more tickets than it lists")
			}
		}
		if got := len(w.seen) - before; got >= expected || got == 0 || len(seenProjects) == 0 {
			return nil
		}
	}
}

// projectTerm names a project in JQL. A key is quoted, as it may be a reserved word.
func projectTerm(p trackers.Place) string {
	if numeric.MatchString(p.ID) {
		return p.ID
	}
	return strconv.Quote(p.Name)
}

// allPages reads a list that is paged by offset. The member that holds the items differs from endpoint to endpoint.
func allPages[T any](s *session, op, path string) ([]T, error) {
	var all []T
	size := pageSize
	for range maxListPages {
		var page struct {
			Total              int `decode:"needed"`
			IsLast             *bool
			Values, Comments   []T `decode:"needed"`
			IssueTypes, Fields []T
		}
		err := s.get(op, fmt.Sprintf("%s?startAt=%d&maxResults=%d", path, len(all), size), &page)
		if rest.IsTooLarge(err) && size > 1 {
			size /= 4
			continue
		} else if err != nil {
			return nil, err
		}
		got := slices.Concat(page.Values, page.IssueTypes, page.Fields, page.Comments)
		all = append(all, got...)
		if len(all) >= page.Total && (page.IsLast == nil || *page.IsLast) {
			return all, nil
		}
		if len(got) == 0 {
			break
		}
	}
	return nil, incomplete(op, "Jira counts more entries than it lists")
}
