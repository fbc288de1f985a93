package jirasim

import (
	"net/http"
	"strconv"
	"time"
)

// window counts the use of a rate limit in one fixed period, such as the current minute.
type window struct {
	ends time.Time
	used int
}

func (s *Server) window(name string, period time.Duration) *window {
	w, at := s.windows[name], time.Now()
	if w == nil || !at.Before(w.ends) {
		w = &window{ends: at.Truncate(period).Add(period)}
		s.windows[name] = w
	}
	return w
}

// spend takes one unit of a limit, or returns the 429.
func (c *call) spend(w *window, limit int, reason string) reply {
	allowed := w.used < limit
	if allowed {
		w.used++
	}
	left := max(limit-w.used, 0)
	c.header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	c.header.Set("X-RateLimit-Remaining", strconv.Itoa(left))
	if left*5 < limit && !c.opt.DataCenter {
		c.header.Set("X-RateLimit-NearLimit", "true")
	}
	if allowed {
		return reply{}
	}
	c.header.Del("Retry-After")
	if !c.opt.NoRetryAfter {
		c.header.Set("Retry-After", strconv.Itoa(int((time.Until(w.ends)+time.Second-1)/time.Second)))
		if !c.opt.DataCenter {
			c.header.Set("X-RateLimit-Reset", w.ends.UTC().Format(pick(w.ends.Second() == 0, "2006-01-02T15:04Z", time.RFC3339)))
		}
	}
	if c.opt.DataCenter {
		return reply{http.StatusTooManyRequests, htmlPage("<html><body>Too Many Requests</body></html>")}
	}
	c.header.Set("RateLimit-Reason", reason)
	return c.fail(http.StatusTooManyRequests, "Rate limit exceeded.")
}

func (c *call) throttle(route *endpoint) reply {
	if limit := c.opt.RequestsPerMinute; limit > 0 && c.caller != "" {
		c.header.Set("X-RateLimit-FillRate", strconv.Itoa(limit))
		c.header.Set("X-RateLimit-Interval-Seconds", "60")
		c.header.Set("Retry-After", "0")
		return c.spend(c.window("account "+c.caller, time.Minute), limit, "jira-burst-based")
	}
	if c.opt.BurstLimits {
		limit := pick(route.method == "PUT" || route.method == "DELETE", 50, pick(route.path == "issue/*", 150, 100))
		if refusal := c.spend(c.window(route.method+route.path, time.Second), limit, "jira-burst-based"); refusal.failed() {
			return refusal
		}
	}
	if c.opt.HourlyPoints > 0 {
		reason := pick(c.opt.TenantQuota, "jira-quota-tenant-based", "jira-quota-global-based")
		return c.spend(c.window("points", time.Hour), c.opt.HourlyPoints, reason)
	}
	return reply{}
}

// chargePoints charges the hourly quota for what a request read. throttle has already charged one
// point for the request itself.
func (c *call) chargePoints() {
	if c.opt.HourlyPoints > 0 {
		c.window("points", time.Hour).used += c.points
	}
}

func (c *call) throttleIssue(is *issue) reply {
	if !c.opt.BurstLimits {
		return reply{}
	}
	const reason = "jira-per-issue-on-write"
	if refusal := c.spend(c.window("short "+is.id, 2*time.Second), 20, reason); refusal.failed() {
		return refusal
	}
	return c.spend(c.window("long "+is.id, 30*time.Second), 100, reason)
}
