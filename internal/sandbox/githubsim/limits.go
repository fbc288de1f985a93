package githubsim

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	maxInFlight      = 100
	pointsPerMinute  = 900
	contentPerMinute = 80
	contentPerHour   = 500

	primaryText   = "API rate limit exceeded."
	secondaryText = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	contentText   = "You have exceeded a secondary rate limit and have been temporarily blocked from content creation. Please retry your request again later."
	primaryDocs   = "https://docs.github.com/rest/overview/rate-limits-for-the-rest-api"
	secondaryDocs = primaryDocs + "#about-secondary-rate-limits"
)

// usage is how much of its rate limits one account has used.
type usage struct {
	used    int
	reset   time.Time
	points  map[*route]window
	content window
	// graphQL has the points of that API's own quota.
	graphQL struct {
		used  int
		reset time.Time
	}
}

// window is a sliding rate limit. It holds the time at which each unit was spent, oldest first.
type window []time.Time

// wait returns how long a request that costs so many units must wait, if at most limit units are allowed in any span.
func (w window) wait(now time.Time, span time.Duration, limit, cost int) time.Duration {
	if blocking := len(w) + cost - limit - 1; blocking >= 0 {
		return w[blocking].Add(span).Sub(now)
	}
	return 0
}

func (w window) spend(now time.Time, limit, cost int) window {
	for range cost {
		w = append(w, now)
	}
	return w[max(0, len(w)-limit):]
}

// Limited returns how many requests were refused for a rate limit.
func (s *Server) Limited() int {
	defer s.lock()()
	return s.limited
}

// quota returns the caller's usage in the current hour, and its primary limit.
func (c *call) quota() (*usage, int) {
	u, limit := &c.anonymous, 60
	switch {
	case c.app != nil:
		u, limit = &c.app.usage, 5000
	case c.user != nil && c.user.app != nil:
		u, limit = &c.user.usage, min(12500, 5000+50*max(0, len(c.reposByID)-20))
	case c.user != nil:
		u, limit = &c.user.usage, 5000
	}
	if !c.now.Before(u.reset) {
		u.used, u.reset = 0, c.now.Add(time.Hour).Truncate(time.Second)
	}
	return u, limit
}

func (c *call) points() int {
	if c.writes() {
		return 5
	}
	return 1
}

func (c *call) createsContent() bool {
	return c.repo != nil && (c.req.Method == http.MethodPost || (c.writes() && c.opts.EditsCreateContent))
}

func (c *call) checkLimits(r *route) reply {
	if !c.opts.EnforceLimits {
		return reply{}
	}
	status := http.StatusForbidden
	if c.opts.LimitsAnswer429 {
		status = http.StatusTooManyRequests
	}
	u, limit := c.quota()
	if u.used >= limit && r != rateRoute {
		return reply{status, object{"message": primaryText, "documentation_url": primaryDocs, "status": strconv.Itoa(status)}}
	}
	text, wait := secondaryText, u.points[r].wait(c.now, time.Minute, pointsPerMinute, c.points())
	if c.inFlight.Load() > maxInFlight {
		wait = time.Minute
	}
	if wait <= 0 && c.createsContent() {
		text = contentText
		wait = max(u.content.wait(c.now, time.Minute, contentPerMinute, 1), u.content.wait(c.now, time.Hour, contentPerHour, 1))
	}
	if wait <= 0 {
		return reply{}
	}
	if !c.opts.NoRetryAfter {
		c.header.Set("Retry-After", seconds(wait))
	}
	return reply{status, object{"message": text, "documentation_url": secondaryDocs, "status": strconv.Itoa(status)}}
}

func seconds(d time.Duration) string { return strconv.Itoa(int((d + time.Second - 1) / time.Second)) }

// charge counts a request against the rate limits. Without EnforceLimits it counts nothing, because
// the headers would make a client wait for a limit that is not enforced.
func (c *call) charge(r *route, status int) {
	if !c.opts.EnforceLimits {
		return
	}
	u, _ := c.quota()
	if status != http.StatusNotModified && r != rateRoute {
		u.used++
	}
	if status != http.StatusNotModified || !c.opts.Free304 {
		if u.points == nil {
			u.points = map[*route]window{}
		}
		u.points[r] = u.points[r].spend(c.now, pointsPerMinute, c.points())
	}
	if c.createsContent() {
		u.content = u.content.spend(c.now, contentPerHour, 1)
	}
}

func (c *call) reportsLimits() bool { return c.opts.Prefix == "" || c.opts.EnforceLimits }

func (c *call) rateHeaders() {
	if c.reportsLimits() {
		u, limit := c.quota()
		setRateHeaders(c.header, limit, u.used, u.reset)
	}
}

func setRateHeaders(h http.Header, limit, used int, reset time.Time) {
	h.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	h.Set("X-RateLimit-Remaining", strconv.Itoa(limit-used))
	h.Set("X-RateLimit-Used", strconv.Itoa(used))
	h.Set("X-RateLimit-Reset", strconv.FormatInt(reset.Unix(), 10))
	h.Set("X-RateLimit-Resource", "core")
}

func (c *call) getRateLimit() reply {
	if !c.reportsLimits() {
		return fail(http.StatusNotFound, "Rate limiting is not enabled.")
	}
	u, limit := c.quota()
	core := object{"limit": limit, "used": u.used, "remaining": limit - u.used, "reset": u.reset.Unix()}
	body := object{"resources": object{"core": core}}
	if c.version() == oldVersion {
		body["rate"] = core
	}
	return ok(body)
}

func refusal(status int, message, docs string, header ...string) sandbox.Fault {
	body := fmt.Sprintf(`{"message":%q,"documentation_url":%q,"status":"%d"}`, message, docs, status)
	return sandbox.Answer(status, body, append(header, "Content-Type", "application/json; charset=utf-8")...)
}

func withQuota(used int, reset time.Duration, fault sandbox.Fault) sandbox.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		setRateHeaders(w.Header(), 5000, used, time.Now().Add(reset))
		fault(w, r, next)
	}
}

// PrimaryLimit answers 403 or 429 with no quota left until reset has passed.
func PrimaryLimit(status int, reset time.Duration) sandbox.Fault {
	return withQuota(5000, reset, refusal(status, primaryText, primaryDocs))
}

// SecondaryLimit answers 403 or 429 with Retry-After.
func SecondaryLimit(status int, wait time.Duration) sandbox.Fault {
	return refusal(status, secondaryText, secondaryDocs, "Retry-After", seconds(wait))
}

// SecondaryLimitWithQuota answers 403 without Retry-After. Its headers describe the primary limit,
// which has quota left, so their reset time says nothing about how long to wait.
func SecondaryLimitWithQuota(reset time.Duration) sandbox.Fault {
	return withQuota(100, reset, SecondaryLimitBare())
}

// SecondaryLimitBare answers 403 with no header about any limit.
func SecondaryLimitBare() sandbox.Fault {
	return refusal(http.StatusForbidden, contentText, secondaryDocs)
}

// RetryAfterOnly answers 403 with a Retry-After header, and no other sign of a rate limit.
func RetryAfterOnly(wait time.Duration) sandbox.Fault {
	return refusal(http.StatusForbidden, "Forbidden", "https://docs.github.com/rest", "Retry-After", seconds(wait))
}

// LastOfQuota lets the request through and reports no quota left until reset has passed.
func LastOfQuota(reset time.Duration) sandbox.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(noQuotaWriter{w, time.Now().Add(reset)}, r)
	}
}

type noQuotaWriter struct {
	http.ResponseWriter
	reset time.Time
}

func (e noQuotaWriter) WriteHeader(status int) {
	setRateHeaders(e.Header(), 5000, 5000, e.reset)
	e.ResponseWriter.WriteHeader(status)
}
