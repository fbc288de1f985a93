package cmd

import (
	"strings"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newMergeCommand(a *app) *cobra.Command {
	var file string
	command := changeCommand(a, opMerge, printMerges, func(cmd *cobra.Command, args []string, r *request) (err error) {
		switch {
		case file == "" && len(args) == 2:
			r.Pairs = []linkfile.Pair{{From: args[0], Into: args[1]}}
		case file == "" || len(args) > 0:
			err = usageError("give the duplicate and the ticket that stays, or --csv FILE")
		default:
			r.Pairs, err = readList(cmd, file, linkfile.ReadPairs)
		}
		return err
	})
	command.Use = "merge FROM INTO | --csv FILE"
	command.Short = "Make two tickets one bug"
	command.Long = `FROM and INTO are tickets' keys or URLs, or findings on them. FROM is closed as a
duplicate. INTO takes its findings, their later repeats, the worst severity and the
earliest deadline. The bugs' tickets in other destinations are merged too.

A merge settles nothing and buys no retest. An open bug reopens a fixed one, needs a
decision on an accepted one, and takes back a claim. To undo a merge, use split.

--csv merges every row of a list. It has the columns ticket and same_as, as
"duplicates --csv" writes them, or from and into, or just two with no header.`
	command.Example = `  findingsync merge SEC-31 SEC-7
  findingsync merge --csv pairs.csv --dry-run`
	command.Flags().StringVar(&file, "csv", "", "a `FILE` with a pair in each row; - is standard input")
	return command
}

func printMerges(p *printer, result report.Changes) {
	for _, c := range result.Changes {
		for i, from := range c.From {
			p.line("%s %s merged into %s.", from, isOrWouldBe(result), c.To[i])
		}
		if c.Error != "" {
			p.line("%s: not done: %s", c.Finding, c.Error)
		} else if c.Note != "" {
			p.line("%s.", c.Note)
		}
	}
	if len(result.Changes) == 0 {
		p.line("The list has no pairs.")
	}
}

func isOrWouldBe(result report.Changes) string {
	if result.DryRun {
		return "would be"
	}
	return "is"
}

func newSplitCommand(a *app) *cobra.Command {
	command := changeCommand(a, opSplit, printSplits, func(_ *cobra.Command, args []string, r *request) error {
		r.Name = args[0]
		return nil
	})
	command.Use, command.Args = "split FINDING", argCount(1, 1)
	command.Short = "Give a finding a ticket of its own"
	command.Long = `Takes the finding off the ticket that it shares, in each destination, and keeps the
two apart until someone merges them. Later findings with its title follow it, and a
reworded finding takes its earlier repeats along too.

A ticket's first finding cannot be split off. "explain TICKET" lists the others.`
	command.Example = `  findingsync split 3fa9c1d2 --dry-run
  findingsync split 3fa9c1d2`
	return command
}

func printSplits(p *printer, result report.Changes) {
	for _, c := range result.Changes {
		if c.Error != "" {
			p.line("%s: not done: %s", c.Finding, c.Error)
			continue
		}
		p.line("Finding %s %s split off %s; %s.", c.Finding, isOrWouldBe(result), strings.Join(c.From, ", "), c.Note)
	}
}
