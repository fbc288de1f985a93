package plan

// This file carries out the commands of command.go and replies to them. Those that give a status are in decision.go.

import (
	"cmp"
	"iter"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// answerCommand carries out the command in a comment, and gives it exactly one reply.
func answerCommand(p *planner, e entry) {
	c, isCommand := ParseCommand(e.Text)
	rule := ruleFor(c.Verb)
	// A command that has caused a write is finished even if its author has stopped being an approver.
	done, started := p.firstTransition[e.Key]
	started = started || sessionFor(p, e.Key) != nil || p.release != nil && p.release.Command == e.Key
	if p.commented[replyCause(e.Key)] {
		if p.commented[confirmedCause(e.Key)] {
			p.closableFrom = record.Latest(p.closableFrom, e.At)
		}
		// The reply is posted, but a /retest still has to be followed until its session starts.
		claimed := done.mark.Why == marker.Claimed || p.Ticket.PendingRetest != nil && p.Ticket.PendingRetest.Claim == e.Key || p.commented[turnAskedCause(e.Key)]
		if !reportIfRefused(p, e.Key, cmp.Or(rule.status, model.InRetest)) && claimed {
			answerClaim(p, e)
		}
		return
	}
	switch {
	case !started && (rule.answers || e.Answers != "") && !answersRequest(p, e): // Other bots use these words too.
	case !isCommand:
		answerNearMiss(p, e)
	case rule.by == anyone:
		rule.handle(p, e, c)
	case started && e.Edited:
		p.note(CommandReply, replyCause(e.Key), compose.Say("The command by %s was carried out as first written. Edits to it are not.", e.actorName()))
	case e.Edited:
		decline(p, e, c, "the comment was edited; write the command in a new comment")
	case !started && (!hasRole(p, e, rule.by) || c.Verb == VerbDuplicate) && awaitsGroups(p, e):
	case !started && !hasRole(p, e, rule.by):
		answerWithoutRole(p, e, c)
	case c.Fault != "":
		decline(p, e, c, c.Fault)
	case p.Ticket.Refused[e.Key] != "":
		p.comment(Action{
			Reason: TransitionRefused, Marker: refusalMarker(p, e.Key, replyCause(e.Key)),
			Say: []trackers.Block{compose.Say("**Not done:** the pentest platform refused %s by %s. The finding's status can be changed on the platform.", string(c.Verb), e.actorName())},
		})
	default:
		rule.handle(p, e, c)
	}
	signReply(p, e)
}

// answerWithoutRole answers a command that its author may not give.
func answerWithoutRole(p *planner, e entry, c Command) {
	switch rule := ruleFor(c.Verb); {
	case e.Digest != "":
		makeRequest(p, e, c)
	case rule.requestable && len(p.Route.Approvers) > 0: // It is older than requests.
		decline(p, e, c, "only an approver can give it; to ask one, write it in a new comment")
	case rule.by == anApprover:
		decline(p, e, c, "only an approver can give it", sayApprovers(p))
	default:
		decline(p, e, c, "only "+string(rule.by)+" can give it")
	}
}

// signReply notes in the reply that has just been planned for a comment, if any, what its author was. The
// tracker cannot be asked later who was in a group then, and the cap counts only replies to other people.
func signReply(p *planner, e entry) {
	last := len(p.out.Writes) - 1
	if last < 0 || !AnsweredBy(e.Key, p.out.Writes[last].Marker.Causes) {
		return
	}
	reply := &p.out.Writes[last]
	if e.InGroup {
		reply.Marker.Causes = append(reply.Marker.Causes, groupCause(e.Key))
	}
	if !p.byApprover(e) {
		reply.Marker.Why = cmp.Or(reply.Marker.Why, marker.Answered)
		warnOfCap(p, reply)
	}
}

func hasRole(p *planner, e entry, r role) bool {
	return r == anyone || p.byApprover(e) || r == aTeamMember && e.Team
}

// isValid reports whether a command is well-formed and unedited, and its author may give it.
func isValid(p *planner, e entry, c Command) bool {
	return !e.Edited && c.Fault == "" && hasRole(p, e, ruleFor(c.Verb).by)
}

// unansweredCommands yields the commands that have had no reply, oldest first. It leaves out those
// that nothing need wait for: questions, and answers to requests, which may never get a reply.
func unansweredCommands(p *planner) iter.Seq2[entry, Command] {
	return func(yield func(entry, Command) bool) {
		for _, e := range p.log {
			if e.Kind != trackers.Commented || !e.byPerson() || e.Answers != "" || e.Deleted || p.commented[replyCause(e.Key)] {
				continue
			}
			if c, ok := ParseCommand(e.Text); ok && ruleFor(c.Verb).by != anyone && !yield(e, c) {
				return
			}
		}
	}
}

// replyBeforeEmptying replies to each command that still waits when the ticket's last
// finding is about to leave, unless the departure's own comment answers it.
func replyBeforeEmptying(p *planner, departure Action) {
	p.request = announcedRequest(p)
	for _, e := range p.log {
		c, isCommand := ParseCommand(e.Text)
		if e.Kind != trackers.Commented || !isCommand || !e.byPerson() || e.Deleted || p.commented[replyCause(e.Key)] || AnsweredBy(e.Key, departure.Marker.Causes) {
			continue
		}
		done, started := p.firstTransition[e.Key]
		switch {
		case started && c.Verb == VerbApprove:
			endRequest(p, e, CommandReply, marker.Approved, sayDecided(done, e.actorName()+" approved", false))
		case started && c.Verb != VerbRetest:
			p.note(CommandReply, replyCause(e.Key), sayDecided(done, e.actorName()+" decided", false))
		case started || sessionFor(p, e.Key) != nil:
			p.note(CommandReply, replyCause(e.Key), compose.Say("**Retest requested** by %s. No result will be posted here, because the finding is leaving this ticket.", e.actorName()))
		case !ruleFor(c.Verb).answers || answersRequest(p, e):
			decline(p, e, c, "the finding is leaving this ticket")
		}
		signReply(p, e)
	}
}

// decline replies that a command was not carried out, and why.
func decline(p *planner, e entry, c Command, why string, more ...trackers.Block) {
	refusal := compose.Say("**Not done:** %s by %s changed nothing, because %s.", string(c.Verb), e.actorName(), why)
	p.note(CommandRefused, replyCause(e.Key), slices.Insert(more, 0, refusal)...)
}

// retestCommand handles /retest. It replies only once it can say that the retest runs, waits or is over.
func retestCommand(p *planner, e entry, c Command) {
	_, accepted := p.firstTransition[e.Key]
	session := sessionFor(p, e.Key)
	if p.Route.Retest.Mode == config.RetestOff {
		decline(p, e, c, "retests are switched off for this ticket")
		return
	}
	answerClaim(p, e)
	order := p.out.Order
	if p.retest.live() {
		session = p.retest.session
	}
	switch {
	case p.hasTransitions(): // the reply follows once they are made
	case order != nil && order.Ready:
		if s := order.Session; s != nil && s.Retest.Asked != e.Key && e.At.After(s.Created) && mayStart(order, p.Now) {
			order.Ask = e.Key
		}
		if wait := waitReason(p, order); wait != "" {
			a := waitComment(p, order, wait)
			if order.Ask == e.Key {
				a.Marker.Causes = append(a.Marker.Causes, turnAskedCause(e.Key))
			}
			a.Reason = CommandReply
			a.Marker.Causes = slices.Insert(a.Marker.Causes, 0, replyCause(e.Key))
			a.Say = slices.Insert(a.Say, 0, compose.Say("**Retest requested** by %s.", e.actorName()))
			p.comment(a)
		}
	case session != nil && p.retest.live():
		p.note(CommandReply, replyCause(e.Key), compose.Say("**Retest running** for %s, in session %s. The result will be posted here.", e.actorName(), session.ID))
	case session != nil || accepted:
		p.note(CommandReply, replyCause(e.Key), compose.Say("The retest that %s asked for is over.", e.actorName()))
	case len(p.membersWhere(unsettled)) == 0:
		decline(p, e, c, "the finding is settled; reopen the ticket first")
	default:
		decline(p, e, c, "the finding's status or its retest changed after it was written")
	}
}

func asksRetest(p *planner, e entry) bool {
	c, _ := ParseCommand(e.Text)
	return e.Kind == trackers.Commented && c.Verb == VerbRetest && !e.Edited && !e.OverCap && p.byApprover(e)
}
