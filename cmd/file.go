package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// writeWhole fills a temporary file of mode 0600 and renames it, so that a failure leaves an older file at path intact.
func writeWhole(a *app, path string, fill func(io.Writer) error) error {
	statePath, err := a.statePath()
	if err != nil {
		return err
	}
	target, _ := os.Stat(path)
	if live, _ := os.Stat(statePath); os.SameFile(live, target) || target != nil && !target.Mode().IsRegular() {
		return usageError("%s is the state file itself, or no regular file; give another name", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".findingsync-draft")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(fill(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
