package cmd

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sheet"
	"github.com/spf13/cobra"
)

func newDuplicatesCommand(a *app) *cobra.Command {
	var asCSV *bool
	command := &cobra.Command{
		Use:   "duplicates",
		Short: "List the tickets that are likely to be one bug",
		Long: `Compares each ticket with the others of its project, target and destination, and lists
the likely pairs with the reason. It leaves out those that people have kept apart, and
those with nothing unsettled. It reads only the state, and changes nothing.`,
		Example: `  findingsync duplicates
  findingsync duplicates --csv > pairs.csv    # delete the rows that are two bugs, then:
  findingsync merge --csv pairs.csv`,
		Args: argCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			pairs, err := askOne[[]report.Duplicate](cmd.Context(), a, request{Op: opDuplicates})
			if err != nil {
				return err
			}
			if *asCSV {
				return duplicateSheet.WriteAll(cmd.OutOrStdout(), pairs)
			}
			return a.print(cmd, pairs, true, func(p *printer) { p.duplicates(pairs) })
		},
	}
	asCSV = csvFlag(a, command, "print a list to review in a spreadsheet, and to give to merge --csv")
	return command
}

var duplicateSheet = sheet.Layout[report.Duplicate]{
	Columns: []string{"ticket", "same_as", "reason", "match", "title", "same_as_title", "url", "same_as_url"},
	Row: func(d report.Duplicate) []string {
		return []string{d.Ticket, d.SameAs, d.Reason, d.Match, d.Title, d.SameAsTitle, d.URL, d.SameAsURL}
	},
}

func (p *printer) duplicates(pairs []report.Duplicate) {
	if len(pairs) == 0 {
		p.line("No two tickets look like one bug. If you know of a pair, run `findingsync merge FROM INTO`.")
		return
	}
	for _, d := range pairs {
		is := "is possibly"
		if d.Match == "same" {
			is = "is"
		}
		p.line("%s %s the same bug as %s: %s", d.Ticket, is, d.SameAs, d.Reason)
		p.table(nil, [][]string{{"", d.Ticket, d.Title}, {"", d.SameAs, d.SameAsTitle}})
		p.line("")
	}
	p.line("%s. Nothing was changed.", plural(len(pairs), "likely pair"))
	p.table(nil, [][]string{
		{"", "To merge one:", "findingsync merge " + pairs[0].Ticket + " " + pairs[0].SameAs},
		{"", "To merge many:", "findingsync duplicates --csv > pairs.csv, delete the wrong rows, and"},
		{"", "", "findingsync merge --csv pairs.csv"},
		{"", "To dismiss one:", "comment /not-duplicate on " + pairs[0].Ticket},
	})
}
