package cmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sheet"
	"github.com/spf13/cobra"
)

func newReportCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Count the bugs opened, fixed and overdue in a period, and the time to fix",
		Long: `Counts bugs, not findings, including those settled before findingsync was installed.
It reads only the state.`,
		Example: `  findingsync report
  findingsync report --from 2026-10-01 --to 2026-12-31 --by route
  findingsync report --by month --severity high --csv > months.csv`,
		Args: argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	q := newQueryFlags(command, "")
	q.text("from", "the first `DAY` (2026-10-01, in UTC), or an RFC 3339 time (default: the first bug's)")
	q.text("to", "the last `DAY`, which is included, or an RFC 3339 time (default: now)")
	q.text("by", "add a row for each `GROUP`: project, target, route, severity, month or week", report.Groupings...)
	asCSV := csvFlag(a, command, "print a sheet, with the totals in its last row")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		query, err := params.Strictly(params.Report, q.values)
		if err != nil {
			return err
		}
		r, err := askOne[report.Report](cmd.Context(), a, request{Op: opReport, Query: q.values})
		if err != nil {
			return err
		}
		if *asCSV {
			printUnread(&printer{out: a.stderr}, r)
			return sheet.WriteReport(cmd.OutOrStdout(), r)
		}
		return a.print(cmd, r, true, func(p *printer) { printReport(p, query.Filter, r) })
	}
	return command
}

func printReport(p *printer, filter report.Filter, r report.Report) {
	period := "up to " + r.To.Add(-time.Second).UTC().Format(time.DateOnly) // To itself is not in the period.
	if !r.From.IsZero() {
		period = "from " + r.From.UTC().Format(time.DateOnly) + strings.TrimPrefix(period, "up")
	}
	p.line("Bugs%s %s (UTC)", formatFilter(filter), period)
	p.line("")
	if t := r.Totals; t.Opened+t.Fixed+t.Accepted+t.FalsePositive+t.Open == 0 {
		p.line("No bug was open or settled in this period.")
	} else {
		printTotals(p, t)
		printGroups(p, r)
	}
	if r.UnreadHistories > 0 {
		p.line("")
	}
	printUnread(p, r)
}

func printUnread(p *printer, r report.Report) {
	if r.UnreadHistories > 0 {
		p.line("Not final: the history of %s is still unread.", plural(r.UnreadHistories, "settled finding"))
		p.line("Their dates are estimates, and their retests are missing, until later cycles end.")
	}
}

// formatFilter returns words to follow "bugs", with a space before them, or nothing.
func formatFilter(f report.Filter) (words string) {
	if f.Severity != model.Unknown {
		words = " of severity " + f.Severity.String()
		if f.Severity != model.Critical {
			words += " or worse"
		}
	}
	return words + formatPlace(f)
}

// formatPlace is formatFilter without the severity. Of a URL it gives only the host, since the rest may hold a password.
func formatPlace(f report.Filter) (words string) {
	for _, part := range [][2]string{{" on ", config.ASCIIHost(f.Target)}, {" in project ", f.Project}, {" in route ", f.Route}} {
		if part[1] != "" {
			words += part[0] + part[1]
		}
	}
	return words
}

func printTotals(p *printer, t report.Figures) {
	open := strconv.Itoa(t.Open)
	var severities []string
	for _, severity := range model.Severities {
		if n := t.OpenBySeverity[severity.String()]; n > 0 {
			severities = append(severities, fmt.Sprintf("%d %s", n, severity))
		}
	}
	if len(severities) > 0 {
		open += " (" + strings.Join(severities, ", ") + ")"
	}
	p.table(nil, [][]string{
		{"Opened", strconv.Itoa(t.Opened)},
		{"Fixed", strconv.Itoa(t.Fixed)},
		{"Accepted as a risk", strconv.Itoa(t.Accepted)},
		{"False positives", strconv.Itoa(t.FalsePositive)},
		{"Regressions", strconv.Itoa(t.Regressions)},
		{},
		{"Open at the end", open},
		{"Overdue at the end", strconv.Itoa(t.Overdue)},
		{},
		{"Days to fix, median", formatFigure(t.MedianDaysToFix, "")},
		{"Days to fix, 90% within", formatFigure(t.P90DaysToFix, "")},
		{"Fixed by the deadline", formatFigure(t.FixedWithinSLAPercent, "%")},
		{"Retests with a verdict", strconv.Itoa(t.Retests)},
		{"Retests passed", formatFigure(t.RetestPassPercent, "%")},
	})
}

// printGroups makes two tables, because one would not fit in 80 columns.
func printGroups(p *printer, r report.Report) {
	if len(r.Groups) == 0 {
		return
	}
	var counts, times [][]string
	for _, g := range r.Groups {
		row := []string{g.Name}
		for _, n := range []int{g.Opened, g.Fixed, g.Accepted, g.FalsePositive, g.Regressions, g.Open, g.Overdue} {
			row = append(row, strconv.Itoa(n))
		}
		counts = append(counts, row)
		times = append(times, []string{
			g.Name, formatFigure(g.MedianDaysToFix, ""), formatFigure(g.P90DaysToFix, ""), formatFigure(g.FixedWithinSLAPercent, "%"),
			strconv.Itoa(g.Retests), formatFigure(g.RetestPassPercent, "%"),
		})
	}
	name := []string{strings.ToUpper(r.By)}
	p.line("")
	p.table(slices.Concat(name, []string{"OPENED", "FIXED", "ACCEPTED", "FALSE", "REGRESSED", "OPEN", "OVERDUE"}), counts)
	p.line("")
	p.table(slices.Concat(name, []string{"MEDIAN DAYS", "90% WITHIN", "BY DEADLINE", "RETESTS", "PASSED"}), times)
}

// formatFigure writes a dash where there was nothing to count from.
func formatFigure(value *float64, unit string) string {
	if value == nil {
		return "-"
	}
	return strconv.FormatFloat(*value, 'f', -1, 64) + unit
}
