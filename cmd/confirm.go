package cmd

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newConfirmCommand(a *app) *cobra.Command {
	r := request{Op: opConfirm}
	reasons := []string{"account_changed", "findings_vanished", "project_renamed"}
	command := &cobra.Command{
		Use:   "confirm REASON",
		Short: "Say that a change on the platform is meant, and make a cycle",
		Long: `Answers what status lists under REASON. While run is up, that process does it.

  account_changed    Work with the key's new account. Findings that it lacks count as deleted.
  findings_vanished  The findings that vanished at once were deleted, and their tickets are told.
  project_renamed    Stop following renamed projects under the names that the config has.`,
		Example: `  findingsync confirm account_changed
  kubectl exec findingsync-main-0 -- findingsync confirm findings_vanished`,
		Args: argCount(1, 1), ValidArgs: reasons,
		RunE: func(cmd *cobra.Command, args []string) error {
			if r.Name = args[0]; !slices.Contains(reasons, r.Name) {
				return usageError("%q cannot be confirmed; give one of %s", r.Name, strings.Join(reasons, ", "))
			}
			summary, err := askOne[report.Summary](cmd.Context(), a, r)
			if err != nil {
				return err
			}
			return a.print(cmd, summary, summary.Failed == 0, func(p *printer) { p.summary(summary, "Nothing needed writing.") })
		},
	}
	timeoutFlag(command, &r.Timeout)
	return command
}
