package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyMemory is how much memory the runtime may take before it collects as often as it would by default.
const roomyMemory = 88 << 20

// collectLessOften tunes the garbage collector, unless the user has. An import keeps little and discards much, so by
// default it would collect thirty times for each thousand findings. The limit follows the heap, so a large one is not squeezed.
func collectLessOften() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(400)
	afterEachCollection(func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetMemoryLimit(max(roomyMemory, 2*int64(live[0].Value.Uint64())))
	})
}

// afterEachCollection calls do now, and after each collection.
func afterEachCollection(do func()) {
	do()
	runtime.AddCleanup(new(*int), afterEachCollection, do) // The next collection frees this.
}
