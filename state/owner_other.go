//go:build !linux

package state

import "os"

// claimName finds nobody, since only Linux has the lock that it needs. A process that has
// lost its file still sends nothing more, but its successor does not wait for its last write.
func claimName(*os.File, string) (contested bool) { return false }
