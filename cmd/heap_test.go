package cmd

import "testing"

func TestOnlyASmallHeapIsCollectedLessOften(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 400, 10: 400, 18: 300, 24: 200, 36: 100, 4000: 100} {
		if got := gcPercent(megabytes << 20); got != want {
			t.Errorf("with %d MB in use, GOGC is %d; want %d", megabytes, got, want)
		}
	}
}
