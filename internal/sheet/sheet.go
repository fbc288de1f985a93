// Package sheet writes CSV that is safe to open in a spreadsheet. The commands and the pages share its
// layouts, so a download equals the command's output. A new column goes last.
package sheet

import (
	"encoding/csv"
	"io"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/terminal"
)

// Layout is the columns of a sheet, and how an item fills them.
type Layout[T any] struct {
	Columns []string
	Row     func(T) []string
}

// Writer writes one sheet.
type Writer[T any] struct {
	row func(T) []string
	out *csv.Writer
}

// NewWriter starts a sheet. Nothing reaches out before the first Write or Flush, so a caller can still report an error instead.
func (l Layout[T]) NewWriter(out io.Writer) *Writer[T] {
	w := &Writer[T]{row: l.Row, out: csv.NewWriter(out)}
	_ = w.out.Write(l.Columns) // This only fills a buffer.
	return w
}

// Write adds an item's row.
func (w *Writer[T]) Write(item T) error { return w.out.Write(safe(w.row(item))) }

// Flush ends the sheet, and returns the first error in writing it.
func (w *Writer[T]) Flush() error {
	w.out.Flush()
	return w.out.Error()
}

// WriteAll writes a whole sheet.
func (l Layout[T]) WriteAll(out io.Writer, items []T) error {
	w := l.NewWriter(out)
	for _, item := range items {
		if err := w.Write(item); err != nil {
			return err
		}
	}
	return w.Flush()
}

// safe escapes control characters, and puts an apostrophe before text that a
// spreadsheet would run as a formula, also in one that splits cells at semicolons.
func safe(cells []string) []string {
	for i, cell := range cells {
		parts := strings.Split(terminal.Clean(cell), ";")
		for j, part := range parts {
			if start := strings.TrimLeft(part, " \u00a0\u3000\""); strings.IndexAny(start, "=+-@＝＋－＠") == 0 {
				parts[j] = "'" + part
			}
		}
		cells[i] = strings.Join(parts, ";")
	}
	return cells
}

// Time returns the cell for a time, which is empty for the zero time.
func Time(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
