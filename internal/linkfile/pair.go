package linkfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Pair is a ticket or finding that is to be merged into another.
type Pair struct {
	// Line is where the pair starts in its file, counted from 1, or zero.
	Line       int
	From, Into string
}

var (
	fromHeadings = []string{"ticket", "from"}
	intoHeadings = []string{"sameas", "into"}
	startOfID    = regexp.MustCompile(`(?i)^[0-9a-f]{6}[0-9a-f-]{0,29}$`)
)

const pairRemedy = `put a header row on top that names one column "from" and one "into"`

// ReadPairs returns every pair, or none and an error with a line for each problem.
// A header with no rows below it is an empty list, as when a review has kept no pair.
func ReadPairs(r io.Reader) ([]Pair, error) {
	records, err := readRecords(r, pairScore)
	if err != nil {
		return nil, err
	}
	t, err := newPairTable(records)
	if err != nil {
		return nil, err
	}
	var pairs []Pair
	var problems []error
	for _, rec := range t.body {
		if rec.repeats(t.header) {
			continue
		}
		from, fromErr := t.name(rec, t.from, "url")
		into, intoErr := t.name(rec, t.into, "sameasurl")
		pairs, problems = append(pairs, Pair{Line: rec.line, From: from, Into: into}), append(problems, fromErr, intoErr)
		for _, what := range rec.beyond(t.header) {
			problems = append(problems, fmt.Errorf("line %d: %s", rec.line, what))
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return pairs, nil
}

// pairTable is a file's rows, and the indexes of the two columns that are merged.
type pairTable struct {
	header     *record // nil for a bare list
	body       []record
	from, into int
}

func isName(c cell) bool { return isTicket(c) || isFinding(c) || startOfID.MatchString(c.text) }

// columns returns the indexes of the row's cells that fit.
func (r record) columns(fits func(cell) bool) (indexes []int) {
	for i, c := range r.cells {
		if fits(c) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (r record) headed(names ...string) []int {
	return r.columns(func(c cell) bool { return !isName(c) && slices.Contains(names, heading(c)) })
}

func isPairHeader(rec record) bool {
	return rec.headed(fromHeadings...) != nil && rec.headed(intoHeadings...) != nil
}

func hasTwoNames(rec record) bool { return len(rec.columns(isName)) > 1 }

func pairScore(rec record) int {
	if isPairHeader(rec) || hasTwoNames(rec) {
		return 1
	}
	return 0
}

func newPairTable(records []record) (pairTable, error) {
	first := slices.IndexFunc(records, func(rec record) bool { return pairScore(rec) > 0 })
	if first < 0 {
		return pairTable{}, errors.New("no row has two tickets; write the duplicate and the ticket that stays on each line, with a comma between them")
	}
	top := records[first]
	if !isPairHeader(top) {
		return bareTable(records, top)
	}
	from, into := top.headed(fromHeadings...), top.headed(intoHeadings...)
	for _, found := range [][]int{from, into} {
		if len(found) > 1 {
			return pairTable{}, fmt.Errorf("line %d: columns %d (%s) and %d (%s) mean the same; delete or rename one",
				top.line, found[0]+1, top.cell(found[0]), found[1]+1, top.cell(found[1]))
		}
	}
	return pairTable{header: &top, body: records[first+1:], from: from[0], into: into[0]}, nil
}

// bareTable is for a file without a header that we know. Top is its first row with two names.
func bareTable(records []record, top record) (pairTable, error) {
	named := top.columns(isName)
	t := pairTable{from: named[0], into: named[1]}
	for _, rec := range records {
		switch names := rec.columns(isName); {
		case len(names) > 2:
			return t, fmt.Errorf("line %d: %d columns hold tickets or findings; %s", rec.line, len(names), pairRemedy)
		case len(names) > 0 || t.body != nil:
			t.body = append(t.body, rec)
		case !rec.cell(t.from).empty() && !rec.cell(t.into).empty(): // Headings such as "original" and "copy" may mean the other order.
			return t, fmt.Errorf("line %d: %s and %s do not say which ticket stays; %s", rec.line, rec.cell(t.from), rec.cell(t.into), pairRemedy)
		}
	}
	return t, nil
}

// name returns the ticket or finding in a column. Two trackers can have the same key, so the row's
// URL for that column is taken instead, unless a person has changed the key.
func (t pairTable) name(rec record, column int, urlHeading string) (string, error) {
	c := rec.cell(column)
	switch {
	case c.empty():
		return "", fmt.Errorf("line %d: column %d is empty; fill in a ticket, or delete the row", rec.line, column+1)
	case isFinding(c) || startOfID.MatchString(c.text):
		return strings.ToLower(strings.Trim(c.text, "{}")), nil
	case c.linksElsewhere():
		return "", fmt.Errorf("line %d: %s", rec.line, c.mismatch())
	case c.ticket() == "":
		return "", fmt.Errorf("line %d: %s is no ticket or finding; write one key, like SEC-7 or owner/repo#7, a URL or a finding's id, or delete the row", rec.line, c)
	}
	if t.header != nil && ticketKey.MatchString(c.ticket()) {
		for _, i := range t.header.headed(urlHeading) {
			if linked := (cell{text: c.text, link: rec.cell(i).ticket()}); !linked.linksElsewhere() {
				return linked.ticket(), nil
			}
		}
	}
	return c.ticket(), nil
}
