package cmd

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sheet"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func newListCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "list",
		Short: "List the unsettled bugs, most urgent first",
		Long: `Lists a row per bug, however often it was reported: the overdue first, then by
severity, then by deadline. It reads only the state.`,
		Example: `  findingsync list
  findingsync list --project Storefront --severity high --due-within 7d
  findingsync list --waiting decision
  findingsync list --all --csv > bugs.csv`,
		Args: argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	q := newQueryFlags(command, "")
	q.toggle("all", "add the settled bugs")
	q.toggle("overdue", "only the bugs past their deadline")
	q.text("due-within", "only the bugs due within this `DURATION`, such as 7d, or overdue")
	q.text("waiting", "only the bugs that wait for `WHAT`: decision, verification, deployment or retest", report.Waits...)
	q.text("search", "only the bugs whose title has all the words of `TEXT`, or with that ticket or id")
	q.text("sort", "the `ORDER`: urgency (default), severity, due, found, last_seen or title", report.Orders...)
	q.text("limit", "only the first `N` bugs")
	asCSV := csvFlag(a, command, "print a sheet")
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		query, err := params.Strictly(params.Bugs, q.values)
		if err != nil {
			return err
		}
		list, err := askOne[bugList](cmd.Context(), a, request{Op: opList, Query: q.values})
		if err != nil {
			return err
		}
		if *asCSV {
			return sheet.Bugs.WriteAll(cmd.OutOrStdout(), list.Bugs)
		}
		return a.print(cmd, list.Bugs, true, func(p *printer) { printBugs(p, query, list, widthOf(p.out), time.Now()) })
	}
	return command
}

// widthOf returns how many columns a terminal has. Anything else has no limit.
func widthOf(stream any) int {
	if file, ok := stream.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return math.MaxInt
}

func printBugs(p *printer, q report.BugQuery, list bugList, width int, now time.Time) {
	if len(list.Bugs) == 0 {
		p.line("%s", noBugs(q))
		return
	}
	rows := [][]string{{"BUG", "SEVERITY", "DUE", "STATUS", "TARGET", "FINDINGS", "PROJECT", "TITLE"}}
	var findings, overdue int
	for _, b := range list.Bugs {
		name := shortID(b.ID)
		if len(b.Tickets) > 0 {
			name = b.Tickets[0].Key
		}
		if len(b.Tickets) > 1 {
			name += fmt.Sprintf(" +%d", len(b.Tickets)-1)
		}
		rows = append(rows, []string{
			name, b.Severity, formatDue(b.Due, b.Overdue, now), formatStanding(b.Status, b.Waiting),
			cmp.Or(b.Target, "-"), strconv.Itoa(b.Findings), cmp.Or(b.Project, "-"), b.Title,
		})
		if findings += b.Findings; b.Overdue {
			overdue++
		}
	}
	p.table(nil, terminal.Fit(rows, width, slices.Index(rows[0], "TARGET")))
	if list.Total > len(list.Bugs) {
		p.heading(fmt.Sprintf("The first %d of %s.", len(list.Bugs), plural(list.Total, "bug")))
	} else {
		p.heading(fmt.Sprintf("%s, from %s; %d overdue. `findingsync explain BUG` says more.", plural(list.Total, "bug"), plural(findings, "finding"), overdue))
	}
}

// noBugs says what an empty list means.
func noBugs(q report.BugQuery) string {
	narrowed := q.Filter != report.Filter{} || q.Overdue || q.DueWithin != nil || q.Waiting != "" || q.Search != ""
	switch {
	case narrowed && q.All:
		return "No bug matches these flags."
	case narrowed:
		return "No unsettled bug matches these flags."
	case q.All:
		return "No bugs are known. `findingsync status` says when the platform was last read."
	}
	return "No bug is unsettled. `findingsync list --all` adds the settled ones."
}

// shortID is enough of an id for explain.
func shortID(id string) string { return fmt.Sprintf("%.8s", id) }

func formatDue(due *string, overdue bool, now time.Time) string {
	if due == nil {
		return "-"
	}
	if day, err := time.Parse(time.DateOnly, *due); err == nil && overdue {
		return fmt.Sprintf("%dd overdue", max(1, now.Sub(day)/(24*time.Hour)))
	}
	return *due
}

var standingWords = map[string]string{
	report.WaitsDecision: "needs decision", report.WaitsVerification: "needs verification",
	report.WaitsDeployment: "awaits deployment", report.WaitsRetest: "awaits retest",
	string(model.Open): "open", string(model.InRetest): "in retest", string(model.Remediated): "fixed",
	string(model.AcceptedRisk): "accepted", string(model.FalsePositive): "false positive",
}

// formatStanding says what a bug waits for, or else its status.
func formatStanding(status, waiting string) string {
	return cmp.Or(standingWords[waiting], standingWords[status], status)
}
