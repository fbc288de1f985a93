package cmd

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/spf13/cobra"
)

func newStateCommand(a *app) *cobra.Command {
	command := commandGroup("state", "Back up, restore or verify the state file",
		&cobra.Command{
			Use: "backup FILE", Short: "Write a consistent copy, also while run is up; - is standard output",
			Example: "  findingsync state backup /var/backups/findingsync.db", Args: argCount(1, 1), RunE: a.stateBackup,
		},
		&cobra.Command{
			Use: "restore FILE", Short: "Put a backup in the state file's place, keeping the file that it replaces",
			Long:    "Stop run first. The next cycle catches up from the markers, so nothing is done twice.",
			Example: "  findingsync state restore /var/backups/findingsync.db", Args: argCount(1, 1), RunE: a.stateRestore,
		},
		&cobra.Command{
			Use: "verify [FILE]", Short: "Check every page and record of the state file, or of a backup",
			Example: "  findingsync state verify", Args: argCount(0, 1), RunE: a.stateVerify,
		},
	)
	command.Example = "  findingsync state backup - | gzip > state.db.gz"
	return command
}

func (a *app) stateBackup(cmd *cobra.Command, args []string) error {
	if args[0] == "-" {
		if isTerminal(cmd.OutOrStdout()) {
			return usageError("a backup is binary; give a file name, or pipe it on")
		}
		return a.copyState(cmd.Context(), cmd.OutOrStdout())
	}
	if err := a.backUp(cmd.Context(), args[0]); err != nil {
		return err
	}
	return a.print(cmd, map[string]string{"backup": args[0]}, true, func(p *printer) {
		p.line("Backed up to %s. It holds findings' text: guard it as the state file.", args[0])
	})
}

func (a *app) copyState(ctx context.Context, to io.Writer) error {
	return ask(ctx, a, request{Op: opBackup}, func(chunk []byte) error {
		_, err := to.Write(chunk)
		return err
	})
}

func (a *app) backUp(ctx context.Context, path string) error {
	return writeWhole(a, path, func(file io.Writer) error { return a.copyState(ctx, file) })
}

func (a *app) stateRestore(cmd *cobra.Command, args []string) error {
	path, err := a.statePath()
	if err != nil {
		return err
	}
	if faults, err := verifyFile(args[0]); err != nil {
		return err
	} else if len(faults) > 0 {
		return fmt.Errorf("the backup %s is not sound, so nothing was restored: %s", args[0], faults[0])
	}
	kept, err := state.Restore(args[0], path)
	if err != nil {
		return err
	}
	chownToFolderOwner(path)
	return a.print(cmd, map[string]string{"state": path, "kept": kept}, true, func(p *printer) {
		p.line("Restored %s from %s.", path, args[0])
		if kept != "" {
			p.line("The file that it replaced is kept as %s.", kept)
		}
	})
}

func verifyFile(path string) ([]string, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	store, err := state.OpenCopy(path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return sync.Verify(store)
}

func (a *app) stateVerify(cmd *cobra.Command, args []string) (err error) {
	var faults []string
	if len(args) == 1 {
		faults, err = verifyFile(args[0])
	} else {
		faults, err = askOne[[]string](cmd.Context(), a, request{Op: opVerify})
	}
	if err != nil {
		return err
	}
	result := map[string]any{"ok": len(faults) == 0, "faults": append([]string{}, faults...)}
	return a.print(cmd, result, len(faults) == 0, func(p *printer) {
		if len(faults) == 0 {
			p.line("The state file is sound.")
			return
		}
		p.list("The state file is not sound:", faults)
		p.line("Restore a backup, or move the file away to have it rebuilt from the markers.")
	})
}
