package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// readyOrder returns an order whose delay of an hour ends at noon, after some changes.
func readyOrder(finding string, changes ...func(*RetestOrder)) *RetestOrder {
	o := &RetestOrder{
		RetestRef: marker.RetestRef{Finding: finding, Claim: "claim-" + finding, Item: "item-" + finding},
		Origin:    &record.Session{ID: "pentest", Address: "https://shop.example", ScopeKey: "shop"},
		Policy:    config.Retest{Mode: config.RetestRun, Targets: config.Hosts{"shop.example"}},
		Claimed:   noon.Add(-time.Hour), Due: noon, Ready: true,
	}
	for _, change := range changes {
		change(o)
	}
	return o
}

func TestWhichClaimsShareASession(t *testing.T) {
	otherPentest := func(o *RetestOrder) { o.Origin.ID = "other" }
	otherScope := func(o *RetestOrder) { o.Origin.ScopeKey = "till" }
	otherProject := func(o *RetestOrder) { o.Origin.Project = "other" }
	otherAddress := func(o *RetestOrder) { o.Origin.Address += "/till" }
	urgent := func(o *RetestOrder) { o.Urgent = true }
	request := func(o *RetestOrder) { o.Policy.Mode = config.RetestRequest }
	atNight := func(o *RetestOrder) { o.Policy.Window = nights(t) }
	inDelay := func(claimed time.Time) func(*RetestOrder) {
		return func(o *RetestOrder) { o.Ready, o.Claimed, o.Due = false, claimed, claimed.Add(time.Hour) }
	}
	soon := inDelay(noon.Add(-time.Minute))
	for _, c := range []struct {
		name   string
		orders []*RetestOrder
		spent  int // of 2
		want   []string
	}{
		{"those of one pentest", []*RetestOrder{readyOrder("f1"), readyOrder("f2")}, 0, []string{"run f1 f2"}},
		{"and of two", []*RetestOrder{readyOrder("f1"), readyOrder("f2", otherPentest)}, 0, []string{"run f1 f2"}},
		{"not those of two scopes", []*RetestOrder{readyOrder("f1"), readyOrder("f2", otherScope)}, 0, []string{"run f1", "run f2"}},
		{"not those of two projects", []*RetestOrder{readyOrder("f1"), readyOrder("f2", otherProject)}, 0, []string{"run f1", "run f2"}},
		{"not those of two addresses", []*RetestOrder{readyOrder("f1"), readyOrder("f2", otherAddress)}, 0, []string{"run f1", "run f2"}},
		{"not those of two modes", []*RetestOrder{readyOrder("f1"), readyOrder("f2", request)}, 0, []string{"run f1", "create f2"}},
		{"a finding claimed on two tickets is tested once", []*RetestOrder{readyOrder("f1"), readyOrder("f1", request)}, 0, []string{"run f1"}},
		{"a session waits for a claim made within the first delay", []*RetestOrder{readyOrder("f1"), readyOrder("f2", soon)}, 0, nil},
		{"but not for a later one", []*RetestOrder{readyOrder("f1"), readyOrder("f2", inDelay(noon))}, 0, []string{"run f1"}},
		{"and /retest waits for none", []*RetestOrder{readyOrder("f1", urgent), readyOrder("f2", soon)}, 0, []string{"run f1"}},
		{"the budget runs out", []*RetestOrder{readyOrder("f1"), readyOrder("f2", otherScope)}, 1, []string{"run f1", "run f2 (retest_budget)"}},
		{"the window is closed", []*RetestOrder{readyOrder("f1", atNight)}, 0, []string{"run f1 (retest_window)"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, b := range Batches(c.orders, Spending{"": c.spent}, 2, noon) {
				got = append(got, describeBatch(b))
			}
			equal(t, got, c.want)
		})
	}
}

func describeBatch(b Batch) string {
	line := "create"
	if b.Run {
		line = "run"
	}
	for _, ref := range b.Marker().Refs {
		line += " " + ref.Finding
	}
	if b.Wait != "" {
		line += " (" + string(b.Wait) + ")"
	}
	return line
}

func TestWhenAWaitingSessionStarts(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*RetestOrder)
		want   bool
	}{
		{"made to run", func(*RetestOrder) {}, true},
		{"touched by someone else", func(o *RetestOrder) { o.Session.Retest.Run = false }, false},
		{"an earlier start got no answer", func(o *RetestOrder) { o.Session.Retest.Starting = &record.Intent{} }, false},
		{"backing off", func(o *RetestOrder) { o.Session.Retest.Blocked = &record.Retry{At: noon.Add(time.Minute)} }, false},
		{"mode: request", func(o *RetestOrder) { o.Policy.Mode = config.RetestRequest }, false},
		{"mode: request, and an approver asks", func(o *RetestOrder) { o.Policy.Mode, o.Ask = config.RetestRequest, "e1" }, true},
		{"mode: request, and an approver's start was refused an hour ago", func(o *RetestOrder) {
			o.Policy.Mode, o.Session.Retest.AskStands, o.Session.Retest.Blocked = config.RetestRequest, true, &record.Retry{At: noon}
		}, true},
		{"an approver asks outside the targets", func(o *RetestOrder) { o.Policy.Targets, o.Ask = nil, "e1" }, false},
		{"an approver asks outside the window", func(o *RetestOrder) { o.Policy.Window, o.Ask = nights(t), "e1" }, false},
	} {
		order := readyOrder("f1")
		order.Session = &record.Session{Address: "https://shop.example", Retest: &record.Retest{Run: true}}
		c.change(order)
		if got := Starts(order, noon); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhichFindingsStayInAWaitingSession(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*scene)
		want   int
	}{
		{"still IN_RETEST", func(*scene) {}, 1},
		{"open again", func(s *scene) { s.becomes("f1", model.Open) }, 0},
		{"deleted", func(s *scene) { s.Findings["f1"].Gone = true }, 0},
		{"unknown", func(s *scene) { delete(s.Findings, "f1") }, 1},
	} {
		s := newScene(t)
		s.claimed()
		session := s.sessionCreated()
		c.change(s)
		if got := StillWanted(session, s.Findings); len(got) != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
