package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func score(t *testing.T, lines string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "findings.jsonl")
	if err := os.WriteFile(path, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := run(t.Context(), path, &out)
	return out.String(), err
}

// Some of these labels contradict the titles, so that the engine is wrong in each way that is counted.
const labelled = `
{"target": "library", "run": "1", "title": "SQL injection in the book search", "covers": ["search"]}
{"target": "library", "run": "1", "title": "Stored XSS in /guestbook", "covers": ["guestbook"]}
{"target": "library", "run": "1", "title": "Open redirect in /leave", "covers": ["leave"]}
{"target": "library", "run": "1", "title": "Missing security headers", "covers": ["frames"]}
{"target": "library", "run": "1", "title": "SSRF in the cover import", "covers": []}
{"target": "kiosk",   "run": "1", "title": "SQL injection in the book search", "bug": "search"}

{"target": "library", "run": "2", "title": "The book search is open to SQLi", "covers": ["search"], "is": "a right join"}
{"target": "library", "run": "2", "title": "Reflected XSS in /guestbook", "covers": ["guestbook"], "is": "a useful suggestion"}
{"target": "library", "run": "2", "title": "Unvalidated redirect at /leave", "covers": ["away"], "is": "a wrong join"}
{"target": "library", "run": "2", "title": "Missing HSTS", "covers": ["hsts"], "is": "a useless suggestion"}
{"target": "library", "run": "2", "title": "Cover import allows SSRF", "covers": ["cover"], "is": "a join to an undecided finding"}
{"target": "library", "run": "3", "title": "Blind SQLi on /books/search", "covers": ["search", "sort"], "is": "a partial join"}
{"target": "library", "run": "3", "title": "Visitors end up somewhere odd", "covers": ["leave"], "is": "a miss"}
`

func TestEachFigureCountsWhatTheEngineDid(t *testing.T) {
	const want = tableHead + `| library | 12 | 33.3% (1/3) | 66.7% (2/3) | 33.3% (1/3) | 66.7% (2/3) | 50.0% (1/2) | 1.14 (8/7) |
| kiosk | 1 | - | - | - | - | - | 1.00 (1/1) |
| All | 13 | 33.3% (1/3) | 66.7% (2/3) | 33.3% (1/3) | 66.7% (2/3) | 50.0% (1/2) | 1.12 (9/8) |
`
	if got, err := score(t, labelled); got != want || err != nil {
		t.Errorf("got %v and\n%swant\n%s", err, got, want)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	const good = `{"title": "A", "covers": ["a"]}` + "\n\n"
	for lines, want := range map[string]string{
		good + `{"title": "B", "covers": "b"}`: `line 3: "covers" must be a list`,
		good + `{"covers": ["b"]}`:             `line 3: it has no "title"`,
		`{"title": "A"}`:                       "has no labels",
	} {
		if out, err := score(t, lines); out != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want an error with %q", lines, out, err, want)
		}
	}
}
