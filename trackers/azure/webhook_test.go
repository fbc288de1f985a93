package azure

import (
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
)

func TestServiceHooksNameTheItemAndItsActor(t *testing.T) {
	for _, opts := range []azuresim.Options{{}, {HookItemInID: true}} {
		s := newSite(t, azuresim.Agile, opts)
		for range 6 {
			s.file()
		}
		var got []string
		s.sim.SetWebhook("s3cret", func(d sandbox.Delivery) {
			if hints, genuine := s.ReadDelivery("s3cret", d.Header, []byte(`{"eventType": "git.push", "resource": {"id": 7}}`)); !genuine || hints != nil {
				t.Errorf("a push names %v", hints)
			}
			hints, _ := s.ReadDelivery("s3cret", d.Header, d.Body)
			for _, hint := range hints {
				got = append(got, hint.ID+" "+hint.Actor.Login)
			}
		})
		ticket := s.file()
		s.sim.Close(person, ticket.Key, sandbox.Fixed)
		s.sim.Comment(sandbox.Approver, ticket.Key, "/retest")
		s.sim.Delete(ticket.Key)
		want := []string{"7 secbot@sandbox.example", "7 engineer@sandbox.example", "7 approver@sandbox.example", "7 approver@sandbox.example", "7 "}
		if !slices.Equal(got, want) {
			t.Errorf("hints: %q", got)
		}
	}
}
