package pages

import (
	"errors"
	"net/http"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// urgentShown is how many bugs the overview lists.
const urgentShown = 7

type overviewView struct {
	statusView
	Headline headline
	// Counted is false while nothing is known of the bugs, so that no zero may be shown.
	Counted    bool
	NotCounted problem
	// Needs are for a person. Open and Claimed are for information.
	Needs, Open, Claimed []tally
	Urgent               bugTable
}

// tally is a number, with a link to the list that has that many rows.
type tally struct {
	anchor
	Count int
	Hint  string
	// Class colours the number or its bar.
	Class string
	Width percent
}

func (s Site) overview(*http.Request) (page, error) {
	// The bugs come first, because asking for them brings their counts in the status up to date.
	urgent, _, bugsErr := s.collect(report.BugQuery{Limit: urgentShown})
	status, err := s.Status()
	if err != nil {
		return page{}, err
	}
	v := overviewView{statusView: newStatusView(status), Counted: bugsErr == nil, NotCounted: notCounted}
	// A broken state is told of by the status, which also has the remedy.
	if bugsErr != nil && !errors.Is(bugsErr, report.ErrNotCounted) && status.AttentionBy[report.StateFailed] == 0 {
		return page{}, bugsErr
	}
	waiting := func(what, label, hint string) tally {
		return tally{anchor: anchor{label, "bugs?waiting=" + what}, Count: status.Bugs.Waiting[what], Hint: hint, Class: "warn"}
	}
	v.Headline, v.Open, v.Urgent = overviewHeadline(v.statusView, v.Counted), openTallies(status.Bugs), bugTable{Rows: urgent}
	v.Needs = []tally{
		waiting(report.WaitsDecision, "Decisions", "Waiting for an approver"),
		waiting(report.WaitsVerification, "Verifications", "Retested with no verdict"),
		{anchor: anchor{"Overdue", "bugs?overdue=true"}, Count: status.Bugs.Overdue, Hint: "Bugs past their deadline", Class: "bad"},
	}
	v.Claimed = []tally{waiting(report.WaitsDeployment, "Waiting for a deployment", ""), waiting(report.WaitsRetest, "Waiting for a retest", "")}
	return page{Title: v.Headline.Text, Template: "overview", Body: v, Live: true, Status: status}, nil
}

// openTallies counts as the list's severity filter does: a severity with the worse ones, and always the unknown.
func openTallies(bugs report.BugCounts) (tallies []tally) {
	open := map[string]int{}
	for status, bySeverity := range bugs.ByStatus {
		for severity, n := range bySeverity {
			if !model.Status(status).Settled() {
				open[severity] += n
			}
		}
	}
	n := open[model.Unknown.String()]
	for _, severity := range []string{"critical", "high", "medium"} {
		n += open[severity]
		tallies = append(tallies, tally{anchor: anchor{orWorse(severity), "bugs?severity=" + severity}, Count: n, Class: severity, Width: share(n, bugs.Open)})
	}
	if open[model.Unknown.String()] > 0 {
		tallies[0].Label += " or unknown"
	}
	return append(tallies, tally{anchor: anchor{"All open bugs", "bugs"}, Count: bugs.Open, Class: "info", Width: share(bugs.Open, bugs.Open)})
}

func orWorse(severity string) string {
	if severity == model.Critical.String() {
		return sentence(severity)
	}
	return sentence(severity) + " or worse"
}
