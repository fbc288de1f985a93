package jirasim

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"time"
)

// cachedSearch is the result of the latest search. Its later pages reuse it and do not search again.
type cachedSearch struct {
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

// journalFrom returns the index in the journal of the first write at or after a time.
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

// candidates returns the issues that can match, to avoid testing all: those in the list of ids that
// the query names, or those written since the time that it names.
func (s *search) candidates() []*issue {
	from := 0
	for _, cl := range s.clauses {
		switch {
		case (cl.field == "id" || cl.field == "key") && cl.includes():
			return s.visibleIssues(each(cl.values, func(t token) string { return t.text }))
		case (cl.field == "updated" || cl.field == "created") && cl.op[0] == '>':
			since, _ := s.parseTime(cl.values[0])
			from = max(from, s.journalFrom(since))
		}
	}
	if recent := s.journal[from:]; len(recent) < len(s.issues) {
		return byID(each(recent, func(w write) *issue { return w.issue }))
	}
	return s.issues
}

// rows runs the search. The issues whose ids are in fresh are read in their newest version, without
// the index lag, as reconcileIssues asks.
func (s *search) rows(fresh []int) []row {
	after := s.takeIDBound()
	if key := s.cacheKey(fresh); key != s.cached.key {
		var rows []row
		for _, is := range s.candidates() {
			r := row{is, pick(slices.Contains(fresh, is.number), is.version, s.indexed(is, s.at))}
			if r.v != nil && s.searchable(is) && !slices.ContainsFunc(s.tests, func(test predicate) bool { return !test(r) }) {
				rows = append(rows, r)
			}
		}
		slices.SortFunc(rows, s.compare)
		s.cached = cachedSearch{key, rows}
	}
	rows := s.cached.rows
	return rows[sort.Search(len(rows), func(i int) bool { return rows[i].is.number > after }):]
}

func (c *call) searchable(is *issue) bool {
	return c.canSee(is) && (!is.archived || c.opt.SearchArchived)
}

// takeIDBound removes the clause "id > n" from a query that is ordered by id, and returns n. Clients
// page that way, and without the clause all their pages share one cached result.
func (s *search) takeIDBound() int {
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

// cacheKey is equal for two searches only if their results are.
func (s *search) cacheKey(fresh []int) string {
	var moment int64
	if n := len(s.journal); s.relative || n > 0 && s.at.Sub(s.journal[n-1].at) < s.opt.IndexLag+2*s.opt.Flicker {
		moment = s.at.UnixMilli()
	}
	return fmt.Sprintf("%d %d %q %v %v %v", s.revision, moment, s.caller, fresh, s.query.order, s.clauses)
}
