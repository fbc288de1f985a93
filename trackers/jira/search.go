package jira

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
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
	NextPageToken string
	Total         int
	Warnings      []struct{ Type string }
}

// pagedSearch is one search, read page by page so that only one page of descriptions is in memory.
type pagedSearch struct {
	*session
	visit func(*issue)
	seen  map[string]struct{}
	size  int
	pages int
	asOf  time.Time
}

// search visits each ticket that jql finds once, and returns Jira's time before the first page.
func (s *session) search(jql string, visit func(*issue)) (asOf time.Time, err error) {
	w := &pagedSearch{session: s, visit: visit, seen: map[string]struct{}{}, size: pageSize}
	if s.cloud {
		err = w.byToken(jql)
	} else {
		err = w.byID(jql)
	}
	return w.asOf, err
}

func (w *pagedSearch) page(path string, body object) (searchPage, error) {
	w.pages++
	if w.pages > maxPages {
		return searchPage{}, incomplete(searchOp, "the pages do not end")
	}
	var page searchPage
	body["fields"], body["maxResults"] = issueFields, w.size
	asOf, err := w.query(searchOp, path, body, &page)
	if tooLarge(err) && w.size > 1 {
		w.size /= 4
		return w.page(path, body)
	}
	switch {
	case err != nil:
		return page, err
	case len(page.Warnings) > 0:
		return page, errTruncated
	case page.Issues == nil:
		return page, notJira(request{op: searchOp})
	case w.asOf.IsZero() && asOf.IsZero():
		return page, refusal(searchOp, "the answer has no Date header", "let the proxy pass it on")
	case w.asOf.IsZero():
		w.asOf = asOf
	}
	for i := range page.Issues {
		found := &page.Issues[i]
		if !numeric.MatchString(found.ID) || found.Fields.Project.ID == "" {
			return page, incomplete(searchOp, "Jira left out a ticket's id or project")
		}
		if _, again := w.seen[found.ID]; !again {
			w.seen[found.ID] = struct{}{}
			w.visit(found)
		}
	}
	return page, nil
}

// tooLarge reports whether the connection's client, not Jira, may have refused a reply for its size.
func tooLarge(err error) bool {
	failure, ok := errors.AsType[*trackers.Error](err)
	return ok && failure.Kind == trackers.Refused && !failure.Credential && statusOf(err) == 0
}

// byToken follows Cloud's cursor. Only a missing token ends it: a short or empty page does not.
func (w *pagedSearch) byToken(jql string) error {
	body := object{"jql": "(" + jql + ") ORDER BY created ASC, key ASC", "properties": []string{markerProperty}}
	tokens := map[string]bool{}
	for {
		page, err := w.page("search/jql", body)
		if err != nil || page.NextPageToken == "" {
			return err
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
				if project := projectTerm(page.Issues[i].Fields.Project.place()); !slices.Contains(seenProjects, project) {
					seenProjects = append(seenProjects, project)
				}
			}
			if len(page.Issues) >= page.Total {
				break
			}
			if len(w.seen) == known {
				return incomplete(searchOp, "Jira counts more tickets than it lists")
			}
			after = " AND id > " + page.Issues[len(page.Issues)-1].ID
		}
		if got := len(w.seen) - before; got >= expected || got == 0 {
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
	for range maxListPages {
		var page struct {
			Total                                int
			IsLast                               *bool
			Values, IssueTypes, Fields, Comments []T
		}
		if err := s.get(op, fmt.Sprintf("%s?startAt=%d&maxResults=%d", path, len(all), pageSize), &page); err != nil {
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
