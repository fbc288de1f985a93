package jira

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

// rewriteReplies replaces whatever matches a pattern in every reply.
func (s *site) rewriteReplies(pattern, replacement string) {
	match := regexp.MustCompile(pattern)
	s.gate.Inject(func(*http.Request) sandbox.Fault {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			w.WriteHeader(reply.Code)
			_, _ = w.Write(match.ReplaceAll(reply.Body.Bytes(), []byte(replacement)))
		}
	})
}

// wantWholeLife takes a ticket through every call of the tracker.
func (s *site) wantWholeLife() {
	s.Helper()
	s.want("problems", s.problems(draft(1)), "")
	ticket := s.create(drafts(2)...)
	s.want("sealed", ticket.Sealed, "[title body priority due]")
	edited, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: draft(7).Content, Fields: []trackers.Field{trackers.Title}})
	s.must(err)
	s.want("title", edited.Values[trackers.Title], "Finding 7")
	_, err = s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "findingsync/1 c=1")
	s.must(err)
	s.must(s.setState(ticket, trackers.Duplicate))
	s.sim.Reopen(engineer, ticket.Key)
	s.restart()
	s.wantHistory(ticket, trackers.Open, "commented secbot", "closed_not_planned secbot", "reopened engineer")
	result := s.poll(ticket.Place, time.Time{})
	s.must(result.Err)
	s.want("changes", len(result.Changes), 2)
}

func TestMembersOfUnexpectedTypesStopNothing(t *testing.T) {
	for name, opt := range map[string]jirasim.Options{"AppFields": {AppFields: true}, "OddMembers": {OddMembers: true}} {
		t.Run(name, func(t *testing.T) { eachDialect(t, opt, (*site).wantWholeLife) })
	}
	for name, rule := range map[string][2]string{
		"IDsAsNumbers":     {`"(id|from|to)":"(\d+)"`, `"$1":$2`},
		"ScalarsAsStrings": {`"(total|required|isLast|havePermission|subtask)":(\w+)`, `"$1":"$2"`},
		"EmptyListAsMap":   {`"errors":\[\]`, `"errors":{}`},
		"EmptyMapAsList":   {`"(fields|properties)":\{\}`, `"$1":[]`},
		"UselessOptions":   {`"allowedValues":\[`, `"allowedValues":[null,[],{"id":{}},`},
		"SchemaAsText":     {`"schema":\{"system":"environment"[^}]*\}`, `"schema":"string"`},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, jirasim.Options{PageSize: 1}, func(s *site) {
				s.rewriteReplies(rule[0], rule[1])
				s.wantWholeLife()
			})
		})
	}
}

func TestRequiredFieldsOfApps(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Fields = []jirasim.Field{
		{ID: "customfield_1", Name: "Account", Type: jirasim.AppSelect, Required: true, Options: []string{"Upkeep", "Security"}},
		{ID: "customfield_2", Name: "Shade", Type: jirasim.BareSelect, Required: true, Options: []string{"red", "blue"}},
	}
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.wantText(s.problems(), "add `fields: {\"Account\": \"Upkeep\"}`", "add `fields: {\"Shade\": \"red\"}`")
		for account, want := range map[any]string{"Upkeep": "Upkeep", uint64(9): "Security", "9": "Security"} {
			s.opts.Fields = map[string]any{"Account": account, "Shade": "RED"}
			s.want("problems", s.problems(), "")
			stored := s.sim.Fields(s.create(draft(1)).Key)
			s.want("values", []any{stored["customfield_1"].(object)["value"], stored["customfield_2"].(object)["value"]}, []string{want, "red"})
		}

		// Some apps list only a part of their options, or none.
		for _, listed := range []string{`,\{"id":9,"value":"Security"\}`, `\{"id":7.*?"Security"\}`} {
			s.restart()
			s.rewriteReplies(listed, "")
			s.opts.Fields["Account"] = "9"
			s.create(draft(2))
		}
	}, project)
}

func TestErrorUnderAnAppsKeyNamesItsField(t *testing.T) {
	s := newSite(t, jirasim.Options{AppFields: true})
	s.opts.Fields = map[string]any{"Cost Centre": uint64(8)}
	result := s.try(draft(1))[0]
	s.must(result.Err)
	s.wantText(strings.Join(result.Warnings, "\n"), "fields.Cost Centre: Jira rejected")

	s.sim.SetProject("SEC", func(p *jirasim.Project) {
		p.Fields = []jirasim.Field{{ID: "customfield_1", Name: "Account", Type: jirasim.AppSelect, Required: true, Options: []string{"Upkeep"}}}
	})
	s.restart()
	s.opts.Fields = map[string]any{"Account": uint64(8)}
	s.wantError(s.try(draft(2))[0].Err, trackers.Refused, `correct fields.Account (allowed: "Upkeep")`)
	s.opts.Fields["Account"] = "Upkeep"
	s.create(draft(2))
}

func TestOneOddTicketInAPageStopsNoOther(t *testing.T) {
	for _, odd := range []map[string]string{
		{"created": `"yesterday"`}, {"updated": `{}`}, {"labels": `[1,{}]`}, {"summary": `[]`}, {"priority": `"High"`}, {"duedate": `false`},
		{"comment": `[]`}, {"comment": `{"total":1,"comments":[{"created":"then"}]}`}, {"creator": `7`}, {"status": `[]`}, {"resolution": `true`},
		{"description": `7`}, {"project": `null`}, {"fields": `null`}, {"fields": `"broken"`}, {"id": `null`},
	} {
		eachDialect(t, jirasim.Options{PageSize: 2}, func(s *site) {
			first := s.create(draft(1))
			key := s.sim.File(engineer, "SEC", "Theirs", "")
			last := s.create(draft(2))
			s.sim.Set(func(o *jirasim.Options) { o.Garbled = map[string]map[string]string{key: odd} })
			result := s.poll(first.Place, time.Time{})
			s.must(result.Err)
			var markers []string
			for _, change := range result.Changes {
				s.want("place", change.Place, first.Place)
				if change.Marker != "" {
					markers = append(markers, change.Marker)
				}
			}
			s.want("markers", markers, []string{first.Marker, last.Marker})
		})
	}
}

func TestOurTicketThatIsOddInAListIsReadAlone(t *testing.T) {
	for _, odd := range []map[string]string{{"fields": `null`}, {"id": `null`}, {"project": `[]`}, {"resolution": `true`}, {"creator": `7`}} {
		eachDialect(t, jirasim.Options{GarbledInLists: true, Garbled: map[string]map[string]string{"SEC-1": odd}}, func(s *site) {
			ticket := s.create(drafts(2)...)
			s.sim.Close(engineer, ticket.Key, sandbox.NotPlanned)
			result := s.poll(ticket.Place, time.Time{})
			s.must(result.Err)
			change := result.Changes[0]
			s.want("change", []any{change.ID, change.Place, change.Marker, change.Author}, []any{ticket.ID, ticket.Place, ticket.Marker, ticket.Author})
			results, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket), s.ref(ticket)})
			s.must(err)
			s.want("state", results[0].Ticket.State, trackers.NotPlanned)
		})
	}
}

func TestNothingIsConcludedFromWhatCannotBeRead(t *testing.T) {
	eachDialect(t, jirasim.Options{PageSize: 1}, func(s *site) {
		odd, plain := s.create(draft(1)), s.create(draft(2))
		s.sim.Close(engineer, odd.Key, sandbox.NotPlanned)
		s.sim.Set(func(o *jirasim.Options) {
			o.Garbled = map[string]map[string]string{odd.Key: {"resolution": `["canary"]`}}
		})
		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(odd), s.ref(plain)})
		s.must(err)
		s.must(results[1].Err)
		failure := s.wantError(results[0].Err, trackers.Refused, "fields.resolution")
		s.want("a value in the error", strings.Contains(failure.Error(), "canary"), false)

		s.rewriteReplies(`"(total|nextPageToken)":("[^"]*"|\d+)`, `"$1":{}`)
		s.wantError(s.poll(odd.Place, time.Time{}).Err, trackers.Transient)
	})
}

func TestCommentWithAnUnreadableTimeIsKeptButCannotBeACommand(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "findingsync/1 c=1")
		s.must(err)
		s.rewriteReplies(`"created":"[^"]*",("id":"\d+","self")`, `"created":"",$1`)
		event := s.get(ticket).Events[0]
		s.want("marker and edited", []any{event.Marker, event.Edited}, []any{"findingsync/1 c=1", true})
		s.want("marked comments", s.poll(ticket.Place, recently()).Changes[0].MarkedComments, true)
	})
}

func TestOddStatusFailsOnlyTheTicketsInIt(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		odd, plain := s.create(draft(1)), s.create(draft(2))
		s.sim.Transition(engineer, odd.Key, "In Progress", "")
		s.sim.Close(engineer, plain.Key, sandbox.Fixed)
		clear(s.memory)
		s.restart()
		s.rewriteReplies(`"statusCategory":\{"id":4[^}]*\}`, `"statusCategory":4`)
		s.wantHistory(plain, trackers.Done, "closed_fixed engineer")
		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(odd)})
		s.must(err)
		s.wantError(results[0].Err, trackers.Refused, "fields.status")
	})
}
