// Package cmd is the findingsync command line. A program with adapters of its
// own passes them to Main, beside or instead of the built-in ones.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/findingsync/findingsync/trackers"
	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitBlocked = 3
)

// Main runs the command line with the given types of tracker, and exits the process.
func Main(adapters ...trackers.Adapter) {
	collectLessOften()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr, adapters))
}

// errReported gives exit code 1 with no further message, for a command whose output already says what failed.
var errReported = errors.New("failures have been reported")

// blocked gives exit code 3, for a gate whose output lists the bugs. It may carry a failure to write that output.
type blocked struct{ outputErr error }

func (b blocked) Error() string { return fmt.Sprint("the gate is blocked; ", b.outputErr) }

// misuse marks an error in the command line or the config, which gives exit code 2.
type misuse struct{ error }

func usageError(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, adapters []trackers.Adapter) int {
	a := &app{adapters: adapters, stderr: stderr}
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	a.progress.clear()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, blocked{}):
		return exitBlocked
	case errors.Is(err, errReported):
		return exitFailed
	case !a.started:
		err = usageError("%w\nSee `%s --help`.", err, command.CommandPath())
	}
	fmt.Fprintln(stderr, "findingsync:", terminal.CleanText(err.Error()))
	switch {
	case isMisuse(err):
		return exitUsage
	case errors.As(err, new(blocked)):
		return exitBlocked
	}
	return exitFailed
}

func isMisuse(err error) bool {
	return errors.As(err, new(misuse)) || errors.As(err, new(report.BadQuery))
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "findingsync",
		Short: "Keep pentest findings and tickets in step, and have every fix retested",
		Long: `findingsync polls a pentest platform and keeps one ticket per bug in your trackers.
When a ticket is closed it has the fix retested, then confirms the close or reopens
the ticket with the evidence.

Exit codes: 0 done, or only waiting; 1 something failed; 2 wrong usage or config;
3 blocked by gate.`,
		Example: `  findingsync demo     # see it work, with no account
  findingsync init     # write a config
  findingsync check    # test it
  findingsync plan     # see what would happen
  findingsync run      # keep it happening`,
		Version: currentVersion(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			if cmd.Name() == "demo" && a.logLevel == "" {
				a.logLevel = "warn" // the demo's own output already describes each write
			}
			return a.start(cmd)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.configFlag, "config", "c", "", "config `FILE` (default $FINDINGSYNC_CONFIG, ./config.yaml, /etc/findingsync/config.yaml)")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.StringVar(&a.logLevel, "log-level", "", "debug, info, warn or error (default info; warn for a short command on a terminal)")
	flags.StringVar(&a.logFormat, "log-format", "", "text or json (default text on a terminal, else json)")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml") // fails only for an unknown flag
	for flag, values := range map[string][]string{"log-level": {"debug", "info", "warn", "error"}, "log-format": {"text", "json"}} {
		_ = root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	root.AddCommand(
		newDemoCommand(a), newInitCommand(a),
		newRunCommand(a), newOnceCommand(a), newPlanCommand(a), newCheckCommand(a), newDeployedCommand(a),
		newListCommand(a), newReportCommand(a), newGateCommand(a), newEvidenceCommand(a),
		newStatusCommand(a), newExplainCommand(a), newExportCommand(a),
		newLinkCommand(a), newUnlinkCommand(a), newRefileCommand(a), newDuplicatesCommand(a), newMergeCommand(a), newSplitCommand(a), newConfirmCommand(a),
		newNotifyCommand(a), newStateCommand(a), newPlatformCommand(a), newVersionCommand(a),
	)
	return root
}

// commandGroup makes a command that only holds others.
func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: name, Short: short, Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError("unknown command %q; see %s --help", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		},
	}
	group.AddCommand(commands...)
	return group
}
