package trackertest

import (
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

const webhookSecret = "the-secret-of-the-webhook"

// maxDeliveries is how many deliveries one change may cause.
const maxDeliveries = 10

func webhooks(s *suite) {
	reader := optional[trackers.Webhooks](s)
	for _, body := range []string{"", "{}", "null", "payload=%"} {
		for _, secret := range []string{webhookSecret, ""} {
			if hints, genuine := reader.ReadDelivery(secret, http.Header{}, []byte(body)); genuine || len(hints) > 0 {
				s.Errorf("ReadDelivery of %q with no header = %+v, %t", body, hints, genuine)
			}
		}
	}
	if s.fix.Webhook == nil {
		s.Skip("the fixture has no Webhook")
	}
	// Each change gets a ticket of its own, since deliveries may come late and in any order.
	changes := []struct {
		name string
		by   string
		make func(trackers.Ticket)
	}{
		{"a close", s.fix.Person, func(t trackers.Ticket) { s.fix.Close(t.Key, trackers.Done) }},
		{"a comment", s.fix.Person, func(t trackers.Ticket) { s.fix.Comment(t.Key, "/help") }},
		{"a label", s.fix.Person, func(t trackers.Ticket) { s.fix.AddLabel(t.Key, "retest") }},
		{"our own comment", s.account.Login, func(t trackers.Ticket) { s.comment(t, draft(1).Body, marker(9)) }},
	}
	var tickets []trackers.Ticket
	for i := range changes {
		tickets = append(tickets, s.create(draft(i+1)))
	}
	next := s.fix.Webhook(webhookSecret)
	for i, change := range changes {
		change.make(tickets[i])
		hint := s.hintFor(reader, next, tickets[i])
		// A delivery need not say who made the change, but must not blame the wrong account.
		ours := hint.Actor.Login == s.account.Login || hint.Actor.ID != "" && hint.Actor.ID == s.account.ID
		if hint.Actor != (trackers.Actor{}) && ours != (change.by == s.account.Login) {
			s.Errorf("the hint about %s names %+v, want %s", change.name, hint.Actor, change.by)
		}
	}
}

// hintFor reads deliveries until one names a ticket. Each must prove the secret, and no other.
func (s *suite) hintFor(reader trackers.Webhooks, next func() (http.Header, []byte), ticket trackers.Ticket) trackers.Hint {
	s.Helper()
	for range maxDeliveries {
		header, body := next()
		for _, wrong := range []string{"", webhookSecret + "x", webhookSecret[1:]} {
			if hints, genuine := reader.ReadDelivery(wrong, header, body); genuine || len(hints) > 0 {
				s.Errorf("ReadDelivery under the secret %q = %+v, %t", wrong, hints, genuine)
			}
		}
		hints, genuine := reader.ReadDelivery(webhookSecret, header, body)
		if !genuine {
			s.Fatalf("ReadDelivery refuses the tracker's own delivery: %v", header)
		}
		if i := slices.IndexFunc(hints, func(h trackers.Hint) bool { return h.ID == ticket.ID }); i >= 0 {
			return hints[i]
		}
	}
	s.Fatalf("no delivery names %s by its id %s", ticket.Key, ticket.ID)
	return trackers.Hint{}
}
