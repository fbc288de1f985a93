package azure

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// ReadDelivery implements [trackers.Webhooks]. Service hooks are not signed: the secret is the password of Basic authentication.
func (t *tracker) ReadDelivery(secret string, header http.Header, body []byte) (hints []trackers.Hint, genuine bool) {
	_, password, _ := (&http.Request{Header: header}).BasicAuth()
	if !rest.SameSecret(secret, password) {
		return nil, false
	}
	var delivery struct {
		Event    string `json:"eventType"`
		Resource struct {
			// In workitem.updated, ID is the update's own.
			ID        int64    `json:"id"`
			ItemID    int64    `json:"workItemId"`
			RevisedBy identity `json:"revisedBy"`
			Fields    struct {
				ChangedBy identity `json:"System.ChangedBy"`
			} `json:"fields"`
		} `json:"resource"`
	}
	_ = trackers.Decode(body, &delivery) // One that cannot be read names no ticket.
	r := delivery.Resource
	item := workItem{ID: cmp.Or(r.ItemID, r.ID)}
	if !strings.HasPrefix(delivery.Event, "workitem.") || item.ID <= 0 {
		return nil, true
	}
	hint := trackers.Hint{ID: item.id()}
	switch delivery.Event { // After a deletion, ChangedBy may be whoever wrote last.
	case "workitem.updated":
		hint.Actor = r.RevisedBy.actor()
	case "workitem.created", "workitem.commented":
		hint.Actor = r.Fields.ChangedBy.actor()
	}
	return []trackers.Hint{hint}, true
}
