package plan

// This file is the table "on the platform → on the ticket". Edits are in
// edit.go and repeats in repeat.go.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxNews keeps a comment's marker within its size; further items go into another comment.
const maxNews = 60

// mirror plans the ticket's writes. A comment comes before the change of state that it explains.
func (p *planner) mirror() {
	if p.MovedAway && p.out.Unsettled > 0 {
		p.attend(TicketMoved, "the ticket was moved to a place that no route names, so it gets no more evidence", "add a route for that place, move the ticket back, or run `findingsync refile`")
	}
	p.introduce()
	p.vanished()
	p.news()
	if p.moving() {
		return
	}
	p.retestNews()
	p.state()
	p.edit()
}

func (p *planner) vanished() {
	for _, m := range p.members {
		if m.Gone && (!m.Status.Settled() || p.Ticket.State == trackers.Open) {
			p.note(FindingGone, marker.Key("gone", m.ID), compose.Say("**Finding %s is no longer on the pentest platform.** That is no proof of a fix, so this ticket is left as it is.", m.ID))
			p.attend(FindingGone, "finding "+m.ID+" is no longer on the platform", "decide the ticket by hand, then run `findingsync unlink "+m.ID+"`")
		}
	}
}

// news tells, in one comment, the history items that the ticket has neither heard of nor caused.
func (p *planner) news() {
	a := Action{Reason: History}
	var lines [][]trackers.Block
	for _, m := range p.members {
		for i, c := range m.news {
			if p.said[c.Key] || slices.Contains(a.Marker.Causes, c.Key) || p.echo(c) || m.on.Shown.IsZero() || len(lines) == maxNews {
				continue
			}
			a.Marker.Causes = append(a.Marker.Causes, c.Key)
			a.Marker.At = record.Latest(a.Marker.At, c.when)
			lines = append(lines, p.describe(m, c))
			if r := p.answered(m, len(m.changes)-len(m.news)+i); r != nil {
				a.Reason, a.Session, a.Evidence = Verdict, r.session.ID, r.evidence()
				a.Say = []trackers.Block{verdictWords(c.Status, m.Status)}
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

// echo reports whether a change says nothing that the ticket does not know.
func (p *planner) echo(c change) bool {
	switch c.mark.Why {
	case marker.Followed, marker.Inherited:
		return p.Ticket.Member(c.mark.Lead) != nil
	case "":
		return c.unrecorded
	}
	return slices.ContainsFunc(p.log, func(e entry) bool { return e.Key == c.mark.Cause() })
}

// answered returns the retest to which a member's change is the verdict, or nil.
func (p *planner) answered(m *member, i int) *round {
	c := m.changes[i]
	before := timeline{Finding: m.Finding, changes: m.changes[:i]}.current()
	if i == 0 {
		before.Status = m.on.Status
	}
	if before.Status != model.InRetest || !c.moved || c.Marker != "" && c.mark.Why != marker.Reported {
		return nil
	}
	if r := p.roundOf(m, before); r != nil && !r.session.AwaitsStart() {
		return r
	}
	return nil
}

func verdictWords(verdict, now model.Status) trackers.Block {
	switch {
	case verdict == model.Remediated:
		return compose.Say("**Retest result: fixed.**")
	case verdict == model.Open && now == model.Open:
		return compose.Say("**Retest result: not fixed.** Close this ticket again once a new fix is deployed.")
	case verdict == model.Open:
		return compose.Say("**Retest result: not fixed.**")
	}
	return compose.Say("**Retest result: %s.**", string(verdict))
}

func (p *planner) describe(m *member, c change) []trackers.Block {
	actor := c.Actor
	if actor == "" {
		actor = "the platform"
	}
	line := compose.Say("**%s** by %s, %s", string(c.Status), actor, stamp(c.At))
	if len(p.Ticket.Members) > 1 {
		line.Spans = append(line.Spans, trackers.Span{Text: ", finding "}, trackers.Span{Text: m.ID, Code: true})
	}
	if c.Reason != "" && !p.MovedAway {
		line.Spans = append(line.Spans, trackers.Span{Text: ": " + c.Reason})
	}
	return []trackers.Block{line}
}

// state closes or reopens the ticket, unless someone changed its state after the findings last changed.
func (p *planner) state() {
	last := p.lastState()
	open := p.Ticket.State == trackers.Open
	if since, settled := p.settledSince(); settled {
		leftOpen := last != nil && last.At.After(since) && (!last.Own || last.Kind != trackers.Reopened) &&
			last.Kind != trackers.MarkedAccepted && last.Kind != trackers.MarkedFalse
		if (open || p.Ticket.State == trackers.Ready) && !leftOpen && p.othersSettled() {
			if newest := p.newest(p.members); newest.Status == model.Remediated {
				p.setState(Close, Remediated, trackers.Done)
			} else {
				p.setState(Close, Waived, trackers.NotPlanned)
			}
		}
		return
	}
	// A closed ticket whose last event is a reopening has events that we have not seen yet.
	if open || last != nil && last.Kind == trackers.Reopened {
		return
	}
	for _, m := range p.present(func(m *member) bool { return m.Status == model.Open }) {
		changed := m.changedAt()
		switch {
		case changed.IsZero() && m.on.How == marker.Join:
			if p.comesBack(m, last) {
				p.setState(Reopen, Regression, trackers.Open)
				return
			}
		// A claim from the very moment of the change counts as older, here as in covered.
		case last != nil && last.Own, !changed.IsZero() && (last == nil || changed.After(last.At) || changed.Equal(last.At) && last.claimsFix()):
			p.setState(Reopen, OpenAgain, trackers.Open)
			return
		}
	}
}

// settledSince reports whether every finding is settled, and since when.
func (p *planner) settledSince() (time.Time, bool) {
	since := p.decided
	for _, m := range p.members {
		if !m.Status.Settled() {
			return time.Time{}, false
		}
		since = record.Latest(since, record.Latest(m.changedAt(), m.on.Shown))
	}
	return since, true
}

// othersSettled reports whether the ticket's findings that are another shard's,
// or gone since before the state file was lost, are known to be settled now.
func (p *planner) othersSettled() bool {
	settled := true
	for _, on := range p.Ticket.Members {
		switch f := p.Findings[on.Finding]; {
		case f.Ours():
		case f.Elsewhere == nil || p.Now.Sub(f.Elsewhere.Asked) > time.Minute:
			p.out.OtherShards, settled = append(p.out.OtherShards, f.ID), false
			p.wake(p.Now)
		case f.Elsewhere.Unsettled:
			settled = false
		}
	}
	return settled
}

// setState plans a change of state. One that the workflow has refused is said once, and tried again now and then.
func (p *planner) setState(kind Kind, reason Reason, state trackers.State) {
	if stuck := p.Ticket.Stuck; stuck != nil && stuck.State == state {
		var since time.Time
		for _, m := range p.members {
			since = record.Latest(since, m.changedAt())
		}
		p.note(NoTransition, marker.Key("stuck", string(state), stamp(since)), compose.Say("**This ticket could not be moved automatically. Please %s it by hand.**", string(kind)))
		p.attend(NoTransition, stuck.Detail, stuck.Remedy)
		if stuck.Waiting(p.Now) {
			p.wake(stuck.At)
			return
		}
	}
	p.out.Writes = append(p.out.Writes, Action{Kind: kind, Reason: reason, State: state})
}
