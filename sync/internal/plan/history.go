package plan

// This file tells the ticket what happened to its findings on the platform.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxHistoryLines keeps a comment's marker within its size limit. Further history items go into another comment.
const maxHistoryLines = 60

// reportHistory plans one comment with the history items that the ticket has not been told of and did not cause.
func reportHistory(p *planner) {
	a := Action{Reason: History}
	var lines [][]trackers.Block
	var verdict *member // the member whose verdict the headline gives: one that failed, if any did
	for _, m := range p.members {
		for i, c := range m.sinceJoined {
			if p.commented[c.Key] || slices.Contains(a.Marker.Causes, c.Key) || knownToTicket(p, c) || m.onTicket.Shown.IsZero() || len(lines) == maxHistoryLines {
				continue
			}
			a.Marker.Causes = append(a.Marker.Causes, c.Key)
			a.Marker.At = record.Latest(a.Marker.At, c.effective)
			lines = append(lines, historyLine(p, m, c))
			if r := retestAnsweredBy(p, m, len(m.changes)-len(m.sinceJoined)+i); r != nil {
				if verdict == nil || sameWording(verdict, m) || verdict.Status != model.Open {
					verdict, a.Say = m, []trackers.Block{verdictHeadline(p, m, c.Status)}
				}
				a.Reason, a.Session, a.Evidence = Verdict, r.session.ID, a.Evidence.and(r.evidence(m))
			}
		}
	}
	if len(lines) == 0 {
		return
	}
	if a.Say == nil {
		a.Say = []trackers.Block{compose.Say("**Status changed on the pentest platform.**")}
	}
	a.Say = append(a.Say, trackers.Block{Kind: trackers.List, Items: lines})
	if a.Session != "" {
		a.Say = append(a.Say, compose.Say("Retest session: `%s`", a.Session))
	}
	p.comment(a)
}

// knownToTicket reports whether a change needs no comment: this ticket caused it, it follows another member,
// or the platform recorded nothing to tell.
func knownToTicket(p *planner, c change) bool {
	switch c.mark.Why {
	case marker.Followed, marker.Inherited:
		return p.Ticket.Member(c.mark.Lead) != nil
	case "":
		return c.unrecorded
	}
	return slices.ContainsFunc(p.log, func(e entry) bool { return e.Key == c.mark.Cause() })
}

// retestAnsweredBy returns the retest whose verdict is the member's change at index i, or nil.
func retestAnsweredBy(p *planner, m *member, i int) *retest {
	c := m.changes[i]
	before := timeline{Finding: m.Finding, changes: m.changes[:i]}.current()
	if i == 0 {
		before.Status = m.onTicket.Status
	}
	if before.Status != model.InRetest || !c.isTransition || c.Marker != "" && c.mark.Why != marker.Reported {
		return nil
	}
	if r := p.retestFor(m, before); r != nil && !r.session.AwaitsStart() {
		return r
	}
	return nil
}

func verdictHeadline(p *planner, m *member, verdict model.Status) trackers.Block {
	if m.current().mark.Why == marker.Reported {
		verdict = model.Open
	}
	switch now := m.Status; {
	case verdict == model.Remediated && len(p.membersWhere(func(other *member) bool { return unsettled(other) && !sameWording(other, m) })) > 0:
		return compose.Say("**Retest result: passed in part.** Another wording of this bug is not settled.")
	case verdict == model.Remediated:
		return compose.Say("**Retest result: fixed.**")
	case verdict == model.Open && now == model.Open && p.Route.Retest.After == config.AfterDeploy:
		return compose.Say("**Retest result: not fixed.** Close this ticket again once a new fix is merged.")
	case verdict == model.Open && now == model.Open:
		return compose.Say("**Retest result: not fixed.** Close this ticket again once a new fix is deployed.")
	case verdict == model.Open:
		return compose.Say("**Retest result: not fixed.**")
	}
	return compose.Say("**Retest result: %s.**", string(verdict))
}

func historyLine(p *planner, m *member, c change) []trackers.Block {
	actor := c.Actor
	if actor == "" {
		actor = "the platform"
	}
	line := compose.Say("**%s** by %s, %s", string(c.Status), actor, formatTime(c.At))
	if len(p.Ticket.Members) > 1 {
		line.Spans = append(line.Spans, trackers.Span{Text: ", finding "}, trackers.Span{Text: m.ID, Code: true})
	}
	if c.Reason != "" && !p.MovedAway {
		line.Spans = append(line.Spans, trackers.Span{Text: ": " + c.Reason})
	}
	return []trackers.Block{line}
}
