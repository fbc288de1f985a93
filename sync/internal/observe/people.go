package observe

// This file asks the tracker who people are. Its answers are about the present, so an event's
// actor is asked about when the event is first read, and the answer is kept in the ticket's log.

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// AskAboutActors asks the tracker about the actors of a ticket's new events, where it matters who they are.
// Call it before storing the ticket. Known is its record, and approvers are those of its route.
func AskAboutActors(run *cycle.TrackerRun, known *record.Ticket, got trackers.Ticket, approvers []string) error {
	if len(got.Events) == 0 {
		return nil
	}
	var enabled map[string]time.Time
	run.Cycle.View(func(tx *ledger.Tx) { enabled = tx.VerbsEnabled() })
	inbox := plan.NewInbox(known, got.Events, run.IsUs, enabled, neverRead(known))
	for n, event := range got.Events {
		if !inbox.NeedsRoles(n) || setup.Listed(run.Conn.IgnoreActors, event.Actor.Login) {
			continue
		}
		if command, _ := plan.ParseCommand(event.Text); event.Kind == trackers.Commented && command.NeedsTeamMember() {
			if err := askAboutTeam(run, got, event.Actor); err != nil {
				return err
			}
		}
		if err := askAboutGroups(run, got, event.Actor, approvers); err != nil {
			return err
		}
	}
	return nil
}

// askAboutTeam takes a refusal for a no, unlike askAboutGroups. A team member's command gets a reply, and can be given
// again; kept waiting, a stale /deployed would start a retest days later. An approver's close or status cannot be repeated so.
func askAboutTeam(run *cycle.TrackerRun, got trackers.Ticket, actor trackers.Actor) error {
	directory, ok := run.Conn.Client.(trackers.Directory)
	author := cycle.Person{PlaceID: got.Place.ID, Login: actor.Login}
	if _, asked := run.Team[author]; asked || !ok {
		return nil
	}
	member, err := directory.IsTeamMember(run.Cycle.Ctx, got.Place, actor)
	if err != nil && !refusedByTracker(err) {
		return err
	}
	if err != nil { // Asking again would not help, and the ticket's other events must not wait.
		run.Cycle.Fail(got.Key, setup.TroubleOf(err))
	}
	run.Team[author] = member
	return nil
}

// askAboutGroups asks until a group has the actor. A passing failure fails the read. After a refusal the ticket's
// other events go ahead, and the next cycle asks again.
func askAboutGroups(run *cycle.TrackerRun, got trackers.Ticket, actor trackers.Actor, approvers []string) error {
	for _, group := range groupsToAsk(run, actor, approvers) {
		question := cycle.Membership{Group: group, Login: actor.Login}
		if _, asked := run.Groups[question]; !asked {
			member, err := run.Conn.Groups().InGroup(run.Cycle.Ctx, group, actor)
			if err != nil && !refusedByTracker(err) {
				return err
			}
			if err != nil {
				run.Cycle.Fail(got.Key, setup.TroubleOf(err))
			}
			run.Groups[question] = cycle.GroupAnswer{Member: member && err == nil, Refused: err != nil}
		}
		if run.Groups[question].Member {
			break
		}
	}
	return nil
}

// groupAnswer returns what this cycle has learnt of whether an actor is in one of the approvers' groups.
func groupAnswer(run *cycle.TrackerRun, actor trackers.Actor, approvers []string) (inGroup, unknown bool) {
	for _, group := range groupsToAsk(run, actor, approvers) {
		answer, asked := run.Groups[cycle.Membership{Group: group, Login: actor.Login}]
		if answer.Member {
			return true, false
		}
		unknown = unknown || !asked || answer.Refused
	}
	return false, unknown
}

// groupsToAsk returns the groups among some approvers, or none if the actor is an approver by name.
func groupsToAsk(run *cycle.TrackerRun, actor trackers.Actor, approvers []string) (groups []string) {
	if actor.Login == "" || setup.Listed(approvers, actor.Login) {
		return nil
	}
	for _, entry := range approvers {
		if run.Conn.IsGroup(entry) {
			groups = append(groups, entry)
		}
	}
	return groups
}
