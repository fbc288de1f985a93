package plan

// This file is the table "the retest session → result".

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// overdueGrace is what a session gets beyond its time limit, for the platform's queue and its report.
const overdueGrace = time.Hour

// round is a retest session as the answer to one IN_RETEST history item.
type round struct {
	session *record.Session
	order   marker.RetestRef
	// ended is zero while the session may still give a verdict.
	ended   time.Time
	overdue bool
}

func (r *round) live() bool { return r != nil && r.ended.IsZero() }

func (r *round) evidence() *Evidence {
	findings := []string{r.order.Finding}
	if id := r.session.Retest.Copies[r.order.Finding]; id != "" {
		findings = append(findings, id)
	}
	return &Evidence{Session: r.session.ID, Findings: findings}
}

// roundOf returns the newest retest that answers a member's IN_RETEST item,
// whether of the member itself or of the finding that it follows, or nil.
func (p *planner) roundOf(m *member, item change) *round {
	ids := m.Retests
	if lead := p.Findings[item.mark.Lead]; lead != nil {
		ids = append(slices.Clip(ids), lead.Retests...)
	}
	var newest *round
	for _, id := range ids {
		s := p.Sessions[id]
		if s == nil || newest != nil && s.Created.Before(newest.session.Created) {
			continue
		}
		if i := slices.IndexFunc(s.Retest.Refs, func(o marker.RetestRef) bool { return o.Item == item.Key }); i >= 0 {
			newest = &round{session: s, order: s.Retest.Refs[i], ended: s.Retest.Ended}
		}
	}
	if newest.live() && !newest.session.Retest.Started.IsZero() && !p.Now.Before(p.deadlineOf(newest)) {
		newest.ended, newest.overdue = p.deadlineOf(newest), true
	}
	return newest
}

func (p *planner) deadlineOf(r *round) time.Time {
	return r.session.Retest.Started.Add(p.Route.Retest.TimeLimit + overdueGrace)
}

func (p *planner) newestRound() *round {
	var newest *round
	for _, m := range p.present(inRetest) {
		if r := p.roundOf(m, m.current()); r != nil && (newest == nil || r.session.Created.After(newest.session.Created)) {
			newest = r
		}
	}
	if newest.live() && !newest.session.Retest.Started.IsZero() {
		p.wake(p.deadlineOf(newest))
	}
	return newest
}

func inRetest(m *member) bool { return m.Status == model.InRetest }

// verdicts plans the moves that a retest's result calls for.
func (p *planner) verdicts() {
	for _, m := range p.present(inRetest) {
		if !p.reportedAgain(m) {
			p.follow(m)
		}
	}
}

// reportedAgain takes a copy of the finding in its retest session as "not fixed".
func (p *planner) reportedAgain(m *member) bool {
	r := p.roundOf(m, m.current())
	if r == nil || r.session.Retest.Copies[m.ID] == "" {
		return false
	}
	cause := marker.Key("copy", r.session.ID, m.ID)
	if !p.refused(cause, model.Open) {
		p.move(Action{
			Reason: ReportedAgain, To: model.Open, Basis: ByPlatform, Session: r.session.ID,
			Text:   fmt.Sprintf("Not fixed: retest session %s reported it again as finding %s", r.session.ID, r.session.Retest.Copies[m.ID]),
			Marker: marker.Marker{Why: marker.Reported, Causes: []string{cause}},
		}, m)
	}
	return true
}

// follow gives a finding the verdict of the one that was retested for it.
func (p *planner) follow(m *member) {
	waiting := m.current()
	for _, lead := range p.members {
		if lead == m {
			continue
		}
		verdict := p.verdictFor(m, waiting, lead)
		if verdict == nil || !verdict.Status.Known() {
			continue
		}
		cause := marker.Key("follow", lead.ID, verdict.Key)
		basis := ByPlatform
		if verdict.mark.Why == marker.Decided {
			basis = ByApprover
		}
		if !p.refused(cause, verdict.Status) {
			p.move(Action{
				Reason: FollowsVerdict, To: verdict.Status, Basis: basis,
				Text:   fmt.Sprintf("Follows finding %s, which is the same issue, in %s", lead.ID, p.Ticket.URL),
				Marker: marker.Marker{Why: marker.Followed, Causes: []string{cause}, At: verdict.when, Lead: lead.ID, Until: verdict.mark.Until},
			}, m)
		}
		return
	}
}

// verdictFor returns lead's answer to a retest that also stood for m, or nil.
// A verdict that a later decision has voided is passed on as that decision.
func (p *planner) verdictFor(m *member, waiting change, lead *member) *change {
	var verdict *change
	if waiting.mark.Lead == lead.ID {
		verdict = lead.answer(waiting.Key)
	}
	for _, id := range lead.Retests {
		s := p.Sessions[id]
		if s == nil || verdict != nil || s.Created.Before(waiting.At) || s.Created.Before(m.on.Since) {
			continue
		}
		if i := slices.IndexFunc(s.Retest.Refs, func(o marker.RetestRef) bool { return o.Finding == lead.ID }); i >= 0 {
			verdict = lead.answer(s.Retest.Refs[i].Item)
		}
	}
	if verdict == nil || lead.Status == model.InRetest {
		return nil
	}
	return lastMove(lead.changes)
}

// retestNews tells the ticket of a retest that waits, or that ended without a verdict.
func (p *planner) retestNews() {
	if order := p.out.Order; order != nil && !order.Ready {
		p.waitFor("the retest delay, until " + stamp(order.Due))
	} else if order != nil && order.Ask == "" {
		p.tellWait(order)
	}
	r := p.round
	if r.live() && !r.session.AwaitsStart() {
		p.waitFor("the result of retest session " + r.session.ID)
	} else if r.live() && p.out.Order == nil {
		p.waitFor("the start of retest session " + r.session.ID)
	}
	if r == nil || r.live() || p.out.Order != nil && p.out.Order.Ready {
		return
	}
	mark := marker.Marker{Causes: []string{marker.Key("ended", r.session.ID, string(r.session.Status))}, At: r.ended}
	if r.silent() {
		p.waitFor("an approver's /verified or /not-fixed")
		p.comment(Action{Reason: RetestSilent, Marker: mark, Evidence: r.evidence(), Session: r.session.ID, Say: []trackers.Block{
			compose.Say("**The retest finished without a verdict** (session %s). Silence is not a fix, so the finding stays IN_RETEST.", r.session.ID),
			compose.Say("An approver should read the evidence, then comment `/verified` or `/not-fixed`."),
		}})
		return
	}
	how := "failed"
	if r.overdue {
		how = "is overdue"
	} else if r.session.Status == model.Halted {
		how = "was halted part-way"
	}
	p.comment(Action{Reason: RetestFailed, Marker: mark, Session: r.session.ID, Say: []trackers.Block{
		compose.Say("**The retest %s and gave no verdict** (session %s).", how, r.session.ID),
		compose.Say("To try again, reopen and close this ticket, add the label `retest`, or have an approver comment `/retest`."),
	}})
	p.attend(RetestFailed, fmt.Sprintf("retest session %s %s", r.session.ID, how), "look at the session on the platform, then have an approver comment /retest")
}

func (r *round) silent() bool { return r != nil && !r.live() && r.session.Status == model.Complete }
