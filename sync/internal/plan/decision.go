package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// changedAfter reports whether a member's status changed after a ticket event. Some trackers give only whole
// seconds. Within the event's second, someone else's change to an unsettled status counts as earlier.
func changedAfter(m *member, e entry) bool {
	last := lastTransition(m.sinceJoined)
	if last == nil {
		return false
	}
	wholeSecond := e.At.Nanosecond() < int(time.Millisecond)
	if wholeSecond && last.Marker == "" && !last.Status.Settled() {
		return !e.At.Add(time.Second).After(last.effective)
	}
	return !e.At.After(last.effective)
}

// decisionScope returns the members that a decision is about: the unsettled ones that the ticket showed
// when it was written. If there are none, it can replace the newest member's earlier decision.
func decisionScope(p *planner, e entry, c Command) []*member {
	to := ruleFor(c.Verb).status
	shown := p.membersWhere(func(m *member) bool { return m.shownAt(e.At) })
	scope := slices.DeleteFunc(slices.Clone(shown), func(m *member) bool { return !m.statusAt(e.At).Unsettled() && !unsettled(m) })
	if newest := p.newest(shown); len(scope) == 0 && to.Waived() && newest != nil && newest.Status.Waived() {
		scope = slices.DeleteFunc(shown, func(m *member) bool { return m.Status != newest.Status })
	}
	return scope
}

// decisionTargets returns those members of its scope whose status a decision changes.
func decisionTargets(scope []*member, e entry, to model.Status, until time.Time) []*member {
	return slices.DeleteFunc(scope, func(m *member) bool {
		same := m.Status == to && m.current().mark.Until.Equal(until)
		verdictWithoutRetest := !to.Waived() && m.Status != model.InRetest
		return same || changedAfter(m, e) || verdictWithoutRetest
	})
}

// grantedUntil returns the day on which an accepted risk is open again or an extension ends, or zero,
// and whether accept_risk_max set that day.
func grantedUntil(p *planner, e entry, c Command) (until time.Time, capped bool) {
	if !ruleFor(c.Verb).takesUntil || p.Route.AcceptRiskMax == 0 {
		return c.Until, false
	}
	limit := record.Latest(day(e.At.Add(p.Route.AcceptRiskMax)), day(e.At).AddDate(0, 0, 1))
	if c.Until.IsZero() || c.Until.After(limit) {
		return limit, true
	}
	return c.Until, false
}

// applyDecision plans a decision's transitions, and reports whether there are any. If e approves a request, c is what that asks for.
func applyDecision(p *planner, e entry, c Command, approved *request) bool {
	rule := ruleFor(c.Verb)
	until, _ := grantedUntil(p, e, c)
	if !until.IsZero() {
		rule.summary += " until " + until.Format(time.DateOnly)
	}
	scope := decisionScope(p, e, c)
	if approved != nil {
		scope = approved.members(p, ever)
		rule.summary += " at the request of " + approved.actorName() + ", approved"
	}
	a := transitionFor(p, e, Decision, marker.Decided, rule.status, rule.summary)
	a.Marker.Until = until
	if c.Reason != "" {
		a.Text += " : " + c.Reason
	}
	p.transition(a, decisionTargets(scope, e, rule.status, until)...)
	return p.hasTransitions()
}

// decide handles the commands that give the findings a status. It replies once no transition is left to make.
func decide(p *planner, e entry, c Command) {
	if datePassed(c, e) {
		decline(p, e, c, "its date is not in the future")
		return
	}
	if applyDecision(p, e, c, nil) {
		return
	}
	to := ruleFor(c.Verb).status
	done, started := p.firstTransition[e.Key]
	newest := p.newest(p.membersWhere(func(m *member) bool { return m.shownAt(e.At) }))
	_, capped := grantedUntil(p, e, c)
	switch {
	case started:
		p.note(CommandReply, replyCause(e.Key), sayDecided(done, e.actorName()+" decided", capped))
	case newest == nil:
		decline(p, e, c, whyNoFinding(p, e.At))
	case changedAfter(newest, e):
		decline(p, e, c, "the finding became "+string(newest.Status)+" after it was written")
	case newest.Status == to && to.Settled():
		p.closableFrom = record.Latest(p.closableFrom, e.At)
		p.comment(Action{
			Reason: CommandReply, Marker: marker.Marker{Causes: []string{replyCause(e.Key), confirmedCause(e.Key)}},
			Say: []trackers.Block{compose.Say("The finding is %s already, and stays so, as %s confirmed.", string(to), e.actorName())},
		})
	case to.Waived():
		decline(p, e, c, "the finding is "+string(newest.Status))
	default:
		decline(p, e, c, "it answers a retest, and the finding is "+string(newest.Status)+", not IN_RETEST")
	}
}

// whyNoFinding says why a command that was written at a time is about none of the members.
func whyNoFinding(p *planner, at time.Time) string {
	if slices.ContainsFunc(p.members, func(m *member) bool { return m.Gone && m.shownAt(at) }) {
		return "the finding is no longer on the platform"
	}
	return "this ticket's findings have changed since it was written; write it again if it holds for them"
}

// datePassed reports whether a command names a day that had begun by the time of an event.
func datePassed(c Command, e entry) bool { return !c.Until.IsZero() && !c.Until.After(e.At) }

// sayDecided reports a decision's transition. Who completes the words "as …".
func sayDecided(done change, who string, capped bool) trackers.Block {
	say := "**Done:** the finding is %s, as %s."
	if done.mark.Until.IsZero() {
		return compose.Say(say, string(done.Status), who)
	}
	say += " It will be open again on %s."
	if capped {
		say += " That is the longest that a risk can be accepted for."
	}
	return compose.Say(say, string(done.Status), who, formatDay(done.mark.Until))
}

// confirmedAfter reports whether, since an event, an approver has repeated the decision that is in force.
func confirmedAfter(p *planner, e entry) bool {
	return slices.ContainsFunc(p.log[e.index:], func(later entry) bool { return p.commented[confirmedCause(later.Key)] })
}

// mappedDecision answers a ticket status or resolution that the config maps to a decision.
func mappedDecision(p *planner, e entry) {
	c := Command{Verb: VerbAcceptRisk, Reason: "set to " + e.Text}
	if e.Kind == trackers.MarkedFalse {
		c.Verb = VerbFalsePositive
	}
	_, started := p.firstTransition[e.Key]
	switch {
	case !started && awaitsGroups(p, e):
	case !started && (!p.byApprover(e) || p.commented[needsDecisionCause(e.Key)]):
		closedWithoutDecision(p, e)
	case !started && p.lastStateChange().Key != e.Key: // the state was changed again before we saw this
	case !reportIfRefused(p, e.Key, ruleFor(c.Verb).status):
		applyDecision(p, e, c, nil)
	}
}
