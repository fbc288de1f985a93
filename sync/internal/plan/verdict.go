package plan

// This file acts on a retest's result, or on its lack of one.

import (
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// applyVerdicts plans the transitions that follow from a retest's result.
func applyVerdicts(p *planner) {
	for _, m := range p.membersWhere(inRetest) {
		if !reportedAgain(p, m) {
			followVerdict(p, m)
		}
	}
}

// reportedAgain reports whether the retest found the member again under a new id. If so it is not fixed, and
// goes back to OPEN.
func reportedAgain(p *planner, m *member) bool {
	r := p.retestFor(m, m.current())
	if r == nil || r.session.Retest.Copies[m.ID] == "" {
		return false
	}
	cause := reportedAgainCause(r.session.ID, m.ID)
	if !reportIfRefused(p, cause, model.Open) {
		p.transition(Action{
			Reason: ReportedAgain, To: model.Open, Basis: ByPlatform, Session: r.session.ID,
			Text:   fmt.Sprintf("Not fixed: retest session %s reported it again as finding %s", r.session.ID, r.session.Retest.Copies[m.ID]),
			Marker: marker.Marker{Why: marker.Reported, Causes: []string{cause}},
		}, m)
	}
	return true
}

// followVerdict gives a member the verdict on the one that was retested in its place.
func followVerdict(p *planner, m *member) {
	waiting := m.current()
	for _, lead := range p.members {
		if lead == m {
			continue
		}
		verdict := verdictFor(p, m, waiting, lead)
		if verdict == nil || !verdict.Status.Known() {
			continue
		}
		cause := followCause(lead.ID, verdict.Key)
		basis := ByPlatform
		if verdict.mark.Why == marker.Decided {
			basis = ByApprover
		}
		if !reportIfRefused(p, cause, verdict.Status) {
			p.transition(Action{
				Reason: FollowsVerdict, To: verdict.Status, Basis: basis,
				Text:   fmt.Sprintf("Follows finding %s, which is the same issue, in %s", lead.ID, p.Ticket.URL),
				Marker: marker.Marker{Why: marker.Followed, Causes: []string{cause}, At: verdict.effective, Lead: lead.ID, Until: verdict.mark.Until},
			}, m)
		}
		return
	}
}

// verdictFor returns the change of lead that m is to follow, or nil if no retest of lead that covered m has a
// verdict. Waiting is m's change to IN_RETEST. If lead's status has changed again since the verdict, that
// later change is returned.
func verdictFor(p *planner, m *member, waiting change, lead *member) *change {
	var verdict *change
	if waiting.mark.Lead == lead.ID {
		verdict = lead.resultAfter(waiting.Key)
	}
	for _, id := range lead.Retests {
		s := p.Sessions[id]
		if s == nil || verdict != nil || s.Created.Before(waiting.At) || s.Created.Before(m.onTicket.Since) {
			continue
		}
		if i := slices.IndexFunc(s.Retest.Refs, func(ref marker.RetestRef) bool { return ref.Finding == lead.ID }); i >= 0 {
			verdict = lead.resultAfter(s.Retest.Refs[i].Item)
		}
	}
	if verdict == nil || lead.Status == model.InRetest {
		return nil
	}
	return lastTransition(lead.changes)
}

// reportRetest tells the ticket of a retest that waits, or that ended without a verdict.
func reportRetest(p *planner) {
	if order := p.out.Order; order != nil && !order.Ready {
		p.waitFor("the retest delay, until " + formatTime(order.Due))
	} else if order != nil && order.Ask == "" {
		reportWait(p, order)
	}
	reportLongQueue(p)
	r := p.retest
	if r.live() && !r.session.AwaitsStart() {
		p.waitFor("the result of retest session " + r.session.ID)
	} else if r.live() && p.out.Order == nil {
		p.waitFor("the start of retest session " + r.session.ID)
	}
	if r == nil || r.live() || p.out.Order != nil && p.out.Order.Ready {
		return
	}
	mark := marker.Marker{Causes: []string{retestEndedCause(r.session)}, At: r.ended}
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
	p.needAttention(RetestFailed, fmt.Sprintf("retest session %s %s", r.session.ID, how), "look at the session on the platform, then have an approver comment /retest")
}
