package trackers

import (
	"math"
	"testing"
	"time"
)

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		value string
		wait  time.Duration
		ok    bool
	}{
		{"120", 2 * time.Minute, true},
		{"0", 0, true},
		{"1.5", 1500 * time.Millisecond, true},
		{"99999999999999999999", math.MaxInt32 * time.Second, true},
		{"Mon, 02 Mar 2026 12:00:30 GMT", 30 * time.Second, true},
		{"Monday, 02-Mar-26 12:00:30 GMT", 30 * time.Second, true},
		{"Mon, 02 Mar 2026 11:59:00 GMT", -time.Minute, true},
		{"", 0, false},
		{"-5", 0, false},
		{"NaN", 0, false},
		{"soon", 0, false},
	} {
		if wait, ok := RetryAfter(c.value, now); wait != c.wait || ok != c.ok {
			t.Errorf("RetryAfter(%q) = %v, %t; want %v, %t", c.value, wait, ok, c.wait, c.ok)
		}
	}
}
