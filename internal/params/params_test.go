package params

import (
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/google/go-cmp/cmp"
)

func parse[Q any](read func(url.Values) (Q, error)) func(string) (any, error) {
	return func(query string) (any, error) {
		values, _ := url.ParseQuery(query)
		return read(values)
	}
}

var readers = map[string]func(string) (any, error){"bugs": parse(Bugs), "report": parse(Report), "gate": parse(Gate)}

func TestParametersBecomeQueries(t *testing.T) {
	day := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for question, want := range map[string]any{
		"bugs?project=&search=": report.BugQuery{},
		"bugs?route=web&severity=HIGH&all&overdue=false&due_within=7d&waiting=retest&search=a+b&sort=due&reverse=1&offset=2&limit=3": report.BugQuery{
			Filter: report.Filter{Route: "web", Severity: model.High}, All: true, DueWithin: new(7 * 24 * time.Hour),
			Waiting: "retest", Search: "a b", Sort: "due", Reverse: true, Offset: 2, Limit: 3,
		},
		"report?from=2026-03-01&to=2026-03-01&by=week": report.ReportQuery{Period: report.Period{From: day, Before: day.AddDate(0, 0, 1)}, By: "week"},
		"report?to=2026-03-01T02:00:00%2B02:00":        report.ReportQuery{Period: report.Period{Before: day}},
		"report?to=9999-12-31":                         report.ReportQuery{}, // JSON cannot hold the day after it.
		"gate?target=a.example":                        report.GateQuery{Filter: report.Filter{Target: "a.example", Severity: model.High}, MaxAge: time.Hour},
		"gate?project=Shop&severity=low&strict&overdue&max-age=2d": report.GateQuery{
			Filter: report.Filter{Project: "Shop", Severity: model.Low}, Strict: true, Overdue: true, MaxAge: 48 * time.Hour,
		},
	} {
		name, query, _ := strings.Cut(question, "?")
		got, err := readers[name](query)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", question, err, diff)
		}
	}
}

func TestAMistakeIsRefusedWithWhatToWrite(t *testing.T) {
	for question, want := range map[string]string{
		"bugs?projcet=Shop":                               "the nearest is project",
		"bugs?target=a&target=b":                          "target is given twice",
		"bugs?due-within=1d&due_within=2d":                "given twice",
		"bugs?due-within=-1d":                             "due-within",
		"bugs?severity=unknown":                           "give critical",
		"bugs?waiting=approval":                           "give one of decision",
		"bugs?limit=-1":                                   "whole number",
		"bugs?all=perhaps":                                "neither true nor false",
		"bugs?search=" + strings.Repeat("x", maxLength+1): "bytes long",
		"report?from=March":                               "neither a day",
		"report?from=2026-03-02&to=2026-03-01":            "from must lie before to",
		"report?to=0000-12-31":                            "outside the years",
		"report?from=" + url.QueryEscape("9999-12-31T23:00:00-05:00"): "outside the years",
		"gate?severity=low": "give a target",
		"gate?target=a&all": `no parameter "all"`,
	} {
		name, query, _ := strings.Cut(question, "?")
		if _, err := readers[name](query); !errors.As(err, new(report.BadQuery)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", question, err, want)
		}
	}
}
