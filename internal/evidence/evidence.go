// Package evidence writes a period's record for an auditor, as one HTML file that has no script and loads nothing.
package evidence

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"

	"github.com/findingsync/findingsync/internal/report"
)

var (
	//go:embed evidence.html
	source string
	//go:embed evidence.css
	style string
)

// Writer writes each part as it comes, so it holds one bug at a time. It writes nothing before the head.
type Writer struct {
	out       *bufio.Writer
	templates *template.Template
	page      page
}

// page is the data of the templates that are written once.
type page struct {
	*report.EvidenceHead
	Query   report.ReportQuery
	Version string
	Style   template.CSS
	// StyleHash lets the Content-Security-Policy allow our style sheet and no other.
	StyleHash string
	// Risks and Bugs count the rows written so far.
	Risks, Bugs int
}

// NewWriter returns a Writer for the answer to a query. Version is that of findingsync.
func NewWriter(out io.Writer, q report.ReportQuery, version string) *Writer {
	hash := sha256.Sum256([]byte(style))
	return &Writer{
		out: bufio.NewWriter(out), templates: template.Must(template.New("").Funcs(functions).Parse(source)),
		page: page{Query: q, Version: version, Style: template.CSS(style), StyleHash: base64.StdEncoding.EncodeToString(hash[:])},
	}
}

// Write adds the next part.
func (w *Writer) Write(part report.EvidencePart) error {
	switch {
	case part.Head != nil:
		w.page.EvidenceHead = part.Head
		return w.templates.ExecuteTemplate(w.out, "head", w.page)
	case part.Risk != nil:
		w.page.Risks += len(part.Risk.Settlements)
		return w.templates.ExecuteTemplate(w.out, "risk", part.Risk)
	}
	if err := w.beginBugs(); err != nil {
		return err
	}
	w.page.Bugs++
	return w.templates.ExecuteTemplate(w.out, "bug", part.Bug)
}

// beginBugs ends the register of accepted risks and starts the table of bugs, unless that has been done.
func (w *Writer) beginBugs() error {
	if w.page.Bugs > 0 {
		return nil
	}
	return w.templates.ExecuteTemplate(w.out, "bugs", w.page)
}

// Finish writes the last line, which tells a whole document from one that was cut off, and returns what it counts.
func (w *Writer) Finish() (bugs, risks int, err error) {
	if err = w.beginBugs(); err == nil {
		err = w.templates.ExecuteTemplate(w.out, "foot", w.page)
	}
	if err == nil {
		err = w.out.Flush()
	}
	return w.page.Bugs, w.page.Risks, err
}
