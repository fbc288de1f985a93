package demo

import (
	"log/slog"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestHistoryHasSomethingForEveryFigureAndEveryWait(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	log := slog.New(slog.DiscardHandler)
	w, err := Start(nil)
	must(err)
	defer w.Close()
	_, err = w.Play(t.Context(), log)
	must(err)
	must(w.AddHistory(t.Context(), log))
	engine, store, err := w.openEngine(log)
	must(err)
	defer store.Close()

	r, err := engine.Report(report.ReportQuery{By: "project"})
	must(err)
	f := r.Totals
	if min(f.Fixed, f.Accepted, f.FalsePositive, f.Overdue, f.Regressions) < 3 || r.UnreadHistories > 0 || len(r.Groups) != len(teams) || r.To.Sub(r.From).Hours() < 24*270 {
		t.Errorf("%+v", r)
	}
	bugs := len(shopFindings) + len(paymentsFindings)
	for _, team := range teams {
		bugs += len(team.bugs)
	}
	if f.Opened != bugs {
		t.Errorf("%d bugs, want %d: only repeats may share one", f.Opened, bugs)
	}
	status, err := engine.Status()
	must(err)
	for _, what := range report.Waits {
		if status.Bugs.Waiting[what] == 0 {
			t.Errorf("no bug waits for a %s", what)
		}
	}
}
