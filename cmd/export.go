package cmd

import (
	"bufio"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sheet"
	"github.com/spf13/cobra"
)

func newExportCommand(a *app) *cobra.Command {
	var events bool
	var from, to string
	command := &cobra.Command{
		Use:   "export",
		Short: "Write all findings, or the audit trail, as CSV or JSON",
		Long: `Writes a row per finding, those without a ticket included, so that totals agree
with the platform's. With --events it writes the audit trail instead.`,
		Example: `  findingsync export > findings.csv
  findingsync export --json | jq '.[] | select(.no_ticket == "before_import_since")'
  findingsync export --events --from 2026-10-01 --to 2026-12-31 > audit.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !events {
				if from+to != "" {
					return usageError("--from and --to go with --events")
				}
				return export(cmd, a, request{Op: opFindings}, findingColumns, findingRow)
			}
			r := request{Op: opEvents}
			if r.From, err = parseTimeFlag("--from", from, 0); err != nil {
				return err
			}
			if r.Before, err = parseTimeFlag("--to", to, 24*time.Hour); err != nil {
				return err
			}
			if !r.Before.IsZero() && !r.From.Before(r.Before) {
				return usageError("--from must lie before --to")
			}
			return export(cmd, a, r, eventColumns, eventRow)
		},
	}
	command.Flags().BoolVar(&events, "events", false, "write the audit trail")
	command.Flags().StringVar(&from, "from", "", "the first `DAY` (2026-10-01, in UTC), or an RFC 3339 time")
	command.Flags().StringVar(&to, "to", "", "the last `DAY`, which is included, or an RFC 3339 time")
	return command
}

// parseTimeFlag reads an RFC 3339 time, or a date, to which it adds timeOfDay. Empty text gives the zero time.
func parseTimeFlag(flag, text string, timeOfDay time.Duration) (time.Time, error) {
	moment, isDay, err := params.DayOrTime(flag, text)
	switch {
	case err != nil:
		return moment, misuse{err}
	case isDay:
		return moment.Add(timeOfDay), nil
	}
	return moment, nil
}

// export streams a request's results. Nothing is written before the request has been accepted.
func export[T any](cmd *cobra.Command, a *app, r request, columns []string, row func(T) []string) error {
	if !a.json {
		rows := sheet.Layout[T]{Columns: columns, Row: row}.NewWriter(cmd.OutOrStdout())
		if err := ask(cmd.Context(), a, r, rows.Write); err != nil {
			return err
		}
		return rows.Flush()
	}
	out, separator := bufio.NewWriter(cmd.OutOrStdout()), "[\n"
	err := ask(cmd.Context(), a, r, func(item T) error {
		text, err := json.Marshal(item)
		_, _ = out.WriteString(separator + terminalSafeJSON(text)) // out.Flush reports a failure below
		separator = ",\n"
		return err
	})
	if err != nil {
		return err
	}
	if separator == ",\n" {
		_, _ = out.WriteString("\n]\n")
	} else {
		_, _ = out.WriteString("[]\n")
	}
	return out.Flush()
}

var findingColumns = []string{"finding", "title", "status", "severity", "score", "project", "target", "session", "found", "due", "overdue", "gone", "ticket", "ticket_state", "url", "no_ticket", "bug"}

func findingRow(f report.Finding) []string {
	var keys, states, urls []string
	for _, t := range f.Tickets {
		keys, states, urls = append(keys, t.Key), append(states, t.State), append(urls, t.URL)
	}
	score := ""
	if f.Score > 0 {
		score = strconv.FormatFloat(f.Score, 'f', 1, 64)
	}
	return []string{
		f.ID, f.Title, f.Status, f.Severity, score, f.Project, f.Target, f.Session, sheet.Time(f.Found), f.Due,
		strconv.FormatBool(f.Overdue), strconv.FormatBool(f.Gone),
		strings.Join(keys, " "), strings.Join(states, " "), strings.Join(urls, " "), f.NoTicket, f.Bug,
	}
}

var eventColumns = []string{"at", "event", "reason", "actor", "basis", "status", "finding", "ticket", "session", "detail", "other_tickets"}

func eventRow(e report.Event) []string {
	return []string{sheet.Time(e.At), e.Event, e.Reason, e.Actor, e.Basis, e.Status, e.Finding, e.Ticket, e.Session, e.Detail, strings.Join(e.OtherTickets, " ")}
}
