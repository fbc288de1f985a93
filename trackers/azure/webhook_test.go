package azure

import (
	"io"
	"net/http"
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
		receiver := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			for _, secret := range []string{"", "s3cre", "s3cret2"} {
				if hints, genuine := s.ReadDelivery(secret, r.Header, body); genuine || hints != nil {
					t.Errorf("a delivery proves %q", secret)
				}
			}
			if hints, genuine := s.ReadDelivery("s3cret", r.Header, []byte(`{"eventType": "git.push", "resource": {"id": 7}}`)); !genuine || hints != nil {
				t.Errorf("a push names %v", hints)
			}
			hints, _ := s.ReadDelivery("s3cret", r.Header, body)
			for _, hint := range hints {
				got = append(got, hint.ID+" "+hint.Actor.Login)
			}
		})
		s.sim.Subscribe(&http.Client{Transport: sandbox.Network{"127.0.0.1:2": receiver}}, "http://127.0.0.1:2/hooks/boards", "s3cret")
		ticket := s.file()
		s.sim.Close(person, ticket.Key, sandbox.Fixed)
		s.sim.Comment(sandbox.Approver, ticket.Key, "/retest")
		s.sim.Delete(ticket.Key)
		want := []string{"7 secbot@sandbox.example", "7 engineer@sandbox.example", "7 approver@sandbox.example", "7 approver@sandbox.example", "7 "}
		if !slices.Equal(got, want) {
			t.Errorf("hints: %q", got)
		}
		if _, genuine := s.ReadDelivery("", http.Header{}, nil); genuine {
			t.Error("no password proves no secret")
		}
	}
}
