package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// openLocked opens a file under the lock that bbolt uses: shared to read, exclusive to write.
func openLocked(path string, flag int) (*os.File, error) {
	how := syscall.LOCK_EX
	if flag == os.O_RDONLY {
		how = syscall.LOCK_SH
	}
	// Without O_NONBLOCK, a named pipe at the path would hang the call.
	file, err := os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := lock(file, how); err != nil {
		release(file)
		return nil, err
	}
	return file, nil
}

func lock(file *os.File, how int) error {
	held, err := file.Stat()
	switch {
	case err != nil:
		return err
	case held.IsDir():
		return syscall.EISDIR
	case !held.Mode().IsRegular():
		return errForeign
	}
	if err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrLocked
	} else if err != nil {
		return os.NewSyscallError("flock", err)
	}
	// A restore may have put another file at the path since this one was opened.
	if named, err := os.Stat(file.Name()); err != nil || !os.SameFile(held, named) {
		return ErrLocked
	}
	return nil
}

// release unlocks before it closes, because a child process that is just starting shares the descriptor.
func release(file *os.File) {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	_ = file.Close()
}

// tempFileBeside makes an empty file of mode 0600 that can later be given the name path.
func tempFileBeside(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".new-*")
}

// publish gives a file the name path, or fails with fs.ErrExist. The file keeps
// its old name too, except on volumes that have no hard links.
func publish(name, path string) error {
	err := os.Link(name, path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	return os.Rename(name, path)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems cannot sync a folder, and need not.
	if err := folder.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// copyOwner gives path the owner of a file, if the caller is root and so is able to.
func copyOwner(from *os.File, path string) error {
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && os.Geteuid() == 0 && owner.Uid != 0 {
		return os.Chown(path, int(owner.Uid), int(owner.Gid))
	}
	return nil
}
