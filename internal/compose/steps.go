package compose

import (
	"regexp"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
)

// stepNumber matches a step's number after the end of a sentence, or at the start
// of a span. The 2 of "ORDER BY 2. Then" follows a word, so it stays in its payload.
var stepNumber = regexp.MustCompile(`(?:^|[.!?)}\]"'])( (\d{1,2}[.)]) )`)

// splitSteps turns a list item that holds further numbered steps on its line, as in
// "1. Log in. 2. Pay.", into an item for each step. next is the number of the second
// step, and mark the "." or ")" after each number.
func splitSteps(item []trackers.Block, next int, mark byte) (items [][]trackers.Block) {
	if len(item) == 0 || item[0].Kind != trackers.Paragraph {
		return [][]trackers.Block{item}
	}
	var step []trackers.Span
	for _, span := range item[0].Spans {
		text, done := span.Text, 0
		for _, m := range stepNumber.FindAllStringSubmatchIndex(text, -1) {
			if span.Code || text[m[4]:m[5]] != strconv.Itoa(next)+string(mark) {
				continue
			}
			span.Text = text[done:m[2]]
			items = append(items, []trackers.Block{{Spans: appendUnlinked(step, span)}})
			step, done, next = nil, m[3], next+1
		}
		span.Text = text[done:]
		step = appendUnlinked(step, span)
	}
	item[0].Spans = step
	return append(items, item)
}
