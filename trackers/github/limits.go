package github

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// maxReserve is how many requests of the hourly quota are left unspent, or a
// hundredth of it if that is less. The account's other tokens share the quota.
const maxReserve = 20

// noteHeaders records what a reply says about the quota, the token's expiry and the end of the API version.
func (a *api) noteHeaders(header http.Header) {
	if quotaNearlySpent(header) {
		a.credential.pausedUntil = quotaReset(header)
		// The quota is hourly, so a later reset is a proxy's mistake, and must not silence the connection.
		if latest := time.Now().Add(time.Hour + time.Second); a.credential.pausedUntil.After(latest) {
			a.credential.pausedUntil = latest
		}
	}
	if sunset, err := http.ParseTime(header.Get("Sunset")); err == nil {
		a.sunset = sunset
	}
	if a.credential.app != nil {
		return // an App's token expires hourly and is renewed, so its expiry is not reported
	}
	for _, layout := range []string{"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 MST"} {
		if expires, err := time.Parse(layout, header.Get("GitHub-Authentication-Token-Expiration")); err == nil {
			a.credential.expires = expires.UTC()
			return
		}
	}
}

func quotaNearlySpent(header http.Header) bool {
	limit, _ := strconv.Atoi(header.Get("X-RateLimit-Limit"))
	remaining, err := strconv.Atoi(header.Get("X-RateLimit-Remaining"))
	return err == nil && remaining <= min(maxReserve, limit/100)
}

func (a *api) checkQuota(op string) error {
	if time.Now().Before(a.credential.pausedUntil) {
		return &trackers.Error{Kind: trackers.Wait, Op: op, Detail: "GitHub's hourly quota of requests is nearly spent", Until: a.credential.pausedUntil}
	}
	return nil
}

// rateLimit tells whether a failed reply is a rate limit, and until when.
// The reset header counts only when the quota is spent: a secondary limit
// carries it too, and usually ends much sooner.
func rateLimit(status int, header http.Header, message string) (detail string, until time.Time) {
	refused := status == http.StatusForbidden || status == http.StatusTooManyRequests
	if wait, ok := trackers.RetryAfter(header); ok {
		until = time.Now().Add(wait)
	}
	switch {
	case refused && header.Get("X-RateLimit-Remaining") == "0":
		if reset := quotaReset(header); reset.After(until) {
			until = reset
		}
		return "GitHub's hourly quota of requests is spent", until
	case status == http.StatusTooManyRequests,
		refused && (header.Get("Retry-After") != "" || strings.Contains(message, "rate limit") || strings.Contains(message, "abuse")),
		status/100 == 4 && strings.Contains(message, "submitted too quickly"):
		return "GitHub's secondary rate limit was reached", until
	}
	return "", until
}

// quotaReset returns when the hourly quota is renewed. It adds a second, because the header is in whole seconds.
func quotaReset(header http.Header) time.Time {
	seconds, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil {
		return time.Time{}
	}
	return localTime(header, time.Unix(seconds+1, 0))
}

// serverTime is GitHub's time when it sent a reply.
func serverTime(header http.Header) time.Time {
	if at, err := http.ParseTime(header.Get("Date")); err == nil {
		return at
	}
	return time.Now().UTC().Truncate(time.Second)
}

// localTime converts a time from GitHub's clock to this machine's.
func localTime(header http.Header, at time.Time) time.Time {
	return time.Now().Add(at.Sub(serverTime(header)))
}
