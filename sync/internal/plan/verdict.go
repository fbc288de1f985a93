package plan

// This file acts on a retest's result, or on its lack of one.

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

// applyVerdicts plans the transitions that follow from a retest's result.
func applyVerdicts(p *planner) {
	overrulePasses(p)
	if p.hasTransitions() {
		return // A pass is being overruled, and no other member may copy it first.
	}
	leads := slices.DeleteFunc(slices.Clone(p.members), inRetest)
	for _, m := range p.membersWhere(inRetest) {
		if !reportedAgain(p, m, p.retestFor(m, m.current())) {
			followVerdict(p, m, leads)
		}
	}
}

// overrulePasses is for a retest that passed a finding, and also put its bug on the ticket again in other words.
func overrulePasses(p *planner) {
	for _, m := range p.membersWhere(func(m *member) bool { return m.Status == model.Remediated && len(m.Retests) > 0 && len(m.changes) > 0 }) {
		r := retestAnsweredBy(p, m, len(m.changes)-1)
		if on := p.Ticket.Member(copyOf(p, r, m)); on != nil && on.Wording != m.onTicket.Wording && !inTestedWording(p, r, on) && p.Findings[on.Finding].Status == model.Open {
			reportedAgain(p, m, r)
		}
	}
}

// inTestedWording reports whether a copy is on the ticket in the wording of a finding that the retest named. It then says
// nothing of another wording, though a new state file may take it for that one's copy if its original has been retitled.
func inTestedWording(p *planner, r *retest, copied *record.Member) bool {
	return slices.ContainsFunc(p.members, func(m *member) bool { return m.onTicket.Wording == copied.Wording && r.tests(m.ID) })
}

// reportedAgain reports whether a retest, which may be nil, found the member again under a new id. If so it is not fixed, and
// goes back to OPEN.
func reportedAgain(p *planner, m *member, r *retest) bool {
	again := copyOf(p, r, m)
	if again == "" {
		return false
	}
	cause := reportedAgainCause(r.session.ID, m.ID)
	if !reportIfRefused(p, cause, model.Open) {
		p.transition(Action{
			Reason: ReportedAgain, To: model.Open, Basis: ByPlatform, Session: r.session.ID,
			Text:   fmt.Sprintf("Not fixed: retest session %s reported it again as finding %s", r.session.ID, again),
			Marker: marker.Marker{Why: marker.Reported, Causes: []string{cause}},
		}, m)
	}
	return true
}

// copyOf returns the id under which a retest reported a member again, or nothing.
func copyOf(p *planner, r *retest, m *member) string {
	if r == nil {
		return ""
	}
	if id := r.session.Retest.Copies[m.ID]; id != "" && (p.Findings[id] == nil || !splitOff(p.Ticket, p.Findings[id])) {
		return id
	}
	// A finding that was only possibly a copy counts as one once it is on this ticket, as after a merge.
	if id := r.session.Retest.Likely[m.ID]; id != "" && p.Ticket.Member(id) != nil && p.Findings[id].Status.Unsettled() {
		return id
	}
	return ""
}

// followVerdict gives a member the verdict on the one of its wording that was retested in its place.
func followVerdict(p *planner, m *member, leads []*member) {
	waiting := m.current()
	for _, lead := range leads {
		if len(lead.Retests) == 0 && lead.ID != waiting.mark.Lead || !sameWording(lead, m) {
			continue
		}
		verdict := verdictFor(p, m, waiting, lead)
		if verdict == nil || !verdict.Status.Known() {
			continue
		}
		if stillToBeShown(p, lead) {
			p.verdictWaits = true
			return
		}
		cause := followCause(lead.ID, verdict.Key)
		basis := ByPlatform
		if verdict.mark.Why == marker.Decided {
			basis = ByApprover
		}
		if !reportIfRefused(p, cause, verdict.Status) {
			p.transition(Action{
				Reason: FollowsVerdict, To: verdict.Status, Basis: basis,
				Text:   fmt.Sprintf("Follows finding %s, which is the same bug, in %s", lead.ID, p.Ticket.URL),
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
		verdict = verdictAfter(p, lead, waiting.Key, waiting)
	}
	for _, id := range lead.Retests {
		s := p.Sessions[id]
		if s == nil || verdict != nil || s.Created.Before(waiting.At) || s.Created.Before(m.onTicket.Since) {
			continue
		}
		if i := slices.IndexFunc(s.Retest.Refs, func(ref marker.RetestRef) bool { return ref.Finding == lead.ID }); i >= 0 {
			verdict = verdictAfter(p, lead, s.Retest.Refs[i].Item, waiting)
		}
	}
	if verdict == nil {
		return nil
	}
	return lastTransition(lead.changes)
}

// verdictAfter returns what ended the lead's wait from the item with a key, or nil. A split that named a stand-in has
// ended the wait of the lead alone, unless the claim is this ticket's: with the lead OPEN on it, that claim starts no retest.
func verdictAfter(p *planner, lead *member, key string, waiting change) *change {
	result := lead.resultAfter(key)
	claimedHere := func(e entry) bool { return e.Key == waiting.mark.Cause() }
	if result != nil && namesStandIn(result.mark) && !slices.ContainsFunc(p.log, claimedHere) {
		return nil
	}
	return result
}

// reportRetest tells the ticket of a retest that waits, or that ended without a verdict.
func reportRetest(p *planner) {
	if order := p.out.Order; order != nil && !order.Ready {
		p.waitFor("the retest delay, until " + formatTime(order.Due))
	} else if order != nil {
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
		askToVerify(p, r, mark)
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

// filingGrace is how long a request for verification waits for a ticket that it is to name.
const filingGrace = 10 * time.Minute

// askToVerify asks an approver about the wordings of which a retest said nothing.
func askToVerify(p *planner, r *retest, mark marker.Marker) {
	p.waitFor("an approver's /verified or /not-fixed")
	waiting := withoutVerdict(p)
	say := []trackers.Block{compose.Say("**The retest finished without a verdict** (session %s). Silence is not a fix, so the finding stays IN_RETEST.", r.session.ID)}
	if hasWordings(p) {
		say = []trackers.Block{
			compose.Say("**The retest finished without a verdict** (session %s) on some wordings of this bug. Silence is not a fix, so these stay IN_RETEST:", r.session.ID),
			listWordings(p, r, waiting),
		}
	}
	for _, m := range waiting {
		likely := p.Findings[r.session.Retest.Likely[m.ID]]
		switch other := p.LikelyTickets[r.session.Retest.Likely[m.ID]]; {
		case likely == nil:
		case other != nil:
			say = append(say, compose.Say("**It possibly found this bug again**, in other words: see %s.", linkTo(other)))
		case len(likely.Wants) > 0 && p.Now.Before(likely.Seen.Add(filingGrace)) && !p.commented[mark.Cause()]:
			p.wakeAt(p.Now)
			return
		default:
			say = append(say, compose.Say("**It possibly found this bug again**, in other words: see finding %s.", likely.ID))
		}
	}
	say = append(say, compose.Say("An approver should read the evidence, then comment `/verified` or `/not-fixed`."))
	p.comment(Action{Reason: RetestSilent, Marker: mark, Evidence: r.evidence(waiting...), Session: r.session.ID, Say: say})
}

func listWordings(p *planner, r *retest, members []*member) trackers.Block {
	list := trackers.Block{Kind: trackers.List}
	for _, m := range members {
		line := compose.Say("Finding `%s`", m.ID)
		if !r.tests(m.ID) {
			line = compose.Say("Finding `%s`, which was not retested", m.ID)
		}
		if !p.MovedAway {
			line.Spans = append(line.Spans, trackers.Span{Text: ": " + m.Title})
		}
		list.Items = append(list.Items, []trackers.Block{line})
	}
	return list
}
