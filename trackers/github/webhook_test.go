package github

import (
	"net/http"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

// The vector is from GitHub's page "Validating webhook deliveries".
func TestGitHubsPublishedSignatureVerifies(t *testing.T) {
	const secret, signature = "It's a Secret to Everybody", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	for _, c := range []struct {
		header, body string
		want         bool
	}{{"X-Hub-Signature-256", "Hello, World!", true}, {"X-Hub-Signature-256", "Hello, World?", false}, {"X-Hub-Signature", "Hello, World!", false}} {
		if hints, genuine := new(tracker).ReadDelivery(secret, http.Header{c.header: {signature}}, []byte(c.body)); genuine != c.want || hints != nil {
			t.Errorf("%+v: got %v, %t", c, hints, genuine)
		}
	}
}

func TestDeliveriesNameOnlyIssues(t *testing.T) {
	for body, want := range map[string][]trackers.Hint{
		`{"zen":"Keep it simple.","hook_id":1}`:                        nil,
		`{"issue":{"id":7,"pull_request":{"url":""}},"comment":{}}`:    nil,
		`{"issue":{"id":7},"sender":null,"repository":[]}`:             {{ID: "7"}},
		`{"issue":{"id":7,"labels":3},"sender":{"id":2,"login":"jo"}}`: {{ID: "7", Actor: trackers.Actor{ID: "2", Login: "jo"}}},
	} {
		header := http.Header{"X-Hub-Signature-256": {sandbox.HubSignature("s", []byte(body))}}
		if hints, genuine := new(tracker).ReadDelivery("s", header, []byte(body)); !genuine || !slices.Equal(hints, want) {
			t.Errorf("%s: got %v, %t", body, hints, genuine)
		}
	}
}

func TestATransferSentAsAFormNamesTheOldIssue(t *testing.T) {
	w := newWorld(t, githubsim.Options{CustomProperties: true})
	key := w.sim.File(person, shop, "A bug", "100% + more & so on")
	ref, _ := w.traits.Locate(key)
	before, err := w.tracker.Get(t.Context(), []trackers.Ref{ref})
	if err != nil {
		t.Fatal(err)
	}
	next := sandbox.Subscribe(w.sim, "s")
	w.sim.Set(func(o *githubsim.Options) { o.FormDeliveries = true })
	w.sim.Move(person, key, vault)
	header, body := next()
	if hints, _ := new(tracker).ReadDelivery("s", header, body); len(hints) != 1 || hints[0].ID != before[0].Ticket.ID {
		t.Errorf("got %+v, want the id %s", hints, before[0].Ticket.ID)
	}
}
