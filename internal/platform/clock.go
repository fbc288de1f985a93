package platform

import (
	"net/http"
	"sync"
	"time"
)

// clock holds the lowest and highest possible offset of the platform's clock from the local one.
type clock struct {
	mu        sync.Mutex
	seen      bool
	low, high time.Duration
}

// observe narrows the bounds. A Date has whole seconds, and was stamped at some
// moment between sent and received.
func (c *clock) observe(header string, sent, received time.Time) {
	date, err := http.ParseTime(header)
	if err != nil {
		return
	}
	low, high := date.Sub(received), date.Add(time.Second-1).Sub(sent)
	c.mu.Lock()
	defer c.mu.Unlock()
	// A Date outside the bounds means that one of the clocks was set: start again.
	if c.seen && low <= c.high && high >= c.low {
		low, high = max(low, c.low), min(high, c.high)
	}
	c.seen, c.low, c.high = true, low, high
}
