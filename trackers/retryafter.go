package trackers

import (
	"math"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that the value of a Retry-After header asks for.
// The value is a number of seconds, which may have a fraction, or an HTTP date;
// ok is false for anything else. A date is counted from now, so a date in the
// past gives a negative wait. To allow for a server whose clock is wrong, pass
// the time of the reply's Date header as now.
func RetryAfter(value string, now time.Time) (wait time.Duration, ok bool) {
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 {
		// The limit, 68 years, keeps the Duration from overflowing.
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)), true
	}
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now), true
	}
	return 0, false
}
