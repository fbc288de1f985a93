package azuresim

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxMatches = 20_000

// indexed is an item as a query sees it: with the revisions that are old enough.
type indexed struct {
	*item
	revisions []update
}

func (x indexed) field(name string) any { return x.revisions[len(x.revisions)-1].after[name] }

type condition func(indexed) bool

var (
	queryForm = regexp.MustCompile(`(?is)^\s*SELECT \[System\.Id\] FROM WorkItems WHERE (.*?)( ORDER BY \[System\.Id\])?\s*$`)
	wiqlWord  = regexp.MustCompile(`'(?:[^']|'')*'|\[[\w.]+\]|[<>]=?|@?\w+|\S`)
)

func (s *Server) query(c *call) (any, *failure) {
	var asked struct{ Query string }
	if failed := c.body("application/json", &asked); failed != nil {
		return nil, failed
	}
	parts := queryForm.FindStringSubmatch(asked.Query)
	if parts == nil || len(asked.Query) > 32_000 || c.project == nil && s.opts.QueryNeedsProject {
		return nil, badQuery("the query is too long, needs a project, or is of a form that the simulator lacks")
	}
	p := &parser{Server: s, call: c, words: wiqlWord.FindAllString(parts[1], -1)}
	matches := p.either()
	if p.failed != nil || len(p.words) > 0 {
		return nil, cmp.Or(p.failed, badQuery("there are words after the end"))
	}
	now := time.Now()
	horizon, top := now.Add(-s.opts.QueryLag), cmp.Or(c.number("$top"), maxMatches+1)
	found := []object{}
	for _, i := range s.items {
		x := indexed{i, i.updates}
		for n := len(x.revisions); n > 0 && (x.revisions[n-1].after == nil || x.revisions[n-1].at.After(horizon)); n-- {
			x.revisions = x.revisions[:n-1]
		}
		if len(found) < top && len(x.revisions) > 0 && !i.deleted && i.project().visibleTo(c.user) && matches(x) {
			found = append(found, object{"id": i.id, "url": s.address(i)})
		}
	}
	if len(found) > maxMatches {
		return nil, fail(http.StatusBadRequest, "WorkItemTrackingQueryResultSizeLimitExceededException", "VS402337: The number of work items returned exceeds the size limit of 20000.")
	}
	if parts[2] == "" { // No order is promised.
		slices.Reverse(found)
	}
	return object{"queryType": "flat", "queryResultType": "workItem", "asOf": stamp(now), "workItems": found}, nil
}

func badQuery(why string) *failure {
	return fail(http.StatusBadRequest, "VssPropertyValidationException", "TF51006: The query statement is not valid: %s.", why)
}

// parser reads a WHERE clause.
type parser struct {
	*Server
	call   *call
	words  []string
	failed *failure
}

func (p *parser) next() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *parser) take(word string) bool {
	return len(p.words) > 0 && strings.EqualFold(p.words[0], word) && p.next() != ""
}

func (p *parser) refuse(why string) condition {
	p.failed = cmp.Or(p.failed, badQuery(why))
	return nil
}

func (p *parser) either() condition {
	left := p.both()
	if !p.take("OR") {
		return left
	}
	right := p.either()
	return func(x indexed) bool { return left(x) || right(x) }
}

func (p *parser) both() condition {
	left := p.clause()
	if !p.take("AND") {
		return left
	}
	right := p.both()
	return func(x indexed) bool { return left(x) && right(x) }
}

func (p *parser) value() string {
	word := p.next()
	switch {
	case len(word) > 1 && word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case strings.EqualFold(word, "@Me"):
		return p.login(p.call.user)
	case strings.Trim(word, "0123456789") != "":
		p.refuse("a value is expected")
	}
	return word
}

func (p *parser) clause() condition {
	if p.take("(") {
		inner := p.either()
		if !p.take(")") {
			return p.refuse("a bracket is not closed")
		}
		return inner
	}
	field := strings.Trim(p.next(), "[]")
	switch {
	case field == fieldProject && p.take("="):
		name := p.value()
		return func(x indexed) bool { return strings.EqualFold(x.field(fieldProject).(*project).name, name) }
	case field == "System.Id" && p.take(">"):
		id, _ := strconv.Atoi(p.value())
		return func(x indexed) bool { return x.id > id }
	case field == "System.Rev" && p.take(">"):
		rev, _ := strconv.Atoi(p.value())
		return func(x indexed) bool { return x.revisions[len(x.revisions)-1].rev > rev }
	case field == fieldChanged && p.take(">="):
		since, err := time.Parse(time.RFC3339, p.value())
		if err != nil || p.call.URL.Query().Get("timePrecision") != "true" {
			return p.refuse("you cannot supply a time with the date when running a query using date precision")
		}
		return func(x indexed) bool { return !x.field(fieldChanged).(time.Time).Before(since) }
	case p.opts.NoHistoryQueries:
	case p.opts.HistoryTimeout != 0:
		p.failed = fail(p.opts.HistoryTimeout, "WorkItemTrackingQueryTimeoutException", "VS402335: The timeout period (30 seconds) elapsed prior to completion of the query.")
	case (field == fieldChangedBy || field == fieldAssignee) && p.take("EVER"):
		who := p.signedInAs(p.value())
		return func(x indexed) bool {
			return slices.ContainsFunc(x.revisions, func(u update) bool { return u.after[field] == who })
		}
	case field == fieldHistory && p.take("CONTAINS") && p.take("WORDS"):
		word, horizon := p.value(), time.Now().Add(-p.opts.QueryLag-p.opts.WordsLag)
		return func(x indexed) bool {
			return slices.ContainsFunc(x.comments, func(m *comment) bool { return !m.created.After(horizon) && strings.Contains(m.text, word) })
		}
	}
	return p.refuse("the field or the operator is not supported")
}
