package cmd

import (
	"io"

	"github.com/findingsync/findingsync/internal/evidence"
	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync"
	"github.com/spf13/cobra"
)

func newEvidenceCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "evidence --from DAY --to DAY FILE",
		Short: "Write a period's record for an auditor, as one printable HTML file",
		Long: `Writes the policy, the report, the accepted risks, and each bug with who settled it,
as they stood at the period's end. It has no proof of concept and no script. It reads
only the state. A FILE of - is standard output.`,
		Example: `  findingsync evidence --from 2026-10-01 --to 2026-12-31 q4.html
  findingsync evidence --from 2026-01-01 --to 2026-12-31 --project Storefront - > shop.html`,
		Args: argCount(1, 1),
	}
	q := newQueryFlags(command, "")
	q.text("from", "the first `DAY` (2026-10-01, in UTC), or an RFC 3339 time")
	q.text("to", "the last `DAY`, which is included, or an RFC 3339 time")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := params.Strictly(params.Report, q.values)
		switch {
		case err != nil:
			return err
		case query.From.IsZero() || query.Before.IsZero():
			return usageError("give the period's first and last day, as in --from 2026-10-01 --to 2026-12-31")
		case args[0] == "-" && a.json:
			return usageError("the document is HTML; give --json only with a file's name")
		}
		result := struct {
			File  string `json:"file"`
			Bugs  int    `json:"bugs"`
			Risks int    `json:"accepted_risks"`
		}{File: args[0]}
		write := func(out io.Writer) error {
			document := evidence.NewWriter(out, query, currentVersion())
			err := ask(cmd.Context(), a, request{Op: opEvidence, Query: q.values}, document.Write)
			if err == nil {
				result.Bugs, result.Risks, err = document.Finish()
			}
			return err
		}
		if args[0] == "-" {
			return write(cmd.OutOrStdout())
		}
		if err := writeWhole(a, args[0], write); err != nil {
			return err
		}
		return a.print(cmd, result, true, func(p *printer) {
			p.line("Wrote %s, with %s and %s.", result.File, plural(result.Bugs, "bug"), plural(result.Risks, "accepted risk"))
			p.line("It has titles and people's reasons: read it before you pass it on.")
		})
	}
	return command
}

func answerEvidence(engine *sync.Engine, r request, emit func(any) error) error {
	query, err := params.Report(r.Query)
	if err != nil {
		return err
	}
	return engine.Evidence(query, func(part report.EvidencePart) error { return emit(part) })
}
