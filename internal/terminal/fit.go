package terminal

import "slices"

// The widths of a table's last column: Fit drops other columns to give it wantedText, and never cuts it below leastText.
const (
	wantedText = 40
	leastText  = 16
)

// Fit narrows a table, whose last column is text, to a terminal's width. It drops the columns before that one,
// from the right, but never the first keep. Then it cuts the text. All rows have the same length.
func Fit(rows [][]string, width, keep int) [][]string {
	last := len(rows[0]) - 1
	widths := make([]int, last+1)
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], displayWidth(Clean(cell)))
		}
	}
	shown, room := 0, width
	for ; shown < last && (shown < keep || room-widths[shown]-gap >= min(widths[last], wantedText)); shown++ {
		room -= widths[shown] + gap
	}
	fitted := make([][]string, len(rows))
	for i, row := range rows {
		fitted[i] = append(slices.Clone(row[:shown]), cut(Clean(row[last]), max(room, leastText)))
	}
	return fitted
}

// cut ends s with an ellipsis if it is wider than width.
func cut(s string, width int) string {
	if displayWidth(s) <= width {
		return s
	}
	for i, r := range s {
		if width -= displayWidth(string(r)); width < 1 {
			return s[:i] + "…"
		}
	}
	return s
}
