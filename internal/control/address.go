package control

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

const (
	// maxAddress is the longest address that a Unix socket has room for on every system.
	maxAddress = 100
	// maxName is the longest file name that still fits after its folder has been shortened.
	maxName = 48
)

// socketPath is the state file's path with .sock added. A long file name is replaced by its hash.
func socketPath(state string) string {
	if name := filepath.Base(state); len(name) > maxName {
		return filepath.Join(filepath.Dir(state), fmt.Sprintf("findingsync-%.8x.sock", sha256.Sum256([]byte(name))))
	}
	return state + ".sock"
}

// withAddress calls use with the socket's address. If its path is too long for one, the folder is reached
// through a shorter path.
func withAddress[T any](state string, use func(address string) (T, error)) (T, error) {
	address := socketPath(state)
	if len(address) > maxAddress {
		for _, shorten := range []func(string) (string, func(), error){byDescriptor, byLink} {
			if folder, release, err := shorten(filepath.Dir(address)); err == nil {
				defer release()
				return use(filepath.Join(folder, filepath.Base(address)))
			}
		}
	}
	return use(address)
}

// byDescriptor gives a folder a short path under /proc, which needs no writable directory.
func byDescriptor(folder string) (short string, release func(), err error) {
	file, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	short = fmt.Sprintf("/proc/self/fd/%d", file.Fd())
	if _, err := os.Stat(short); err != nil {
		_ = file.Close()
		return "", nil, err
	}
	return short, func() { _ = file.Close() }, nil
}

// byLink gives a folder a short path through a symbolic link, for systems without /proc. It uses /tmp
// because on macOS TMPDIR is itself too long.
func byLink(folder string) (short string, release func(), err error) {
	private, err := os.MkdirTemp("/tmp", "findingsync")
	if err != nil {
		return "", nil, err
	}
	short, release = filepath.Join(private, "s"), func() { _ = os.RemoveAll(private) }
	if err := os.Symlink(folder, short); err != nil {
		release()
		return "", nil, err
	}
	return short, release, nil
}
