package evidence

// This file keeps proofs, code and output out of the reasons that people gave. An auditor must see why a
// risk was accepted, but whoever explains that may quote the exploit, so a reason is shown only while it is prose.

import (
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/terminal"
)

const (
	// maxReason is the most characters that are shown of a reason.
	maxReason = 500
	restKept  = "[The rest is on the platform.]"
	allKept   = "[The reason is on the platform.]"
)

var (
	// technical matches where prose may end: a new line, or a sign of markup, code, a command, a payload or a password in a URL.
	technical = regexp.MustCompile("[\r\n`={}|\\\\]" + `|<[!/?\pL]|\.\./|\w\(['"]?\w*['"]?\)[;(]|\$\(|&&|['"]--|(^|\s)(--\pL|-[a-zA-Z]\b|\$ )|%[0-9a-fA-F]{2}|://[^/\s]*@` +
		`|\b(GET|POST|PUT|PATCH|DELETE) (/|http)|HTTP/\d|\b(curl|wget|nmap|sqlmap)\s|(?i:\bunion\s+(all\s+)?select\b|'\s*(or|and)\s+['\d])|\bSELECT\b.*\bFROM\b|:x:\d`)
	sentenceEnd = regexp.MustCompile(`[.!?]\s|[\r\n]`)
)

// reason returns what the document shows of why a bug was settled. A tester shows a false positive
// by what they tried and got back, and no rule can tell all of that from prose, so that reason is never shown.
func reason(s report.EvidenceSettlement) string {
	text := strings.TrimSpace(s.Reason)
	switch {
	case text == "":
		return ""
	case s.Status == string(model.FalsePositive) && s.Basis != "approver":
		return allKept
	}
	shown := prose(text)
	switch shown {
	case text:
		return terminal.Clean(text)
	case "":
		return allKept
	}
	return terminal.Clean(shown) + " " + restKept
}

// prose returns the sentences before the first that looks technical or passes maxReason.
func prose(text string) string {
	limit := len(text)
	if runes := []rune(text); len(runes) > maxReason {
		limit = min(limit, len(string(runes[:maxReason])))
	}
	if at := technical.FindStringIndex(text); at != nil {
		limit = min(limit, at[0])
	}
	if limit == len(text) {
		return text
	}
	end := 0
	for _, at := range sentenceEnd.FindAllStringIndex(text[:limit+1], -1) {
		end = at[1]
	}
	return strings.TrimSpace(text[:end])
}
