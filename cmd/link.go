package cmd

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newLinkCommand(a *app) *cobra.Command {
	var file string
	command := changeCommand(a, opLink, (*printer).changes, func(cmd *cobra.Command, args []string, r *request) (err error) {
		switch {
		case file == "" && len(args) == 2:
			r.Rows = []linkfile.Row{{Finding: args[0], Ticket: args[1]}}
		case file == "" || len(args) > 0:
			err = usageError("give a finding and a ticket, or --csv FILE")
		default:
			r.Rows, err = readList(cmd, file, linkfile.Read)
		}
		return err
	})
	command.Use = "link FINDING TICKET | --csv FILE"
	command.Short = "Put findings on tickets that exist already"
	command.Long = `Adds a comment that ties the finding to the ticket, so that it gets no new one.
The ticket's text stays as it is, and an old close starts no retest.
Link before the first import, or with the route on hold.`
	command.Example = `  findingsync link 3fa9c1d2-7b1e-4c55-9d0a-0f6e2a8b4c11 SEC-31
  findingsync link --csv old-tickets.csv --dry-run`
	command.Flags().StringVar(&file, "csv", "", "a `FILE` with a finding's id and a ticket's key or URL in each row; - is standard input")
	return command
}

// readList reads the file that --csv names.
func readList[T any](cmd *cobra.Command, name string, read func(io.Reader) ([]T, error)) ([]T, error) {
	in := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, misuse{err}
		}
		defer file.Close()
		in = file
	}
	rows, err := read(in)
	if err != nil {
		return nil, usageError("%s: %w", name, err)
	}
	return rows, nil
}

func newUnlinkCommand(a *app) *cobra.Command {
	command := changeCommand(a, opUnlink, (*printer).changes, func(_ *cobra.Command, args []string, r *request) error {
		r.Name = args[0]
		if len(args) > 1 {
			r.Ticket = args[1]
		}
		return nil
	})
	command.Use, command.Args = "unlink FINDING [TICKET]", argCount(1, 2)
	command.Short = "Take a finding off its tickets, or off one"
	command.Long = "Adds a comment that says so, and leaves the ticket open or closed as it is.\nAn unsettled finding is then routed again."
	command.Example = "  findingsync unlink 3fa9c1d2 SEC-31"
	return command
}

func newRefileCommand(a *app) *cobra.Command {
	var route string
	command := changeCommand(a, opRefile, (*printer).changes, func(_ *cobra.Command, args []string, r *request) error {
		r.Route, r.Name = route, strings.Join(args, "")
		if (r.Route == "") == (r.Name == "") {
			return usageError("give a finding, or --route NAME")
		}
		return nil
	})
	command.Use, command.Args = "refile FINDING | --route NAME", argCount(0, 1)
	command.Short = "Give findings the tickets that today's routes would give them"
	command.Long = `Files a ticket wherever the routes now want one, also in place of a deleted one,
and closes the tickets that were filed anywhere else. It ends with a cycle.`
	command.Example = `  findingsync refile 3fa9c1d2
  findingsync refile --route storefront --dry-run`
	command.Flags().StringVar(&route, "route", "", "all unsettled findings that the route with this `NAME` matches, or has filed")
	return command
}

// changeCommand makes a command that changes which tickets findings are on.
func changeCommand(a *app, op string, show func(*printer, report.Changes), fill func(*cobra.Command, []string, *request) error) *cobra.Command {
	r := request{Op: op}
	command := &cobra.Command{RunE: func(cmd *cobra.Command, args []string) error {
		if err := fill(cmd, args, &r); err != nil {
			return err
		}
		result, err := askOne[report.Changes](cmd.Context(), a, r)
		if err != nil {
			return err
		}
		failed := slices.ContainsFunc(result.Changes, func(c report.Change) bool { return c.Error != "" }) || result.Cycle != nil && result.Cycle.Failed > 0
		return a.print(cmd, result, !failed, func(p *printer) {
			show(p, result)
			allRefused := failed && !slices.ContainsFunc(result.Changes, func(c report.Change) bool { return c.Error == "" })
			switch {
			case result.DryRun:
				p.line("This was a dry run: nothing was changed.")
			case allRefused && len(result.Cycle.Totals)+result.Cycle.Failed == 0:
				// The cycle's "deferred" would read as if the command were still to be carried out.
				p.line("Nothing was changed.")
			default:
				p.summary(*result.Cycle, "Nothing needed writing.")
			}
		})
	}}
	command.Flags().BoolVar(&r.DryRun, "dry-run", false, "show what would happen, and change nothing")
	timeoutFlag(command, &r.Timeout)
	return command
}

func (p *printer) changes(result report.Changes) {
	for _, c := range result.Changes {
		var parts []string
		for _, part := range [][2]string{{"leaves ", strings.Join(c.From, ", ")}, {"goes to ", strings.Join(c.To, ", ")}, {"", c.Note}} {
			if part[1] != "" {
				parts = append(parts, part[0]+part[1])
			}
		}
		if c.Error != "" {
			parts = []string{"not done: " + c.Error}
		}
		p.line("%s: %s", c.Finding, strings.Join(parts, "; "))
	}
	if len(result.Changes) == 0 {
		p.line("Every finding is where the routes want it.")
	}
}
