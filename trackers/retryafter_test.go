package trackers

import (
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryAfter(t *testing.T) {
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
		if wait, ok := RetryAfter(http.Header{"Date": {"Mon, 02 Mar 2026 12:00:00 GMT"}, "Retry-After": {c.value}}); wait != c.wait || ok != c.ok {
			t.Errorf("RetryAfter(%q) = %v, %t; want %v, %t", c.value, wait, ok, c.wait, c.ok)
		}
	}
}

func TestWithoutADateOurClockCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if wait, ok := RetryAfter(http.Header{"Retry-After": {time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)}}); wait != time.Minute || !ok {
			t.Errorf("got %v, %t", wait, ok)
		}
	})
}
