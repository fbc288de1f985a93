// Package record has what the state file stores. The JSON names are format 1
// of that file: add members, but never rename one or change its meaning.
package record

import "time"

// Intent is a write that cannot safely be repeated. It is stored before the
// write is sent, and stays for as long as the outcome is unknown.
type Intent struct {
	// Cause is the key by which the write is recognised once it is found.
	Cause  string    `json:"cause"`
	Sent   time.Time `json:"sent"`
	Misses int       `json:"misses,omitempty"`
}

// Missed records that a complete search, begun at the given time, did not find the
// write. It returns nil once the write may be sent again: after two or more misses,
// the last at least lag after the write was sent.
func (i *Intent) Missed(began time.Time, lag time.Duration) *Intent {
	if i == nil || began.Before(i.Sent) {
		return i
	}
	if i.Misses > 0 && !began.Before(i.Sent.Add(lag)) {
		return nil
	}
	return &Intent{Cause: i.Cause, Sent: i.Sent, Misses: i.Misses + 1}
}

// NextSearch returns when to search for the write next.
func (i *Intent) NextSearch(lag time.Duration) time.Time {
	if i.Misses == 0 {
		return i.Sent
	}
	return i.Sent.Add(lag)
}

// Trouble is something that needs a person's attention.
type Trouble struct {
	Reason string    `json:"reason"`
	Detail string    `json:"detail,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// Platform is set on a failed request to the platform. A ticket backs off for those too.
	Platform bool `json:"platform,omitempty"`
}

// Retry is the back-off of something that keeps failing.
type Retry struct {
	Trouble
	Tries int       `json:"tries"`
	At    time.Time `json:"at"`
}

// Again returns the back-off after one more failure. The first retry comes with
// the next cycle; then the pause doubles from a minute up to an hour.
func (r *Retry) Again(trouble Trouble, now time.Time) *Retry {
	next := &Retry{Trouble: trouble, Tries: 1, At: now.Add(time.Millisecond)}
	next.Since = now
	if r != nil {
		next.Since, next.Tries = r.Since, r.Tries+1
		next.At = now.Add(min(time.Minute<<min(r.Tries-1, 6), time.Hour))
	}
	return next
}

// Lift ends the back-off, so that the next cycle tries again. A nil Retry is left alone.
func (r *Retry) Lift() {
	if r != nil {
		r.At = longAgo
	}
}

// Count returns the number of failures so far.
func (r *Retry) Count() int {
	if r == nil {
		return 0
	}
	return r.Tries
}

// Waiting reports whether the back-off is still running. It is false for a nil Retry.
func (r *Retry) Waiting(now time.Time) bool { return r != nil && r.At.After(now) }

// Earliest returns the earlier of two times, where zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// longAgo is earlier than any real time, but is not the zero time, which means "never".
var longAgo = time.Unix(1, 0).UTC()

// ShownFromStart is Member.Shown for the finding that a ticket was filed for.
var ShownFromStart = longAgo

// PlatformLag is how long a write to the platform with no answer is searched for before it is sent again.
const PlatformLag = time.Minute
