package cycle

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// Each failure adds strikes, and a success clears them. At maxStrikes, a remote gets no more
// requests in this cycle. A lost reply adds the fewest, since the write may well have worked.
const (
	maxStrikes     = 200
	strikesLost    = 1
	strikesRefused = 8
	strikesFailed  = 20
)

// longestPause is how long a rate limit is honoured before the remote is asked again. Vendors' limits end within
// an hour, and a longer wait from a proxy or a wrong clock must not silence a connection.
const longestPause = time.Hour

// ErrSkipped stands for a request that was not sent, for a reason that has been dealt with.
var ErrSkipped = errors.New("the request was not sent")

// Remote tracks the health of the platform, or of one tracker connection, through a cycle.
type Remote struct {
	Cycle     *Cycle
	Name      string
	healthKey string
	waiting   *setup.Waiting

	mu      sync.Mutex
	health  record.Health
	stopped bool
	strikes int
	// worked is set once a request has succeeded in this cycle.
	worked bool
	// outageSigns has this cycle's failures that an outage would explain.
	outageSigns []error
	// failing is set once this cycle has given health a Failure.
	failing bool
	// done has the kinds of work that have succeeded in this cycle, and lastTrouble its latest failure.
	done        map[plan.Work]bool
	lastTrouble *record.Trouble
	// unstalled is set from the first success of work that was left undone until that is stored.
	unstalled bool
}

func newRemote(c *Cycle, name, healthKey string, waiting *setup.Waiting) *Remote {
	r := &Remote{Cycle: c, Name: name, healthKey: healthKey, waiting: waiting, done: map[plan.Work]bool{}}
	c.View(func(tx *ledger.Tx) { r.health, _ = ledger.Healths.Get(tx, healthKey) })
	// An earlier release, or a clock that has since been set back, may have stored a longer pause.
	if limit := c.Started.Add(longestPause); r.health.Paused.After(limit) {
		r.health.Paused = limit.UTC()
	}
	r.stopped = r.health.Paused.After(c.Started)
	waiting.Hangs.Restore(r.health.Hangs)
	if c.Reach == Everything {
		waiting.Hangs.Forget()
	}
	return r
}

// Stopped reports whether the remote is to get no more requests in this phase.
func (r *Remote) Stopped() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped || r.Cycle.Over()
}

// Outage returns the failure that the whole connection has not recovered from yet, or nil.
func (r *Remote) Outage() *record.Retry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.health.Failure
}

// Succeeded notes a request that worked.
func (r *Remote) Succeeded() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.strikes, r.worked = 0, true
	if !r.failing {
		r.health.Succeeded, r.health.Failure, r.health.Credential = Now(), nil, false
	}
}

// Failed notes a failed request about one subject, such as a ticket, and returns the trouble
// for which that subject is to back off. It returns nil if the subject is not to blame, because
// the cause is a rate limit, the credential or the end of the cycle.
func (r *Remote) Failed(subject string, err error) *record.Trouble {
	switch e := setup.Classify(err, trackers.Transient); {
	case errors.Is(err, ErrHalted), errors.Is(err, ErrSkipped):
	case r.Cycle.Ctx.Err() != nil && e.Kind != trackers.Unknown:
		r.suspectOutage(1, err)
	case e.Kind == trackers.Wait, e.Credential:
		r.Down(err)
	default:
		trouble := setup.TroubleOf(err)
		trouble.Platform = r == r.Cycle.Platform
		r.Cycle.Fail(subject, trouble)
		r.strike(e.Kind, trouble)
		if e.Kind == trackers.Transient {
			r.suspectOutage(2, err)
		}
		if !e.Until.IsZero() {
			r.pause(e)
		}
		return &trouble
	}
	return nil
}

// DownIfNothingWorked takes even a single failure for an outage, if no request has succeeded in this cycle.
func (r *Remote) DownIfNothingWorked() { r.suspectOutage(1) }

// suspectOutage notes signs of an outage. The remote is down once there are enough, and nothing has worked.
func (r *Remote) suspectOutage(enough int, signs ...error) {
	r.mu.Lock()
	r.outageSigns = append(r.outageSigns, signs...)
	signs = r.outageSigns
	down := !r.worked && len(signs) >= enough
	r.mu.Unlock()
	if down {
		r.Down(signs[0])
	}
}

// Down stops the remote for this cycle, after a failure that all its other requests would share.
func (r *Remote) Down(err error) {
	e := setup.Classify(err, trackers.Transient)
	if e.Kind == trackers.Wait {
		r.pause(e)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped = true
	if !r.failing && !errors.Is(r.Cycle.Ctx.Err(), context.Canceled) {
		r.Cycle.Fail(r.Name, setup.TroubleOf(err))
		r.setFailure(setup.TroubleOf(err), e.Credential)
	}
}

func (r *Remote) setFailure(trouble record.Trouble, credential bool) {
	r.failing, r.health.Failure, r.health.Credential = true, r.health.Failure.Again(trouble, Now()), credential
}

func (r *Remote) strike(kind trackers.ErrorKind, trouble record.Trouble) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastTrouble = &trouble
	switch kind {
	case trackers.Unknown:
		r.strikes += strikesLost
	case trackers.Refused:
		r.strikes += strikesRefused
	default:
		r.strikes += strikesFailed
	}
	if r.strikes >= maxStrikes && !r.failing {
		r.stopped = true
		r.setFailure(trouble, false)
	}
}

// RateLimitedLately reports whether the remote paused us within about the last two cycles.
func (r *Remote) RateLimitedLately() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.Cycle.Started.Sub(r.health.Paused) < 2*min(r.Cycle.Budget, maxBudget)
}

// WaitOutShortLimits is for a read of many pages, which a rate limit would send back to its first
// page every time. If the remote has paused us in the last day, its client waits until done is called.
func (r *Remote) WaitOutShortLimits() (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting.Patient.Store(time.Since(r.health.Paused) < 24*time.Hour)
	return func() { r.waiting.Patient.Store(false) }
}

// pause honours a rate limit. It is stored at once, so that a restart honours it too.
// A limit that names no end gets a pause that doubles each time, up to longestPause.
func (r *Remote) pause(limit *trackers.Error) {
	until := limit.Until
	r.mu.Lock()
	if r.stopped && !until.After(r.health.Paused) {
		r.mu.Unlock()
		return
	}
	if time.Since(r.health.Paused) > time.Hour {
		r.health.Pauses = 0
	}
	if until.IsZero() {
		until = time.Now().Add(time.Minute << min(r.health.Pauses, 6))
		r.health.Pauses++
	}
	r.stopped, r.health.Paused = true, record.Earliest(until, time.Now().Add(longestPause)).UTC()
	r.health.Limit = &record.Trouble{
		Reason: string(plan.Failing), Detail: limit.Op + ": " + limit.Detail,
		Remedy: cmp.Or(limit.Remedy, "check that the server is healthy and that nothing else uses up the account's rate limit, or have the limit raised") +
			"; it is asked again when the pause ends, within an hour",
	}
	r.Cycle.Log.Info("rate limited", "connection", r.Name, "until", r.health.Paused)
	r.mu.Unlock()
	r.Cycle.Update(r.storeHealth)
}

// reportPause names the remote in a summary if a rate limit held during the cycle. Nothing else in the summary shows what it kept from being read.
func (r *Remote) reportPause(s *report.Summary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.health.Paused.After(r.Cycle.Started) {
		return
	}
	if s.PausedUntil == nil {
		s.PausedUntil = map[string]time.Time{}
	}
	s.PausedUntil[r.Name] = r.health.Paused
}

func (r *Remote) storeHealth(tx *ledger.Tx) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Cycle.Focus != nil {
		ledger.Healths.Change(tx, r.healthKey, func(h *record.Health) { copyLimit(h, r.health) })
		return
	}
	r.health.Hangs = r.waiting.Hangs.Snapshot()
	ledger.Healths.Put(tx, r.healthKey, r.health)
}
