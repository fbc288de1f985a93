package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/trackers"
)

const (
	minKeyBytes = 24
	keyRemedy   = "make one with `echo whsec_$(openssl rand -base64 32)`, and give it to the receiver too"
)

// webhook follows Standard Webhooks.
type webhook struct{ *poster }

func openWebhook(s Settings) Channel { return webhook{&poster{Settings: s, locate: webhookAddress}} }

func validateWebhook(s Settings) []trackers.Problem {
	_, addressErr := webhookAddress(s)
	_, keyErr := signingKeys(s)
	return problemsOf(addressErr, keyErr)
}

func webhookAddress(s Settings) (*url.URL, error) { return s.webAddress("https://siem.example/hook") }

// signingKeys decodes the secret. While it is being rotated, it has several, with spaces between them.
func signingKeys(s Settings) (keys [][]byte, err error) {
	if s.Secret == nil {
		return nil, badValue{"secret", "missing", keyRemedy}
	}
	text, err := s.Secret()
	for word := range strings.FieldsSeq(text) {
		encoded, prefixed := strings.CutPrefix(word, "whsec_")
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if !prefixed || err != nil || len(key) < minKeyBytes {
			return nil, badValue{"secret", "is not whsec_ and the base64 of 24 bytes or more", keyRemedy}
		}
		keys = append(keys, key)
	}
	return keys, err
}

func (w webhook) Send(ctx context.Context, m Message) error {
	keys, err := signingKeys(w.Settings)
	if err != nil {
		return unusable(err)
	}
	body := encode(object{"type": m.Type, "timestamp": m.At.UTC(), "data": webhookData(m)})
	now := strconv.FormatInt(time.Now().Unix(), 10) // Receivers refuse an old one, so each attempt has its own.
	var signatures []string
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write(slices.Concat([]byte(m.ID+"."+now+"."), body))
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return w.post(ctx, http.Header{"Webhook-Id": {m.ID}, "Webhook-Timestamp": {now}, "Webhook-Signature": {strings.Join(signatures, " ")}}, body)
}

func webhookData(m Message) any {
	if m.Type != model.NewsImport && m.Type != model.NewsDigest {
		return itemData(m.Items[0])
	}
	listed := map[model.News][]any{}
	for _, item := range m.Items {
		listed[item.Event] = append(listed[item.Event], itemData(item))
	}
	data := object{"counts": m.Counts, "bugs": listed}
	if m.Type == model.NewsImport {
		data["backlog"] = m.Backlog
	}
	return data
}

func itemData(item Item) any {
	if item.Event == model.NewsAttention {
		return object{"reason": item.Reason, "subject": item.Subject}
	}
	data := struct {
		report.Bug
		// Title hides the row's own, which is there even when it is empty.
		Title string `json:"title,omitempty"`
		Until string `json:"until,omitempty"`
	}{Bug: item.Bug, Title: item.Bug.Title}
	if !item.Until.IsZero() {
		data.Until = item.Until.Format(time.DateOnly)
	}
	return data
}
