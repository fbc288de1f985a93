package cmd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/spf13/cobra"
)

func newPlanCommand(a *app) *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "plan",
		Short: "Show what `once --full` would do, and change nothing",
		Long: `Reads the platform and the trackers, and lists every write that a full cycle would
make. It uses the config that it is given, also while run is up, so a change can be
tried before it is reloaded.`,
		Example: `  findingsync plan
  findingsync plan -c new.yaml --json | jq .totals`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
			defer cancel()
			return a.withScratchState(ctx, true, func(engine *sync.Engine) error {
				plan, err := engine.Plan(ctx)
				if err != nil {
					return err
				}
				return a.print(cmd, plan, plan.Failed == 0, func(p *printer) { p.plan(plan) })
			})
		},
	}
	timeoutFlag(command, &timeout)
	return command
}

// withScratchState runs work with this process's config on a temporary state: a copy of the real one, or an empty one.
func (a *app) withScratchState(ctx context.Context, copyState bool, work func(*sync.Engine) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "findingsync")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	snapshot := filepath.Join(folder, "state.db")
	var store *state.Store
	if copyState {
		if store, err = state.OpenCopy(cfg.State); errors.Is(err, state.ErrLocked) {
			err = a.backUp(ctx, snapshot)
		}
	}
	if store == nil && err == nil {
		store, err = state.OpenCopy(snapshot)
		_ = os.Remove(snapshot) // removed while open, so that a killed process leaves no copy behind
	}
	if err != nil {
		return err
	}
	defer store.Close()
	engine, err := a.engineWithProgress(cfg, store)
	if err != nil {
		return err
	}
	return work(engine)
}

func (p *printer) plan(plan report.Plan) {
	rows := make([][]string, len(plan.Actions))
	for i, a := range plan.Actions {
		what := strings.TrimSpace(a.Kind + " " + a.Status)
		rows[i] = []string{what, a.Reason, strings.TrimSpace(a.Tracker + " " + a.Into), a.Ticket, a.Finding, a.Severity, a.Title}
	}
	p.table([]string{"ACTION", "REASON", "WHERE", "TICKET", "FINDING", "SEVERITY", "TITLE"}, rows)
	if len(rows) > 0 {
		p.line("")
	}
	printMessages(p, plan.Messages)
	for _, a := range plan.Actions {
		if a.Detail != "" {
			p.line("%s, finding %s: %s", a.Ticket, a.Finding, a.Detail)
		}
	}
	for _, wait := range plan.Waiting {
		p.line("%s waits for %s.", wait.Ticket, wait.For)
	}
	p.summary(plan.Summary, "Nothing would be written.")
	p.line("This was a plan: nothing was changed.")
}
