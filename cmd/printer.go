package cmd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
)

// printer writes results as text, with control characters escaped. It keeps the first write error in err.
type printer struct {
	out io.Writer
	err error
}

func (p *printer) line(format string, args ...any) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.out, terminal.Clean(fmt.Sprintf(format, args...)))
	}
}

func (p *printer) heading(text string) {
	p.line("")
	p.line("%s", text)
}

func (p *printer) table(header []string, rows [][]string) {
	if p.err == nil && len(rows) > 0 {
		p.err = terminal.Table(p.out, header, rows)
	}
}

// problem writes what is wrong with something, and its remedy below.
func (p *printer) problem(subject, detail, remedy string) {
	p.line("  %s: %s", subject, detail)
	if remedy != "" {
		p.line("    → %s", remedy)
	}
}

func (p *printer) attention(all []report.Attention) {
	for i, a := range all {
		// Neighbours with one remedy share it, below the last of them.
		if i+1 < len(all) && all[i+1].Remedy == a.Remedy {
			a.Remedy = ""
		}
		subject := a.Subject
		if a.Title != "" {
			subject += " (" + a.Title + ")"
		}
		p.problem(subject+" ["+a.Reason+"]", a.Detail, a.Remedy)
	}
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// formatCounts writes counts as "3 a, 1 b".
func formatCounts(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[name], name))
		}
	}
	return strings.Join(parts, ", ")
}

func formatMinute(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format("2006-01-02 15:04Z")
}

// progressLine keeps one line of progress below the log on a terminal. A nil one shows nothing.
type progressLine struct {
	mu    sync.Mutex
	out   io.Writer
	step  string
	drawn time.Time
}

const eraseLine = "\r\x1b[K"

func (l *progressLine) show(p report.Progress) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if p.Step == l.step && time.Since(l.drawn) < 100*time.Millisecond {
		return
	}
	text := terminal.Clean(p.Step)
	if p.Total > 0 {
		text += fmt.Sprintf(": %d of %d", p.Done, p.Total)
	} else if p.Done > 0 {
		text += fmt.Sprintf(": %d", p.Done)
	}
	l.step, l.drawn = p.Step, time.Now()
	fmt.Fprint(l.out, eraseLine, text, "…")
}

// Write erases the progress line, then writes a line of the log.
func (l *progressLine) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.drawn.IsZero() {
		l.drawn = time.Time{}
		fmt.Fprint(l.out, eraseLine)
	}
	return l.out.Write(line)
}

func (l *progressLine) clear() {
	if l != nil {
		_, _ = l.Write(nil) // fails only if the terminal is gone
	}
}
