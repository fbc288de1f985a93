package state

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenCopy opens a private copy of the state file, for a dry run. It skips fsync
// and is gone when it is closed or the process ends. An absent file gives an
// empty store; one that is open elsewhere gives [ErrLocked].
func OpenCopy(path string) (*Store, error) {
	original, err := openLocked(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return emptyCopy(path)
	}
	if err != nil {
		return nil, explain(path, err)
	}
	defer release(original)
	if _, err := inspect(original); err != nil {
		return nil, explain(path, err)
	}
	return filledCopy(path, func(w io.Writer) error {
		_, err := io.Copy(w, original)
		return err
	})
}

// Copy is like [OpenCopy], of a store that is open and may be in use.
func (s *Store) Copy() (*Store, error) { return filledCopy(s.path, s.snapshot) }

func emptyCopy(path string) (*Store, error) {
	file, err := unlinkedTempFile("")
	if err != nil {
		return nil, explain(path, err)
	}
	db, err := initialize(file, false)
	if err != nil {
		return nil, explain(path, err)
	}
	return &Store{db: db, file: file, path: path}, nil
}

func filledCopy(path string, fill func(io.Writer) error) (s *Store, err error) {
	// In a container the temporary folder is often small or read-only, while the state's is not.
	for _, folder := range []string{"", filepath.Dir(path)} {
		file, failure := unlinkedTempFile(folder)
		if failure == nil {
			if failure = fill(file); failure == nil {
				s = &Store{path: path}
				if err := s.attach(file, false); err != nil {
					return nil, explain(path, err)
				}
				return s, nil
			}
			release(file)
		}
		if err == nil {
			err = failure
		}
	}
	return nil, explain(path, err)
}

// unlinkedTempFile makes a file that lasts only as long as it is open.
func unlinkedTempFile(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "findingsync-scratch-*")
	if err != nil {
		return nil, fmt.Errorf("make a scratch copy (TMPDIR says where): %w", err)
	}
	if err := os.Remove(file.Name()); err != nil {
		release(file)
		return nil, err
	}
	return file, nil
}
