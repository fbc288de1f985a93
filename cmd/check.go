package cmd

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync"
	"github.com/spf13/cobra"
)

func newCheckCommand(a *app) *cobra.Command {
	var offline bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Test the config, credentials, scopes, destinations and workflows",
		Long:  "Finds what would fail before it does, and says how to mend it. It writes nothing.",
		Example: `  findingsync check
  findingsync check --offline -c new.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withScratchState(cmd.Context(), !offline, func(engine *sync.Engine) error {
				result := engine.Check(cmd.Context(), offline)
				return a.print(cmd, result, result.OK, func(p *printer) { p.check(result) })
			})
		},
	}
	command.Flags().BoolVar(&offline, "offline", false, "test only the config, and make no request")
	return command
}

func (p *printer) check(result report.Check) {
	levels := map[string]int{}
	for _, r := range result.Results {
		levels[r.Level]++
		p.line("%-8s %s: %s", r.Level, r.Subject, r.Detail)
		if r.Remedy != "" {
			p.line("%-8s → %s", "", r.Remedy)
		}
	}
	p.line("")
	p.line("%d failure(s), %d warning(s).", levels[report.Fail], levels[report.Warn])
}
