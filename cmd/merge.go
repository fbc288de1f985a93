package cmd

import (
	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newMergeCommand(a *app) *cobra.Command {
	command := changeCommand(a, opMerge, func(_ *cobra.Command, args []string, r *request) error {
		r.Pairs = []linkfile.Pair{{From: args[0], Into: args[1]}}
		return nil
	})
	command.Use, command.Args = "merge FROM INTO", argCount(2, 2)
	command.Short = "Make two tickets one bug"
	command.Long = `FROM and INTO are tickets, or findings on them. FROM is closed as a duplicate, and
its findings and their later repeats go to INTO. A merge settles nothing.`
	command.Example = "  findingsync merge SEC-31 SEC-7"
	return command
}

func newSplitCommand(a *app) *cobra.Command {
	command := changeCommand(a, opSplit, func(_ *cobra.Command, args []string, r *request) error {
		r.Name = args[0]
		return nil
	})
	command.Use, command.Args = "split FINDING", argCount(1, 1)
	command.Short = "Give a finding a ticket of its own"
	command.Long = "Takes the finding off the ticket that it shares, and keeps the two apart for good.\nLater findings in its wording follow it."
	command.Example = "  findingsync split 3fa9c1d2"
	return command
}

func newDuplicatesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "duplicates",
		Short: "List the tickets that are likely to be one bug",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			pairs, err := askOne[[]report.Duplicate](cmd.Context(), a, request{Op: opDuplicates})
			if err != nil {
				return err
			}
			return a.print(cmd, pairs, true, func(p *printer) { p.duplicates(pairs) })
		},
	}
}

func (p *printer) duplicates(pairs []report.Duplicate) {
	rows := make([][]string, len(pairs))
	for i, pair := range pairs {
		rows[i] = []string{pair.Ticket, pair.SameAs, pair.Match, pair.Reason}
	}
	p.table([]string{"TICKET", "SAME AS", "MATCH", "REASON"}, rows)
}
