package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// behindAnother has the ticket's session bought while another retest has just been started on its host, and returns that one.
func (s *scene) behindAnother() *record.Session {
	s.claimed()
	s.sessionCreated().Retest.Run = s.Route.Retest.Mode == config.RetestRun
	other := &record.Session{ID: "other", Status: model.Active, Retest: &record.Retest{Started: s.Now}}
	s.Running = map[string][]*record.Session{"shop.example": {other}}
	return other
}

func TestHowLongARetestHoldsUpTheNext(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(*record.Session)
		holds  time.Duration
	}{
		{"an hour past the time limit", func(*record.Session) {}, 2 * time.Hour},
		{"which is its own, if known", func(s *record.Session) { s.Retest.TimeLimit = 5 * time.Hour }, 6 * time.Hour},
		{"and counts from the end of the queue", func(s *record.Session) { s.Retest.Dequeued = s.Retest.Started.Add(time.Hour) }, 3 * time.Hour},
		{"in the queue", func(s *record.Session) { s.Status = model.Queued }, longQueue},
		{"after a start with no answer", func(s *record.Session) {
			s.Status, s.Retest = model.Halted, &record.Retest{Starting: &record.Intent{Sent: s.Retest.Started}}
		}, 2 * time.Hour},
	} {
		s := newScene(t)
		c.change(s.behindAnother())
		s.wait(c.holds - time.Second)
		early := Starts(Ticket(s.Case).Order, s.Now)
		s.wait(time.Second)
		if late := Starts(Ticket(s.Case).Order, s.Now); early || !late {
			t.Errorf("%s: starts just before %v: %t, and then: %t", c.name, c.holds, early, late)
		}
	}
}

func TestARetestWaitsItsTurn(t *testing.T) {
	asked := func(s *scene) {
		s.Route.Retest.Mode = config.RetestRequest
		s.behindAnother()
		s.sync()
		s.comment(approver, "/retest")
	}
	runTicketCases(t, []ticketCase{
		{
			name:  "the ticket is told",
			given: func(s *scene) { s.behindAnother() },
			want:  []string{"comment (retest_turn)", "retest f1"}, says: "another retest is running against the same host",
		},
		{
			name:  "but only once",
			given: func(s *scene) { s.behindAnother(); s.sync(); s.Running["shop.example"][0].ID = "a third" },
			want:  []string{"retest f1"},
		},
		{
			name:  "an approver's /retest waits too",
			given: asked,
			want:  []string{"comment (command_reply)", "start retest-1"}, says: "for its turn",
		},
		{
			name:  "and holds until its turn",
			given: func(s *scene) { asked(s); s.sync(); s.Running = nil },
			want:  []string{"start retest-1"},
		},
		{
			name: "but is tried only once",
			given: func(s *scene) {
				asked(s)
				s.sync()
				s.Running, s.Sessions["retest-1"].Retest.Asked = nil, s.out.Order.Ask
			},
			want: []string{"retest f1"},
		},
	})
}

func TestOnlyOriginalsThatWereReadAndAgreeShareASession(t *testing.T) {
	const shop = "The shop.\nNot the bank."
	copied := Scope(shop, marker.Marker{Kind: marker.Retest, Refs: []marker.RetestRef{{Finding: "f", Claim: "c", Item: "i"}}})
	origins := map[string]model.Session{
		"first": {Scope: shop}, "retest": {Scope: copied}, "respaced": {Scope: " The shop.\r\nNot the bank.\n"},
		"edited": {Scope: "The shop."}, "moved": {Scope: shop, ProjectID: "other"}, "readdressed": {Scope: shop, Address: "other"},
	}
	var b Batch
	for _, id := range []string{"unread", "first", "edited", "retest", "moved", "readdressed", "respaced"} {
		b.Orders = append(b.Orders, readyOrder(id, func(o *RetestOrder) { o.Origin.ID = id }))
	}
	equal(t, describeBatch(b.OfOneScope(origins)), "create first retest respaced")
}
