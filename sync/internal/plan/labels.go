package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// LabelRetest is the label with which people claim a fix. The engine only reads it.
const LabelRetest = "retest"

// The labels that the engine puts on and takes off.
const (
	LabelDeploy       = "awaiting-deploy"
	LabelAwaiting     = "awaiting-retest"
	LabelVerification = "needs-verification"
	LabelDecision     = "needs-decision"
	LabelOverdue      = "overdue"
	LabelDuplicate    = "possible-duplicate"
)

// labelFacts is what a label's rule may know about a ticket.
type labelFacts struct {
	now time.Time
	// due is the start (UTC) of the day by which the ticket is to be fixed. It
	// is zero if there is no deadline, or if all its findings are settled.
	due time.Time
	// awaitsDeploy says that a claim waits for its deployment.
	awaitsDeploy bool
	// awaitsRetest says that a finding is IN_RETEST and its retest has not ended.
	awaitsRetest bool
	// retestSilent says that the retest completed without a verdict.
	retestSilent  bool
	needsDecision bool
	// possibleDuplicate says that the matcher has suggested another ticket, and nobody has answered.
	possibleDuplicate bool
	// These say when awaitsDeploy, awaitsRetest, retestSilent and needsDecision began, in that order.
	claimed, retestAsked, retestEnded, decisionAsked time.Time
}

// labelRule is one row of the table of labels.
type labelRule struct {
	// label is in lower case.
	label string
	// wanted reports whether the ticket should have the label now.
	wanted func(labelFacts) bool
	// changesAt is set if the passing of time alone can change the answer. It
	// returns those moments, and the ticket is planned again at each that is still to come.
	changesAt func(labelFacts) []time.Time
	// since is set if what the label stands for can pause and go on. It returns when
	// that began: a label that a person has taken off since then is not put back.
	since func(labelFacts) time.Time
}

// labelRules is the table of labels that the engine keeps current, on new
// tickets and old ones. To add a label, add a row.
var labelRules = []labelRule{
	{
		label:  LabelDeploy,
		wanted: func(f labelFacts) bool { return f.awaitsDeploy },
		since:  func(f labelFacts) time.Time { return f.claimed },
	},
	{
		label:  LabelAwaiting,
		wanted: func(f labelFacts) bool { return f.awaitsRetest },
		since:  func(f labelFacts) time.Time { return f.retestAsked },
	},
	{
		label:  LabelVerification,
		wanted: func(f labelFacts) bool { return f.retestSilent },
		since:  func(f labelFacts) time.Time { return f.retestEnded },
	},
	{
		label:  LabelDecision,
		wanted: func(f labelFacts) bool { return f.needsDecision },
		since:  func(f labelFacts) time.Time { return f.decisionAsked },
	},
	{label: LabelDuplicate, wanted: func(f labelFacts) bool { return f.possibleDuplicate }},
	{
		label:     LabelOverdue,
		wanted:    func(f labelFacts) bool { return Overdue(f.due, f.now) },
		changesAt: func(f labelFacts) []time.Time { return []time.Time{f.due.AddDate(0, 0, 1)} },
		since:     func(f labelFacts) time.Time { return f.due.AddDate(0, 0, 1) },
	},
}

// wantedLabels returns the labels that a ticket should have, in the table's
// order, and the next time at which that may change, or zero.
func wantedLabels(f labelFacts) (labels []string, wake time.Time) {
	for _, rule := range labelRules {
		if rule.wanted(f) {
			labels = append(labels, rule.label)
		}
		if rule.changesAt == nil {
			continue
		}
		for _, at := range rule.changesAt(f) {
			if at.After(f.now) {
				wake = record.Earliest(wake, at)
			}
		}
	}
	return labels, wake
}

// NewTicketLabels returns the labels from the table for a ticket that is filed
// now, and when to plan that ticket again, or zero. Due is zero for no deadline.
func NewTicketLabels(status model.Status, possibleDuplicate bool, due, now time.Time) (labels []string, wake time.Time) {
	return wantedLabels(labelFacts{now: now, due: due, awaitsRetest: status == model.InRetest, possibleDuplicate: possibleDuplicate})
}

// gatherLabelFacts gathers the facts about the planned ticket, whose deadline is given.
func gatherLabelFacts(p *planner, due time.Time) labelFacts {
	f := labelFacts{now: p.Now, awaitsDeploy: p.out.DeployWait != nil, needsDecision: p.needsDecision, possibleDuplicate: possibleDuplicate(p)}
	if p.out.Unsettled > 0 {
		f.due = due
	}
	if len(p.membersWhere(inRetest)) > 0 {
		claimedAgain := p.out.Order != nil && p.out.Order.Ready
		f.awaitsRetest = p.retest == nil || p.retest.live() || claimedAgain
		f.retestSilent = !f.awaitsRetest && p.retest.silent()
	}
	if f.awaitsRetest {
		f.retestAsked = retestAskedAt(p)
	}
	if f.retestSilent {
		f.retestEnded = p.retest.ended
	}
	if i := slices.IndexFunc(p.log, func(e entry) bool { return f.awaitsDeploy && e.Key == p.out.DeployWait.Claim }); i >= 0 {
		f.claimed = p.log[i].At
	}
	for _, ask := range p.out.Asks {
		if ask.Kind == model.NewsNeedsDecision {
			f.decisionAsked = record.Latest(f.decisionAsked, ask.At)
		}
	}
	return f
}

// retestAskedAt returns when the wait for a retest last began anew: a finding became IN_RETEST or came onto the
// ticket in that status, a fix was claimed, or a session was bought. Resuming a halted session does not count.
func retestAskedAt(p *planner) (at time.Time) {
	for _, m := range p.membersWhere(inRetest) {
		at = record.Latest(at, record.Latest(m.current().At, m.onTicket.Shown))
	}
	if order := p.out.Order; order != nil && order.Ready {
		at = record.Latest(at, order.Claimed)
	}
	if p.retest != nil {
		at = record.Latest(at, p.retest.session.Created)
	}
	return at
}

// staysOff reports whether a person has taken a wanted label off since what it stands for began.
func staysOff(t *record.Ticket, label string, f labelFacts) bool {
	return slices.ContainsFunc(labelRules, func(rule labelRule) bool {
		return rule.label == label && rule.since != nil && t.TakenOff[label].After(rule.since(f))
	})
}

// ManagedLabel reports whether a label, in lower case, is one that the engine keeps current.
func ManagedLabel(label string) bool {
	return isSeverityLabel(label) || slices.ContainsFunc(labelRules, func(rule labelRule) bool { return rule.label == label })
}

// LabelsTakenOff returns the labels of the table that people have taken off a ticket, with no change of ours
// since: those that are still off, with the time of that, and those that people have put on again.
// A move can drop a label with no event. That shows when someone puts it on though we had.
func LabelsTakenOff(events []trackers.Event, isUs func(trackers.Actor) bool) (off map[string]time.Time, putBack []string) {
	off = map[string]time.Time{}
	for _, rule := range labelRules {
		var last trackers.Event
		takenOff := false
		for _, event := range events {
			if (event.Kind == trackers.Labeled || event.Kind == trackers.Unlabeled) && strings.EqualFold(event.Text, rule.label) {
				wasOurs := last.Kind == trackers.Labeled && isUs(last.Actor)
				takenOff = !isUs(event.Actor) && (takenOff || wasOurs || event.Kind == trackers.Unlabeled)
				last = event
			}
		}
		if takenOff && last.Kind == trackers.Labeled {
			putBack = append(putBack, rule.label)
		} else if takenOff {
			off[rule.label] = last.At.UTC()
		}
	}
	return off, putBack
}

// The severity label is not in the table: a ticket that we filed always has exactly one.
const severityPrefix = "severity:"

// SeverityLabel returns the label for a severity.
func SeverityLabel(s model.Severity) string { return severityPrefix + s.String() }

func isSeverityLabel(label string) bool { return strings.HasPrefix(label, severityPrefix) }

// editLabels fills in an edit's labels. It reports whether a person has
// removed or replaced our severity label, which then stays as they left it.
func editLabels(p *planner, a *Action) (severityTakenOver bool) {
	t, facts := p.Ticket, gatherLabelFacts(p, a.Revision.Due)
	want, wake := wantedLabels(facts)
	p.wakeAt(wake)
	if !t.ByHand {
		severity := SeverityLabel(a.Revision.Severity)
		i := slices.IndexFunc(t.OurLabels, isSeverityLabel)
		severityTakenOver = i >= 0 && !slices.Contains(t.Labels, t.OurLabels[i]) && !slices.Contains(t.Labels, severity)
		if severityTakenOver {
			severity = t.OurLabels[i]
		}
		want = append(want, severity)
	}
	for _, label := range want {
		ours, present := slices.Contains(t.OurLabels, label), slices.Contains(t.Labels, label)
		// A label of ours that a person took off is not put back.
		if !ours && !present && !staysOff(t, label, facts) {
			a.AddLabels = append(a.AddLabels, label)
		}
		// A label that a person put on does not become ours, so we never remove it. The severity label does.
		if ours || !present || isSeverityLabel(label) {
			a.Labels = append(a.Labels, label)
		}
	}
	for _, label := range t.OurLabels {
		if !slices.Contains(want, label) && slices.Contains(t.Labels, label) && !slices.Contains(t.PutBack, label) {
			a.RemoveLabels = append(a.RemoveLabels, label)
		}
	}
	slices.Sort(a.Labels)
	return severityTakenOver
}

// removeLabels takes the labels of the table off a ticket that waits for nothing any more.
func removeLabels(p *planner) {
	t := p.Ticket
	a := Action{Kind: Edit, Reason: LabelsChanged, Revision: t.Agreed}
	for _, label := range t.OurLabels {
		if isSeverityLabel(label) || !slices.Contains(t.Labels, label) || slices.Contains(t.PutBack, label) {
			a.Labels = append(a.Labels, label)
		} else {
			a.RemoveLabels = append(a.RemoveLabels, label)
		}
	}
	if a.EditsLabels() {
		p.out.Writes = append(p.out.Writes, a)
	}
}
