package cmd

import (
	"context"
	"strings"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

// byOperator is who the audit trail says has reported a deployment with this command.
const byOperator = "operator"

func newDeployedCommand(a *app) *cobra.Command {
	r := request{Op: opDeployed}
	var remote *server
	command := &cobra.Command{
		Use:   "deployed TARGET",
		Short: "Say that a host is deployed, so that the fixes claimed before now are retested",
		Long: `Releases the claims that wait for TARGET under retest.after: deploy, and makes a cycle.
TARGET is a host or a URL, of which only the host counts. While run is up, that process does it.

The deployment is recorded even if the platform or a tracker is down, and a later cycle acts on it.`,
		Example: `  findingsync deployed app.example.com
  findingsync deployed https://app.example.com/ --version 2.4.1 --json
  FINDINGSYNC_TOKEN=... findingsync deployed app.example.com --server https://sync.example:9785`,
		Args: argCount(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Name = args[0]
			if _, _, err := params.Deployment(r.Name, r.Version); err != nil {
				return misuse{err}
			}
			d, err := askDeployed(cmd.Context(), a, remote, r)
			if err != nil {
				return err
			}
			return a.print(cmd, d, true, func(p *printer) {
				p.line("Recorded the deployment of %s. It released %s.", strings.TrimSpace(d.Target+" "+d.Version), plural(d.Released, "claim"))
				if d.Warning != "" {
					p.line("Warning: %s.", d.Warning)
				}
			})
		},
	}
	command.Flags().StringVar(&r.Version, "version", "", "the `VERSION` that was deployed, which the tickets show")
	timeoutFlag(command, &r.Timeout)
	remote = serverFlags(command)
	return command
}

func askDeployed(ctx context.Context, a *app, s *server, r request) (report.Deployment, error) {
	switch client, err := s.client(); {
	case err != nil:
		return report.Deployment{}, err
	case client != nil:
		ctx, cancel := context.WithTimeout(ctx, r.Timeout)
		defer cancel()
		return client.Deployed(ctx, r.Name, r.Version)
	}
	return askOne[report.Deployment](ctx, a, r)
}
