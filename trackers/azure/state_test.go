package azure

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/trackers"
)

const fieldResolvedReason = "Microsoft.VSTS.Common.ResolvedReason"

// stands returns a work item's state, reason and tags.
func (s *site) stands(t trackers.Ticket) string {
	return strings.Join([]string{s.sim.Field(t.Key, fieldState), s.sim.Field(t.Key, fieldReason), s.sim.Field(t.Key, fieldTags)}, " | ")
}

func TestEachProcessClosesInItsOwnWords(t *testing.T) {
	want := map[azuresim.Process]map[trackers.State]string{
		azuresim.Agile: {
			trackers.Done: "Closed | Fixed and verified | findingsync", trackers.NotPlanned: "Closed | As Designed | findingsync",
			trackers.Duplicate: "Closed | Duplicate | findingsync", trackers.Open: "Active | Regression | findingsync",
		},
		azuresim.Scrum: {
			trackers.Done: "Done | Work finished | findingsync", trackers.NotPlanned: "Removed | Removed from the backlog | findingsync",
			trackers.Duplicate: "Removed | Duplicate | findingsync", trackers.Open: "New | Moved to the backlog | findingsync",
		},
		azuresim.Basic: {
			trackers.Done: "Done | Completed | findingsync", trackers.NotPlanned: "Done | Completed | findingsync; not-planned",
			trackers.Duplicate: "Done | Completed | duplicate; findingsync", trackers.Open: "To Do | Moved to backlog | findingsync",
		},
		azuresim.CMMI: {
			trackers.Done: "Closed | Verified | findingsync", trackers.NotPlanned: "Closed | Rejected | findingsync",
			trackers.Duplicate: "Closed | Duplicate | findingsync", trackers.Open: "Active | Closed in Error | findingsync",
		},
	}
	eachProcess(t, azuresim.Options{}, func(s *site, process azuresim.Process) {
		for _, state := range []trackers.State{trackers.Done, trackers.NotPlanned, trackers.Duplicate} {
			ticket := s.file()
			for _, state := range []trackers.State{state, trackers.Open} {
				if s.set(ticket, state); s.stands(ticket) != want[process][state] {
					s.Errorf("%s: it is %q; want %q", state, s.stands(ticket), want[process][state])
				}
			}
		}
	})
}

// The simulator's desk judges each revision, so a dismissal that looks fixed for one moment fails too.
func TestADismissalNeverLooksFixed(t *testing.T) {
	for _, opts := range []azuresim.Options{{}, {Customised: true}, {IgnoreReasons: true}, {Customised: true, IgnoreReasons: true}, {KeepResolvedReason: true}} {
		eachProcess(t, opts, func(s *site, _ azuresim.Process) {
			ticket := s.file()
			for _, state := range []trackers.State{trackers.NotPlanned, trackers.Done, trackers.Duplicate, trackers.NotPlanned, trackers.NotPlanned, trackers.Done} {
				seen := len(s.sim.Ticket(ticket.Key).Changes)
				got := s.set(ticket, state)
				changes := slices.DeleteFunc(s.sim.Ticket(ticket.Key).Changes[seen:], func(c sandbox.Change) bool { return c.Field != "state" })
				fixed := state == trackers.Done
				if len(changes) != 1 || (changes[0].Value == string(sandbox.Fixed)) != fixed || (got.State == trackers.Done) != fixed {
					s.Errorf("%+v: asked for %s, it is %s after %+v", opts, state, got.State, changes)
				}
				s.sim.Reopen(person, ticket.Key) // which leaves our tag on
			}
		})
	}
}

func TestADismissalThatCannotBeTaggedIsNotClosed(t *testing.T) {
	s := newSite(t, azuresim.Basic, azuresim.Options{})
	ticket := s.file()
	s.sim.Set(func(o *azuresim.Options) { o.NoNewTags = true })
	_, err := s.SetState(t.Context(), refOf(ticket), trackers.NotPlanned)
	if e := failure(err); e.Kind != trackers.Refused || e.Remedy != tagsRemedy || s.sim.Ticket(ticket.Key).Closed != "" {
		t.Errorf("%v, and it is %q", err, s.stands(ticket))
	}
}

func TestWhatPeoplesMovesMean(t *testing.T) {
	state := func(name string, more ...string) []string { return append([]string{fieldState, name}, more...) }
	tag := []string{fieldTags, "WontFix"}
	for name, test := range map[string]struct {
		process azuresim.Process
		kind    string
		steps   [][]string
		events  string
		state   trackers.State
	}{
		"a bug resolved as fixed":   {azuresim.Agile, "", [][]string{state("Resolved")}, "ready", trackers.Ready},
		"then closed":               {azuresim.Agile, "", [][]string{state("Resolved"), state("Closed")}, "ready closed_fixed", trackers.Done},
		"or sent back":              {azuresim.Agile, "", [][]string{state("Resolved"), state("Active")}, "ready reopened", trackers.Open},
		"a duplicate says Verified": {azuresim.Agile, "", [][]string{state("Resolved", fieldReason, "Duplicate"), state("Closed")}, "closed_not_planned", trackers.NotPlanned},
		"a corrected reason": {
			azuresim.Agile, "", [][]string{state("Resolved"), {fieldResolvedReason, "Cannot Reproduce"}, {fieldResolvedReason, "Fixed"}},
			"ready closed_not_planned ready", trackers.Ready,
		},
		"a story's Resolved is open": {azuresim.Agile, "User Story", [][]string{state("Resolved")}, "", trackers.Open},
		"removed":                    {azuresim.Scrum, "", [][]string{state("Removed", fieldReason, "Not a Bug")}, "closed_not_planned", trackers.NotPlanned},
		"rejected":                   {azuresim.CMMI, "", [][]string{state("Closed")}, "closed_not_planned", trackers.NotPlanned},
		"tagged, then closed":        {azuresim.Basic, "", [][]string{tag, state("Done")}, "closed_not_planned", trackers.NotPlanned},
		"closed, then tagged":        {azuresim.Basic, "", [][]string{state("Done"), tag}, "closed_fixed closed_not_planned", trackers.NotPlanned},
		"a tag from an earlier close": {
			azuresim.Basic, "", [][]string{tag, state("Done"), state("Doing"), state("Done")}, "closed_not_planned reopened closed_fixed", trackers.Done,
		},
	} {
		s := newSite(t, test.process, azuresim.Options{})
		s.opts.WorkItemType = test.kind
		ticket := s.file()
		for _, step := range test.steps {
			s.sim.SetFields(person, ticket.Key, step...)
		}
		if events, got := s.moves(ticket), s.get(ticket).State; events != test.events || got != test.state {
			t.Errorf("%s: it is %s after %q; want %s after %q", name, got, events, test.state, test.events)
		}
	}
}

func TestACloseThatStopsHalfWayCanBeResumed(t *testing.T) {
	s := newSite(t, azuresim.CMMI, azuresim.Options{})
	ticket := s.file()
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		return map[bool]sandbox.Fault{true: sandbox.Drop}[s.sim.Field(ticket.Key, fieldState) == "Resolved"]
	})
	_, err := s.SetState(t.Context(), refOf(ticket), trackers.Done)
	s.gate.Inject(nil)
	s.sim.Comment(person, ticket.Key, "Is it done?")
	if got := s.get(ticket).State; failure(err).Kind != trackers.Unknown || got != trackers.Ready || s.moves(ticket) != "ready" {
		t.Errorf("%v, and it is %s after %q", err, got, s.moves(ticket))
	}
	if s.set(ticket, trackers.Done); s.moves(ticket) != "ready closed_fixed" {
		t.Errorf("in the end: %q", s.moves(ticket))
	}
}

func TestTidyingTagsClaimsNoFix(t *testing.T) {
	s := newSite(t, azuresim.Basic, azuresim.Options{})
	ticket := s.set(s.file(), trackers.NotPlanned)
	s.sim.RemoveLabel(person, ticket.Key, tagNotPlanned)
	if got := s.moves(ticket); got != "closed_not_planned" {
		t.Errorf("events: %s", got)
	}
}

func TestAChangeOfTypeRewritesNoHistory(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	s.opts.WorkItemType = "User Story"
	ticket := s.file()
	s.sim.SetFields(person, ticket.Key, fieldState, "Resolved")
	s.sim.ChangeType(person, ticket.Key, "Bug", "Active")
	got := s.get(ticket)
	if moves := s.moves(ticket); moves != "" || got.Marker != ticket.Marker {
		t.Errorf("events %q, marker %q", moves, got.Marker)
	}
	edit := trackers.Edit{Content: content(), Fields: []trackers.Field{trackers.Body}}
	edit.Body = say("Worse than it seemed.")
	_, err := s.Edit(t.Context(), refOf(ticket), edit)
	if body := s.sim.Ticket(ticket.Key).Body; err != nil || !strings.Contains(body, "Worse") {
		t.Errorf("%v; the bug's form shows %q", err, body)
	}
}

func TestACloseGivesWayToAPersonsMove(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	ticket := s.file()
	s.before(sandbox.IsWrite, func() { s.sim.SetFields(person, ticket.Key, fieldState, "Resolved", fieldReason, "Deferred") })
	_, err := s.SetState(t.Context(), refOf(ticket), trackers.Done)
	if failure(err).Kind != trackers.Transient || !strings.HasPrefix(s.stands(ticket), "Resolved | Deferred") {
		t.Errorf("%v, and it is %q", err, s.stands(ticket))
	}

	other := s.file()
	s.before(func(r *http.Request) bool { return r.Method == http.MethodPatch }, func() { s.sim.Comment(person, other.Key, "On it") })
	if got := s.set(other, trackers.Done); got.State != trackers.Done {
		t.Errorf("after a comment in between it is %s", got.State)
	}
}

func TestClosesKeepTheirMeaningWithoutDryRuns(t *testing.T) {
	for _, opts := range []azuresim.Options{{NoUpdateDryRuns: true}, {BareDryRuns: true}} {
		eachProcess(t, opts, func(s *site, _ azuresim.Process) {
			for _, state := range []trackers.State{trackers.Done, trackers.NotPlanned, trackers.Duplicate} {
				ticket, fixed := s.file(), state == trackers.Done
				got, seen := s.set(ticket, state), s.sim.Ticket(ticket.Key).Closed
				if seen == "" || (seen == sandbox.Fixed) != fixed || (got.State == trackers.Done) != fixed {
					s.Errorf("%+v: asked for %s, it is %s: %q", opts, state, got.State, s.stands(ticket))
				}
			}
		})
	}
}
