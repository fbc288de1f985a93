package jira

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// maxRaces is how often SetState starts again because someone else may have
// moved the ticket first, which Cloud answers with 409 and Data Center with 400.
const maxRaces = 2

// SetState takes one transition that leads to the state, or the route's path of them.
func (t *tracker) SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return trackers.Ticket{}, err
	}
	ticket, err := setState(s, ref, state)
	return ticket, s.orBadCredential(err)
}

func setState(s *session, ref trackers.Ref, goal trackers.State) (trackers.Ticket, error) {
	const withTransitions = ",transitions.fields"
	found, err := s.fetch(idOf(ref), withTransitions)
	if err != nil {
		return trackers.Ticket{}, err
	}
	opts := optionsOf(ref.Options)
	w, op := &opts.Workflow, "close "+found.Key
	if goal == trackers.Open {
		op = "reopen " + found.Key
	}
	path := w.path(goal)
	var wanted demands
	for steps, races := 0, 0; ; {
		ticket := s.ticket(found, opts)
		closed := ticket.State == trackers.Done || ticket.State == trackers.NotPlanned
		arrived := ticket.State == readsAs(goal)
		// A ticket that is closed in another way is good enough, if no transition leads from there to the goal.
		goodEnough := arrived || closed && goal != trackers.Open
		midway := steps > 0 && position(path.names, found.Fields.Status) < len(path.names)-1
		pathUsedUp := steps >= max(len(path.names), 1)
		if arrived && !midway || goodEnough && (pathUsedUp || steps > 0 && !midway) {
			return ticket, nil
		}
		if pathUsedUp {
			return trackers.Ticket{}, rest.Refusal(op, "the transition left it in "+quote(found.Fields.Status.label()), "set "+path.key+" to a status that counts as "+string(readsAs(goal)))
		}
		if err := loadTransitions(s, found, w); err != nil {
			return trackers.Ticket{}, err
		}
		next, problem := chooseTransition(s, found, w, goal)
		if goodEnough && steps == 0 && (problem != nil || next.outcome.state != readsAs(goal)) {
			return ticket, nil
		}
		// One that seems to lack a value is tried all the same: a screen may call a field required that Jira fills in.
		if next == nil {
			return trackers.Ticket{}, rest.Refusal(op, problem.What, problem.Remedy)
		}

		from := found.Fields.Status.ID
		sendErr := s.write(op, http.MethodPost, issuePath(found.ID)+"/transitions", next.request(s, wanted, w.transitionComment(goal)), nil)
		if status := statusOf(sendErr); sendErr != nil && status != http.StatusConflict && status != http.StatusBadRequest {
			return trackers.Ticket{}, sendErr
		}
		if found, err = s.fetch(found.ID, withTransitions); err != nil {
			if sendErr == nil {
				err = trackers.Unconfirmed(op, err)
			}
			return trackers.Ticket{}, err
		}
		mayBeRace := found.Fields.Status.ID != from || statusOf(sendErr) == http.StatusConflict ||
			!s.cloud && races == 0 && len(rejectedFields(sendErr)) == 0
		switch {
		case sendErr == nil:
			steps, wanted = steps+1, demands{}
		case mayBeRace && races < maxRaces:
			races++
		case !mayBeRace && problem != nil:
			return trackers.Ticket{}, rest.Refusal(op, problem.What, problem.Remedy)
		case mayBeRace || !wanted.learn(next, sendErr):
			return trackers.Ticket{}, next.explain(sendErr)
		}
	}
}

// readsAs returns the state that a ticket reports after SetState has set goal.
func readsAs(goal trackers.State) trackers.State {
	if goal == trackers.Duplicate {
		return trackers.NotPlanned
	}
	return goal
}

// position returns the index of a status in a path, or -1.
func position(path []string, status named) int {
	return slices.IndexFunc(path, func(name string) bool { return status.among([]string{name}) })
}

// loadTransitions asks for the transitions, unless they came with the ticket and its screens, and then for the ticket's values on those.
func loadTransitions(s *session, found *issue, w *workflow) error {
	if len(found.Transitions) == 0 || slices.ContainsFunc(found.Transitions, func(t transition) bool { return t.Fields == nil }) {
		var reply struct{ Transitions []transition }
		if err := s.get("read the transitions of "+found.Key, issuePath(found.ID)+"/transitions?expand=transitions.fields", &reply); err != nil {
			return err
		}
		found.Transitions = reply.Transitions
	}
	return loadScreenValues(s, found, w)
}

var _ trackers.DuplicateCloser = (*tracker)(nil)

// CloseAsDuplicate implements [trackers.DuplicateCloser]. It links first, because a workflow can
// make a closed ticket read-only. Jira ignores a link that it has already.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	s, err := t.begin(ctx)
	if err != nil {
		return trackers.Ticket{}, err
	}
	// Jira declines if linking is switched off or not permitted. Data Center says the latter with a 401.
	if err := linkDuplicate(s, ref, original); err != nil && !rest.IsDeclined(err) {
		return trackers.Ticket{}, err
	}
	ticket, err := setState(s, ref, trackers.Duplicate)
	return ticket, s.orBadCredential(err)
}

// linkType is a kind of link. Outward and Inward are its phrases, as in "duplicates" and "is duplicated by".
type linkType struct{ Name, Inward, Outward string }

func saysDuplicates(phrase string) bool { return normalizeName(phrase) == "duplicates" }

// linkDuplicate does nothing on a site that has no link type for duplicates. An administrator can rename the stock one.
func linkDuplicate(s *session, ref, original trackers.Ref) error {
	var site struct{ IssueLinkTypes []linkType }
	if err := s.get("read Jira's link types", "issueLinkType", &site); err != nil {
		return err
	}
	at := slices.IndexFunc(site.IssueLinkTypes, func(l linkType) bool {
		return named{Name: l.Name}.among([]string{"Duplicate"}) || saysDuplicates(l.Outward) || saysDuplicates(l.Inward)
	})
	if at < 0 {
		return nil
	}
	// The ticket that is sent as inwardIssue is the one that shows the outward phrase.
	kind, inward, outward := site.IssueLinkTypes[at], ref, original
	if saysDuplicates(kind.Inward) && !saysDuplicates(kind.Outward) {
		inward, outward = original, ref
	}
	link := object{"type": object{"name": kind.Name}, "inwardIssue": linkEnd(inward), "outwardIssue": linkEnd(outward)}
	return s.write("link "+cmp.Or(ref.Key, ref.ID)+" to its original", http.MethodPost, "issueLink", link, nil)
}

// linkEnd names a ticket in a link. A key still leads to its ticket after a move.
func linkEnd(ref trackers.Ref) object {
	if ref.Key == "" {
		return byID(ref.ID)
	}
	return object{"key": ref.Key}
}
