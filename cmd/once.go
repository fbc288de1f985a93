package cmd

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newOnceCommand(a *app) *cobra.Command {
	r := request{Op: opOnce}
	command := &cobra.Command{
		Use:   "once",
		Short: "Make one cycle, and print a summary",
		Long: `Makes one cycle that polls every destination. Work that pacing or the timeout
leaves over is counted as deferred. While run is up, that process makes the cycle.`,
		Example: `  findingsync once
  findingsync once --full --timeout 1h --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			summary, err := askOne[report.Summary](cmd.Context(), a, r)
			if err != nil {
				return err
			}
			return a.print(cmd, summary, summary.Failed == 0, func(p *printer) { p.summary(summary, "Nothing needed writing.") })
		},
	}
	command.Flags().BoolVar(&r.Full, "full", false, "re-read every session and ticket, and retry what is backing off")
	timeoutFlag(command, &r.Timeout)
	return command
}

func timeoutFlag(command *cobra.Command, timeout *time.Duration) {
	command.Flags().DurationVar(timeout, "timeout", 10*time.Minute, "stop after this `DURATION`, such as 90s or 1h")
	command.PreRunE = func(*cobra.Command, []string) error {
		if *timeout <= 0 {
			return usageError("--timeout must be longer than 0, as in 10m")
		}
		return nil
	}
}

func (p *printer) summary(s report.Summary, ifNothing string) {
	p.line("Read %s in %.1f s; %s new or changed.", plural(s.Sessions, "session"), s.Seconds, plural(s.Findings, "finding"))
	if len(s.Totals)+s.Failed+s.Deferred+len(s.PausedUntil) == 0 {
		p.line("%s", ifNothing)
	}
	for _, t := range s.Totals {
		p.line("  %s: %s", strings.TrimSpace(t.Tracker+" "+t.Into), formatCounts(t.Actions))
	}
	if len(s.Sent) > 0 {
		p.line("Messages sent: %s.", formatByChannel(s.Sent))
	}
	if len(s.Pending) > 0 {
		p.line("Messages that wait for another try: %s.", formatByChannel(s.Pending))
	}
	for _, name := range slices.Sorted(maps.Keys(s.PausedUntil)) {
		p.line("Rate limited: %s is skipped until %s, so work may be waiting there. Try again after that.", name, s.PausedUntil[name].UTC().Format("2006-01-02 15:04:05Z"))
	}
	if s.Deferred > 0 {
		p.line("Deferred to a later cycle: %d.", s.Deferred)
	}
	if len(s.Unrouted) > 0 {
		p.line("Without a ticket: %s. `findingsync export` lists them.", formatCounts(s.Unrouted))
	}
	if s.Attention > 0 {
		p.line("Needs attention: %d. See `findingsync status`.", s.Attention)
	}
	if s.Failed > 0 {
		p.heading(fmt.Sprintf("Failed (%d)", s.Failed))
	}
	for _, f := range s.Failures {
		p.problem(f.Subject, f.Detail, f.Remedy)
	}
}
