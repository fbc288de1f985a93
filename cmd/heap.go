package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyHeap is the size to which the heap may grow between collections, however little of it is in use.
const roomyHeap = 72 << 20

// collectLessOften sets GOGC after each collection, unless the user has set it. An import keeps little and discards
// much, so by default it would collect forty times for each thousand findings. A large heap keeps the default.
func collectLessOften() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var adjust func(struct{})
	adjust = func(none struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
		runtime.AddCleanup(new(*int), adjust, none) // The next collection frees this.
	}
	adjust(struct{}{})
}

// gcPercent returns the GOGC that lets a heap with so many bytes in use grow to roomyHeap. It is
// capped, since it also holds for a moment after the next collection, which may find far more in use.
func gcPercent(live uint64) int {
	return min(max(int(100*roomyHeap/max(live, 1<<20))-100, 100), 400)
}
