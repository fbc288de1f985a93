package plan

import (
	"cmp"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhereAFindingIsFiled(t *testing.T) {
	const (
		one  = "[{tracker: a, into: x}]"
		both = "[{tracker: a, into: x, continue: true}, {tracker: b, into: y}]"
	)
	onA := []record.Link{{Remote: Remote(loadRoutes(t, one)[0].Tracker), PlaceKey: "elsewhere"}}
	twoOnA := []record.Link{onA[0], {Remote: onA[0].Remote, PlaceKey: "another"}}
	for _, c := range []struct {
		name, routes string
		finding      record.Finding
		beforeImport bool
		want         []string
		unrouted     Reason
	}{
		{name: "the first matching route wins", routes: "[{tracker: a, into: w, match: {min_severity: critical}}, {tracker: a, into: x}, {tracker: b, into: y}]", want: []string{"x"}},
		{name: "continue adds a destination", routes: both, want: []string{"x", "y"}},
		{name: "two routes to one place give one ticket", routes: "[{tracker: a, into: x, continue: true}, {tracker: a, into: X}]", want: []string{"x"}},
		{name: "no route matches", routes: "[{tracker: a, into: x, match: {min_severity: critical}}]", unrouted: NoRoute},
		{name: "the route is on hold", routes: "[{tracker: a, into: x, hold: true}]", unrouted: Held},
		{name: "into cannot be filled", routes: "[{tracker: a, into: '{{.Project.Name}}'}]", unrouted: BadRoute},
		{name: "before import_since", routes: one, beforeImport: true, unrouted: BeforeImport},
		{name: "settled", routes: one, finding: record.Finding{Status: model.Remediated}},
		{name: "deleted", routes: one, finding: record.Finding{Gone: true}},
		{name: "a later route adds no ticket", routes: both, finding: record.Finding{Links: onA, Spread: record.Spread{Fanout: 1}}},
		{name: "a missing ticket goes to the tracker that has none", routes: both, finding: record.Finding{Links: onA, Spread: record.Spread{Fanout: 2}}, want: []string{"y"}},
		{name: "two tickets in one tracker leave another's owed", routes: both, finding: record.Finding{Links: twoOnA, Spread: record.Spread{Fanout: 2, Trackers: 2}}, want: []string{"y"}},
		{name: "a later tracker adds no ticket", routes: both, finding: record.Finding{Links: twoOnA, Spread: record.Spread{Fanout: 2}}},
		{
			name: "an unanswered create is kept after the finding is settled", routes: one, want: []string{"old"},
			finding: record.Finding{Status: model.Remediated, Wants: []record.Want{{Into: "old", Creating: &record.Intent{}}}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.finding.Status = cmp.Or(c.finding.Status, model.Open)
			about := model.Subject{Severity: model.High, Project: model.Project{Name: "../shop"}}
			out := Finding(FindingCase{Finding: &c.finding, MatchedRoutes: MatchedRoutes(loadRoutes(t, c.routes), about), BeforeImport: c.beforeImport, Now: noon})
			var got []string
			for _, want := range out.Wants {
				got = append(got, want.Into)
			}
			equal(t, got, c.want)
			equal(t, out.Unrouted, c.unrouted)
		})
	}
}

func TestAnAcceptedRiskEndsAtTheStartOfItsDay(t *testing.T) {
	s := newScene(t)
	s.comment(approver, "/accept-risk until 2027-03-10 behind the VPN")
	s.sync()
	f := s.Findings["f1"]

	equal(t, Finding(FindingCase{Finding: f, Now: dueDay.Add(-time.Second)}), FindingOutcome{Wake: dueDay})

	transitions := Finding(FindingCase{Finding: f, Now: dueDay}).Transitions
	if len(transitions) != 1 || transitions[0].To != model.Open || transitions[0].Reason != RiskExpired || transitions[0].Basis != ByPolicy {
		t.Fatalf("got %+v, want one transition to OPEN by policy", transitions)
	}

	f.Refused = transitions[0].Marker.Cause()
	out := Finding(FindingCase{Finding: f, Now: dueDay})
	equal(t, out.Transitions, nil)
	equal(t, remaining(Outcome{Attention: out.Attention}), []string{"attention (move_refused)"})
}

func TestAnUnknownStatusOnlyNeedsAttention(t *testing.T) {
	out := Finding(FindingCase{Finding: &record.Finding{Status: "TRIAGED"}, MatchedRoutes: MatchedRoutes(loadRoutes(t, "[{tracker: a, into: x}]"), model.Subject{})})
	equal(t, out.Wants, nil)
	equal(t, remaining(Outcome{Attention: out.Attention}), []string{"attention (unknown_status)"})
}
