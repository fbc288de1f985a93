package plan

// This file finds the retest session that a finding is waiting for.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// overdueGrace is what a session gets beyond its time limit, for its report. Time in the queue does not count.
	overdueGrace = time.Hour
	// longQueue is how long a session may be queued before it needs attention.
	longQueue = 12 * time.Hour
)

// retest is a retest session, as seen from one finding that it tests.
type retest struct {
	session *record.Session
	ref     marker.RetestRef
	// ended is zero while the session may still give a verdict.
	ended   time.Time
	overdue bool
}

// live reports whether there is a retest that may still give a verdict. It may not have started yet.
func (r *retest) live() bool { return r != nil && r.ended.IsZero() }

// running reports whether there is a retest whose time limit is running.
func (r *retest) running() bool {
	return r.live() && !r.session.Retest.Started.IsZero() && r.session.Status != model.Queued
}

// silent reports whether the session completed. For a finding that is still IN_RETEST, that means it gave no verdict.
func (r *retest) silent() bool { return r != nil && !r.live() && r.session.Status == model.Complete }

func (r *retest) evidence() *Evidence {
	findings := []string{r.ref.Finding}
	if id := r.session.Retest.Copies[r.ref.Finding]; id != "" {
		findings = append(findings, id)
	}
	return &Evidence{Session: r.session.ID, Findings: findings}
}

// retestFor returns the newest retest that was made for a member's change to IN_RETEST, or nil. It may be a
// retest of the member's lead.
func (p *planner) retestFor(m *member, item change) *retest {
	ids := m.Retests
	if lead := p.Findings[item.mark.Lead]; lead != nil {
		ids = append(slices.Clip(ids), lead.Retests...)
	}
	// A lead that was IN_RETEST before the claim has an item of its own.
	covers := func(ref marker.RetestRef) bool {
		return ref.Item == item.Key || ref.Finding == item.mark.Lead && ref.Claim == item.mark.Cause()
	}
	var newest *retest
	for _, id := range ids {
		s := p.Sessions[id]
		if s == nil || newest != nil && s.Created.Before(newest.session.Created) {
			continue
		}
		if i := slices.IndexFunc(s.Retest.Refs, covers); i >= 0 {
			newest = &retest{session: s, ref: s.Retest.Refs[i], ended: s.Retest.Ended}
		}
	}
	if newest.running() && !p.Now.Before(p.retestDeadline(newest)) {
		newest.ended, newest.overdue = p.retestDeadline(newest), true
	}
	return newest
}

func (p *planner) retestDeadline(r *retest) time.Time {
	return record.Latest(r.session.Retest.Started, r.session.Retest.Dequeued).Add(p.Route.Retest.TimeLimit + overdueGrace)
}

// newestRetest returns the newest retest of the members that are IN_RETEST, or nil, and has the ticket planned
// again at its deadline.
func (p *planner) newestRetest() *retest {
	var newest *retest
	for _, m := range p.membersWhere(inRetest) {
		if r := p.retestFor(m, m.current()); r != nil && (newest == nil || r.session.Created.After(newest.session.Created)) {
			newest = r
		}
	}
	if newest.running() {
		p.wakeAt(p.retestDeadline(newest))
	}
	return newest
}

// reportLongQueue lists a retest that the platform does not get round to. It can still run, so no other is bought.
func reportLongQueue(p *planner) {
	if !p.retest.live() || p.retest.session.Status != model.Queued {
		return
	}
	s := p.retest.session
	if at := s.Retest.Started.Add(longQueue); p.Now.Before(at) {
		p.wakeAt(at)
		return
	}
	p.needAttention(RetestQueued, "retest session "+s.ID+" has been queued since "+formatTime(s.Retest.Started),
		"ask the platform's operator; or halt it there, and have an approver comment /retest")
}
