package cmd

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// roomyMemory is how much memory the runtime may take before it collects as often as it would by default.
const roomyMemory = 96 << 20

// collectLessOften tunes the garbage collector, unless the user has. An import keeps little and discards much, so by
// default it would collect thirty times for each thousand findings. The limit follows the heap, so a large one is not squeezed.
func collectLessOften() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(400)
	afterEachCollection(func() { debug.SetMemoryLimit(memoryLimit()) })
}

// memoryLimit leaves the heap room to grow by half at least. The runtime also counts against the limit what no collection
// frees: stacks, its own tables, and the gaps in pages that are partly in use. If those filled it, it would collect without end.
func memoryLimit() int64 {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	live, total, objects, free, released := size(0), size(1), size(2), size(3), size(4)
	overhead := total - objects - free - released
	return max(roomyMemory, 2*live, overhead+live*3/2)
}

// afterEachCollection calls do now, and after each collection.
func afterEachCollection(do func()) {
	do()
	runtime.AddCleanup(new(*int), afterEachCollection, do) // The next collection frees this.
}
