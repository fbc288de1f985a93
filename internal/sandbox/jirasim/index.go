package jirasim

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"
)

// result is the latest search, kept so that paging through it costs only the pages.
type result struct {
	key  string
	rows []row
}

func (s *Server) indexedAt(v *version) time.Time { return v.written.Add(min(v.lag, s.opt.IndexLag)) }

// indexed returns the version that search shows at a time, or nil.
func (s *Server) indexed(is *issue, at time.Time) *version {
	if s.opt.Flicker > 0 {
		if age := at.Sub(is.created) - s.opt.IndexLag; age >= s.opt.Flicker && age < 2*s.opt.Flicker {
			return nil
		}
	}
	v := is.version
	for v != nil && s.indexedAt(v).After(at) {
		v = v.before
	}
	return v
}

// journalFrom is the position of the first write at or after a time.
func (s *Server) journalFrom(at time.Time) int {
	return sort.Search(len(s.journal), func(i int) bool { return !s.journal[i].at.Before(at) })
}

// search is a compiled query.
type search struct {
	compiler
	query   query
	clauses []*clause
	tests   []predicate
	compare func(a, b row) int
}

func (c *call) prepare(jql string) (*search, reply) {
	q, err := parseJQL(jql)
	if err != nil {
		return nil, c.fail(400, "Error in the JQL Query: %s.", err)
	}
	s := &search{compiler: compiler{call: c, at: c.now()}, query: q, clauses: q.where.conjuncts()}
	s.tests = each(s.clauses, func(cl *clause) predicate { return s.compile(cl, false) })
	s.compare = s.sorter(q.order)
	return s, reply{}
}

// candidates narrows the issues to test, by a list of ids or by the journal.
func (s *search) candidates() []*issue {
	from := 0
	for _, cl := range s.clauses {
		switch {
		case (cl.field == "id" || cl.field == "key") && cl.includes():
			return s.visibleIssues(each(cl.values, func(t token) string { return t.text }))
		case (cl.field == "updated" || cl.field == "created") && cl.op[0] == '>':
			since, _ := s.instant(cl.values[0])
			from = max(from, s.journalFrom(since))
		}
	}
	if recent := s.journal[from:]; len(recent) < len(s.issues) {
		return byID(each(recent, func(w write) *issue { return w.issue }))
	}
	return s.issues
}

// rows runs the search. Issues with the given ids are read fresh.
func (s *search) rows(fresh []int) []row {
	after := s.takeKeyset()
	if key := s.fingerprint(fresh); key != s.latest.key {
		var rows []row
		for _, is := range s.candidates() {
			r := row{is, pick(slices.Contains(fresh, is.number), is.version, s.indexed(is, s.at))}
			if r.v != nil && s.searchable(is) && !slices.ContainsFunc(s.tests, func(test predicate) bool { return !test(r) }) {
				rows = append(rows, r)
			}
		}
		slices.SortFunc(rows, s.compare)
		s.latest = result{key, rows}
	}
	rows := s.latest.rows
	return rows[sort.Search(len(rows), func(i int) bool { return rows[i].is.number > after }):]
}

func (c *call) searchable(is *issue) bool {
	return c.sees(is) && (!is.archived || c.opt.SearchArchived)
}

// takeKeyset removes the bound from "id > n ORDER BY id" and returns it, so
// that all pages of such a scan share one result.
func (s *search) takeKeyset() int {
	if len(s.query.order) == 0 || s.query.order[0] != (ordering{field: "id"}) {
		return 0
	}
	for i, cl := range s.clauses {
		if cl.field != "id" || cl.op[0] != '>' {
			continue
		}
		if n, err := strconv.Atoi(cl.values[0].text); err == nil {
			s.clauses, s.tests = slices.Delete(s.clauses, i, i+1), slices.Delete(s.tests, i, i+1)
			return pick(cl.op == ">", n, n-1)
		}
	}
	return 0
}

func (cl *clause) String() string {
	return fmt.Sprintf("(%q %s %#v %v)", cl.field, cl.op, cl.values, cl.parts)
}

// fingerprint is equal for two searches only if their results are.
func (s *search) fingerprint(fresh []int) string {
	var moment int64
	if n := len(s.journal); s.relative || n > 0 && s.at.Sub(s.journal[n-1].at) < s.opt.IndexLag+2*s.opt.Flicker {
		moment = s.at.UnixMilli()
	}
	return fmt.Sprintf("%d %d %q %v %v %v", s.revision, moment, s.caller, fresh, s.query.order, s.clauses)
}
