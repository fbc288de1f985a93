package trackers

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that a reply's Retry-After header asks for. Its value is a number of seconds,
// which may have a fraction, or an HTTP date; ok is false for anything else. Since the server's clock may
// differ from ours, a date is counted from the reply's Date, if it has one. A past date gives a negative wait.
func RetryAfter(header http.Header) (wait time.Duration, ok bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		// The limit, 68 years, keeps the Duration from overflowing.
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		return date.Sub(sent), true
	}
	return time.Until(date), true
}
