package linkfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// table is a file's rows, and the indexes of its finding and ticket columns.
type table struct {
	header          *record // nil where no row names a column that we know
	body            []record
	finding, ticket int
	isExport        bool // it has the columns that the export command writes
}

// role describes how to recognise the finding column or the ticket column.
type role struct {
	name  string
	holds func(cell) bool
	// headings are ordered from the least to the most specific.
	headings []*regexp.Regexp
	// unrelated matches the headings of other columns that hold similar values.
	unrelated *regexp.Regexp
}

var (
	findingRole = role{
		name: "finding", holds: isFinding,
		headings:  []*regexp.Regexp{regexp.MustCompile(`^(id|uuid)$`), regexp.MustCompile(`^findings?(id|uuid)?$`)},
		unrelated: regexp.MustCompile(`session|project|account|user|client|duplicate|parent`),
	}
	ticketRole = role{
		name: "ticket", holds: isTicket,
		headings: []*regexp.Regexp{
			regexp.MustCompile(`^((ticket|issue|jira|github|gitlab|gitea|workitem)*(url|link))$`),
			regexp.MustCompile(`^(key|(ticket|issue|jira|github|gitlab|gitea|workitem)+(s|key|id)?)$`),
			regexp.MustCompile(`^ticket$`),
		},
		unrelated: regexp.MustCompile(`epic|parent|duplicate|address|target`),
	}
	// idLike matches a finding's id, even a damaged one.
	idLike = regexp.MustCompile(`(?i)^[0-9a-f]{8}|[0-9a-f]{8}-[0-9a-f]{4}`)
)

func heading(c cell) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, c.text)
}

// rank is zero for a heading that does not name the role, and higher the more specific it is.
func (r role) rank(c cell) int {
	if isTicket(c) {
		return 0 // KEY-7 is no heading
	}
	name := heading(c)
	for i, pattern := range slices.Backward(r.headings) {
		if pattern.MatchString(name) {
			return i + 1
		}
	}
	return 0
}

// headerScore is zero for a row that cannot be the header, and higher the better it names both columns.
func headerScore(rec record) int {
	filled, finding, ticket := 0, 0, 0
	for _, c := range rec.cells {
		if isFinding(c) || isTicket(c) {
			return 0
		}
		if !c.empty() {
			filled++
		}
		finding, ticket = max(finding, findingRole.rank(c)), max(ticket, ticketRole.rank(c))
	}
	if filled < 2 {
		return 0
	}
	return finding + ticket
}

func newTable(records []record) (table, error) {
	var t table
	best := 0
	for i, rec := range records {
		if rec.hasPair() {
			break
		}
		if score := headerScore(rec); score > best {
			best, t.header, t.body = score, &records[i], records[i+1:]
		}
	}
	if t.header == nil {
		// Skip title rows, up to the first row with anything like data. A damaged first row is then reported, not skipped.
		if first := slices.IndexFunc(records, func(rec record) bool {
			return slices.ContainsFunc(rec.cells, func(c cell) bool { return idLike.MatchString(c.text) || isTicket(c) })
		}); first >= 0 {
			t.body = records[first:]
		}
	}
	if len(t.body) == 0 {
		return t, errNoRows
	}

	var findingErr, ticketErr error
	t.finding, findingErr = t.column(findingRole)
	t.ticket, ticketErr = t.column(ticketRole)
	if err := errors.Join(findingErr, ticketErr); err != nil {
		return t, err
	}
	named := func(name string) bool {
		return t.header != nil && slices.ContainsFunc(t.header.cells, func(c cell) bool { return heading(c) == name })
	}
	t.isExport = named("finding") && named("ticket") && named("session")
	return t, nil
}

// column finds a role's column. Best is one whose heading and cells both fit, then one with the most
// specific heading, then one whose cells fit. A tie is an error.
func (t table) column(r role) (int, error) {
	examples := map[int]cell{}
	width := 0
	for _, rec := range t.body {
		width = max(width, len(rec.cells))
		for i, c := range rec.cells {
			if _, known := examples[i]; !known && r.holds(c) {
				examples[i] = c
			}
		}
	}
	header := record{line: t.body[0].line}
	if t.header != nil {
		header = *t.header
	}

	var chosen []int
	best := 1
	for i := range max(width, len(header.cells)) {
		_, holds := examples[i]
		rank := r.rank(header.cell(i))
		score := 0
		switch {
		case holds && rank > 0:
			score = 10 + rank
		case rank == len(r.headings):
			score = 2
		case holds && !r.unrelated.MatchString(heading(header.cell(i))):
			score = 1
		}
		if score > best {
			best, chosen = score, nil
		}
		if score == best {
			chosen = append(chosen, i)
		}
	}
	const remedy = `put a header row on top that names one column "finding" and one "ticket"`
	switch len(chosen) {
	case 1:
		return chosen[0], nil
	case 0:
		first := t.body[0]
		return 0, fmt.Errorf("line %d: no column holds %ss (the row starts with %s); separate the columns with commas, and %s",
			first.line, r.name, first.cell(0), remedy)
	}
	a, b := chosen[0], chosen[1]
	return 0, fmt.Errorf("line %d: the %s could be in column %d (%s) or column %d (%s); %s",
		header.line, r.name, a+1, examples[a], b+1, examples[b], remedy)
}
