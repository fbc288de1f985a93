package cmd

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

// The collector's settings belong to the process, so the test runs in one of its own.
func TestTheMemoryLimitFollowsALargeHeap(t *testing.T) {
	if os.Getenv("HEAP_TEST") == "" {
		again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.timeout", "1m")
		again.Env = []string{"HEAP_TEST=1"}
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.2000s", err, out)
		}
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
