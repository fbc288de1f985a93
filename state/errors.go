package state

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
)

// ErrLocked says that another process has the state file open.
var ErrLocked = errors.New("in use by another process")

var errForeign = errors.New("not a findingsync state file")

// damage says what is wrong in a file. It never quotes a key or a value.
type damage string

func (d damage) Error() string { return "damaged: " + string(d) }

func damagef(format string, args ...any) error { return damage(fmt.Sprintf(format, args...)) }

// newerFormat is the version of a file that a later release wrote.
type newerFormat uint64

func (n newerFormat) Error() string {
	return fmt.Sprintf("format %d is newer than this findingsync reads (%d)", uint64(n), formatVersion)
}

// explain adds the file's name and the remedy to an error, which may be nil.
func explain(path string, err error) error {
	var remedy string
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrLocked):
		remedy = "; stop that findingsync first, or give this one a state file of its own"
	case errors.Is(err, ErrReplaced):
		remedy = "; start findingsync again, which catches up from the tickets, and next time stop it before touching the file"
	case errors.Is(err, errForeign):
		remedy = "; point `state` in the config at another path, or, if this was the state file, run `findingsync state restore` with a backup"
	case errors.As(err, new(damage)):
		remedy = "; stop findingsync, then run `findingsync state restore` with a backup, or move the file away so that the state is rebuilt from the tickets"
	case errors.As(err, new(newerFormat)):
		remedy = "; upgrade findingsync, or run `findingsync state restore` with a backup from before the upgrade"
	case isFull(err):
		remedy = "; the disk is full, or a quota or file size limit is reached: make room, and work goes on"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		remedy = "; run as the user who owns it, or point `state` in the config at a folder that this user can write to"
	case errors.Is(err, syscall.EISDIR):
		remedy = "; `state` in the config must name a file, such as state.db in that folder"
	}
	return fmt.Errorf("state file %s: %w%s", path, err, remedy)
}

// isFull reports whether the disk is full. It compares text, because bbolt does not wrap the error when the file cannot grow.
func isFull(err error) bool {
	for _, errno := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), errno.Error()) {
			return true
		}
	}
	return false
}
