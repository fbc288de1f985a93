package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// A merge puts one ticket's findings on another, and then retires the first. In between, the findings are on
// both. That alone tells the first ticket what is going on, so a merge is finished even with a new state file.

// Merging is all that bears on whether one ticket may be merged into another.
type Merging struct {
	From Bug
	// Name is what the person called the other ticket, and Named is that ticket, or nil if it is none of ours.
	Name  string
	Named *record.Ticket
	// Into is the bug of Named, or of the ticket that Named has been merged into. It is empty if there is none.
	Into      Bug
	MovedAway bool
	// Beside is another ticket that one of From's findings has in Into's place, or nil.
	Beside *record.Ticket
}

// WhyNot returns why the merge is refused, or nothing. Only an approver or an operator is trusted.
func (m Merging) WhyNot(trusted bool) string {
	from, into := m.From.Ticket, m.Into.Ticket
	findings := slices.Concat(m.From.Findings, m.Into.Findings)
	switch deleted := DescribeGoneUnread(findings); {
	case m.Named == nil || into == nil:
		return m.Name + " is not a ticket on which findingsync tracks a finding"
	case m.Named.Seq == from.Seq:
		return "a ticket cannot be merged into itself"
	case into.Seq == from.Seq:
		return m.Named.Key + " has been merged into " + from.Key + ", so that would make a loop"
	case into.Member(from.Members[0].Finding) != nil:
		return from.Key + " and " + into.Key + " are tickets of one bug already"
	case from.Gone || into.Gone:
		return "one of the tickets is deleted or out of reach; `findingsync refile` gives its findings a new one"
	case m.MovedAway:
		return into.Key + " was moved to a place that no route names"
	case deleted != "":
		return deleted
	case slices.ContainsFunc(findings, func(f *record.Finding) bool { return !f.Ours() }):
		return "one of the tickets has a finding outside platform.projects"
	case m.Beside != nil:
		return "the bug has " + m.Beside.Key + " in the same place as " + into.Key + "; merge that ticket instead"
	case !trusted && m.crosses():
		return "the tickets differ in project, target or destination, and only an approver can merge those"
	}
	return ""
}

// crosses reports whether the two bugs differ in project, target or destination.
func (m Merging) crosses() bool {
	return m.From.Findings[0].Target != m.Into.Findings[0].Target || !m.From.Ticket.Home().SamePlace(m.Into.Ticket.Home())
}

// Regrouping reports whether findings are coming onto a ticket or leaving it. A merge of it waits for that.
// A repeat counts only if it has become the first finding, since the merge is recognised by that one being on both tickets.
func Regrouping(t *record.Ticket) bool {
	return t.Members[0].How == marker.Join && t.Members[0].Shown.IsZero() ||
		slices.ContainsFunc(t.Members, func(on record.Member) bool { return on.Merged && on.Shown.IsZero() || on.Leaving != "" })
}

// MergeOrder says that a ticket's findings are to be put on another. By is empty if that only completes a merge.
type MergeOrder struct {
	Into uint64
	By   string
}

// MergedMembers returns the entries that into gets for those findings of a bug that it lacks.
func MergedMembers(from Bug, into *record.Ticket, by string) (added []record.Member) {
	t, has := from.Ticket, into.MembersByID()
	reason := t.Key + " was merged into this ticket"
	if by != "" {
		reason += " by " + by
	}
	var own string // The finding that names from's own wording. The first may have left, and another wording be first now.
	for i, was := range t.Members {
		if was.Wording == "" {
			own = cmp.Or(own, was.Finding)
		}
		if has[was.Finding] != nil {
			continue
		}
		on := NewMember(from.Findings[i], marker.Join, was.Spread)
		on.Merged, on.Wording, on.Reason, on.Deadline = true, cmp.Or(was.Wording, own), reason, t.Agreed.Due
		if t.Extension != nil {
			on.Extended, on.ExtendedFor = true, from.Findings[i].Severity
		}
		if place := t.LinkFor(was); !place.SamePlace(into.Home()) {
			on.Serves = place.PlaceName()
		}
		added = append(added, on)
	}
	return added
}

// MergedInto reports whether a finding that is on two tickets is on into because from was merged into that.
func MergedInto(into, from *record.Ticket, finding string) bool {
	on, was := into.Member(finding), from.Member(finding)
	later := on.Shown.IsZero() || !was.Shown.IsZero() && on.Shown.After(was.Shown)
	return on.Merged && !into.Gone && on.Leaving != marker.Refiled && (!was.Merged || later)
}

// MergedAway returns the marker that retired a ticket because it was merged into another, and reports whether there is one.
func MergedAway(t *record.Ticket) (marker.Marker, bool) {
	for _, e := range slices.Backward(t.Log) {
		if m, _ := marker.Parse(e.Marker); m.Kind == marker.Retire {
			return m, m.Why == marker.Merged && len(t.Members) == 0
		}
	}
	return marker.Marker{}, false
}

// MergeRequests returns what each unanswered /duplicate on a ticket names, by the key of its entry.
func MergeRequests(t *record.Ticket) map[string]string {
	requests := map[string]string{}
	for _, e := range t.Log {
		if c, _ := ParseCommand(e.Text); e.Kind == trackers.Commented && c.Verb == VerbDuplicate && c.Fault == "" {
			requests[e.Key] = c.Argument
		} else if len(requests) > 0 {
			m, _ := marker.Parse(e.Marker)
			maps.DeleteFunc(requests, func(key, _ string) bool { return AnsweredBy(key, m.Causes) })
		}
	}
	return requests
}

// startMerge carries out a /duplicate that is next in line, and reports whether there is one. It goes before
// the ticket's other events, so that a close that came with it is taken for no claim.
func startMerge(p *planner) bool {
	for e, c := range unansweredCommands(p) {
		m := p.Mergings[e.Key]
		if c.Verb != VerbDuplicate || !isValid(p, e, c) || m.WhyNot(p.byApprover(e)) != "" || Regrouping(p.Ticket) {
			break
		}
		p.out.Merge = &MergeOrder{Into: m.Into.Ticket.Seq, By: e.actorName()}
		p.waitFor("its merge into " + m.Into.Ticket.Key)
		return true
	}
	return false
}

// duplicateCommand handles a /duplicate that startMerge has not taken.
func duplicateCommand(p *planner, e entry, c Command) {
	if why := p.Mergings[e.Key].WhyNot(p.byApprover(e)); why != "" && !p.Partial {
		decline(p, e, c, why)
	} else {
		p.wakeAt(p.Now)
	}
}

// finishMerge retires the ticket once the one that it is merged into shows all its findings. Nothing else is done on it meanwhile.
func finishMerge(p *planner) {
	into, first := p.MergedInto, p.Ticket.Members[0]
	p.waitFor("its merge into " + into.Key)
	there := into.MembersByID()
	if slices.ContainsFunc(p.Ticket.Members, func(on record.Member) bool { return there[on.Finding] == nil }) {
		p.out.Merge = &MergeOrder{Into: into.Seq}
		return
	}
	if slices.ContainsFunc(p.Ticket.Members, func(on record.Member) bool { return there[on.Finding].Shown.IsZero() }) {
		p.wakeAt(p.Now)
		return
	}
	a := Action{Reason: Merged, Finding: first.Finding, Marker: marker.Marker{
		Kind: marker.Retire, Why: marker.Merged, Finding: first.Finding, Serves: there[first.Finding].Serves,
		Causes: []string{leaveCause(first.Finding, timesLeft(p.Ticket, first.Finding))},
	}}
	for e, c := range unansweredCommands(p) {
		if c.Verb == VerbDuplicate && len(a.Marker.Causes) < maxHistoryLines {
			a.Marker.Causes = append(a.Marker.Causes, replyCause(e.Key))
		}
	}
	a.Say = []trackers.Block{
		compose.Say("**Duplicate of** %s, which tracks this bug from here on. The merge settles nothing.", linkTo(into)),
		compose.Say("To undo it, comment `/split %s` there. Reopening this ticket or commenting here changes nothing.", first.Finding),
	}
	takeOff(p, a)
}

// answerReopenAfterMerge tells whoever has reopened a merged ticket that it tracks nothing, and where its bug is.
func answerReopenAfterMerge(p *planner) {
	last := p.lastStateChange()
	if last == nil || last.Kind != trackers.Reopened || !last.byPerson() {
		return
	}
	for _, e := range slices.Backward(p.log) {
		if e.mark.Kind != marker.Retire && e.mark.Kind != marker.Unlink {
			continue
		}
		if e.mark.Why == marker.Merged && e.index < last.index {
			p.note(Merged, mergedAwayCause(last.Key), sayMergedAway(p.MergedInto, e.mark.Finding)...)
		}
		return
	}
}

func sayMergedAway(now *record.Ticket, finding string) []trackers.Block {
	say := []trackers.Block{compose.Say("**Reopening this ticket changes nothing.** It was merged into another, and tracks no finding any more.")}
	if now == nil {
		return say
	}
	say = append(say, compose.Say("Finding %s is on %s.", finding, linkTo(now)))
	if WhyNoSplit(now, finding) == "" {
		say = append(say, compose.Say("If it is another bug, comment `/split %s` there.", finding))
	}
	return say
}

// mergesOpenBug reports whether the entry is our comment that an unsettled finding was merged into the ticket.
func (e entry) mergesOpenBug() bool {
	return e.mark.Kind == marker.Join && e.mark.Why == marker.Merged && e.mark.Status.Unsettled()
}

// takeInMerged is for a ticket that others were merged into. It reports whether people's events on it must wait, because
// the comment that takes a claim back is still to be posted.
func takeInMerged(p *planner) (wait bool) {
	arrived := p.membersWhere(func(m *member) bool { return m.onTicket.Merged && m.changedAt().IsZero() })
	callOffRetest(p, "it was merged into", arrived)
	return p.Ticket.CommentRetry == nil && slices.ContainsFunc(arrived, func(m *member) bool { return m.onTicket.Shown.IsZero() })
}

// mergeReopens reports whether an unsettled bug was merged into the ticket after a person closed it as fixed.
// That took the claim back, so the ticket's own findings need it open too, whatever has become of that bug since.
func mergeReopens(p *planner, last *entry) bool {
	if last == nil || !last.claimsFix() || p.needsDecision || !slices.ContainsFunc(p.log[last.index:], entry.mergesOpenBug) {
		return false
	}
	unclaimed := last.byPerson() && p.out.Order == nil && p.out.DeployWait == nil
	return len(p.membersWhere(func(m *member) bool {
		return m.onTicket.Merged && unsettled(m) || unclaimed && m.Status == model.Open && m.shownAt(last.At)
	})) > 0
}
