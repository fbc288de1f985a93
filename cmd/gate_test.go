package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/joshdk/go-junit"
)

func TestAJUnitReportAlwaysHasACaseAndOutsideTextStaysText(t *testing.T) {
	const hostile = "<a>&\x00\x1b]]>"
	bugs := []report.GateBug{{ID: "same-start-1", Tickets: []report.Ticket{{Key: hostile, URL: hostile}}}, {ID: "same-start-2"}, {ID: "same-start-3"}}
	for _, c := range []struct {
		gate report.Gate
		want junit.Totals
	}{
		{report.Gate{Result: report.GatePassed}, junit.Totals{Tests: 1, Passed: 1}},
		{report.Gate{Result: report.GateUnknown, Reason: hostile}, junit.Totals{Tests: 1, Error: 1}},
		{report.Gate{Result: report.GateBlocked, Blocking: 3, Bugs: bugs}, junit.Totals{Tests: 3, Failed: 3}},
		{report.Gate{Result: report.GateBlocked, Blocking: 9, Bugs: bugs}, junit.Totals{Tests: 4, Failed: 4}},
	} {
		path := filepath.Join(t.TempDir(), "gate.xml")
		if err := writeJUnit(path, report.GateQuery{Filter: report.Filter{Project: hostile, Target: "https://me:secret@a.example"}}, c.gate, today); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		suites, err := junit.Ingest(text)
		if err != nil || len(suites) != 1 || suites[0].Totals != c.want || strings.Contains(string(text), "secret") {
			t.Fatalf("%v, %+v, from\n%s", err, suites, text)
		}
		names := map[string]bool{}
		for _, test := range suites[0].Tests {
			problem, _ := test.Error.(junit.Error) //nolint:errorlint // It is never wrapped.
			if names[test.Name] || test.Classname == "" || problem.Message != problem.Body || (problem.Body == "") != (test.Status == junit.StatusPassed) {
				t.Errorf("%+v", test)
			}
			names[test.Name] = true
		}
	}
}
