package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// Ticket is what a ticket's text is made of. The facts come from Subject and the long texts from Content.
type Ticket struct {
	// Route is nil for a ticket that no route covers, which gets the built-in body.
	Route   *config.Route
	Subject model.Subject
	Content model.Content
	// Due is a date at midnight UTC, or zero.
	Due time.Time
	// Summary leaves out the proof of concept, and code blocks in the other texts.
	Summary bool
	// Seen counts the ticket's findings, and LastSeen is when the newest was found. Zero leaves them out.
	Seen     int
	LastSeen time.Time
}

// Title returns a ticket's title, which is one line and never empty. The route may be nil.
func Title(route *config.Route, s model.Subject) string {
	if s.Title = oneLine(s.Title); s.Title == "" {
		s.Title = "Untitled finding " + prefix(s.ID, 8)
		if s.Host != "" {
			s.Title += " on " + s.Host
		}
		s.Title = oneLine(s.Title)
	}
	if route != nil && route.Title != nil {
		if title, err := route.Title.Fill(s); err == nil {
			return cmp.Or(oneLine(title), s.Title)
		}
	}
	return s.Title
}

// oneLine collapses white space and control characters into single spaces, also the Unicode marks that reorder text.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(s, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// Body returns a ticket's description: by the route's template if it has one that can be filled, or else the built-in one.
func Body(t Ticket) trackers.Document {
	if t.Route != nil && t.Route.Body != nil {
		if doc, err := t.templated(); err == nil {
			// Whatever the template leaves out, a ticket shows what it is about and when it is due.
			return append(t.noteRedaction(doc), t.footer(t.target(), t.due(), t.seen()))
		}
	}
	return append(Details(t), t.footer())
}

// Details returns a finding's severity, target and long texts. A comment about a change or a regression uses it too.
func Details(t Ticket) trackers.Document {
	doc := trackers.Document{{lines(t.severity(), t.target(), t.project(), t.due(), t.seen())}}
	// The note on redaction follows the last redacted text. At the end it would read as part of the remediation.
	noteAt := 0
	for _, part := range t.parts() {
		if len(part.blocks) > 0 {
			heading := trackers.Block{Kind: trackers.Heading, Level: ownLevel, Spans: []trackers.Span{{Text: part.heading}}}
			doc = append(doc, append(trackers.Section{heading}, part.blocks...))
		}
		if strings.Contains(part.source, redactedMark) {
			noteAt = len(doc)
		}
	}
	noteAt = cmp.Or(noteAt, len(doc))
	return append(t.noteRedaction(slices.Clone(doc[:noteAt])), doc[noteAt:]...)
}

// part is one of a finding's long texts.
type part struct {
	heading string
	source  string
	blocks  []trackers.Block
}

func (t Ticket) parts() [4]part {
	const proof = 1
	parts := [4]part{
		{heading: "Description", source: t.Content.Description},
		proof: {heading: "Proof of concept", source: t.Content.PoC},
		{heading: "Impact", source: t.Content.Impact},
		{heading: "Remediation", source: t.Content.Remediation},
	}
	for i := range parts {
		switch p := &parts[i]; {
		case strings.TrimSpace(p.source) == "":
		case i == proof && t.Summary:
			p.blocks = []trackers.Block{note("The proof of concept is left out here. It is on the pentest platform, under this finding's id.")}
		default:
			p.blocks = prose(p.source, t.Summary)
		}
	}
	return parts
}

func (t Ticket) noteRedaction(doc trackers.Document) trackers.Document {
	if !t.Content.Redacted {
		return doc
	}
	return append(doc, trackers.Section{note(redactedNotice)})
}

// lines joins the paragraphs that are not empty into one, with a line for each.
func lines(paragraphs ...trackers.Block) trackers.Block {
	var out trackers.Block
	for _, p := range paragraphs {
		if len(out.Spans) > 0 && len(p.Spans) > 0 {
			out.Spans = append(out.Spans, trackers.Span{Text: "\n"})
		}
		out.Spans = append(out.Spans, p.Spans...)
	}
	return out
}

// fact returns a labelled value, or an empty block if the value is empty.
func fact(format, value string) trackers.Block {
	if value = oneLine(value); value == "" {
		return trackers.Block{}
	}
	return Say(format, value)
}

func (t Ticket) severity() trackers.Block {
	name := t.Subject.Severity.String()
	name = strings.ToUpper(name[:1]) + name[1:]
	switch {
	case t.Subject.Vector != "":
		return Say("**Severity:** %s (%s) `%s`", name, score(t.Subject), t.Subject.Vector)
	case t.Subject.Score > 0:
		return Say("**Severity:** %s (%s)", name, score(t.Subject))
	}
	return Say("**Severity:** %s", name)
}

func score(s model.Subject) string {
	if s.Vector == "" && s.Score == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", s.Score)
}

func (t Ticket) target() trackers.Block { return fact("**Target:** `%s`", t.Subject.Address) }

func (t Ticket) project() trackers.Block {
	b := fact("**Project:** %s", t.Subject.Project.Name)
	if last := len(b.Spans) - 1; last >= 0 {
		b.Spans = appendUnlinked(b.Spans[:last], b.Spans[last])
	}
	return b
}

func (t Ticket) due() trackers.Block {
	if t.Due.IsZero() {
		return trackers.Block{}
	}
	return Say("**Due:** %s", t.Due.UTC().Format(time.DateOnly))
}

func (t Ticket) seen() trackers.Block {
	if t.Seen == 0 {
		return trackers.Block{}
	}
	return Say("**Seen:** %d times, last on %s", t.Seen, t.LastSeen.UTC().Format(time.DateOnly))
}

func (t Ticket) footer(facts ...trackers.Block) trackers.Section {
	ids := []trackers.Block{fact("**Finding:** `%s`", t.Subject.ID), fact("**Session:** `%s`", t.Subject.SessionID)}
	section := trackers.Section{{Kind: trackers.Rule}, lines(append(facts, ids...)...)}
	if t.Route == nil {
		return section
	}
	return append(section, whatClosingDoes(t.Route.Retest, t.Subject.Address), howToLeaveUnfixed(t.Route))
}

func howToLeaveUnfixed(route *config.Route) trackers.Block {
	const lead, help = "Closing it as not planned settles nothing. ", " `/help` lists the commands."
	if len(route.Approvers) == 0 {
		return Say(lead + "To leave it unfixed, ask the security team." + help)
	}
	return Say(lead + "To leave it unfixed, ask an approver by commenting `/accept-risk REASON` or `/false-positive REASON`." + help)
}

func whatClosingDoes(retest config.Retest, address string) trackers.Block {
	const outcome = " If the problem is still there, the ticket is reopened with the evidence."
	lead, when := "**Close this ticket as done once the fix is deployed.** ", "Then"
	if retest.After == config.AfterDeploy && retest.Mode != config.RetestOff {
		lead, when = "**Close this ticket as done once the fix is merged.** ", "After the next deployment, or "+durationInWords(retest.DeployTimeout)+" without one,"
	} else if retest.Delay > 0 {
		when = "After " + durationInWords(retest.Delay)
	}
	switch {
	case retest.Mode == config.RetestRun && retest.Targets.Allow(address):
		return Say(lead+"%s the pentest platform retests it."+outcome, when)
	case retest.Mode == config.RetestRun, retest.Mode == config.RetestRequest:
		return Say(lead+"%s a retest is requested, for the security team to start."+outcome, when)
	}
	return Say(lead + "That starts no retest: the finding stays open on the pentest platform until the security team settles it.")
}

// durationInWords writes a duration in the largest unit that divides it.
func durationInWords(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		if d == unit.size {
			return "1 " + unit.name
		}
		if d%unit.size == 0 {
			return fmt.Sprintf("%d %ss", d/unit.size, unit.name)
		}
	}
	return d.String()
}
