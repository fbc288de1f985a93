package githubsim

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

const cursorFormat = "cursor:v2:%d:%d"

// position is a place in a sorted issue list: the sort key, then the number.
type position [2]int64

// issueOrder is a repository's issues in ascending order. at returns nil for a
// revision that is not to be shown.
type issueOrder struct {
	length   int
	position func(n int) position
	at       func(n int) *revision
}

func listIssues(c *call) reply {
	since, bad := c.since()
	bad = cmp.Or(bad, c.oneOf("state", "open", "closed", "all"),
		c.oneOf("sort", "created", "updated", "comments"), c.oneOf("direction", "asc", "desc"))
	if bad.refused() {
		return bad
	}
	if c.repo.issuesOff && c.opts.IssuesOffListGone {
		return issuesOff()
	}
	order := requestedOrder(c, since)
	if c.opts.Paging == PageNumbers {
		var all []*revision
		for _, r := range walk(c, order, nil, since) {
			all = append(all, r)
		}
		return page(c, all, false, c.listedIssueJSON)
	}
	return cursorPage(c, order, since)
}

func cursorPage(c *call, order issueOrder, since time.Time) reply {
	number, size := c.pageParams()
	skip := (number - 1) * size
	var after *position
	if cursor := c.query.Get("after"); cursor != "" {
		after, skip = &position{}, 0
		text, _ := base64.StdEncoding.DecodeString(cursor)
		if _, err := fmt.Sscanf(string(text), cursorFormat, &after[0], &after[1]); err != nil {
			return invalid("Issue", "after", "invalid")
		}
	} else if number >= cmp.Or(c.opts.DeepPage, 100) {
		return fail(http.StatusUnprocessableEntity,
			"Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)")
	}
	items := []any{}
	var last position
	for at, r := range walk(c, order, after, since) {
		if skip--; skip >= 0 {
			continue
		}
		if len(items) == size {
			nextPage := strconv.Itoa(number + 1)
			if c.opts.Paging == CursorOnly {
				nextPage = ""
			}
			c.header.Set("Link", c.link("next", nextPage, base64.StdEncoding.EncodeToString(fmt.Appendf(nil, cursorFormat, last[0], last[1]))))
			break
		}
		items, last = append(items, c.listedIssueJSON(r)), at
	}
	return ok(c.withOddRow(items))
}

func requestedOrder(c *call, since time.Time) issueOrder {
	asOf := c.now.Add(-c.opts.ListLag)
	sortBy := c.query.Get("sort")
	if sortBy != "updated" && sortBy != "comments" {
		issues := c.repo.issues
		return issueOrder{
			len(issues),
			func(n int) position { return position{0, int64(n + 1)} },
			func(n int) *revision {
				r := issues[n].revision
				for r != nil && r.from.After(asOf) {
					r = r.previous
				}
				return r
			},
		}
	}
	revisions := c.repo.revisions
	revisions = revisions[sort.Search(len(revisions), func(n int) bool { return !revisions[n].updated.Before(since) }):]
	place := func(r *revision) position { return position{r.updated.Unix(), int64(r.issue.number)} }
	if sortBy == "comments" {
		place = func(r *revision) position { return position{int64(r.commentCount), int64(r.issue.number)} }
		revisions = slices.SortedFunc(slices.Values(revisions), func(a, b *revision) int { return place(a).compare(place(b)) })
	}
	return issueOrder{
		len(revisions),
		func(n int) position { return place(revisions[n]) },
		func(n int) *revision {
			if revisions[n].currentAt(asOf) {
				return revisions[n]
			}
			return nil
		},
	}
}

func (p position) compare(q position) int { return slices.Compare(p[:], q[:]) }

// walk yields the issues that pass the request's filters, in its direction, beyond a cursor.
func walk(c *call, order issueOrder, after *position, since time.Time) iter.Seq2[position, *revision] {
	n, step := order.length-1, -1
	if c.query.Get("direction") == "asc" {
		n, step = 0, 1
	}
	if after != nil && step > 0 {
		n = sort.Search(order.length, func(n int) bool { return order.position(n).compare(*after) > 0 })
	} else if after != nil {
		n = sort.Search(order.length, func(n int) bool { return order.position(n).compare(*after) >= 0 }) - 1
	}
	filters := issueFilters(c)
	return func(yield func(position, *revision) bool) {
		for ; n >= 0 && n < order.length; n += step {
			r := order.at(n)
			if r == nil || !r.issue.present() || r.updated.Before(since) || (c.repo.issuesOff && !r.issue.pull) {
				continue
			}
			if slices.ContainsFunc(filters, func(passes filter) bool { return !passes(r) }) {
				continue
			}
			if !yield(order.position(n), r) {
				return
			}
		}
	}
}

type filter func(*revision) bool

func issueFilters(c *call) []filter {
	var filters []filter
	if state := cmp.Or(c.query.Get("state"), "open"); state != "all" {
		filters = append(filters, func(r *revision) bool { return r.state() == state })
	}
	for name := range strings.SplitSeq(c.query.Get("labels"), ",") {
		if name != "" {
			l := c.repo.labelsByName[strings.ToLower(strings.TrimSpace(name))]
			filters = append(filters, func(r *revision) bool { return slices.Contains(r.labels, l) })
		}
	}
	if login := c.query.Get("creator"); login != "" {
		filters = append(filters, func(r *revision) bool { return strings.EqualFold(r.issue.author.login, login) })
	}
	if login := c.query.Get("mentioned"); login != "" {
		mentions := func(m *comment) bool { return strings.Contains(m.body, "@"+login) }
		filters = append(filters, func(r *revision) bool {
			return strings.Contains(r.body, "@"+login) || slices.ContainsFunc(r.issue.comments, mentions)
		})
	}
	// These take a value, * for any, or none.
	optional := func(name string, set filter, has func(r *revision, value string) bool) {
		switch value := c.query.Get(name); value {
		case "":
		case "*":
			filters = append(filters, set)
		case "none":
			filters = append(filters, func(r *revision) bool { return !set(r) })
		default:
			filters = append(filters, func(r *revision) bool { return has(r, value) })
		}
	}
	optional("assignee", func(r *revision) bool { return len(r.assignees) > 0 },
		func(r *revision, login string) bool {
			return slices.Contains(r.assignees, c.accounts[strings.ToLower(login)])
		})
	optional("milestone", func(r *revision) bool { return r.milestone != 0 },
		func(r *revision, number string) bool { return strconv.Itoa(r.milestone) == number })
	optional("type", func(r *revision) bool { return r.issueType != "" },
		func(r *revision, name string) bool { return strings.EqualFold(r.issueType, name) })
	return filters
}
