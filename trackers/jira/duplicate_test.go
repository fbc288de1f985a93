package jira

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/wiki"
)

// failPath answers the requests whose path ends in a given way with a fault.
func (s *site) failPath(end string, fault sandbox.Fault) {
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if strings.HasSuffix(r.URL.Path, end) {
			return fault
		}
		return nil
	})
}

func TestADuplicateIsClosedWhateverBecomesOfTheLink(t *testing.T) {
	types := func(all ...jirasim.LinkType) func(*site) {
		return func(s *site) { s.sim.Set(func(o *jirasim.Options) { o.LinkTypes = all }) }
	}
	for name, test := range map[string]struct {
		arrange func(*site)
		tied    bool
	}{
		"renamed type":  {types(jirasim.LinkType{Name: "Same", Outward: "duplicates", Inward: "has copy"}), true},
		"reversed type": {types(jirasim.LinkType{Name: "Duplicate", Outward: "is duplicated by", Inward: "duplicates"}), true},
		"no such type":  {types(jirasim.LinkType{Name: "Blocks", Outward: "blocks", Inward: "is blocked by"}), false},
		"linking off":   {func(s *site) { s.sim.Set(func(o *jirasim.Options) { o.NoLinking = true }) }, false},
		"no permission": {func(s *site) {
			s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = []string{"LINK_ISSUES"} })
		}, false},
		"no such call": {func(s *site) { s.failPath("/issueLink", sandbox.Answer(405, "")) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, jirasim.Options{}, func(s *site) {
				original, copied := s.create(draft(1)), s.create(draft(2))
				test.arrange(s)
				_, err := s.Tracker.(trackers.DuplicateCloser).CloseAsDuplicate(s.Context(), s.ref(copied), s.ref(original))
				s.must(err)
				if got := s.sim.Ticket(copied.Key); got.Closed != sandbox.Duplicate || (got.DuplicateOf == original.Key) != test.tied {
					s.Errorf("closed as %q, of %q; want a duplicate, tied: %t", got.Closed, got.DuplicateOf, test.tied)
				}
			})
		})
	}
}

func TestALinkThatFailsForNowLeavesTheTicketOpen(t *testing.T) {
	s := newSite(t, jirasim.Options{})
	original, copied := s.create(draft(1)), s.create(draft(2))
	s.failPath("/issueLink", sandbox.Answer(502, ""))
	_, err := s.Tracker.(trackers.DuplicateCloser).CloseAsDuplicate(s.Context(), s.ref(copied), s.ref(original))
	if closed := s.sim.Ticket(copied.Key).Closed; kindOf(err) != trackers.Unknown || closed != "" {
		t.Errorf("got %v, and closed as %q", err, closed)
	}
}

func TestDataCenterTakesAUserForAMemberOnlyIfJiraDeclinesToSay(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	for status, want := range map[int]bool{403: true, 404: true, 405: true, 429: false, 500: false} {
		s.failPath("/user", sandbox.Answer(status, "{}"))
		got, err := s.Tracker.(trackers.Directory).IsTeamMember(s.Context(), trackers.Place{}, trackers.Actor{ID: "1", Login: engineer})
		if got != want || (err == nil) != want {
			t.Errorf("after %d: %t, %v", status, got, err)
		}
	}
}

func TestACommandKeepsItsArgument(t *testing.T) {
	const address = "https://jira.example/browse/SEC-7"
	s := &site{T: t}
	for markup, want := range map[string]string{
		`SEC\-7`: "SEC-7", "[SEC-7]": "SEC-7", "{{SEC-7}}": "SEC-7", "{{{}SEC-7{}}}": "SEC-7", "`SEC-7`": "SEC-7",
		"[SEC-7|" + address + "]": "SEC-7", "[" + address + "]": address, "[SEC-7: Injection|" + address + "] too": address + " too",
		"[" + address + "|" + address + "|smart-link]": address, "[this](" + address + ")": address, "[f-1|https://platform.example/1]": "f-1",
	} {
		body, _ := json.Marshal("/duplicate " + markup)
		s.want(markup, comment{Body: body}.event().Text, "/duplicate "+want)
	}
	const linked = `"marks":[{"type":"link","attrs":{"href":"` + address + `"}}]`
	for nodes, want := range map[string]string{
		`{"type":"inlineCard","attrs":{"url":"` + address + `#icft=SEC-7"}}`:                       address + "#icft=SEC-7",
		`{"type":"inlineCard","attrs":{"data":{"url":"` + address + `"}}}`:                         address,
		`{"type":"text","text":"SEC-7",` + linked + `}`:                                            "SEC-7",
		`{"type":"text","text":"the ",` + linked + `},{"type":"text","text":"bug",` + linked + `}`: address,
		`{"type":"text","text":"SEC-7","marks":[{"type":"code"}]}`:                                 "SEC-7",
		"{\"type\":\"text\",\"text\":\"`SEC-7`\"}":                                                 "SEC-7",
	} {
		s.want(nodes, comment{Body: paragraphOf(`{"type":"text","text":"/duplicate "},` + nodes)}.event().Text, "/duplicate "+want)
	}
	card := `{"content":[{"type":"paragraph","content":[{"type":"text","text":"/duplicate"}]},{"type":"blockCard","attrs":{"url":"` + address + `"}}]}`
	s.want("a large card", comment{Body: json.RawMessage(card)}.event().Text, "/duplicate "+address)
}

func TestOnlyAKeyThatWeLinkToIsWrittenPlainly(t *testing.T) {
	doc := trackers.Document{{
		{Spans: []trackers.Span{{Text: "/duplicate SEC-7", Code: true}, {Text: " SEC-70 [SEC-8|/browse/SEC-8] "}, {Text: "SEC-8", Code: true}}},
		{Kind: trackers.Code, Text: `[SEC-8|/browse/SEC-8] SEC\-7`},
		{Spans: []trackers.Span{{Text: "SEC-7", URL: "https://jira.example/browse/SEC-7"}}},
	}}
	want := `{{/duplicate SEC-7}} SEC\-70 \[SEC\-8\|/browse/SEC\-8\] {{SEC\-8}}` +
		"\n\n{noformat}\n[SEC-8|/browse/SEC-8] SEC\\-7\n{noformat}\n\n[SEC-7|https://jira.example/browse/SEC-7]"
	if got := wiki.Render(doc); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
