package state

// This file keeps to one process for a path, even if the file there is deleted or replaced.
// The lock on the state file cannot do that, since it stays with the file and not with its name.

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// ErrReplaced says that an open store is no longer the file at its path. It takes no more updates.
var ErrReplaced = errors.New("deleted or replaced while in use")

const (
	// handover is how long Open waits for a process that has lost its file to finish its writes in flight.
	handover      = 20 * time.Second
	handoverPause = 50 * time.Millisecond
)

// ownership is a store's hold on its path. A scratch copy has none.
type ownership struct {
	// folder holds the claim on the file's name, or is nil.
	folder *os.File
	// header is the file's header after this process's last commit.
	header meta
	lost   bool
}

// own claims the path of a state file whose lock the caller has. So any other process that claims it has lost its file, and is about to end.
func own(path string) (*ownership, error) {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return &ownership{}, nil //nolint:nilerr // A folder that cannot be listed can still hold the file.
	}
	for began := time.Now(); claimName(folder, filepath.Base(path)); time.Sleep(handoverPause) {
		if time.Since(began) >= handover {
			_ = folder.Close()
			return nil, ErrLocked
		}
	}
	return &ownership{folder: folder}, nil
}

// noteHeader remembers the header as this process has left it.
func (o *ownership) noteHeader(file *os.File) {
	if o != nil {
		o.header, _ = readMeta(file) // Damage is reported by the transaction that meets it.
	}
}

// end lets go of the path.
func (o *ownership) end() {
	if o != nil && o.folder != nil {
		_ = o.folder.Close()
	}
}

// StillInPlace fails with [ErrReplaced] once the file has been deleted, moved, or overwritten with another state file.
func (s *Store) StillInPlace() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.stillInPlace()
}

func (s *Store) stillInPlace() error {
	o := s.owner
	if o == nil {
		return nil
	}
	// A copy onto the file keeps its identity, but brings a sound header that this process did not write.
	header, err := readMeta(s.file)
	overwritten := err == nil && o.header != meta{} && header != o.header
	if o.lost = o.lost || overwritten || nameLost(s.file, s.path); o.lost {
		return explain(s.path, ErrReplaced)
	}
	return nil
}

// nameLost reports whether path is known to lead to another file, or to none.
func nameLost(file *os.File, path string) bool {
	named, err := os.Stat(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	held, err := file.Stat()
	return err == nil && !os.SameFile(held, named)
}
