package gitlab

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/markdown"
)

const (
	maxTitle = 255 // characters
	maxLabel = 255 // characters
	// maxText is in bytes. GitLab takes more, but the JSON request must stay under the 1 MB that proxies often allow.
	maxText = 128 << 10
)

// render returns Markdown that GitLab stores as it is: it has no quick action, no CR and no white space at its end.
func render(doc trackers.Document) string { return markdown.GitLab.Render(doc, maxText) }

// valuesOf returns content as Ticket.Values will have it.
func valuesOf(content trackers.Content) map[trackers.Field]string {
	values := map[trackers.Field]string{
		trackers.Title: cmp.Or(markdown.GitLab.Title(content.Title, maxTitle), "(no title)"),
		trackers.Body:  render(content.Body),
		trackers.Due:   "",
	}
	if !content.Due.IsZero() {
		values[trackers.Due] = content.Due.UTC().Format(time.DateOnly)
	}
	return values
}

// fitLabels also takes out commas, which separate labels in a request.
func fitLabels(names []string) []string {
	var plain []string
	for _, name := range names {
		plain = append(plain, strings.ReplaceAll(name, ",", " "))
	}
	return labels.Fit(plain, maxLabel)
}

// swallowed are those of our commands that are quick actions too. GitLab takes them out of
// a comment and leaves no trace, unless they end in punctuation, which the engine ignores.
var swallowed = []string{"/approve", "/status"}

// noteText renders a note. If it names a command that GitLab would swallow, it ends by saying how to type that.
func noteText(doc trackers.Document) string {
	text := render(doc)
	hint := []trackers.Span{{Text: "Type ", Bold: true}}
	for _, command := range swallowed {
		if strings.Contains(text, "`"+command+"`") {
			if len(hint) > 1 {
				hint = append(hint, trackers.Span{Text: " and ", Bold: true})
			}
			hint = append(hint, trackers.Span{Text: command + ".", Code: true, Bold: true})
		}
	}
	if len(hint) == 1 || showsFinding(doc) {
		return text
	}
	hint = append(hint, trackers.Span{Text: " with the full stop", Bold: true}, trackers.Span{Text: ", or GitLab takes the command for a quick action of its own."})
	return render(append(slices.Clip(doc), trackers.Section{{Spans: hint}}))
}

// showsFinding reports whether a note has a finding's text or evidence, in which /status is a path and no command.
func showsFinding(doc trackers.Document) bool {
	return slices.ContainsFunc(slices.Concat(doc...), func(b trackers.Block) bool { return b.Kind == trackers.Heading || b.Kind == trackers.Code })
}
