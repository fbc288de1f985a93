// Package linkfile reads lists as spreadsheets save them: findings with their tickets, and pairs of tickets to merge.
package linkfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

const maxSize = 64 << 20

// Row pairs a finding with a ticket.
type Row struct {
	// Line is where the row starts in the file, counted from 1.
	Line int
	// Finding is a UUID in lower case.
	Finding string
	// Ticket is a key or a URL, as it was written.
	Ticket string
}

// Read returns every row, or no row and an error with a line for each problem.
// In a file with the columns of the export command, a finding that has no
// ticket is skipped; anywhere else that is a problem.
func Read(r io.Reader) ([]Row, error) {
	records, err := readRecords(r, linkScore)
	if err != nil {
		return nil, err
	}
	t, err := newTable(records)
	if err != nil {
		return nil, err
	}

	var rows []Row
	var problems []error
	for _, rec := range t.body {
		if rec.repeats(t.header) || t.unfiled(rec) {
			continue
		}
		row, wrong := t.row(rec)
		rows = append(rows, row)
		for _, what := range wrong {
			problems = append(problems, fmt.Errorf("line %d: %s", rec.line, what))
		}
	}
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	if len(rows) == 0 {
		return nil, errNoRows
	}
	return rows, nil
}

// readRecords reads a file's rows. Score says how much a row looks like one of the list, which decides the separator.
func readRecords(r io.Reader, score func(record) int) ([]record, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the list: %w", err)
	}
	if len(data) > maxSize {
		return nil, fmt.Errorf("the list is over %d MiB; split it, or delete the columns that hold no finding or ticket", maxSize>>20)
	}
	// These are the first bytes of .xlsx or .ods, and of .xls.
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("this is a workbook, not text; save the sheet as CSV")
	}
	return splitBest(decode(data), score)
}

func linkScore(rec record) int {
	switch {
	case rec.hasPair():
		return 2
	case len(rec.cells) > 1 && (slices.ContainsFunc(rec.cells, isFinding) || headerScore(rec) > 0):
		return 1
	}
	return 0
}

var errNoRows = errors.New("no row has both a finding and a ticket; write a finding's id (a UUID) and a ticket's key or URL on each line, with a comma between them")

func (t table) row(rec record) (row Row, wrong []string) {
	finding, ticket := rec.cell(t.finding), t.ticketCell(rec)
	row = Row{Line: rec.line, Finding: finding.findingID(), Ticket: ticket.ticket()}
	switch {
	case finding.empty():
		wrong = append(wrong, fmt.Sprintf("column %d has no finding; fill in its id, or delete the row", t.finding+1))
	case row.Finding == "":
		wrong = append(wrong, fmt.Sprintf("%s is not a finding's id; write the whole UUID, one to a row, or delete the row", finding))
	}
	switch {
	case ticket.empty():
		wrong = append(wrong, fmt.Sprintf("column %d has no ticket for %s; fill in its key or URL, or delete the row", t.ticket+1, finding))
	case ticket.linksElsewhere():
		wrong = append(wrong, ticket.mismatch())
	case row.Ticket == "":
		wrong = append(wrong, fmt.Sprintf("%s is not a ticket; write one key, like SEC-7 or owner/repo#7, or its URL", ticket))
	}
	return row, append(wrong, rec.beyond(t.header)...)
}

// ticketCell returns the cell in the ticket column or, if that is empty, a ticket from a column such as "url".
func (t table) ticketCell(rec record) cell {
	if rec.cell(t.ticket).empty() && t.header != nil {
		for i, c := range rec.cells {
			if ticketRole.rank(t.header.cell(i)) > 0 && isTicket(c) {
				return c
			}
		}
	}
	return rec.cell(t.ticket)
}

// unfiled reports whether a row is from an export and lists a finding with no ticket.
func (t table) unfiled(rec record) bool {
	return t.isExport && isFinding(rec.cell(t.finding)) && t.ticketCell(rec).empty() && len(rec.cells) <= len(t.header.cells)
}
