package state

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Backup writes the store as it is now, while updates go on. The result is itself a state file.
func (s *Store) Backup(w io.Writer) error {
	if err := s.snapshot(w); err != nil {
		return fmt.Errorf("back up state file %s: %w", s.path, err)
	}
	return nil
}

func (s *Store) snapshot(w io.Writer) error {
	tx, err := s.begin(false)
	if err != nil {
		return err
	}
	_, err = tx.WriteTo(w)
	return errors.Join(err, tx.Rollback())
}

// Verify reads the whole file, while updates go on, and reports the first damage that it finds.
func (s *Store) Verify() error {
	// The transaction keeps the pages of the version that is inspected from being reused.
	s.writing.Lock()
	pin, err := s.begin(false)
	if err != nil {
		s.writing.Unlock()
		return explain(s.path, err)
	}
	defer pin.Rollback() //nolint:errcheck // It fails only on a transaction that has ended.
	im, err := inspect(s.file)
	s.writing.Unlock()
	if err == nil {
		err = im.verify()
	}
	return explain(s.path, err)
}

// Restore verifies a backup and puts a copy of it at path, in one step. The file
// that was there, sound or not, is kept under the name returned, which is empty if
// there was none. While a process has path open, it fails with [ErrLocked].
func Restore(backup, path string) (kept string, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	source, err := openVerified(backup)
	if err != nil {
		return "", fmt.Errorf("backup %s: %w; nothing was changed, so try another backup", backup, err)
	}
	draft, err := copyBeside(path, source)
	release(source)
	if err != nil {
		return "", explain(path, err)
	}
	defer os.Remove(draft)
	if kept, err = replace(path, draft); err == nil {
		err = syncFolder(filepath.Dir(path))
	}
	return kept, explain(path, err)
}

func openVerified(path string) (*os.File, error) {
	file, err := openLocked(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	im, err := inspect(file)
	if err == nil {
		err = im.verify()
	}
	if err != nil {
		release(file)
		return nil, err
	}
	return file, nil
}

func copyBeside(path string, source io.Reader) (name string, err error) {
	draft, err := tempFileBeside(path)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(draft, source)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		_ = os.Remove(draft.Name())
		return "", err
	}
	return draft.Name(), nil
}

func replace(path, draft string) (kept string, err error) {
	old, err := openLocked(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return "", publish(draft, path)
	}
	if err != nil {
		return "", err
	}
	defer release(old)
	// When root restores, the file must still be the service's own.
	if err := copyOwner(old, draft); err != nil {
		return "", err
	}
	stem := path + ".replaced-" + time.Now().UTC().Format("20060102T150405Z")
	kept = stem
	for n := 2; ; n++ {
		if err = publish(path, kept); !errors.Is(err, fs.ErrExist) {
			break
		}
		kept = fmt.Sprintf("%s-%d", stem, n)
	}
	if err != nil {
		return "", err
	}
	return kept, os.Rename(draft, path)
}
