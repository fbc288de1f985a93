package githubsim

import (
	"cmp"
	"net/http"
	"slices"
	"sort"
	"strings"
	"time"
)

const maxComments = 2500

func createComment(c *call) reply {
	var in struct{ Body *string }
	if bad := c.decode(&in); bad.refused() {
		return bad
	}
	switch {
	case c.issue.locked && (!canPush(c) || (c.user.app != nil && c.opts.LockStopsApps)):
		return fail(http.StatusForbidden, "Unable to create comment because issue is locked.")
	case c.issue.commentCount >= maxComments:
		return fail(http.StatusForbidden, "Commenting is disabled on issues with more than 2500 comments")
	case in.Body == nil:
		return malformed(`"body" wasn't supplied.`)
	case strings.TrimSpace(*in.Body) == "":
		return invalid("IssueComment", "body", "unprocessable", "message", "Body cannot be blank")
	case oversize(*in.Body, c.opts.LargeBodies):
		return bodyTooLong("IssueComment")
	}
	body := c.commentJSON(c.addComment(c.issue, c.user, *in.Body)).(object)
	c.header.Set("Location", body["url"].(string))
	return reply{http.StatusCreated, body}
}

// upTo returns the items up to and including a moment. They must be sorted by time.
func upTo[T any](items []T, moment time.Time, at func(T) time.Time) []T {
	n := len(items)
	for n > 0 && at(items[n-1]).After(moment) {
		n--
	}
	return items[:n]
}

func eventTime(e *event) time.Time     { return e.at }
func commentTime(m *comment) time.Time { return m.created }

func listComments(c *call) reply {
	since, bad := c.since()
	if bad.refused() {
		return bad
	}
	comments := slices.Clone(upTo(c.issue.comments, c.now.Add(-c.opts.HistoryLag), commentTime))
	comments = slices.DeleteFunc(comments, func(m *comment) bool { return m.updated.Before(since) })
	return page(c, comments, false, c.commentJSON)
}

func listEvents(c *call) reply {
	events := slices.Clone(upTo(c.issue.timeline, c.now.Add(-c.opts.HistoryLag), eventTime))
	return page(c, slices.DeleteFunc(events, func(e *event) bool { return e.id == 0 }), c.opts.ReverseEvents, c.eventJSON)
}

func listTimeline(c *call) reply {
	excluded := strings.Split(c.query.Get("exclude"), ",")
	events := slices.Clone(upTo(c.issue.timeline, c.now.Add(-c.opts.HistoryLag), eventTime))
	return page(c, slices.DeleteFunc(events, func(e *event) bool { return slices.Contains(excluded, e.name) }), false, c.eventJSON)
}

func checkListCap(c *call) reply {
	if number, size := c.pageParams(); (number-1)*size >= cmp.Or(c.opts.ListCap, 30_000) {
		return fail(http.StatusUnprocessableEntity, "In order to keep the API fast for everyone, pagination is limited for this resource.")
	}
	return reply{}
}

func listRepoComments(c *call) reply {
	since, bad := c.since()
	if bad = cmp.Or(bad, c.oneOf("sort", "created", "updated"), c.oneOf("direction", "asc", "desc"), checkListCap(c)); bad.refused() {
		return bad
	}
	sortBy, asOf := c.query.Get("sort"), c.now.Add(-c.opts.ListLag)
	comments := c.repo.commentsByUpdate
	comments = comments[sort.Search(len(comments), func(n int) bool { return !comments[n].updated.Before(since) }):]
	switch {
	case sortBy == "updated":
		comments = upTo(comments, asOf, func(m *comment) time.Time { return cmp.Or(m.edited, m.created) })
	case len(comments) == len(c.repo.comments):
		comments = upTo(c.repo.comments, asOf, commentTime)
	default:
		comments = upTo(slices.SortedFunc(slices.Values(comments), commentsByID), asOf, commentTime)
	}
	return page(c, comments, sortBy != "" && c.query.Get("direction") == "desc", c.commentJSON)
}

func listRepoEvents(c *call) reply {
	if bad := checkListCap(c); bad.refused() {
		return bad
	}
	return page(c, upTo(c.repo.events, c.now.Add(-c.opts.ListLag), eventTime), !c.opts.ReverseEvents, func(e *event) any {
		o := c.eventJSON(e).(object)
		o["issue"] = c.listedIssueJSON(e.issue.revision)
		return o
	})
}
