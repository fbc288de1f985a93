package sync

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

const (
	// A remote gets no more requests in a cycle after so many failures in a row.
	// A lost reply counts for less: the write may well have worked.
	maxStrikes    = 200
	strikeLost    = 1
	strikeRefused = 8
	strikeFailed  = 20
)

// line is one cycle's dealings with one remote, the platform or a tracker.
type line struct {
	cycle *cycle
	name  string
	key   string

	mu      sync.Mutex
	health  record.Health
	stopped bool
	strikes int
	// proven is set once a call has worked in this cycle. Until then, doubts has the failures that an outage would explain.
	proven bool
	doubts []error
	// failing is set once this cycle has given health a Failure.
	failing bool
}

func (c *cycle) newLine(name, key string) *line {
	l := &line{cycle: c, name: name, key: key}
	c.view(func(tx *ledger.Tx) { l.health, _ = ledger.Healths.Get(tx, key) })
	l.stopped = l.health.Paused.After(c.started)
	return l
}

// closed reports whether no new request is to be made on the line.
func (l *line) closed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped || l.cycle.over()
}

// worked notes a call that succeeded.
func (l *line) worked() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.strikes, l.proven = 0, true
	if !l.failing {
		l.health.Succeeded, l.health.Failure, l.health.Credential = now(), nil, false
	}
}

// classify returns a failure's classification. One that has none is of the kind given.
func classify(err error, otherwise trackers.ErrorKind) *trackers.Error {
	if e, ok := errors.AsType[*trackers.Error](err); ok {
		return e
	}
	return &trackers.Error{Kind: otherwise, Op: "request", Detail: err.Error()}
}

// refusal returns the error if the remote refused this one request, or nil.
func refusal(err error) *trackers.Error {
	if e := classify(err, trackers.Transient); e.Kind == trackers.Refused && !e.Credential {
		return e
	}
	return nil
}

// unanswered reports whether an error from attempt has left the write's intent standing.
func unanswered(err error) bool { return classify(err, trackers.Transient).Kind == trackers.Unknown }

func troubleOf(e *trackers.Error) record.Trouble {
	trouble := record.Trouble{Reason: string(plan.Failing), Detail: e.Op + ": " + e.Detail, Remedy: e.Remedy}
	switch {
	case e.Credential:
		trouble.Reason = string(plan.BadCredential)
	case e.Kind == trackers.Refused:
		trouble.Reason = string(plan.Rejected)
	case e.Kind == trackers.Unknown && e.Remedy == "":
		trouble.Remedy = "it may have worked, and is looked for before it is sent again"
	case e.Remedy == "":
		trouble.Remedy = "it is tried again by itself"
	}
	return trouble
}

// failed takes in the failure of a call about one subject. It reports true if
// that subject is to back off, and false if the matter lies elsewhere: with a
// rate limit, the credential, or the end of the cycle.
func (l *line) failed(subject string, err error) (record.Trouble, bool) {
	e := classify(err, trackers.Transient)
	trouble := troubleOf(e)
	switch {
	case errors.Is(err, errHalted):
	case l.cycle.ctx.Err() != nil && e.Kind != trackers.Unknown:
		l.doubt(err, 1)
	case e.Kind == trackers.Wait:
		l.pause(e.Until)
	case e.Credential:
		l.down(err)
	default:
		l.cycle.fail(subject, trouble)
		if l.strike(e, trouble); e.Kind == trackers.Transient {
			l.doubt(err, 2)
		}
		return trouble, true
	}
	return trouble, false
}

// doubt takes the remote to be down after so many failures with nothing that worked.
func (l *line) doubt(err error, enough int) {
	l.mu.Lock()
	if err != nil {
		l.doubts = append(l.doubts, err)
	}
	doubts := l.doubts
	down := !l.proven && len(doubts) >= enough
	l.mu.Unlock()
	if down {
		l.down(doubts[0])
	}
}

// down takes in the failure of a call that all else on the line depends on.
func (l *line) down(err error) {
	e := classify(err, trackers.Transient)
	if e.Kind == trackers.Wait {
		l.pause(e.Until)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = true
	if !l.failing && !errors.Is(l.cycle.ctx.Err(), context.Canceled) {
		l.cycle.fail(l.name, troubleOf(e))
		l.setFailure(troubleOf(e), e.Credential)
	}
}

func (l *line) setFailure(trouble record.Trouble, credential bool) {
	l.failing, l.health.Failure, l.health.Credential = true, l.health.Failure.Again(trouble, now()), credential
}

func (l *line) strike(e *trackers.Error, trouble record.Trouble) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch e.Kind {
	case trackers.Unknown:
		l.strikes += strikeLost
	case trackers.Refused:
		l.strikes += strikeRefused
	default:
		l.strikes += strikeFailed
	}
	if l.strikes >= maxStrikes && !l.failing {
		l.stopped = true
		l.setFailure(trouble, false)
	}
}

// limited reports whether the remote's rate limit was met lately.
func (l *line) limited() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.cycle.started.Sub(l.health.Paused) < 2*min(l.cycle.budget, maxBudget)
}

// walk is for a read of many pages, which a rate limit would send back to its
// first page every time. Once one has been met, short waits are sat out until done is called.
func (l *line) walk(patient *atomic.Bool) (done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	patient.Store(time.Since(l.health.Paused) < day)
	return func() { patient.Store(false) }
}

// pause stores a rate limit at once, so that a restart honours it too.
func (l *line) pause(until time.Time) {
	l.mu.Lock()
	if l.stopped && !until.After(l.health.Paused) {
		l.mu.Unlock()
		return
	}
	if time.Since(l.health.Paused) > time.Hour {
		l.health.Pauses = 0
	}
	if until.IsZero() {
		until = time.Now().Add(time.Minute << min(l.health.Pauses, 6))
		l.health.Pauses++
	}
	// A reset time from a wrong clock must not silence a connection for good.
	l.stopped, l.health.Paused = true, record.Earliest(until, time.Now().Add(24*time.Hour)).UTC()
	l.cycle.engine.options.Log.Info("rate limited", "connection", l.name, "until", l.health.Paused)
	l.mu.Unlock()
	l.cycle.update(func(tx *ledger.Tx) { l.record(tx, func(*record.Health) {}) })
}

// record stores the line's health, after amend has had its say.
func (l *line) record(tx *ledger.Tx, amend func(*record.Health)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	amend(&l.health)
	ledger.Healths.Put(tx, l.key, l.health)
}
