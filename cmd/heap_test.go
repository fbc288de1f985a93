package cmd

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

// ranAlone runs a test again in a process of its own, unless this is that process. The collector's settings belong to the process.
func ranAlone(t *testing.T) bool {
	if os.Getenv("HEAP_TEST") != "" {
		return false
	}
	again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.timeout", "1m")
	again.Env = []string{"HEAP_TEST=1"}
	if out, err := again.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.2000s", err, out)
	}
	return true
}

// A few survivors keep whole pages in use, which the limit counts and no collection can free.
func TestAFragmentedHeapIsNotCollectedWithoutEnd(t *testing.T) {
	if ranAlone(t) {
		return
	}
	objects := make([][]byte, roomyMemory/1024*5/4)
	for i := range objects {
		objects[i] = make([]byte, 1024)
	}
	for i := range objects {
		if i%8 != 0 {
			objects[i] = nil
		}
	}
	runtime.GC()
	collectLessOften()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 2000 {
		objects[1] = make([]byte, 16<<10)
	}
	runtime.ReadMemStats(&after)
	if n := after.NumGC - before.NumGC; n > 10 {
		t.Errorf("32 MB of garbage beside %d MB in use took %d collections", before.HeapAlloc>>20, n)
	}
	runtime.KeepAlive(objects)
}

func TestTheMemoryLimitFollowsALargeHeap(t *testing.T) {
	if ranAlone(t) {
		return
	}
	collectUntil := func(reached func(limit int64) bool) {
		for !reached(debug.SetMemoryLimit(-1)) {
			runtime.GC()
			time.Sleep(time.Millisecond)
		}
	}
	collectLessOften()
	large := make([]byte, 2*roomyMemory)
	collectUntil(func(limit int64) bool { return limit >= 4*roomyMemory && limit < 5*roomyMemory })
	runtime.KeepAlive(large)
	collectUntil(func(limit int64) bool { return limit == roomyMemory })
}
