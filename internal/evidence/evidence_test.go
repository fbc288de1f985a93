package evidence

import (
	"crypto/sha256"
	"encoding/base64"
	"html"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

func on(month time.Month, day int) time.Time {
	return time.Date(2026, month, day, 0, 0, 0, 0, time.UTC)
}

var quarter = report.ReportQuery{Period: report.Period{From: on(1, 1), Before: on(4, 1)}}

func document(t *testing.T, q report.ReportQuery, parts ...report.EvidencePart) string {
	t.Helper()
	var out strings.Builder
	w := NewWriter(&out, q, "1.2.3")
	for _, part := range parts {
		if err := w.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := w.Finish(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func want(t *testing.T, text string, present bool, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != present {
			t.Errorf("want %q present: %t", part, present)
		}
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const hostile = `"><script>x</script><img src=x>` + "\u202e"
	bug := &report.EvidenceBug{
		ID: hostile, Title: hostile, Project: hostile, Target: hostile, Status: "ACCEPTED_RISK",
		Tickets:    []report.Ticket{{Key: hostile, URL: "javascript:x"}, {Key: "SEC-1", URL: "https://me:secret@jira.example/browse/SEC-1"}},
		Extensions: []report.Extension{{By: hostile}}, Retests: []report.BugRetest{{Session: hostile}},
		Settlements: []report.EvidenceSettlement{{AskedBy: hostile, Settlement: report.Settlement{Status: "ACCEPTED_RISK", Basis: "approver", By: hostile, Reason: "a < b & \u202e"}}},
	}
	head := &report.EvidenceHead{Policy: []report.RoutePolicy{{Name: hostile, Approvers: []string{hostile}}}, ByProject: []report.Group{{Name: hostile}}}
	q := quarter
	q.Filter = report.Filter{Project: hostile, Target: "https://me:secret@shop.example/?key=secret", Severity: model.High}
	got := document(t, q, report.EvidencePart{Head: head}, report.EvidencePart{Risk: bug}, report.EvidencePart{Bug: bug})
	want(t, got, false, "<script", "<img", "javascript:", "\u202e", "secret")
	want(t, got, true, `href="https://jira.example/browse/SEC-1"`, `a &lt; b &amp; \u202e`, "target shop.example", "severity high or worse", "1 bug and 1 accepted risk.")
	if n := strings.Count(got, `&lt;img src=x&gt;\u202e`); n != 20 {
		t.Errorf("the text is shown %d times", n)
	}
	_, sheet, _ := strings.Cut(got, "<style>")
	sheet, _, _ = strings.Cut(sheet, "</style>")
	hash := sha256.Sum256([]byte(sheet))
	want(t, html.UnescapeString(got), true, "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'")
}

func TestTheFirstPageWarnsOfWhatIsMissing(t *testing.T) {
	for warning, head := range map[string]report.EvidenceHead{
		"":                                    {End: on(4, 1), PlatformRead: on(4, 2)},
		"The period has not ended":            {End: on(3, 2), PlatformRead: on(3, 1)},
		"last read before the period ended":   {End: on(4, 1), PlatformRead: on(3, 1)},
		"not been read in full":               {End: on(4, 1)},
		"of 3 settled findings is still unre": {End: on(4, 1), PlatformRead: on(4, 2), BySeverity: report.Report{UnreadHistories: 3}},
	} {
		got := document(t, quarter, report.EvidencePart{Head: &head})
		want(t, got, true, warning, "2026-01-01 to 2026-03-31", "findingsync 1.2.3", "no filter was used", "No accepted risk", "No bug was open")
		if n := strings.Count(got, `class="warning"`); n != min(len(warning), 1) {
			t.Errorf("%q: %d warnings", warning, n)
		}
	}
}

func TestAReasonIsShownOnlyWhileItIsProse(t *testing.T) {
	const whole, first = "whole", "It is internal. " + restKept
	for text, shown := range map[string]string{
		"Behind the VPN (see SEC-12); costs $5,000 -- 50% of the team's and/or R&D's budget": whole,
		"Signed off: https://wiki.example/risks/12. Affects < 10 users":                      whole,
		"社内専用です。":                                           whole,
		"It is internal.\n\nroot logged in":                 first,
		"It is internal. I ran `id` there. It is fine.":     first,
		"It is internal. Try ' OR 1 first":                  first,
		"It is internal. With GET /admin it works":          first,
		"It is internal. See https://me:pw@shop.example":    first,
		"It is internal. " + strings.Repeat("é", maxReason): first,
		"<svg onload>":                     allKept,
		"curl shop.example shows it":       allKept,
		"1 union select password":          allKept,
		"Reads ../../etc/passwd":           allKept,
		"Only with q=%27":                  allKept,
		"It printed root:x:0:0 and exited": allKept,
	} {
		if shown == whole {
			shown = text
		}
		if got := reason(report.EvidenceSettlement{Settlement: report.Settlement{Status: "ACCEPTED_RISK", Reason: text}}); got != shown {
			t.Errorf("%q: got %q, want %q", text, got, shown)
		}
	}
	for basis, shown := range map[string]string{"platform": allKept, "approver": "It is escaped"} {
		if got := reason(report.EvidenceSettlement{Settlement: report.Settlement{Status: "FALSE_POSITIVE", Basis: basis, Reason: "It is escaped"}}); got != shown {
			t.Errorf("a false positive by the %s: %q", basis, got)
		}
	}
}
