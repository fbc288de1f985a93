package plan

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichEventsAreNews(t *testing.T) {
	since := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	old := func(c *NewsCase) { c.Findings[0].Found = since.Add(-time.Hour) }
	filed := func(c *NewsCase) { c.Filed = func(string) bool { return true } }
	overdue := func(c *NewsCase) { c.Bug.Due = day(since).AddDate(0, 0, -5) }
	known := func(c *NewsCase) { c.Told = func(key string) (bool, bool) { return key == "f/a", key == "f/a" } }
	happened := func(kind model.News, ago time.Duration, reported bool) func(*NewsCase) {
		return func(c *NewsCase) {
			c.Happenings = append(c.Happenings, Happening{Kind: kind, At: since.Add(-ago), Finding: c.Findings[0], Reported: reported})
		}
	}
	type steps = []func(*NewsCase)
	for name, test := range map[string]struct {
		given steps
		want  string
	}{
		"a bug with a ticket":             {nil, "new_bug"},
		"one that waits for it":           {steps{func(c *NewsCase) { c.Findings[0].Links = nil }}, ""},
		"one that no route takes":         {steps{func(c *NewsCase) { c.Findings[0].Links, c.Findings[0].Unrouted = nil, string(NoRoute) }}, "new_bug"},
		"one that a new state file finds": {steps{func(c *NewsCase) { c.CatchingUp = true }}, ""},
		"an old one":                      {steps{old, overdue}, ""},
		"an old one that is filed":        {steps{old, overdue, filed}, "import"},
		"a platform whose clock is slow":  {steps{old, func(c *NewsCase) { c.Skew = -time.Hour }}, "new_bug"},
		"a deadline moved into the past":  {steps{old, known, overdue}, "overdue"},
		"an old fix that is read late":    {steps{known, happened(model.NewsFixed, time.Hour, false)}, ""},
		"a return on a new ticket":        {steps{happened(model.NewsRegression, 0, true)}, "regression"},
		"a merge into a fixed bug":        {steps{known, happened(model.NewsRegression, 0, true)}, ""},
		"a history that is being read":    {steps{known, happened(model.NewsFixed, 0, false), func(c *NewsCase) { c.Findings[0].NeedsHistory = true }}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c := NewsCase{
				Story: Story{
					Bug:      &record.Bug{ID: "a", Status: model.Open, Milestones: []record.Milestone{{}}},
					Findings: []*record.Finding{{ID: "a", Status: model.Open, Found: since.Add(time.Minute), Links: []record.Link{{}}}},
				},
				Told: func(string) (bool, bool) { return false, false }, Filed: func(string) bool { return false }, Since: since, Now: since.Add(time.Hour),
			}
			for _, step := range test.given {
				step(&c)
			}
			out, kinds := BugNews(c), []string{}
			for _, e := range out.Events {
				kinds = append(kinds, string(e.Kind))
			}
			if out.Imported != nil {
				kinds = append(kinds, "import")
			}
			equal(t, strings.Join(kinds, " "), test.want)

			marks, before := maps.Clone(out.Marks), c.Told
			c.CatchingUp, c.Told = false, func(key string) (bool, bool) {
				if done, marked := marks[key]; marked {
					return done, true
				}
				return before(key)
			}
			if again := BugNews(c); len(again.Events) > 0 || again.Imported != nil {
				t.Errorf("a second look gives %+v", again)
			}
		})
	}
}

func TestANewFindingDoesNotBecomeOldByWaitingBesideAnOldOne(t *testing.T) {
	since := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	out := BugNews(NewsCase{
		Story: Story{Bug: &record.Bug{ID: "a"}, Findings: []*record.Finding{{ID: "a", Found: since}, {ID: "b", Found: since.Add(time.Minute)}}},
		Told:  func(key string) (bool, bool) { return false, key == "f/a" }, Filed: func(string) bool { return false }, Since: since,
	})
	equal(t, out.Marks, map[string]bool{})
}

// Receivers deduplicate by these, also across an upgrade.
func TestEventIDsNeverChange(t *testing.T) {
	equal(t, EventID(model.NewsNewBug, "a"), "msg_e60d37588e9b49a9")
}

func TestAReasonForAttentionIsRaisedOnceADayAndOnlyForSomethingNew(t *testing.T) {
	var n record.News
	start := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	var problems []AttentionItem
	for _, step := range []struct {
		after   time.Duration
		arrives Reason
		want    int
	}{
		{0, TicketGone, 1}, {time.Hour, TicketGone, 0}, {25 * time.Hour, "", 1}, {60 * time.Hour, Failing, 0}, {61 * time.Hour, "", 1}, {100 * time.Hour, "", 0},
	} {
		now := start.Add(step.after)
		if step.arrives != "" {
			problems = append(problems, AttentionItem{Reason: string(step.arrives), Subject: now.String(), Since: now})
		}
		if got := AttentionNews(&n, problems, 30*time.Minute, "", now); len(got) != step.want {
			t.Errorf("after %v: %+v, want %d events", step.after, got, step.want)
		}
	}
}
