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

func newText() trackers.Edit {
	edit := trackers.Edit{Content: content(), Fields: []trackers.Field{trackers.Body}}
	edit.Body = say("Worse than it seemed.")
	return edit
}

func TestAPersonsEditInTheSameSecondIsKept(t *testing.T) {
	anyRequest := func(*http.Request) bool { return true }
	for _, opts := range []azuresim.Options{{}, {Conflict409: true}} {
		for moment, such := range map[string]func(*http.Request) bool{"before our read": anyRequest, "before our write": sandbox.IsWrite} {
			s := newSite(t, azuresim.Agile, opts)
			ticket := s.file()
			s.before(such, func() { s.sim.AppendBody(person, ticket.Key, "My notes") })
			_, err := s.Edit(t.Context(), refOf(ticket), newText())
			if body := s.sim.Ticket(ticket.Key).Body; failure(err).Kind != trackers.Transient || !strings.Contains(body, "My notes") {
				t.Errorf("text %s: %v, and it reads %q", moment, err, body)
			}

			ticket = s.file()
			s.before(such, func() { s.sim.SetFields(person, ticket.Key, fieldTags, "mine", fieldTitle, "My title") })
			edit := newText()
			edit.AddLabels, edit.RemoveLabels = []string{"overdue"}, []string{"findingsync"}
			_, err = s.Edit(t.Context(), refOf(ticket), edit)
			got := s.sim.Ticket(ticket.Key)
			if err != nil || !slices.Equal(got.Labels, []string{"mine", "overdue"}) || got.Title != "My title" || !strings.Contains(got.Body, "Worse") {
				t.Errorf("tag and title %s: %v, and it is %+v", moment, err, got)
			}
		}
	}
}

func TestTextGoesWhereTheFormShowsIt(t *testing.T) {
	eachProcess(t, azuresim.Options{}, func(s *site, _ azuresim.Process) {
		ticket := s.file()
		if lines := strings.Split(s.sim.Ticket(ticket.Key).Body, "\n"); !strings.HasPrefix(lines[0], ticket.Marker+" seal=") || lines[len(lines)-1] != "It is broken." {
			s.Errorf("the form shows %q", lines)
		}
	})
}

func TestWhatCountsAsAPersonsEditOfTheText(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	pasted, converted := s.file(), s.file()
	s.sim.SetFields(person, pasted.Key, fieldReproSteps, s.sim.Field(pasted.Key, fieldReproSteps)+`<img src="/_apis/wit/attachments/1">`)
	s.sim.ConvertToMarkdown(person, converted.Key)
	for _, ticket := range []trackers.Ticket{pasted, converted} {
		if got := s.get(ticket); got.Marker != ticket.Marker || slices.Contains(got.Sealed, trackers.Body) {
			t.Errorf("%s has the marker %q, and %v sealed", got.Key, got.Marker, got.Sealed)
		}
	}
	_, err := s.Edit(t.Context(), refOf(converted), newText())
	if stored := s.sim.Field(converted.Key, fieldReproSteps); err != nil || strings.Contains(stored, "<") {
		t.Errorf("%v; the Markdown field has %q", err, stored)
	}
}

func TestRouteKeysReachTheirFields(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	s.sim.AddArea(place, `Platform\Auth`)
	s.sim.AddIteration(place, "Sprint 7")
	s.sim.AddField(place, azuresim.Field{Reference: "Custom.Points", Name: "Points", Type: "integer", Required: true})
	s.opts = options{Area: "Platform/Auth", Iteration: `web shop\Sprint 7`, Fields: map[string]any{
		"points": 3, "Microsoft.VSTS.Build.FoundIn": "<1.2>", "System Info": `<img src="http://127.0.0.1:9/x">`,
	}}
	draft := trackers.Draft{Content: content(), Assignee: person + azuresim.Domain, Labels: []string{"a;b,@c", "@ @d"}}
	draft.Priority = "1"
	result := s.try(draft)
	s.must(result.Err)
	for field, want := range map[string]string{
		fieldArea: `Web Shop\Platform\Auth`, fieldIteration: `Web Shop\Sprint 7`, fieldAssignee: person, fieldPriority: "1", fieldSeverity: "2 - High",
		fieldTags: "a-b-@c; d", "Custom.Points": "3", "Microsoft.VSTS.Build.FoundIn": "<1.2>",
		"Microsoft.VSTS.TCM.SystemInfo": `<p>&lt;img <code>src=&quot;http://127.0.0.1:9/x&quot;&gt;</code> </p>`,
	} {
		if got := s.sim.Field(result.Ticket.Key, field); got != want || len(result.Warnings) > 0 {
			t.Errorf("%s = %q; want %q, and no warnings: %q", field, got, want, result.Warnings)
		}
	}
}

func TestRefusedValuesAreLeftOutButNotTheArea(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{NoNewTags: true})
	s.sim.AddField(place, azuresim.Field{Reference: "Custom.Team", Name: "Team", Type: "string", Allowed: []string{"Red"}})
	s.opts = options{Iteration: "Never", Fields: map[string]any{"Team": "exploitcanary", "Custom.Gone": 1, "Title": "x"}}
	result := s.try(trackers.Draft{Content: content(), Assignee: "nobody@sandbox.example", Labels: []string{"findingsync"}})
	if text := strings.Join(result.Warnings, "\n"); result.Err != nil || len(result.Warnings) != 6 || strings.Contains(text, "exploitcanary") {
		t.Errorf("%v, with the warnings:\n%s", result.Err, text)
	}
	for _, area := range []string{"Secret", `Ops`, `..\Ops`} {
		s.opts = options{Area: area}
		if e := failure(s.try(trackers.Draft{Content: content()}).Err); e.Kind != trackers.Refused || e.Remedy != areaRemedy {
			t.Errorf("area %s: %+v", area, e)
		}
	}
	if n := len(s.sim.Tickets()); n != 1 {
		t.Errorf("%d work items", n)
	}
}

func TestATypesNameCannotChangeThePath(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if strings.Contains(r.URL.EscapedPath(), "..") || r.URL.Query().Has("bypassRules") {
			t.Errorf("asked for %s", r.URL)
		}
		return nil
	})
	for _, name := range []string{"..", "../../projects", "Bug?bypassRules=true", "Bug#"} {
		s.opts.WorkItemType = name
		if e := failure(s.try(trackers.Draft{Content: content()}).Err); e.Kind != trackers.Refused || !strings.Contains(e.Remedy, "work_item_type") {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestALostReplyIsUnknownAndNotRepeated(t *testing.T) {
	for _, fault := range []sandbox.Fault{sandbox.Drop, sandbox.Answer(502, "<html>"), sandbox.Answer(200, "<html>"), sandbox.Answer(200, "{}")} {
		s := newSite(t, azuresim.Agile, azuresim.Options{})
		ticket := s.file()
		s.gate.Take()
		s.gate.Inject(func(r *http.Request) sandbox.Fault {
			return map[bool]sandbox.Fault{true: sandbox.AfterEffect(fault)}[sandbox.IsWrite(r)]
		})
		_, edited := s.Edit(t.Context(), refOf(ticket), newText())
		_, commented := s.Comment(t.Context(), refOf(ticket), say("Hello"), "findingsync/1 note")
		_, closed := s.SetState(t.Context(), refOf(ticket), trackers.Done)
		for _, err := range []error{s.try(trackers.Draft{Content: content()}).Err, edited, commented, closed} {
			if failure(err).Kind != trackers.Unknown {
				t.Errorf("%v is not Unknown", err)
			}
		}
		if writes := s.gate.Take().Writes; writes != 4 {
			t.Errorf("%d writes for four calls", writes)
		}
	}
}

func TestMarkdownIsRecognisedWhereNoFormatIsReported(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{NoFieldFormats: true})
	ticket := s.file()
	s.sim.AppendBody(person, ticket.Key, "Seen again: on staging")
	s.sim.ConvertToMarkdown(person, ticket.Key)
	if found := s.changes(s.feed(place))[0].Changes[0]; found.Marker != ticket.Marker {
		t.Errorf("a scan finds the marker %q, so after a lost state file the finding would be filed again", found.Marker)
	}
}

func TestWithoutDryRunsAnApproverIsStillNamed(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{NoUpdateDryRuns: true})
	ticket, approver := s.file(), sandbox.Approver+azuresim.Domain
	_, err := s.Comment(t.Context(), refOf(ticket), trackers.Document{{{Spans: []trackers.Span{{Mention: approver}}}}}, "findingsync/1 note")
	s.must(err)
	if got := s.sim.Ticket(ticket.Key); !strings.Contains(got.Comments[0].Body, approver) || got.Assignee != "" {
		t.Errorf("it is %+v", got)
	}
}
