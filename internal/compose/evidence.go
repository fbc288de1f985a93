package compose

import (
	"fmt"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/trackers"
)

// These limits keep evidence within Jira's limit on a comment, which is the smallest. All but maxEvents are in bytes.
const (
	maxEvents   = 5
	maxTask     = 200
	maxCommand  = 1200
	maxOutput   = 2400
	maxAnalysis = 1500
)

// Evidence shows the last few of a session's events, given oldest first, with a
// Section for each. Text is redacted before it is cut, so that no cut leaves half
// a secret unrecognised. With summary, commands and output are left out.
func Evidence(events []model.Event, r *redact.Redactor, summary bool) trackers.Document {
	var (
		doc      trackers.Document
		notes    trackers.Section
		redacted bool
		withheld bool
	)
	clean := func(s string) string {
		s, changed := r.Text(s)
		redacted = redacted || changed
		return s
	}
	earlier := max(0, len(events)-maxEvents)
	for i, event := range events[earlier:] {
		title := Say("**Step %d**", earlier+i+1)
		if task := oneLine(clean(event.Task)); task != "" {
			if len(task) > maxTask {
				task = prefix(task, maxTask) + "…"
			}
			title = Say("**Step %d:** ", earlier+i+1)
			title.Spans = appendUnlinked(title.Spans, trackers.Span{Text: task})
		}
		section := trackers.Section{title}
		for _, part := range []struct {
			text, language string
			limit          int
		}{{event.Command, "shell", maxCommand}, {event.Output, "", maxOutput}} {
			switch {
			case strings.TrimSpace(part.text) == "":
			case summary:
				withheld = true
			default:
				text := strings.Trim(string(normalize(clean(part.text))), "\n")
				section = append(section, code(cutMiddle(text, part.limit), part.language))
			}
		}
		analysis := clean(event.Analysis)
		section = append(section, prose(prefix(analysis, maxAnalysis), summary)...)
		if len(analysis) > maxAnalysis {
			section = append(section, note(cutNotice))
		}
		doc = append(doc, section)
	}
	if earlier > 0 {
		notes = append(notes, note(fmt.Sprintf("These are the last %d of %d steps. All are on the pentest platform.", maxEvents, len(events))))
	}
	if withheld {
		notes = append(notes, note("Commands and their output are left out here. They are on the pentest platform."))
	}
	if redacted {
		notes = append(notes, note(redactedNotice))
	}
	if notes != nil {
		doc = append(doc, notes)
	}
	return doc
}

// cutMiddle shortens s by cutting out its middle, because a tool's result is usually at the end.
func cutMiddle(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := prefix(s, limit*2/3), s[boundaryAt(s, len(s)-limit/3):]
	return fmt.Sprintf("%s\n[… %d bytes cut. The full text is on the pentest platform. …]\n%s", head, len(s)-len(head)-len(tail), tail)
}
