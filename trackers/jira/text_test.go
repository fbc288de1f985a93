package jira

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/adf"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
	"github.com/findingsync/findingsync/trackers/jira/internal/wiki"
)

// filler is exactly so many UTF-16 units long.
func filler(unit string, units int) string {
	each := plain.Units(unit)
	return strings.Repeat("x", units%each) + strings.Repeat(unit, units/each)
}

func TestLimitsHoldAtTheirExactBoundary(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.create(draft(0))
		line := seal(draft(1).Marker, nil)
		room := adfLimit - len(line) - 4
		if s.opt.DataCenter {
			room = textLimit - len(wiki.Join(line, "x")) + 1
		}
		for _, unit := range []string{"a", "漏", "🔥"} {
			for over := range 2 {
				d := draft(1)
				d.Title, d.Body = filler(unit, lineLimit+over), prose(filler(unit, room+over))
				s.gate.Take()
				stored := s.sim.Ticket(s.create(d).Key)
				s.want("writes", s.gate.Take().Writes, 1)
				s.want("title cut", stored.Title != d.Title && strings.HasSuffix(stored.Title, "…"), over == 1)
				s.want("body cut", strings.Contains(stored.Body, "Cut to fit"), over == 1)
				s.want("body whole", strings.Contains(stored.Body, filler(unit, room+over)), over == 0)
			}
		}
	})
}

func TestLengthErrorIsRetriedOnce(t *testing.T) {
	eachDialect(t, jirasim.Options{CountADFAsJSON: true}, func(s *site) {
		if s.opt.DataCenter {
			s.sim.Set(func(o *jirasim.Options) { o.TextLimit = 10_000 })
		}
		d := draft(1)
		d.Body = prose(strings.Repeat("line\n", 5000))
		ticket := s.create(d)
		_, err := s.Comment(s.Context(), s.ref(ticket), d.Body, "findingsync/1 c=1")
		s.must(err)
		d.Body = prose(strings.Repeat("more\n", 5000))
		edited, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: d.Content, Fields: []trackers.Field{trackers.Body}})
		s.must(err)
		s.want("sealed", []bool{slices.Contains(ticket.Sealed, trackers.Body), slices.Contains(edited.Sealed, trackers.Body)}, "[true true]")
		s.want("writes", s.gate.Take().Writes, 6)

		s.sim.Set(func(o *jirasim.Options) { o.TextLimit = 100 })
		s.wantError(s.try(d)[0].Err, trackers.Refused)
		s.want("writes", s.gate.Take().Writes, 2)
	})
}

// rewrite replaces a description as a person would.
func (s *site) rewrite(key string, description any) {
	s.Helper()
	body, _ := json.Marshal(object{"fields": object{"description": description}})
	version, login := "3", engineer+"@sandbox.example"
	if s.opt.DataCenter {
		version, login = "2", engineer
	}
	req := httptest.NewRequest(http.MethodPut, "http://"+siteHost+s.opt.ContextPath+"/rest/api/"+version+"/issue/"+key, bytes.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.SetBasicAuth(login, sandbox.Token(engineer))
	reply := httptest.NewRecorder()
	s.sim.ServeHTTP(reply, req)
	s.want("status of a person's edit", reply.Code, http.StatusNoContent)
}

func TestPropertyStandsInForARemovedMarkerLine(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		theirs := prose("My own words")
		s.rewrite(ticket.Key, text{cloud: !s.opt.DataCenter, blocks: adf.Blocks(theirs), markup: wiki.Render(theirs)}.encode(""))
		for _, since := range []time.Time{{}, recently()} {
			s.restart()
			s.want("marker in Changes", s.poll(ticket.Place, since).Changes[0].Marker, ticket.Marker)
		}
		s.gate.Take()
		s.want("marker in Changes", s.poll(ticket.Place, recently()).Changes[0].Marker, ticket.Marker)
		s.wantAtMost(2, "a repeated poll")

		content := draft(1).Content
		content.Title = "Renamed"
		after, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: content, Fields: []trackers.Field{trackers.Title}})
		s.must(err)
		s.want("marker and seals", []any{after.Marker, after.Sealed}, []any{ticket.Marker, "[title priority due]"})
		s.want("description", strings.TrimSpace(s.sim.Ticket(ticket.Key).Body), "My own words")
	})
}

func TestSealsSurviveNormalising(t *testing.T) {
	eachDialect(t, jirasim.Options{NormalizeText: true}, func(s *site) {
		all := drafts(150)
		for i, doc := range hostileDocuments(len(all)) {
			all[i].Body = doc
		}
		for i, result := range s.try(all...) {
			s.must(result.Err)
			if !slices.Contains(result.Ticket.Sealed, trackers.Body) {
				s.Errorf("body %d lost its seal: %q", i, result.Ticket.Values[trackers.Body])
			}
		}
	})
}

func paragraphOf(nodes string) json.RawMessage {
	return json.RawMessage(`{"type":"doc","version":1,"content":[{"type":"paragraph","content":[` + nodes + `]}]}`)
}

func TestCanonicalADFIgnoresJiraButNotPeople(t *testing.T) {
	canonical := func(nodes string) string {
		_, body := parseText(paragraphOf(nodes))
		return body.canonical()
	}
	const styled = `"marks":[{"type":"em"},{"type":"strong"}]`
	ours := canonical(`{"type":"text","text":"a",` + styled + `},{"type":"text","text":"b",` + styled + `}`)
	for nodes, same := range map[string]bool{
		`{"type":"text","text":"ab","marks":[{"type":"strong"},{"type":"em"}]}`:          true,
		`{"type":"text","text":"ab","marks":[{"type":"strong"}]}`:                        false,
		`{"type":"text","text":"a b",` + styled + `}`:                                    false,
		`{"type":"text","text":"<:em,strong>ab"}`:                                        false,
		`{"type":"text","text":"ab",` + styled + `},{"type":"emoji","attrs":{"id":"1"}}`: false,
	} {
		if (canonical(nodes) == ours) != same {
			t.Errorf("%s is %q, and ours %q", nodes, canonical(nodes), ours)
		}
	}
}

func TestFirstLineOfAComment(t *testing.T) {
	s := &site{T: t}
	for markup, want := range map[string]string{
		"\r\n */retest* \r\nmore": "/retest", `/accept\-risk see [the VPN|https://a.example] a_b`: "/accept-risk see the VPN a_b",
		"{color:red}/verified{color}": "/verified", "bq. /retest": "", "{quote}\n/retest\n{quote}": "", "{{/retest}}": "", "> /retest": "",
		"{code:java}/retest{code}": "", "{quote}findingsync/1 a=b{quote}": "",
	} {
		body, _ := json.Marshal(markup)
		event := comment{Body: body}.event()
		s.want(markup, event.Text+event.Marker, want)
	}
	for nodes, want := range map[string]string{
		`{"type":"hardBreak"},{"type":"text","text":"/retest"},{"type":"hardBreak"},{"type":"text","text":"more"}`: "/retest",
		`{"type":"text","text":"/retest","marks":[{"type":"code"}]}`:                                               "",
		`{"type":"text","text":"/accept-risk until "},{"type":"date","attrs":{"timestamp":"1930780800000"}}`:       "/accept-risk until 2031-03-09",
	} {
		s.want(nodes, comment{Body: paragraphOf(nodes)}.event().Text, want)
	}
}

// FuzzStoredText checks that the functions which read stored text agree with one another, on any input.
func FuzzStoredText(f *testing.F) {
	const marker = "findingsync/1 f=1"
	f.Add(string(paragraphOf(`{"type":"text","text":"findingsync/1 a=b"},{"type":"hardBreak"},{"type":"text","text":"x"}`)))
	f.Add(`"{color:#97a0af}~findingsync/1 a=b~{color}\r\n\r\nx"`)
	f.Add("null")
	f.Fuzz(func(t *testing.T, stored string) {
		if found, body := parseText(json.RawMessage(stored)); found != "" && markerOf(json.RawMessage(stored)) == found {
			again, _ := json.Marshal(replaceMarker(json.RawMessage(stored), marker))
			if got, rest := parseText(again); got != marker || rest.canonical() != body.canonical() {
				t.Errorf("a new marker turned %q into %s", stored, again)
			}
		}
		for _, cloud := range []bool{false, true} {
			drawn := (&session{tracker: &tracker{cloud: cloud}}).render(prose(stored), marker, false)
			sent, _ := json.Marshal(drawn.encode(marker))
			if got, rest := parseText(sent); got != marker || markerOf(sent) != marker || rest.canonical() != drawn.canonical() {
				t.Errorf("%s reads back as %q and %q", sent, got, rest.canonical())
			}
		}
	})
}
