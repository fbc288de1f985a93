package jira

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// notPlannedNames are the statuses and resolutions that close a ticket without a fix, unless the route
// gives them another meaning. When we close a ticket as not planned, we prefer the earlier ones.
var notPlannedNames = []string{
	"Won't Do", "Won't Fix", "Wontfix", "Not Planned", "Declined", "Rejected", "Cancelled", "Invalid", "Not a Bug",
	"Obsolete", "Abandoned", "Verworfen", "Works as Designed", "Duplicate", "Cannot Reproduce", "Incomplete",
}

// decisionNames also close a ticket without a fix. We close with one only if the route says
// so, because SetState is not told whether the risk was accepted or the finding was false.
var decisionNames = []string{"Risk Accepted", "Accepted Risk", "False Positive"}

// statusMeaning is what a status and a resolution mean together.
type statusMeaning struct {
	state trackers.State
	// kind is the event for a ticket that reaches this status, and empty for an ordinary open status.
	kind trackers.EventKind
	// name is that of the status or, if byResolution, of the resolution that decides.
	name         string
	byResolution bool
}

// knownNames is a status or a resolution, with the other names that a ticket's
// changelog has for it. Those may be in English, or from before it was renamed.
type knownNames struct {
	named
	logged []string
}

func (s knownNames) among(names []string) bool {
	return s.named.among(names) || slices.ContainsFunc(s.logged, func(name string) bool { return named{Name: name}.among(names) })
}

func (s knownNames) label() string {
	if s.Name == "" && len(s.logged) > 0 {
		return s.logged[0]
	}
	return s.Name
}

// changelogNames returns the names that a ticket's changelog uses, by catalogue and id.
func (i *issue) changelogNames() map[[2]string][]string {
	if i.Changelog == nil {
		return nil
	}
	names := map[[2]string][]string{}
	for _, h := range i.Changelog.Histories {
		for _, item := range h.Items {
			for _, catalogue := range []string{statuses, resolutions} {
				for _, end := range [][2]string{{item.From, item.FromString}, {item.To, item.ToString}} {
					if key := [2]string{catalogue, end[0]}; item.is(catalogue) && end[0] != "" && !slices.Contains(names[key], end[1]) {
						names[key] = append(names[key], end[1])
					}
				}
			}
		}
	}
	return names
}

func (w *workflow) meaningOf(found *issue) statusMeaning {
	f, logged := &found.Fields, found.changelogNames()
	return w.interpret(knownNames{f.Status, logged[[2]string{statuses, f.Status.ID}]}, knownNames{f.Resolution.value, logged[[2]string{resolutions, f.Resolution.value.ID}]})
}

// interpret says what a status and a resolution mean. It ignores an open ticket's
// resolution, which some workflows never clear.
func (w *workflow) interpret(status, resolution knownNames) statusMeaning {
	state := trackers.Open
	if status.closed() {
		state = trackers.NotPlanned
	}
	for _, rule := range []struct {
		names []string
		state trackers.State
		kind  trackers.EventKind
	}{
		{w.RetestOn, trackers.Ready, trackers.MarkedReady},
		{w.AcceptRiskOn, state, trackers.MarkedAccepted},
		{w.FalsePositiveOn, state, trackers.MarkedFalse},
	} {
		if status.among(rule.names) {
			return statusMeaning{rule.state, rule.kind, status.label(), false}
		}
		if status.closed() && resolution.among(rule.names) {
			return statusMeaning{rule.state, rule.kind, resolution.label(), true}
		}
	}
	switch {
	case !status.closed():
		return statusMeaning{state: trackers.Open, name: status.label()}
	case status.among(w.NotPlannedOn) || status.among(notPlannedNames) || status.among(decisionNames):
		return statusMeaning{state, trackers.ClosedNotPlanned, status.label(), false}
	case resolution.among(w.NotPlannedOn) || resolution.among(notPlannedNames) || resolution.among(decisionNames):
		return statusMeaning{state, trackers.ClosedNotPlanned, resolution.label(), true}
	}
	return statusMeaning{trackers.Done, trackers.ClosedFixed, status.label(), false}
}

// historyEvents turns a changelog into events: it undoes the entries to find the first status, then replays them.
func (s *session) historyEvents(found *issue, w *workflow) ([]trackers.Event, error) {
	histories := slices.SortedStableFunc(slices.Values(found.Changelog.Histories), func(a, b history) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), compareIDs(a.ID, b.ID))
	})
	histories = slices.CompactFunc(histories, func(a, b history) bool { return a.ID == b.ID })
	ids := map[string]string{statuses: found.Fields.Status.ID, resolutions: found.Fields.Resolution.value.ID}
	for _, h := range slices.Backward(histories) {
		for _, item := range slices.Backward(h.Items) {
			for catalogue := range ids {
				if item.is(catalogue) {
					ids[catalogue] = item.From
				}
			}
		}
	}
	logged := found.changelogNames()
	current := func() (statusMeaning, error) {
		status, err := s.lookUp(statuses, ids[statuses], logged)
		if err != nil {
			return statusMeaning{}, err
		}
		resolution, err := s.lookUp(resolutions, ids[resolutions], logged)
		if status.StatusCategory.Key == "" && resolution.ID != "" {
			status.StatusCategory.Key = "done" // the status was deleted since
		}
		return w.interpret(knownNames{status, logged[[2]string{statuses, status.ID}]}, knownNames{resolution, logged[[2]string{resolutions, resolution.ID}]}), err
	}
	was, err := current()
	if err != nil {
		return nil, err
	}

	var events []trackers.Event
	// resolver is who set the current resolution. It is nil once the ticket is reopened
	// with that resolution still on it.
	var resolver *trackers.Actor
	for _, h := range histories {
		event := trackers.Event{ID: "h" + h.ID, At: h.Created.Time, Actor: h.Author.actor()}
		events = append(events, labelEvents(event, h.Items)...)
		moved := false
		for _, item := range h.Items {
			if item.is(statuses) {
				ids[statuses], moved = item.To, true
			} else if item.is(resolutions) {
				ids[resolutions], moved, resolver = item.To, true, new(h.Author.actor())
			}
		}
		if !moved {
			continue
		}
		now, err := current()
		if err != nil {
			return nil, err
		}
		if decides := now.kind == trackers.MarkedAccepted || now.kind == trackers.MarkedFalse; decides && now.byResolution {
			if resolver == nil {
				now.kind = trackers.ClosedNotPlanned // the resolution is left over from an earlier close, so nobody decided this
			} else {
				event.Actor = *resolver
			}
		}
		event.Kind, event.Text = now.kind, now.name
		if now.state == trackers.Open && was.state != trackers.Open {
			resolver = nil
			event.Kind = cmp.Or(now.kind, trackers.Reopened)
		}
		if event.Kind != "" && event.Kind != was.kind {
			events = append(events, event)
		}
		was = now
	}
	return events, nil
}

// labelEvents finds added and removed labels. A changelog gives only the whole list, before and after.
func labelEvents(base trackers.Event, items []historyItem) (events []trackers.Event) {
	add := func(kind trackers.EventKind, labels, without string) {
		others := strings.Fields(without)
		for _, label := range slices.Sorted(strings.FieldsSeq(labels)) {
			if !slices.Contains(others, label) {
				event := base
				event.ID, event.Kind, event.Text = base.ID+"."+strconv.Itoa(len(events)+1), kind, label
				events = append(events, event)
			}
		}
	}
	for _, item := range items {
		if item.is("labels") {
			add(trackers.Unlabeled, item.FromString, item.ToString)
			add(trackers.Labeled, item.ToString, item.FromString)
		}
	}
	return events
}
