package web

import (
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/report"
)

// chart is a table of unsettled findings, by age and severity, with a stacked bar in each row.
type chart struct {
	// Totals has a cell for each column.
	Totals []cell
	Rows   []chartRow
	Total  int
}

type chartRow struct {
	Label string
	Cells []cell
	Total int
}

type cell struct {
	Severity string
	Count    int
	// X and Width place the cell's part of the bar, as percentages. They go in
	// SVG attributes, because the page's policy allows no style attribute.
	X, Width string
}

func newChart(bands []report.AgeBand) chart {
	totals, longest := map[string]int{}, 1
	for _, band := range bands {
		longest = max(longest, report.Sum(band.BySeverity))
		for severity, count := range band.BySeverity {
			totals[severity] += count
		}
	}
	// Most platforms rate every finding, so the last column, "unknown", is left out when it is empty.
	columns := slices.Clone(severities)
	if last := len(columns) - 1; totals[columns[last]] == 0 {
		columns = columns[:last]
	}
	percent := func(count int) string { return fmt.Sprintf("%.2f%%", 100*float64(count)/float64(longest)) }

	c := chart{Total: report.Sum(totals)}
	for _, severity := range columns {
		c.Totals = append(c.Totals, cell{Severity: severity, Count: totals[severity]})
	}
	for _, band := range bands {
		row := chartRow{Label: band.Label}
		for _, severity := range columns {
			count := band.BySeverity[severity]
			row.Cells = append(row.Cells, cell{severity, count, percent(row.Total), percent(count)})
			row.Total += count
		}
		c.Rows = append(c.Rows, row)
	}
	return c
}
