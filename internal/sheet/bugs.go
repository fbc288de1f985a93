package sheet

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
)

// Bugs is the layout of `list --csv`.
var Bugs = Layout[report.Bug]{
	Columns: []string{"bug", "title", "severity", "status", "project", "target", "findings", "found", "last_seen", "due", "overdue", "waiting", "tickets", "route", "urls"},
	Row: func(b report.Bug) []string {
		var keys, urls []string
		for _, t := range b.Tickets {
			keys, urls = append(keys, t.Key), append(urls, t.URL)
		}
		due := ""
		if b.Due != nil {
			due = *b.Due
		}
		return []string{
			b.ID, b.Title, b.Severity, b.Status, b.Project, b.Target, strconv.Itoa(b.Findings), Time(b.Found), Time(b.LastSeen), due,
			strconv.FormatBool(b.Overdue), b.Waiting, strings.Join(keys, " "), b.Route, strings.Join(urls, " "),
		}
	},
}

var groups = Layout[report.Group]{
	Columns: []string{
		"name", "opened", "fixed", "accepted", "false_positive", "open", "overdue", "median_days_to_fix", "p90_days_to_fix",
		"fixed_within_sla_percent", "retests", "retest_pass_percent", "regressions", "median_days_allowed",
	},
	Row: func(g report.Group) []string {
		count := strconv.Itoa
		return []string{
			g.Name, count(g.Opened), count(g.Fixed), count(g.Accepted), count(g.FalsePositive), count(g.Open), count(g.Overdue), figure(g.MedianDaysToFix), figure(g.P90DaysToFix),
			figure(g.FixedWithinSLAPercent), count(g.Retests), figure(g.RetestPassPercent), count(g.Regressions), figure(g.MedianDaysAllowed),
		}
	},
}

// WriteReport writes `report --csv`: a row for each group, and then the totals.
func WriteReport(out io.Writer, r report.Report) error {
	return groups.WriteAll(out, append(slices.Clip(r.Groups), report.Group{Name: "(total)", Figures: r.Totals}))
}

// figure is empty where there was nothing to count from.
func figure(value *float64) string {
	if value == nil {
		return ""
	}
	return strconv.FormatFloat(*value, 'f', -1, 64)
}
