package gitlab

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Webhooks = (*tracker)(nil)

// ReadDelivery implements [trackers.Webhooks]. The secret is a webhook's secret token, which GitLab sends as it is, or its signing token.
func (*tracker) ReadDelivery(secret string, header http.Header, body []byte) (hints []trackers.Hint, genuine bool) {
	if !rest.SameSecret(secret, header.Get("X-Gitlab-Token")) && !signed(secret, header, body) {
		return nil, false
	}
	var delivery struct {
		Kind    string `json:"object_kind"`
		User    user   `json:"user"`
		Subject entity `json:"object_attributes"`
		Issue   entity `json:"issue"`
	}
	if trackers.Decode(body, &delivery) != nil {
		return nil, true
	}
	about := map[string]entity{"issue": delivery.Subject, "work_item": delivery.Subject, "note": delivery.Issue}[delivery.Kind]
	if about.ID == 0 {
		return nil, true
	}
	return []trackers.Hint{{ID: about.id(), Actor: delivery.User.actor()}}, true
}

// signed checks a signature as Standard Webhooks defines it. Its age does not matter, since a replay can only cause a read.
func signed(secret string, header http.Header, body []byte) bool {
	encoded, isSigningToken := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !isSigningToken || err != nil || len(key) == 0 {
		return false
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", header.Get("Webhook-Id"), header.Get("Webhook-Timestamp"), body)
	want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return slices.ContainsFunc(strings.Fields(header.Get("Webhook-Signature")), func(given string) bool { return hmac.Equal([]byte(given), []byte(want)) })
}
