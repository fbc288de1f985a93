package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newGateCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "gate",
		Short: "Stop a release while serious bugs are unsettled",
		Long: `Asks whether a target, project or route has an unsettled bug of --severity or worse.
A bug whose fix is claimed does not block while it waits for its deployment or retest,
or the fix could never ship. The output has no titles, since many people read a pipeline's log.

Exit codes: 0 passed; 3 blocked; 1 it cannot tell; 2 wrong usage or config.`,
		Example: `  findingsync gate --target app.example.com
  findingsync gate --project Storefront --severity medium --overdue
  FINDINGSYNC_TOKEN=... findingsync gate --server https://sync.example:9785 --target app.example.com --junit gate.xml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError("gate takes only flags; name a host with --target HOST, or a project with --project NAME")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	q := newQueryFlags(command, "high")
	q.toggle("overdue", "block only for bugs past their deadline")
	q.toggle("strict", "block for claimed fixes too")
	q.text("max-age", "exit 1 if the platform was last read longer ago than this `DURATION` (default 1h)")
	junitFile := command.Flags().String("junit", "", "write a JUnit report to `FILE`, whatever the result")
	server := serverFlags(command)
	command.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("junit") && *junitFile == "" {
			return usageError("--junit is empty; name a file, such as gate.xml")
		}
		var g report.Gate
		query, err := params.Strictly(params.Gate, q.values)
		if err == nil {
			g, err = askGate(cmd.Context(), a, server, q.values)
		}
		if err != nil {
			g = report.Gate{Result: report.GateUnknown, Reason: err.Error(), Bugs: []report.GateBug{}}
		}
		// The file is written after a mistake too, so that an earlier run's pass never stands for this one.
		var fileErr error
		if *junitFile != "" {
			fileErr = writeJUnit(*junitFile, query, g, time.Now())
		}
		if isMisuse(err) {
			return errors.Join(err, fileErr)
		}
		return gateError(g, errors.Join(fileErr, a.print(cmd, g, true, func(p *printer) { printGate(p, query, g, time.Now()) })))
	}
	return command
}

func askGate(ctx context.Context, a *app, s *server, values url.Values) (report.Gate, error) {
	switch client, err := s.client(); {
	case err != nil:
		return report.Gate{}, err
	case client != nil:
		return client.Gate(ctx, values)
	}
	return askOne[report.Gate](ctx, a, request{Op: opGate, Query: values})
}

// gateError returns the error that gives a result its exit code. A failure to write the output fails a pass,
// but never turns a block into "cannot tell", which a pipeline may tolerate.
func gateError(g report.Gate, outputErr error) error {
	switch g.Result {
	case report.GatePassed:
		return outputErr
	case report.GateBlocked:
		return blocked{outputErr}
	}
	return errors.Join(errors.New(cannotTell(g)), outputErr)
}

func cannotTell(g report.Gate) string { return "the gate cannot tell: " + g.Reason }

// printGate prints nothing if the gate cannot tell, since that is an error.
func printGate(p *printer, q report.GateQuery, g report.Gate, now time.Time) {
	kind := "unsettled bug"
	if q.Overdue {
		kind = "overdue bug"
	}
	switch g.Result {
	case report.GatePassed:
		p.line("Passed: no %s%s blocks.", kind, formatFilter(q.Filter))
	case report.GateBlocked:
		p.line("Blocked by %s%s.", plural(g.Blocking, kind), formatFilter(q.Filter))
		var rows [][]string
		for _, b := range g.Bugs {
			name, links := ticketsOf(b)
			rows = append(rows, []string{name, b.Severity, formatDue(b.Due, b.Overdue, now), formatStanding(b.Status, b.Waiting), cmp.Or(links, "no ticket")})
		}
		p.line("")
		p.table([]string{"BUG", "SEVERITY", "DUE", "STATUS", "LINK"}, rows)
		if more := g.Blocking - len(g.Bugs); more > 0 {
			p.line("and %d more", more)
		}
		p.line("")
	default:
		return
	}
	if g.Claimed > 0 {
		p.line("Let through: %s whose fix is claimed and not yet retested. --strict blocks for those.", plural(g.Claimed, "bug"))
	}
	p.line("The platform was last read at %s.", formatMinute(g.PlatformRead))
}

// ticketsOf returns the keys of a bug's tickets, or its short id if it has none, and their links.
func ticketsOf(b report.GateBug) (name, links string) {
	for _, t := range b.Tickets {
		name, links = fmt.Sprint(name, " ", t.Key), fmt.Sprint(links, " ", t.URL)
	}
	return cmp.Or(strings.TrimSpace(name), shortID(b.ID)), strings.TrimSpace(links)
}
