package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func TestWhenATicketIsReadBeforeItIsPlanned(t *testing.T) {
	missedOnce := &record.Intent{Sent: noon, Misses: 1}
	for _, c := range []struct {
		name   string
		ticket record.Ticket
		now    time.Time
		want   bool
	}{
		{"unchanged", record.Ticket{}, noon, false},
		{"changed", record.Ticket{NeedsRead: true}, noon, true},
		{"a comment got no answer", record.Ticket{Commenting: &record.Intent{Sent: noon}}, noon, true},
		{"the second search waits for the index", record.Ticket{Commenting: missedOnce}, noon, false},
		{"the index has caught up", record.Ticket{Commenting: missedOnce}, noon.Add(time.Minute), true},
		{"out of reach", record.Ticket{Commenting: missedOnce, Gone: true}, noon.Add(time.Minute), false},
	} {
		if got := ReadFirst(&c.ticket, false, time.Minute, c.now); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestWhatATicketKeepsOfItsPlan(t *testing.T) {
	later := noon.Add(time.Hour)
	unanswered := &record.Intent{Sent: noon, Misses: 1}
	waiting := &record.PendingRetest{Claim: "e1", Wait: string(WaitBudget)}
	refused := &record.Retry{Trouble: record.Trouble{Reason: string(Rejected)}, Tries: 2, At: later}
	label := Action{Kind: Edit, AddLabels: []string{"x"}}
	order := func(claim string) *RetestOrder { return &RetestOrder{RetestRef: marker.RetestRef{Claim: claim}} }
	markedDue := func(ticket record.Ticket) record.Ticket {
		ticket.MarkDue()
		return ticket
	}
	for _, c := range []struct {
		name          string
		before, after record.Ticket
		plan          Outcome
		writes        int
	}{
		{name: "when to plan again", plan: Outcome{Wake: later}, after: record.Ticket{Due: later}},
		{name: "a write makes it due", plan: Outcome{Writes: []Action{{Kind: Close}}}, after: markedDue(record.Ticket{}), writes: 1},
		{
			name: "an edit with nothing to write is only recorded",
			plan: Outcome{Writes: []Action{{Kind: Edit, Labels: []string{"x"}}}}, after: record.Ticket{OurLabels: []string{"x"}},
		},
		{
			name: "no comment is sent while one is unanswered", before: record.Ticket{Commenting: unanswered},
			plan: Outcome{Writes: []Action{{Kind: Comment}}}, after: record.Ticket{Commenting: unanswered, Due: noon.Add(time.Minute)},
		},
		{
			name: "a refused edit holds up no other write", before: record.Ticket{State: trackers.Open, LabelRetry: refused},
			plan: Outcome{Writes: []Action{{Kind: Comment}, label}}, writes: 1,
			after: markedDue(record.Ticket{State: trackers.Open, LabelRetry: refused, Attention: []record.Trouble{refused.Trouble}}),
		},
		{
			name: "a refused comment waits for its time", before: record.Ticket{CommentRetry: refused},
			plan:  Outcome{Writes: []Action{{Kind: Comment}}},
			after: record.Ticket{CommentRetry: refused, Due: later, Attention: []record.Trouble{refused.Trouble}},
		},
		{
			name: "a refused edit of a finished ticket is dropped", before: record.Ticket{State: trackers.Done, LabelRetry: refused},
			plan: Outcome{Writes: []Action{label}}, after: record.Ticket{State: trackers.Done, LabelRetry: refused},
		},
		{name: "a back-off ends with the need for its write", before: record.Ticket{LabelRetry: refused, CommentRetry: refused}},
		{name: "an empty plan ends all waiting", before: record.Ticket{PendingRetest: waiting, Stuck: &record.Stuck{}, Retry: &record.Retry{}}},
		{
			name: "an incomplete plan ends nothing", before: record.Ticket{PendingRetest: waiting, Unsettled: 1},
			plan: Outcome{Incomplete: true}, after: record.Ticket{PendingRetest: waiting, Unsettled: 1},
		},
		{
			name: "nor does one that stops at a transition", before: record.Ticket{PendingRetest: waiting},
			plan: Outcome{Transitions: []Action{{}}}, after: markedDue(record.Ticket{PendingRetest: waiting}),
		},
		{
			name: "the same claim keeps its reason to wait", before: record.Ticket{PendingRetest: waiting},
			plan: Outcome{Order: order("e1")}, after: record.Ticket{PendingRetest: waiting},
		},
		{
			name: "a new claim does not", before: record.Ticket{PendingRetest: waiting},
			plan: Outcome{Order: order("e2")}, after: record.Ticket{PendingRetest: &record.PendingRetest{Claim: "e2"}},
		},
		{
			name:   "a trouble keeps its first date",
			before: record.Ticket{Attention: []record.Trouble{{Reason: "old", Since: dueDay}, {Reason: "over"}}},
			plan:   Outcome{Attention: []record.Trouble{{Reason: "old"}, {Reason: "new"}}},
			after:  record.Ticket{Attention: []record.Trouble{{Reason: "old", Since: dueDay}, {Reason: "new", Since: noon}}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, len(Keep(&c.before, c.plan, time.Minute, noon)), c.writes)
			equal(t, c.before, c.after)
		})
	}
}

func TestATicketWithNoConnectionNeedsAttentionOnlyWhileUnsettled(t *testing.T) {
	for status, want := range map[model.Status][]string{model.Open: {"attention (no_connection)"}, model.Remediated: nil} {
		ticket := &record.Ticket{Due: noon, NeedsRead: true, PendingRetest: &record.PendingRetest{}}
		KeepOrphan(ticket, []*record.Finding{{Status: status}}, noon)
		equal(t, remaining(Outcome{Attention: ticket.Attention}), want)
		equal(t, ticket, &record.Ticket{Attention: ticket.Attention})
	}
}
