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

// evidence names the session's events about some members, or about the findings that were tested for them.
func (r *retest) evidence(members ...*member) *Evidence {
	e := &Evidence{Session: r.session.ID}
	for _, m := range members {
		tested := r.ref.Finding
		if r.tests(m.ID) {
			tested = m.ID
		}
		for _, id := range []string{tested, r.session.Retest.Copies[tested], r.session.Retest.Likely[tested]} {
			if id != "" && !slices.Contains(e.Findings, id) {
				e.Findings = append(e.Findings, id)
			}
		}
	}
	return e
}

func (r *retest) tests(finding string) bool {
	return slices.ContainsFunc(r.session.Retest.Refs, func(ref marker.RetestRef) bool { return ref.Finding == finding })
}

// retestFor returns the newest retest that was made for a member's change to IN_RETEST, or nil. It may be a
// retest of the member's lead, of the lead's stand-in, or of only the other wordings.
func (p *planner) retestFor(m *member, item change) *retest {
	sessions := slices.Clip(p.retests)
	// A member that came here IN_RETEST has left its claim behind, and what that buys is for those that stayed.
	if slices.ContainsFunc(m.sinceJoined, func(c change) bool { return c.Key == item.Key }) {
		sessions = p.withRetests(sessions, p.AwaitedRetests)
	}
	if lead := p.Findings[item.mark.Lead]; lead != nil { // It may have left the ticket.
		sessions = p.withRetests(sessions, lead.Retests)
	}
	// The transitions of one claim share a key, but a lead that was IN_RETEST before the claim has an item of its own.
	covers := func(ref marker.RetestRef) bool {
		return ref.Item == item.Key || item.mark.Lead != "" && ref.Claim == item.mark.Cause()
	}
	var newest *retest
	for _, s := range sessions {
		refs := slices.DeleteFunc(slices.Clone(s.Retest.Refs), func(ref marker.RetestRef) bool {
			return !covers(ref) || ref.Claim != item.mark.Cause() && p.boughtElsewhere(s, ref)
		})
		if len(refs) == 0 || newest != nil && s.Created.Before(newest.session.Created) {
			continue
		}
		own := slices.IndexFunc(refs, func(ref marker.RetestRef) bool { return ref.Finding == m.ID || ref.Finding == item.mark.Lead })
		newest = &retest{session: s, ref: refs[max(own, 0)], ended: s.Retest.Ended}
	}
	if newest.running() && !p.Now.Before(p.retestDeadline(newest)) {
		newest.ended, newest.overdue = p.retestDeadline(newest), true
	}
	return newest
}

// boughtElsewhere reports whether a session tests a finding that had left the ticket by then, for a claim on another.
// That finding kept the transition which it shares with the members, but its retest says nothing of them.
func (p *planner) boughtElsewhere(s *record.Session, ref marker.RetestRef) bool {
	left := func(e entry) bool {
		return e.mark.Kind == marker.Unlink && e.mark.Finding == ref.Finding && e.At.Before(s.Created)
	}
	claimedHere := func(e entry) bool { return e.Key == ref.Claim }
	return p.Ticket.Member(ref.Finding) == nil && slices.ContainsFunc(p.log, left) && !slices.ContainsFunc(p.log, claimedHere)
}

// withRetests adds retest sessions to a list, by their ids.
func (p *planner) withRetests(sessions []*record.Session, ids []string) []*record.Session {
	for _, id := range ids {
		if s := p.Sessions[id]; s != nil && !slices.Contains(sessions, s) {
			sessions = append(sessions, s)
		}
	}
	return sessions
}

func (p *planner) retestDeadline(r *retest) time.Time {
	return record.Latest(r.session.Retest.Started, r.session.Retest.Dequeued).Add(p.Route.Retest.TimeLimit + overdueGrace)
}

// newestRetest returns the newest retest of the members that are IN_RETEST, or nil, and has the ticket planned
// again at its deadline.
func (p *planner) newestRetest() *retest {
	var newest *retest
	for _, m := range p.membersWhere(inRetest) {
		if r := p.retestFor(m, m.current()); r != nil && (newest == nil || r.outranks(newest)) {
			newest = r
		}
	}
	if newest.running() {
		p.wakeAt(p.retestDeadline(newest))
	}
	return newest
}

// outranks reports whether a retest is newer than another, or comes first in the same session.
// The order of a ticket's members must not decide, since a new state file may have another.
func (r *retest) outranks(other *retest) bool {
	if refs := r.session.Retest.Refs; r.session == other.session {
		return slices.Index(refs, r.ref) < slices.Index(refs, other.ref)
	}
	return r.session.Created.After(other.session.Created)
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
