package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func readText(t *testing.T, text string) ([]OwnFinding, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "findings.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFindings(path)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	long := strings.Repeat("long ", 20_000)
	text := `{"target":"shop","run":"may","title":"Café menu leaks","severity":"high","description":"d","poc":"a\nb","impact":"i","remediation":"r"}` + "\n" +
		`{"title":"Weak PIN","severity":null,"description":"` + long + `","source":{"tool":7}}` + "\n"
	want := []OwnFinding{
		{Target: "shop", Run: "may", Title: "Café menu leaks", Severity: "high", Description: "d", PoC: "a\nb", Impact: "i", Remediation: "r"},
		{Title: "Weak PIN", Description: long},
	}
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, saved := range map[string]string{
		"plain": text, "byte order mark": "\uFEFF" + text, "CRLF": windows, "UTF-16": utf16,
		"blank lines": "\n" + strings.ReplaceAll(text, "\n", "\n \t\n"), "no final newline": strings.TrimSpace(text),
	} {
		if got, err := readText(t, saved); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %.40q, %v", name, got, err)
		}
	}
}

func TestABadLineIsNamedByNumberAndNotQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`{"title":"secret`:                       "not one JSON object",
		`[{"title":"secret"}]`:                   "not one JSON object",
		`{"title":"secret"}{"title":"secret"}`:   "not one JSON object",
		`{"title":"secret","poc":["secret"]}`:    `"poc" must be a string`,
		`{"name":"secret"}`:                      `no "title"`,
		`{"title":"secret caf` + "\xe9" + `  "}`: "not UTF-8",
	} {
		_, err := readText(t, `{"title":"Good"}`+"\r\n\r\n"+line)
		if err == nil || !strings.Contains(err.Error(), ": line 3: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want line 3 and %q", line, err, want)
		}
	}
}

func TestOwnFindingsGetASessionPerRunAndAnAddressPerTarget(t *testing.T) {
	w, err := Start([]OwnFinding{
		{Target: "shop", Run: "may", Title: "a"},
		{Target: "https://pay.test/v2", Run: "may", Title: "b"},
		{Target: "shop", Run: "june", Title: "c"},
		{Target: "shop", Run: "may", Title: "d"},
		{Title: "e"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	var got []string
	for _, session := range w.platform.Sessions() {
		text := session.Address
		for _, f := range w.platform.Findings() {
			if f.SessionID == session.ID {
				text += " " + f.Title
			}
		}
		got = append(got, text)
	}
	want := []string{"https://shop.example a d", "https://pay.test/v2 b", "https://shop.example c", "https://app.example e"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
