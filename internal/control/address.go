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
	// maxName leaves room for a short way to the folder.
	maxName = 48
)

// path is the state file's with .sock added. A long name gives way to its digest.
func path(state string) string {
	if name := filepath.Base(state); len(name) > maxName {
		return filepath.Join(filepath.Dir(state), fmt.Sprintf("findingsync-%.8x.sock", sha256.Sum256([]byte(name))))
	}
	return state + ".sock"
}

// at calls use with an address of the socket that is short enough.
func at[T any](state string, use func(address string) (T, error)) (T, error) {
	address := path(state)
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

// byDescriptor names a folder through /proc, which needs nothing writable.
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

// byLink names a folder by a link, for systems without /proc. On macOS, TMPDIR is itself too long.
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
