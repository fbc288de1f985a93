package state

import (
	"hash/fnv"
	"os"

	"golang.org/x/sys/unix"
)

// claimName marks a name in a folder as in use until the folder is closed, and reports whether somebody
// else has marked it too. The mark is a lock on one byte of the folder, which deleting files cannot remove.
// A folder takes only shared locks, so others' are found by asking what would keep out an exclusive one.
func claimName(folder *os.File, name string) (contested bool) {
	sum := fnv.New32a()
	sum.Write([]byte(name))
	mark := unix.Flock_t{Type: unix.F_RDLCK, Start: int64(sum.Sum32()), Len: 1}
	if unix.FcntlFlock(folder.Fd(), unix.F_OFD_SETLK, &mark) != nil {
		return false // The file system has no such locks.
	}
	mark.Type = unix.F_WRLCK
	return unix.FcntlFlock(folder.Fd(), unix.F_OFD_GETLK, &mark) == nil && mark.Type != unix.F_UNLCK
}
