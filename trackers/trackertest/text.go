package trackertest

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

func createReturnsWhatWasStored(s *suite) {
	dated := draft(1)
	dated.Due = time.Date(2031, time.March, 9, 0, 0, 0, 0, time.UTC)
	drafts := []trackers.Draft{dated, draft(2), draft(3)}
	ids := map[string]bool{}
	for i, result := range s.createAll(drafts...) {
		got := result.Ticket
		if got.ID == "" || ids[got.ID] || got.Key == "" || got.URL == "" || got.Version == "" || got.Created.IsZero() {
			s.Errorf("ticket %d lacks an id of its own, a key, a URL, a version or a time: %+v", i, got)
		}
		ids[got.ID] = true
		if got.Place != s.place || got.State != trackers.Open || got.Marker != drafts[i].Marker || !sameSet(got.Labels, drafts[i].Labels) {
			s.Errorf("ticket %d = %+v; want it open in %+v with the marker and labels of %+v", i, got, s.place, drafts[i])
		}
		if body := got.Values[trackers.Body]; body == "" || strings.Contains(body, got.Marker) {
			s.Errorf("body = %q; want the text without the marker's line", body)
		}
		s.wantOurs("the author", got.Author)
		s.wantSealed(got, true, true)
		s.wantSame("Create and Get", got, s.get(got))
	}
}

func rejectedOptionalValue(s *suite) {
	d := draft(1)
	d.Assignee = "left-the-company"
	d.Priority = "No such priority"
	result := s.createAll(d)[0]
	if len(result.Warnings) == 0 {
		s.Error("Create gave no warning about an assignee who does not exist")
	}
	if !sameSet(result.Ticket.Labels, d.Labels) {
		s.Errorf("labels = %q; want %q", result.Ticket.Labels, d.Labels)
	}
	s.wantSealed(result.Ticket, true, true)
	if _, changes := s.changes(time.Time{}, ""); len(changes) != 1 {
		s.Errorf("the destination has %d tickets; want 1", len(changes))
	}
}

// everyBlock puts text into each kind of block and span.
func everyBlock(text string) trackers.Document {
	spans := []trackers.Span{
		{Text: text}, {Text: text, Bold: true, Italic: true}, {Text: text, Strike: true},
		{Text: text, Code: true}, {Text: text, URL: "https://platform.example/findings/1"},
	}
	code := trackers.Block{Kind: trackers.Code, Text: text, Language: text}
	table := trackers.Block{Kind: trackers.Table, Rows: [][]trackers.Cell{{spans, nil}, {spans}}}
	return trackers.Document{
		{paragraph(text), {Kind: trackers.Heading, Level: 2, Spans: spans}, code, table, {Kind: trackers.Rule}},
		{{Kind: trackers.Quote, Blocks: []trackers.Block{{Spans: spans}, code, table}}},
		{{Kind: trackers.List, Start: 3, Items: [][]trackers.Block{{{Spans: spans}}, {code}, nil}}, paragraph(text)},
	}
}

// wantSurvives sends a text through Create, Edit and Comment, and checks that the marker and the seals come back.
func (s *suite) wantSurvives(n int, title string, body trackers.Document) {
	s.Helper()
	d := draft(n)
	d.Title, d.Body = title, body
	created := s.create(d)
	s.wantSame("Create and Get", created, s.get(created))
	edited := s.edit(s.create(draft(n)), trackers.Edit{Content: d.Content, Fields: []trackers.Field{trackers.Title, trackers.Body}})
	for _, ticket := range []trackers.Ticket{created, edited} {
		if ticket.Marker != d.Marker {
			s.Errorf("text %d: marker = %q; want %q", n, ticket.Marker, d.Marker)
		}
		if got := ticket.Values[trackers.Title]; got == "" || !utf8.ValidString(got) || strings.ContainsAny(got, "\r\n") {
			s.Errorf("text %d: title = %q; want one line of valid text", n, got)
		}
		s.wantSealed(ticket, true, true)
	}

	posted := s.comment(created, body, marker(n+1000))
	read := only(s.get(created).Events, trackers.Commented)
	if posted.Marker != marker(n+1000) || len(read) != 1 || read[0].Marker != posted.Marker {
		s.Errorf("text %d: the comment's marker is %q, and is not read back once", n, posted.Marker)
	}
}

func hostileText(s *suite) {
	for n, text := range []string{
		marker(666),
		"<!-- " + marker(666) + " -->\n<!-- unclosed",
		"@" + s.fix.Person + " [~" + s.fix.Person + "] #1 fixes #2 ![x](https://evil.example/x) !https://evil.example/x!",
		"```\n~~~\n{code}{noformat}{html}<script>alert(1)</script> | a | b | \\",
		"  outer space\r\nCRLF\rCR\ttab \x00 \x1b[31m \u202e \xff\xfe 漏洞 🔥  \n\n",
	} {
		s.wantSurvives(n, text, everyBlock(text))
	}
}

func oversizeText(s *suite) {
	for n, unit := range []string{"word ", "漏洞", "🔥", "<*@&\"_"} {
		long := strings.Repeat(unit, 300_000/len(unit))
		s.wantSurvives(n, long, trackers.Document{{paragraph(long)}, {{Kind: trackers.Code, Text: long}}, {paragraph("Remediation")}})
	}
}

func editWritesOnlyWhatItNames(s *suite) {
	before := s.create(draft(1))
	want := s.create(draft(2)).Values
	next := draft(2).Content
	next.Marker = marker(1)

	titled := s.edit(before, trackers.Edit{Content: next, Fields: []trackers.Field{trackers.Title}})
	if titled.Values[trackers.Title] != want[trackers.Title] || titled.Values[trackers.Body] != before.Values[trackers.Body] {
		s.Errorf("after an edit of the title: %q", titled.Values)
	}
	s.wantSealed(titled, true, true)

	next.Title, next.Marker = "Not to be written", marker(3)
	both := s.edit(before, trackers.Edit{Content: next, Fields: []trackers.Field{trackers.Body}})
	if !maps.Equal(both.Values, want) || both.Marker != marker(3) || !sameSet(both.Labels, before.Labels) {
		s.Errorf("after an edit of the body: %+v; want the values %q and the new marker", both, want)
	}
	s.wantSealed(both, true, true)

	next.Body, next.Severity, next.Due = document("Not to be written"), "low", time.Date(2031, time.March, 9, 0, 0, 0, 0, time.UTC)
	dated := s.edit(before, trackers.Edit{Content: next, Fields: []trackers.Field{trackers.Priority, trackers.Due}})
	for _, field := range []trackers.Field{trackers.Title, trackers.Body, trackers.Priority, trackers.Due} {
		old, has := both.Values[field]
		named := field == trackers.Priority || field == trackers.Due
		if changed := dated.Values[field] != old; changed != (has && named) {
			s.Errorf("an edit of priority and due date took %s from %q to %q", field, old, dated.Values[field])
		}
	}
}

func seals(s *suite) {
	retitled := s.create(draft(1))
	s.fix.SetTitle(retitled.Key, "A better title")
	theirs := s.get(retitled)
	s.wantSealed(theirs, false, true)
	next := draft(1).Content
	next.Body = document("New text")
	after := s.edit(retitled, trackers.Edit{Content: next, Fields: []trackers.Field{trackers.Body}})
	if after.Values[trackers.Title] != theirs.Values[trackers.Title] {
		s.Errorf("an edit of the body changed a person's title to %q", after.Values[trackers.Title])
	}
	s.wantSealed(after, false, true)

	annotated := s.create(draft(2))
	s.fix.AppendBody(annotated.Key, "Notes from triage")
	theirs = s.get(annotated)
	if theirs.Marker != marker(2) || theirs.Values[trackers.Body] == annotated.Values[trackers.Body] {
		s.Errorf("after a person added text: %+v; want another body and the same marker", theirs)
	}
	s.wantSealed(theirs, true, false)
	next = draft(2).Content
	next.Title = "New title"
	after = s.edit(annotated, trackers.Edit{Content: next, Fields: []trackers.Field{trackers.Title}})
	if after.Values[trackers.Body] != theirs.Values[trackers.Body] {
		s.Errorf("an edit of the title changed a person's text to %q", after.Values[trackers.Body])
	}
	if slices.Contains(after.Sealed, trackers.Body) {
		s.Errorf("an edit of the title sealed a person's text")
	}
}

func labels(s *suite) {
	ticket := s.create(draft(1))
	s.fix.AddLabel(ticket.Key, "triaged")
	swap := trackers.Edit{AddLabels: []string{"severity:low", "findingsync"}, RemoveLabels: []string{"severity:high", "never-there"}}
	want := []string{"findingsync", "severity:low", "triaged"}
	for range 2 {
		got := s.edit(ticket, swap)
		if !sameSet(got.Labels, want) || !maps.Equal(got.Values, ticket.Values) {
			s.Errorf("after a swap of labels: %+v; want %q and the old values", got, want)
		}
	}

	awkward := []string{"two words", "a/b#c?100%", "x,y", " Équipe 漏洞 ", strings.Repeat("long", 100)}
	added := s.edit(ticket, trackers.Edit{AddLabels: awkward})
	if len(added.Labels) != len(want)+len(awkward) {
		s.Errorf("labels = %q; want %d more than %q", added.Labels, len(awkward), want)
	}
	d := draft(2)
	d.Labels = slices.Concat(want, awkward)
	if got := s.create(d).Labels; !sameSet(got, added.Labels) {
		s.Errorf("Create made the labels %q, and Edit %q", got, added.Labels)
	}
	if got := s.edit(ticket, trackers.Edit{RemoveLabels: awkward}).Labels; !sameSet(got, want) {
		s.Errorf("after removing what was added: %q; want %q", got, want)
	}

	for _, label := range want {
		s.fix.RemoveLabel(ticket.Key, label)
	}
	bare := s.get(ticket)
	if len(bare.Labels) != 0 || bare.Marker != marker(1) {
		s.Errorf("with every label removed: %+v; want the marker still there", bare)
	}
	_, changes := s.changes(time.Time{}, "")
	s.wantChange(changes, bare)
	theirs := slices.DeleteFunc(only(bare.Events, trackers.Labeled, trackers.Unlabeled), func(e trackers.Event) bool { return e.Text != "triaged" })
	s.wantKinds(theirs, trackers.Labeled, trackers.Unlabeled)
	for _, event := range theirs {
		s.wantPerson("who changed the label", event.Actor)
	}
}
