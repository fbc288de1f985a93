package gitlab

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

var fragments = slices.Concat(
	[]string{
		"\n/close", "\n/close\n", "\r/close\r", "\n/cl\rose\n", "\n /close", "\n/CLOSE", "\n/cloſe\n", "/move " + vault, "\n/move " + vault + "\n", "\n/assign @engineer\n",
		"\n/label ~pwned", "\n/title Pwned", "\n/clone\n", "\n>>>\n", "\n```\n", "\n````\n", "\n~~~\n", "<!-- x -->\n", "\n::include{file=a}\n", "<p>\n", "\n</p>\n",
		" ", " ", " ", "\n", "\n\n", "\t", "    ", "`", `~"a b"`, `%"a b"`, "{+ diff +}", "[- diff -]",
	},
	strings.Fields(`/ close @ @all @engineer # #1 GL-1 gl- !1 $1 & &1 ~ ~bug % %v1 %漢 %{placeholder} ^alert#1 * *iteration:1 acme/vault acme/vault> acme/vault#1 >
		[ [issue:1] [epic:2] [[wiki]] ] ssh://evil.example https://gitlab.example/acme/vault/-/issues/1 ![x](y) <img \ " ( ) . - + { } 1 a 漢 `+gitlabsim.Commit+" "+gitlabsim.Commit[:7]),
)

// hostile makes documents of every shape from the fragments.
type hostile struct{ *rand.Rand }

func some[T any](h hostile, most int, one func() T) []T {
	out := make([]T, 1+h.IntN(most))
	for i := range out {
		out[i] = one()
	}
	return out
}

func (h hostile) text() string {
	return strings.Join(some(h, 4, func() string { return fragments[h.IntN(len(fragments))] }), "")
}

func (h hostile) spans() trackers.Cell {
	return some(h, 3, func() trackers.Span {
		return trackers.Span{Text: h.text(), Bold: h.IntN(8) == 0, Italic: h.IntN(12) == 0, Code: h.IntN(6) == 0}
	})
}

func (h hostile) blocks(depth int) []trackers.Block {
	return some(h, 3, func() trackers.Block {
		switch kind := h.IntN(9); {
		case kind == 0:
			return trackers.Block{Kind: trackers.Heading, Level: 2, Spans: h.spans()}
		case kind == 1:
			return trackers.Block{Kind: trackers.Table, Rows: [][]trackers.Cell{some(h, 2, h.spans)}}
		case kind == 2 && depth > 0:
			return trackers.Block{Kind: trackers.List, Items: some(h, 2, func() []trackers.Block { return h.blocks(depth - 1) })}
		case kind == 3 && depth > 0:
			return trackers.Block{Kind: trackers.Quote, Blocks: h.blocks(depth - 1)}
		case kind < 6:
			return trackers.Block{Kind: trackers.Code, Text: h.text() + h.text(), Language: []string{"http", "mermaid", "glql"}[h.IntN(3)]}
		}
		return trackers.Block{Spans: h.spans()}
	})
}

// written returns all the text of some blocks.
func written(blocks []trackers.Block) (text string) {
	for _, b := range blocks {
		for _, span := range slices.Concat(append(slices.Concat(b.Rows...), b.Spans)...) {
			text += span.Text
		}
		text += b.Text + written(b.Blocks) + written(slices.Concat(b.Items...))
	}
	return text
}

func visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\u200B' {
			return -1
		}
		return r
	}, text)
}

func (w *world) wantInertAndWhole(what string, shown gitlabsim.Rendering, want, source string) {
	w.Helper()
	if len(shown.Active) > 0 || visible(shown.Text) != visible(want) {
		w.Fatalf("in %s, %q is live, and it reads\n%q, for\n%q:\n%s", what, shown.Active, visible(shown.Text), visible(want), source)
	}
}

func TestNoTextRunsAQuickActionOrRefersToAnything(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w, h := newWorld(t, gitlabsim.Options{OldExtractor: seed%2 == 1}), hostile{rand.New(rand.NewPCG(seed, 0))}
			content := func() trackers.Content {
				return trackers.Content{Title: "x" + h.text(), Body: trackers.Document{h.blocks(2), h.blocks(1)}, Marker: marker(1)}
			}
			var ticket trackers.Ticket
			check := func(what string, want trackers.Content) {
				stored := w.sim.Ticket(ticket.Key)
				if ran := w.sim.QuickActions(); len(ran) > 0 {
					t.Fatalf("%s ran %v:\n%s", what, ran, render(want.Body))
				}
				w.wantInertAndWhole("the title of "+what, w.sim.RenderTitle(ticket.Key), want.Title, stored.Title)
				w.wantInertAndWhole(what, gitlabsim.Render(stored.Body), written(slices.Concat(want.Body...)), stored.Body)
				if sealed := w.get(ticket).Sealed; len(sealed) != 3 {
					t.Fatalf("after %s only %v count as ours:\n%q", what, sealed, stored.Body)
				}
			}
			first, second, said := content(), content(), content().Body
			ticket = w.create(trackers.Draft{Content: first})
			check("a new issue", first)
			_, err := w.tracker.Edit(t.Context(), w.ref(ticket), trackers.Edit{Content: second, Fields: []trackers.Field{trackers.Title, trackers.Body}})
			w.must(err)
			check("an edit", second)

			w.comment(ticket, said)
			if ran := w.sim.QuickActions(); len(ran) > 0 {
				t.Fatalf("a note ran %v:\n%s", ran, render(said))
			}
			stored := w.sim.Ticket(ticket.Key).Comments[0].Body
			w.wantInertAndWhole("a note", gitlabsim.Render(stored), written(slices.Concat(said...)), stored)
		})
	}
}

func TestAProofKeepsEveryByteOfItsLines(t *testing.T) {
	const proof = "GET / HTTP/1.1\n/close\n\n\t/etc/passwd  \n  ```\n::include{file=a}\n"
	simulate(t, gitlabsim.Options{OldExtractor: true}, func(w *world) {
		d := draft(1)
		d.Body = trackers.Document{{{Kind: trackers.Code, Text: proof}}}
		if shown := gitlabsim.Render(w.sim.Ticket(w.create(d).Key).Body); !strings.HasSuffix(shown.Text, "\n"+proof+"\n") {
			w.Errorf("it reads %q", shown.Text)
		}
	})
}

func TestOrdinaryTextIsLeftAsItIs(t *testing.T) {
	for _, text := range []string{"CVSS:3.1/AV:N/AC:L", "100% of orders, or 50%.", "R&D defaced a > b", "CVE-2021-44228 on 2026-01-02", "GET /close"} {
		if values := valuesOf(trackers.Content{Title: text, Body: words(text)}); values[trackers.Title] != text || values[trackers.Body] != text {
			t.Errorf("%q became %q", text, values)
		}
	}
}

func TestWhatGitLabTrimsIsNoPersonsEdit(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		for _, last := range []trackers.Block{
			{Spans: []trackers.Span{{Text: "one\r\ntwo\rthree \t\n\n"}}},
			{Kind: trackers.Code, Text: "GET / HTTP/1.1\r\nHost: a\rb \r\n\r\n"},
		} {
			d := draft(1)
			d.Title, d.Body = " Spaced \r\n", trackers.Document{{last}}
			ticket := w.create(d)
			labelled, err := w.tracker.Edit(w.Context(), w.ref(ticket), trackers.Edit{AddLabels: []string{"overdue"}})
			w.must(err)
			w.gate.Take()
			_, err = w.tracker.Edit(w.Context(), w.ref(ticket), trackers.Edit{Content: d.Content, Fields: []trackers.Field{trackers.Title, trackers.Body}})
			w.must(err)
			if writes := w.gate.Take().Writes; len(ticket.Sealed) != 3 || len(labelled.Sealed) != 3 || writes != 0 {
				w.Errorf("%v are sealed, and %v after a label; the same text again took %d writes", ticket.Sealed, labelled.Sealed, writes)
			}
		}
	})
}

func TestANoteSaysHowToTypeACommandThatGitLabSwallows(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		ticket := w.create(draft(1))
		w.comment(ticket, trackers.Document{{{Spans: []trackers.Span{{Text: "Comment "}, {Text: "/approve", Code: true}}}}})
		if said := w.sim.Ticket(ticket.Key).Comments[0].Body; !strings.Contains(said, "Type `/approve.`") || strings.Contains(said, "/status") {
			w.Errorf("the note says %q", said)
		}
		w.sim.Comment(person, ticket.Key, "/approve")
		w.sim.Comment(person, ticket.Key, "/approve.")
		w.wantHistory(ticket, trackers.Open, "Comment /approve", "/approve.")
	})
}

func TestAFindingAtTheStatusPathGetsNoHint(t *testing.T) {
	said := noteText(trackers.Document{{
		{Kind: trackers.Heading, Level: 3, Spans: []trackers.Span{{Text: "Description"}}},
		{Spans: []trackers.Span{{Text: "Anyone can read "}, {Text: "/status", Code: true}}},
	}})
	if strings.Contains(said, "full stop") {
		t.Errorf("the note says %q", said)
	}
}
