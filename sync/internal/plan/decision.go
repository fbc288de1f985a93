package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func replyCause(entryKey string) string { return marker.Key("reply", entryKey) }

// confirmKey is named by the reply to a command that repeated the standing decision.
func confirmKey(e entry) string { return marker.Key("confirmed", e.Key) }

// command carries out a command, and gives it exactly one reply.
func (p *planner) command(e entry) {
	c, ok := ParseCommand(e.Text)
	rule := ruleFor(c.Verb)
	done, begun := p.named[e.Key]
	begun = begun || p.bought(e.Key) != nil
	switch {
	case p.said[replyCause(e.Key)]:
		if p.said[confirmKey(e)] {
			p.decided = e.At
		}
		claimed := done.mark.Why == marker.Claimed || p.Ticket.PendingRetest != nil && p.Ticket.PendingRetest.Claim == e.Key
		if !p.refused(e.Key, cmp.Or(rule.status, model.InRetest)) && claimed {
			p.claim(e)
		}
	case begun && e.Edited:
		p.note(CommandReply, replyCause(e.Key), compose.Say("The command by %s was carried out as first written. Edits to it are not.", e.who()))
	case !ok:
	case e.Edited:
		p.decline(e, c, "the comment was edited; write the command in a new comment")
	case !begun && !rule.allowed(p, e):
		p.decline(e, c, "only an approver can give it")
	case c.Fault != "":
		p.decline(e, c, c.Fault)
	case p.Ticket.Refused[e.Key] != "":
		p.comment(Action{
			Reason: TransitionRefused, Marker: marker.Marker{Causes: []string{marker.Key("refused", e.Key), replyCause(e.Key)}},
			Say: []trackers.Block{compose.Say("**Not done:** the pentest platform refused %s by %s. The finding's status can be changed on the platform.", string(c.Verb), e.who())},
		})
	default:
		rule.handle(p, e, c)
	}
}

func (p *planner) decline(e entry, c Command, why string) {
	p.note(CommandRefused, replyCause(e.Key), compose.Say("**Not done:** %s by %s changed nothing, because %s.", string(c.Verb), e.who(), why))
}

func (p *planner) asksRetest(e entry) bool {
	c, _ := ParseCommand(e.Text)
	return e.Kind == trackers.Commented && c.Verb == VerbRetest && !e.Edited && p.approves(e)
}

// overtaken reports whether a member's status changed after an approver's word.
// Some trackers give whole seconds, and within one only a settled status wins.
func overtaken(m *member, e entry) bool {
	last := lastMove(m.news)
	if last == nil {
		return false
	}
	if last.Marker == "" && !last.Status.Settled() && e.At.Nanosecond() < int(time.Millisecond) {
		return !e.At.Add(time.Second).After(last.when)
	}
	return !e.At.After(last.when)
}

// decidable returns the findings that a decision moves. Settled ones are left
// alone, unless all are settled: then the decision replaces the newest one's.
func (p *planner) decidable(e entry, c Command, until time.Time) []*member {
	to := ruleFor(c.Verb).status
	shown := p.present(func(m *member) bool { return m.shownAt(e.At) })
	scope := slices.DeleteFunc(slices.Clone(shown), func(m *member) bool { return !m.statusAt(e.At).Unsettled() && !unsettled(m) })
	if newest := p.newest(shown); len(scope) == 0 && to.Waived() && newest != nil && newest.Status.Waived() {
		scope = slices.DeleteFunc(shown, func(m *member) bool { return m.Status != newest.Status })
	}
	return slices.DeleteFunc(scope, func(m *member) bool {
		same := m.Status == to && m.current().mark.Until.Equal(until)
		return same || overtaken(m, e) || !to.Waived() && m.Status != model.InRetest
	})
}

// expiry returns the day on which an accepted risk is open again, or zero.
func (p *planner) expiry(e entry, c Command) (until time.Time, capped bool) {
	if c.Verb != VerbAcceptRisk || p.Route.AcceptRiskMax == 0 {
		return c.Until, false
	}
	limit := record.Latest(day(e.At.Add(p.Route.AcceptRiskMax)), day(e.At).AddDate(0, 0, 1))
	if c.Until.IsZero() || c.Until.After(limit) {
		return limit, true
	}
	return c.Until, false
}

// moveFor plans a decision's moves, and reports whether there are any.
func (p *planner) moveFor(e entry, c Command) bool {
	rule := ruleFor(c.Verb)
	until, _ := p.expiry(e, c)
	if !until.IsZero() {
		rule.summary += " until " + until.Format(time.DateOnly)
	}
	move := p.answering(e, Decision, marker.Decided, rule.status, rule.summary)
	move.Marker.Until = until
	if c.Reason != "" {
		move.Text += " : " + c.Reason
	}
	p.move(move, p.decidable(e, c, until)...)
	return p.moving()
}

func (p *planner) decide(e entry, c Command) {
	if !c.Until.IsZero() && !c.Until.After(e.At) {
		p.decline(e, c, "its date is not in the future")
		return
	}
	if p.moveFor(e, c) {
		return
	}
	to := ruleFor(c.Verb).status
	done, begun := p.named[e.Key]
	newest := p.newest(p.present(func(m *member) bool { return m.shownAt(e.At) }))
	switch _, capped := p.expiry(e, c); {
	case begun && !done.mark.Until.IsZero():
		say := "**Done:** the finding is %s, as %s decided. It will be open again on %s."
		if capped {
			say += " That is the longest that a risk can be accepted for."
		}
		p.note(CommandReply, replyCause(e.Key), compose.Say(say, string(to), e.who(), done.mark.Until.Format(time.DateOnly)))
	case begun:
		p.note(CommandReply, replyCause(e.Key), compose.Say("**Done:** the finding is %s, as %s decided.", string(to), e.who()))
	case newest == nil:
		p.decline(e, c, "the finding is no longer on the platform")
	case overtaken(newest, e):
		p.decline(e, c, "the finding became "+string(newest.Status)+" after it was written")
	case newest.Status == to && to.Settled():
		p.decided = e.At
		p.comment(Action{
			Reason: CommandReply, Marker: marker.Marker{Causes: []string{replyCause(e.Key), confirmKey(e)}},
			Say: []trackers.Block{compose.Say("The finding is %s already, and stays so, as %s confirmed.", string(to), e.who())},
		})
	case to.Waived():
		p.decline(e, c, "the finding is "+string(newest.Status))
	default:
		p.decline(e, c, "it answers a retest, and the finding is "+string(newest.Status)+", not IN_RETEST")
	}
}

// confirmedAfter reports whether an approver has repeated the standing decision since an entry.
func (p *planner) confirmedAfter(e entry) bool {
	return slices.ContainsFunc(p.log[e.index:], func(later entry) bool { return p.said[confirmKey(later)] })
}

// mapped answers a status or resolution that the config maps to a decision.
func (p *planner) mapped(e entry) {
	c := Command{Verb: VerbAcceptRisk, Reason: "set to " + e.Text}
	if e.Kind == trackers.MarkedFalse {
		c.Verb = VerbFalsePositive
	}
	_, begun := p.named[e.Key]
	switch {
	case !begun && (!p.approves(e) || p.said[marker.Key("decision", e.Key)]):
		p.dismissed(e)
	case !begun && p.lastState().Key != e.Key: // taken back before we saw it
	case !p.refused(e.Key, ruleFor(c.Verb).status):
		p.moveFor(e, c)
	}
}

// retestCommand holds its reply back until there is something to say of the session.
func (p *planner) retestCommand(e entry, c Command) {
	_, accepted := p.named[e.Key]
	session := p.bought(e.Key)
	if p.Route.Retest.Mode == config.RetestOff {
		p.decline(e, c, "retests are switched off for this ticket")
		return
	}
	p.claim(e)
	order := p.out.Order
	if p.round.live() {
		session = p.round.session
	}
	switch {
	case p.moving():
	case order != nil && order.Ready:
		if s := order.Session; s != nil && s.Retest.Asked != e.Key && e.At.After(s.Created) && mayStart(order, p.Now) {
			order.Ask = e.Key
		} else if wait := p.waitReason(order); wait != "" {
			a := waitComment(order, wait)
			a.Reason, a.Marker.Causes = CommandReply, slices.Insert(a.Marker.Causes, 0, replyCause(e.Key))
			a.Say = slices.Insert(a.Say, 0, compose.Say("**Retest requested** by %s.", e.who()))
			p.comment(a)
		}
	case session != nil && p.round.live():
		p.note(CommandReply, replyCause(e.Key), compose.Say("**Retest running** for %s, in session %s. The result will be posted here.", e.who(), session.ID))
	case session != nil || accepted:
		p.note(CommandReply, replyCause(e.Key), compose.Say("The retest that %s asked for is over.", e.who()))
	case len(p.present(unsettled)) == 0:
		p.decline(e, c, "the finding is settled; reopen the ticket first")
	default:
		p.decline(e, c, "the finding's status or its retest changed after it was written")
	}
}

func day(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }
