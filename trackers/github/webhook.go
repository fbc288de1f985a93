package github

import (
	"net/http"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// webhook reads deliveries. It shares nothing with the requests, since deliveries arrive while those are made.
type webhook struct{}

// ReadDelivery implements trackers.Webhooks. GitHub signs the body as it is sent, be that JSON or a form.
// A transfer's delivery names the issue by its old id, which is the one that the engine knows.
func (webhook) ReadDelivery(secret string, header http.Header, body []byte) (hints []trackers.Hint, genuine bool) {
	if !rest.Signed(secret, header.Get("X-Hub-Signature-256"), body) {
		return nil, false
	}
	var delivery struct {
		Issue struct {
			ID          int64          `json:"id"`
			PullRequest map[string]any `json:"pull_request"`
		} `json:"issue"`
		Sender wireUser `json:"sender"`
	}
	if trackers.Decode(rest.Payload(body), &delivery) != nil || delivery.Issue.ID == 0 || delivery.Issue.PullRequest != nil {
		return nil, true
	}
	return []trackers.Hint{{ID: strconv.FormatInt(delivery.Issue.ID, 10), Actor: actor(delivery.Sender)}}, true
}
