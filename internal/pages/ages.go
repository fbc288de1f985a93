package pages

import (
	"github.com/findingsync/findingsync/internal/report"
)

// ageTable is a table of unsettled findings, by age and severity, with a stacked bar in each row.
type ageTable struct {
	// Totals has a cell for each column.
	Totals []cell
	Rows   []ageRow
	Total  int
}

type ageRow struct {
	Label string
	Cells []cell
	Total int
}

type cell struct {
	Severity string
	Count    int
	// X and Width place the cell's part of the bar.
	X, Width percent
}

func newAgeTable(bands []report.AgeBand) ageTable {
	totals, longest := map[string]int{}, 1
	for _, band := range bands {
		longest = max(longest, report.Sum(band.BySeverity))
		for severity, count := range band.BySeverity {
			totals[severity] += count
		}
	}
	columns := severitiesIn(totals)

	c := ageTable{Total: report.Sum(totals)}
	for _, severity := range columns {
		c.Totals = append(c.Totals, cell{Severity: severity, Count: totals[severity]})
	}
	for _, band := range bands {
		row := ageRow{Label: band.Label}
		for _, severity := range columns {
			count := band.BySeverity[severity]
			row.Cells = append(row.Cells, cell{severity, count, share(row.Total, longest), share(count, longest)})
			row.Total += count
		}
		c.Rows = append(c.Rows, row)
	}
	return c
}
