package jira

import (
	"net/http"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

// The vector is from Atlassian's page "Webhooks".
func TestAtlassiansPublishedSignatureVerifies(t *testing.T) {
	const secret, signature = "It's a Secret to Everybody", "sha256=a4771c39fbe90f317c7824e83ddef3caae9cb3d976c214ace1f2937e133263c9"
	for _, c := range []struct {
		header, body string
		want         bool
	}{{"X-Hub-Signature", "Hello World!", true}, {"X-Hub-Signature", "Hello World?", false}, {"X-Hub-Signature-256", "Hello World!", false}} {
		if hints, genuine := new(tracker).ReadDelivery(secret, http.Header{c.header: {signature}}, []byte(c.body)); genuine != c.want || hints != nil {
			t.Errorf("%+v: got %v, %t", c, hints, genuine)
		}
	}
}

func TestDeliveriesNameWhoMadeTheChange(t *testing.T) {
	const comment = `"comment":{"self":"https://jira.example/rest/api/2/issue/10007/comment/3","author":{"name":"bot"},"updateAuthor":{"name":"jo"}}`
	by := func(name string) []trackers.Hint {
		return []trackers.Hint{{ID: "10007", Actor: trackers.Actor{ID: name, Login: name}}}
	}
	for body, want := range map[string][]trackers.Hint{
		`{"webhookEvent":"project_created","project":{"id":1}}`:                                             nil,
		`{"webhookEvent":"jira:issue_deleted","issue":{"id":"10007","fields":7},"user":{"accountId":"jo"}}`: by("jo"),
		`{"webhookEvent":"jira:issue_updated","issue":{"id":"10007"},"user":{"name":"jo"},` + comment + `}`: by("jo"),
		`{"webhookEvent":"comment_created",` + comment + `}`:                                                by("bot"),
		`{"webhookEvent":"comment_updated",` + comment + `}`:                                                by("jo"),
		`{"webhookEvent":"comment_deleted",` + comment + `}`:                                                by(""),
	} {
		header := http.Header{"X-Hub-Signature": {sandbox.HubSignature("s", []byte(body))}}
		if hints, genuine := new(tracker).ReadDelivery("s", header, []byte(body)); !genuine || !slices.Equal(hints, want) {
			t.Errorf("%s: got %v, %t", body, hints, genuine)
		}
	}
}
