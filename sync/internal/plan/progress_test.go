package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func TestWhenWorkIsStuck(t *testing.T) {
	const create, comment = Work(Create), Work(Comment)
	trouble := func(reason Reason, since time.Duration) *record.Trouble {
		return &record.Trouble{Reason: string(reason), Detail: "no", Since: noon.Add(since)}
	}
	left := func(undone ...Undone) Effort { return Effort{Undone: undone} }
	did := func(work Work, e Effort) Effort {
		e.Done = map[Work]bool{work: true}
		return e
	}
	waiting := Undone{Work: create}
	failed, refused := Undone{Work: create, Trouble: trouble(Failing, 0)}, Undone{Work: create, Trouble: trouble(Rejected, 0)}
	limited := Effort{Undone: []Undone{waiting}, Trouble: trouble(Failing, 0)}
	paced := Effort{Undone: []Undone{waiting}, OutOfTurns: true}
	for _, c := range []struct {
		name string
		// cycles end half an hour apart, the first at noon. The status is read when the last ends, or later by wait.
		cycles []Effort
		wait   time.Duration
		stuck  bool
	}{
		{name: "nothing is due", cycles: []Effort{{}, {}}, wait: time.Hour},
		{name: "a failure that is still young", cycles: []Effort{left(failed)}, wait: 29 * time.Minute},
		{name: "a failure grows old between cycles", cycles: []Effort{left(failed)}, wait: 30 * time.Minute, stuck: true},
		{name: "a rate limit", cycles: []Effort{limited}, wait: 30 * time.Minute, stuck: true},
		{name: "untried work waits for the schedule", cycles: []Effort{left(waiting)}, wait: time.Hour},
		{name: "untried work that cycles never reach", cycles: []Effort{left(waiting), left(waiting)}, stuck: true},
		{name: "another kind succeeds", cycles: []Effort{left(failed), did(comment, left(failed))}, stuck: true},
		{name: "its own kind succeeds", cycles: []Effort{left(failed), did(create, left(failed, waiting))}},
		{name: "it is no longer due", cycles: []Effort{left(failed), {}}},
		{name: "an interrupted cycle ends nothing", cycles: []Effort{left(failed), {Interrupted: true}}, stuck: true},
		{name: "our own pace", cycles: []Effort{paced, paced, paced}},
		{name: "our own pace between rate limits", cycles: []Effort{limited, paced}, stuck: true},
		{name: "other writes take the turns", cycles: []Effort{limited, did(comment, paced)}},
		{name: "other writes take the time", cycles: []Effort{left(waiting), did(comment, Effort{Undone: []Undone{waiting}, OutOfTime: true})}},
		{name: "reads take the time", cycles: []Effort{left(waiting), did(ReadTickets, Effort{Undone: []Undone{waiting}, OutOfTime: true})}, stuck: true},
		{name: "another connection is down", cycles: slices.Repeat([]Effort{left(Undone{Work: create, Held: true})}, 3)},
		{name: "refused while others were accepted", cycles: []Effort{did(create, Effort{}), left(refused, refused), left(refused, refused)}},
		{name: "one fails while others succeeded", cycles: []Effort{did(create, Effort{}), left(failed), left(failed)}},
		{name: "many fail after one success", cycles: []Effort{did(create, Effort{}), left(failed, failed), left(failed, failed)}, stuck: true},
		{name: "refused since the last success", cycles: []Effort{did(create, Effort{}), left(Undone{Work: create, Trouble: trouble(Rejected, time.Minute)})}, wait: time.Hour, stuck: true},
		{name: "one has failed alone for a day", cycles: slices.Repeat([]Effort{left(refused)}, 49)},
		{name: "two have failed for a day", cycles: slices.Repeat([]Effort{left(refused, refused)}, 49), stuck: true},
		{name: "its place has failed for a day", cycles: slices.Repeat([]Effort{left(Undone{Work: create, Trouble: refused.Trouble, Shared: true})}, 49), stuck: true},
	} {
		var progress map[string]record.Progress
		var now time.Time
		for i, effort := range c.cycles {
			now = noon.Add(time.Duration(i) * 30 * time.Minute)
			progress = effort.Progress(progress, now)
		}
		if got := Stuck(progress, 30*time.Minute, now.Add(c.wait)); slices.Equal(got, []string{"create"}) != c.stuck || len(got) > 1 {
			t.Errorf("%s: stuck: %q", c.name, got)
		}
	}
}

func TestWhichOfATicketsWritesAreDue(t *testing.T) {
	refused := &record.Retry{Trouble: record.Trouble{Reason: string(Rejected)}}
	failed := &record.Retry{Trouble: record.Trouble{Reason: string(Failing)}}
	out := Outcome{Writes: []Action{{Kind: Edit}, {Kind: Comment}, {Kind: Comment}, {Kind: Reopen}, {Kind: Edit, AddLabels: []string{"x"}}}}
	for name, c := range map[string]struct {
		ticket record.Ticket
		want   []Kind
	}{
		"the rest wait behind the first":   {record.Ticket{}, []Kind{Comment}},
		"a refused comment holds up none":  {record.Ticket{CommentRetry: refused}, []Kind{Comment, Reopen}},
		"an open ticket's refused edit":    {record.Ticket{State: trackers.Open, LabelRetry: refused}, []Kind{Comment, Edit}},
		"a closed ticket may be read-only": {record.Ticket{State: trackers.Done, LabelRetry: refused}, []Kind{Comment}},
		"a closed ticket's failed edit":    {record.Ticket{State: trackers.Done, LabelRetry: failed}, []Kind{Comment, Edit}},
	} {
		var got []Kind
		for _, w := range DueWrites(&c.ticket, out) {
			got = append(got, w.Kind)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %q", name, got)
		}
	}
}
