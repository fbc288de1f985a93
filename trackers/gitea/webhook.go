package gitea

import (
	"net/http"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// ReadDelivery implements [trackers.Webhooks]. Unlike GitHub, Gitea signs only the JSON within a form.
func (*tracker) ReadDelivery(secret string, header http.Header, body []byte) (hints []trackers.Hint, genuine bool) {
	payload := rest.Payload(body)
	if !rest.Signed(secret, header.Get("X-Hub-Signature-256"), payload) {
		return nil, false
	}
	var delivery struct {
		Issue  issue `json:"issue"`
		Sender user  `json:"sender"`
	}
	if trackers.Decode(payload, &delivery) != nil || delivery.Issue.ID == 0 || delivery.Issue.PullRequest != nil {
		return nil, true
	}
	return []trackers.Hint{{ID: delivery.Issue.id(), Actor: delivery.Sender.actor()}}, true
}
