package observe

import (
	"slices"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// AskAboutAuthors asks the tracker about the authors of a ticket's new commands, where it matters who they are.
// Call it before storing the ticket. Known is its record.
func AskAboutAuthors(run *cycle.TrackerRun, known *record.Ticket, got trackers.Ticket) error {
	directory, ok := run.Conn.Client.(trackers.Directory)
	if !ok {
		return nil
	}
	for _, event := range got.Events {
		command, _ := plan.ParseCommand(event.Text)
		author := cycle.Person{PlaceID: got.Place.ID, Login: event.Actor.Login}
		if _, asked := run.Team[author]; asked || event.Kind != trackers.Commented || !command.NeedsTeamMember() || run.IsUs(event.Actor) {
			continue
		}
		key := known.EntryKey(event.ID)
		if slices.ContainsFunc(known.Log, func(e record.Entry) bool { return e.Key == key && e.Login == author.Login }) || plan.AnsweredBy(key, ourCauses(run, got.Events)) {
			continue
		}
		member, err := directory.IsTeamMember(run.Cycle.Ctx, got.Place, event.Actor)
		if err != nil && !refusedByTracker(err) {
			return err
		}
		if err != nil { // Asking again would not help, and the ticket's other events must not wait.
			run.Cycle.Fail(got.Key, setup.TroubleOf(err))
		}
		run.Team[author] = member
	}
	return nil
}

// ourCauses returns the causes that our comments among some events name.
func ourCauses(run *cycle.TrackerRun, events []trackers.Event) (causes []string) {
	for _, event := range events {
		if m, ok := ourMarker(run, event.Actor, event.Marker); ok {
			causes = append(causes, m.Causes...)
		}
	}
	return causes
}
