package jira

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// notPlannedNames always mean that a close is no claim of a fix, unless the
// route gives them another meaning. They are in the order that we close with.
var notPlannedNames = []string{
	"Won't Do", "Won't Fix", "Wontfix", "Not Planned", "Declined", "Rejected", "Cancelled", "Invalid", "Not a Bug",
	"Obsolete", "Abandoned", "Verworfen", "Works as Designed", "Duplicate", "Cannot Reproduce", "Incomplete",
}

// decisionNames are no claim of a fix either. We close with one only where the
// route says so, because SetState is not told which decision was made.
var decisionNames = []string{"Risk Accepted", "Accepted Risk", "False Positive"}

// standing is what a status and a resolution mean together.
type standing struct {
	state trackers.State
	// kind is the event of arriving here, and empty for a plain open status.
	kind trackers.EventKind
	// name is that of the status or, if byResolution, of the resolution that decides.
	name         string
	byResolution bool
}

// spelling is an entry of a catalogue with the names that a ticket's changelog
// has for it, which may be in English or from before a renaming.
type spelling struct {
	named
	logged []string
}

func (s spelling) among(names []string) bool {
	return s.named.among(names) || slices.ContainsFunc(s.logged, func(name string) bool { return named{Name: name}.among(names) })
}

func (s spelling) label() string {
	if s.Name == "" && len(s.logged) > 0 {
		return s.logged[0]
	}
	return s.Name
}

// spellings returns the names in a ticket's changelog, by catalogue and id.
func (i *issue) spellings() map[[2]string][]string {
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

func (w *workflow) standing(found *issue) standing {
	f, logged := &found.Fields, found.spellings()
	return w.mean(spelling{f.Status, logged[[2]string{statuses, f.Status.ID}]}, spelling{f.Resolution.value, logged[[2]string{resolutions, f.Resolution.value.ID}]})
}

// mean ignores the resolution of an open ticket, which some workflows never clear.
func (w *workflow) mean(status, resolution spelling) standing {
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
			return standing{rule.state, rule.kind, status.label(), false}
		}
		if status.closed() && resolution.among(rule.names) {
			return standing{rule.state, rule.kind, resolution.label(), true}
		}
	}
	switch {
	case !status.closed():
		return standing{state: trackers.Open, name: status.label()}
	case status.among(w.NotPlannedOn) || status.among(notPlannedNames) || status.among(decisionNames):
		return standing{state, trackers.ClosedNotPlanned, status.label(), false}
	case resolution.among(w.NotPlannedOn) || resolution.among(notPlannedNames) || resolution.among(decisionNames):
		return standing{state, trackers.ClosedNotPlanned, resolution.label(), true}
	}
	return standing{trackers.Done, trackers.ClosedFixed, status.label(), false}
}

// historyEvents replays a changelog.
func (s *session) historyEvents(found *issue, w *workflow) ([]trackers.Event, error) {
	histories := slices.SortedStableFunc(slices.Values(found.Changelog.Histories), func(a, b history) int {
		return cmp.Or(a.Created.Compare(b.Created.Time), compareIDs(a.ID, b.ID))
	})
	histories = slices.CompactFunc(histories, func(a, b history) bool { return a.ID == b.ID })
	at := map[string]string{statuses: found.Fields.Status.ID, resolutions: found.Fields.Resolution.value.ID}
	for _, h := range slices.Backward(histories) {
		for _, item := range slices.Backward(h.Items) {
			for catalogue := range at {
				if item.is(catalogue) {
					at[catalogue] = item.From
				}
			}
		}
	}
	logged := found.spellings()
	current := func() (standing, error) {
		status, err := s.lookUp(statuses, at[statuses])
		if err != nil {
			return standing{}, err
		}
		resolution, err := s.lookUp(resolutions, at[resolutions])
		if status.StatusCategory.Key == "" && resolution.ID != "" {
			status.StatusCategory.Key = "done" // the status was deleted since
		}
		return w.mean(spelling{status, logged[[2]string{statuses, status.ID}]}, spelling{resolution, logged[[2]string{resolutions, resolution.ID}]}), err
	}
	was, err := current()
	if err != nil {
		return nil, err
	}

	var events []trackers.Event
	// resolver set the present resolution, and is nobody once the ticket has been reopened with it.
	var resolver *trackers.Actor
	for _, h := range histories {
		event := trackers.Event{ID: "h" + h.ID, At: h.Created.Time, Actor: h.Author.actor()}
		events = append(events, labelEvents(event, h.Items)...)
		moved := false
		for _, item := range h.Items {
			if item.is(statuses) {
				at[statuses], moved = item.To, true
			} else if item.is(resolutions) {
				at[resolutions], moved, resolver = item.To, true, new(h.Author.actor())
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
				now.kind = trackers.ClosedNotPlanned // a leftover is nobody's decision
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

// labelEvents compares the whole lists of labels that a changelog gives.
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
