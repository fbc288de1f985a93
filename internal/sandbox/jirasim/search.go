package jirasim

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	tokenLife    = 7 * 24 * time.Hour
	keptSearches = 64
	badToken     = "The provided next page token is invalid or expired."
)

// pagedSearch is the result of a Cloud search, kept for the page tokens that refer to it.
type pagedSearch struct {
	id, request string
	began       time.Time
	rows        []row
	truncated   bool
}

// cursor is what a page token holds.
type cursor struct {
	Walk   string // the id of a pagedSearch
	Offset int
	Paused bool // with EmptyPages: the empty page before this offset has been served
}

func (cur cursor) token() string { return base64.RawURLEncoding.EncodeToString(encode(cur)) }

func searchRemoved(c *call) reply { return c.fail(http.StatusGone, removed) }

// cloudRows runs JQL as Cloud does: a query that parses but names an unknown field or value finds
// nothing, with no error.
func cloudRows(c *call, jql string, fresh []int) ([]row, reply) {
	s, refusal := c.prepare(jql)
	switch {
	case s == nil:
		return nil, refusal
	case s.query.where == nil:
		return nil, c.fail(400, "Unbounded JQL queries are not allowed here. Please add a search restriction to your query.")
	case len(s.query.order) > 7:
		return nil, c.fail(400, "The query may be ordered by at most 7 fields.")
	case c.opt.StrictJQL && len(s.problems)+len(s.unknownIssues) > 0:
		return nil, errorMessages(400, append(s.problems, s.unknownIssues...)...)
	case len(s.problems) > 0:
		return nil, reply{}
	}
	return s.rows(fresh), reply{}
}

type tokenSearch struct {
	JQL, Expand            string
	Fields, Properties     []string
	MaxResults             int
	ReconcileIssues        []int
	NextPageToken          json.RawMessage
	FieldsByKeys, FailFast bool
}

func readTokenSearch(c *call) (tokenSearch, reply) {
	in := tokenSearch{MaxResults: 50}
	if c.r.Method == http.MethodPost {
		refusal := c.decode(&in)
		return in, refusal
	}
	in.JQL, in.Expand, in.MaxResults = c.query.Get("jql"), c.query.Get("expand"), c.number("maxResults", 50)
	in.Fields, in.Properties = c.list("fields"), c.list("properties")
	for _, id := range c.list("reconcileIssues") {
		n, err := strconv.Atoi(id)
		if err != nil {
			return in, c.fail(400, "reconcileIssues takes numeric ids.")
		}
		in.ReconcileIssues = append(in.ReconcileIssues, n)
	}
	if c.query.Has("nextPageToken") {
		in.NextPageToken = encode(c.query.Get("nextPageToken"))
	}
	return in, reply{}
}

// startOrResume runs a new search, or finds the one that the page token refers to.
func startOrResume(c *call, in tokenSearch) (pagedSearch, cursor, reply) {
	request := fmt.Sprint(in.JQL, in.ReconcileIssues)
	if in.NextPageToken == nil {
		rows, refusal := cloudRows(c, in.JQL, in.ReconcileIssues)
		w := pagedSearch{request: request, began: c.now(), rows: rows}
		if most := c.opt.TruncateSearch; most > 0 && len(rows) > most {
			w.rows, w.truncated = rows[:most], true
		}
		return w, cursor{}, refusal
	}
	var cur cursor
	token, _ := asString(in.NextPageToken)
	if raw, err := base64.RawURLEncoding.DecodeString(token); err == nil && json.Unmarshal(raw, &cur) == nil && cur.Offset >= 0 {
		for _, w := range c.pagedSearches {
			if w.id == cur.Walk && w.request == request && time.Since(w.began) < tokenLife {
				return w, cur, reply{}
			}
		}
	}
	return pagedSearch{}, cur, c.fail(400, badToken)
}

func searchByToken(c *call) reply {
	in, refusal := readTokenSearch(c)
	if refusal.failed() {
		return refusal
	}
	if in.MaxResults < 1 || in.MaxResults > 5000 || len(in.Properties) > 5 || len(in.ReconcileIssues) > 50 {
		return c.fail(400, "A search takes 1 to 5000 results, at most 5 properties and at most 50 issues to reconcile.")
	}
	w, cur, refusal := startOrResume(c, in)
	if refusal.failed() {
		return refusal
	}
	want := view{splitCommas(in.Fields...), in.Properties, splitCommas(in.Expand), true}
	idsOnly := len(want.properties)+len(want.expand) == 0 && !slices.ContainsFunc(want.fields, func(id string) bool { return id != "id" && id != "key" })
	rows := pageOf(w.rows, cur.Offset, c.opt.pageSize(min(in.MaxResults, pick(idsOnly, 5000, 100))))
	next := cursor{Offset: cur.Offset + len(rows)}
	switch {
	case len(rows) == 0:
	case c.opt.EmptyPages && !cur.Paused:
		rows, next = nil, cursor{Offset: cur.Offset, Paused: true}
	case c.opt.RepeatToken && cur.Offset > 0:
		next = cur
	case c.opt.DuplicateRows && cur.Offset > 0:
		rows = w.rows[cur.Offset-1 : next.Offset]
	}
	issues := []object{}
	for _, r := range rows {
		switch {
		case !c.searchable(r.is):
		case idsOnly && !slices.Contains(want.fields, "key"):
			issues = append(issues, object{"id": r.is.id})
		default:
			issues = append(issues, c.issueJSON(r.is, r.v, want))
		}
	}
	body, last := object{"issues": issues}, next.Offset >= len(w.rows)
	if !last {
		if w.id == "" {
			w.id = c.nextSerial()
			c.pagedSearches = append(c.pagedSearches[max(0, len(c.pagedSearches)-keptSearches):], w)
		}
		next.Walk = w.id
		body["nextPageToken"] = next.token()
	} else if c.opt.NullLastToken {
		body["nextPageToken"] = nil
	}
	if !c.opt.NoIsLast {
		body["isLast"] = last
	}
	if w.truncated {
		body["warnings"] = []object{{"type": "CLAUSE_LIMIT_EXCEEDED", "message": c.message("The results may be incomplete.")}}
	}
	return okay(body)
}

func count(c *call) reply {
	var in struct{ JQL string }
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	rows, refusal := cloudRows(c, in.JQL, nil)
	return pick(refusal.failed(), refusal, okay(object{"count": len(rows)}))
}

func parseQueries(c *call) reply {
	var in struct{ Queries []string }
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	validation := c.query.Get("validation")
	if len(in.Queries) == 0 || !slices.Contains([]string{"strict", "warn", "none"}, cmp.Or(validation, "strict")) {
		return c.fail(400, "The request needs queries, and strict, warn or none as its validation.")
	}
	return okay(object{"queries": each(in.Queries, func(jql string) object {
		out := object{"query": jql}
		if s, refusal := c.prepare(jql); s == nil {
			out["errors"] = refusal.body.(object)["errorMessages"]
		} else if problems := slices.Concat(s.problems, s.unknownIssues); len(problems) > 0 && validation != "none" {
			out[pick(validation == "warn", "warnings", "errors")] = problems
		}
		return out
	})})
}

func searchByOffset(c *call) reply {
	in := struct {
		JQL                 string
		StartAt, MaxResults int
		Fields, Expand      []string
		ValidateQuery       bool
	}{MaxResults: 50, ValidateQuery: true}
	if c.r.Method == http.MethodGet {
		in.JQL, in.StartAt, in.MaxResults = c.query.Get("jql"), c.number("startAt", 0), c.number("maxResults", 50)
		in.Fields, in.Expand, in.ValidateQuery = c.list("fields"), c.list("expand"), c.query.Get("validateQuery") != "false"
	} else if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	s, refusal := c.prepare(in.JQL)
	if s == nil {
		return refusal
	}
	problems := slices.Concat(s.problems, s.unknownIssues)
	if in.ValidateQuery && len(problems) > 0 {
		return errorMessages(400, problems...)
	}
	all := s.rows(nil)
	start, size := max(in.StartAt, 0), c.opt.pageSize(pick(in.MaxResults < 0, 1000, min(in.MaxResults, 1000)))
	rows := pageOf(all, start, size)
	if len(rows) > 0 && start+len(rows) > cmp.Or(c.opt.ResultWindow, 10000) {
		if !c.opt.EmptyPastWindow {
			return c.fail(500, "Result window is too large.")
		}
		rows = nil
	}
	want := view{fields: orAll(splitCommas(in.Fields...), "*navigable"), expand: in.Expand, listed: true}
	body := object{
		"startAt": start, "maxResults": size, "total": len(all),
		"issues": each(rows, func(r row) object { return c.issueJSON(r.is, r.v, want) }),
	}
	if len(problems) > 0 {
		body["warningMessages"] = problems
	}
	return okay(body)
}
