package sandbox

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"
)

// Delivery is one request of a tracker's webhook.
type Delivery struct {
	Header http.Header
	Body   []byte
}

// Webhook is a simulated tracker that has one.
type Webhook interface {
	// SetWebhook has each change to a ticket passed to deliver, whoever made it. That happens
	// while the tracker is locked, so deliver must neither wait nor call it. Nil ends the deliveries.
	SetWebhook(secret string, deliver func(Delivery))
}

// HubSignature returns a body's signature in the form of WebSub, which GitHub and Jira use.
func HubSignature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Post sends the delivery once, and returns the status of the reply.
func (d Delivery) Post(url string) (status int, err error) {
	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(d.Body))
	if err != nil {
		return 0, err
	}
	req.Header = d.Header.Clone()
	resp, err := (&http.Client{Timeout: 10 * time.Second}).Do(req)
	if err != nil {
		return 0, err
	}
	return resp.StatusCode, resp.Body.Close()
}

// PostTo returns a deliver function that posts in the background. Like GitHub, it does not repeat a failed delivery.
func PostTo(url string) func(Delivery) {
	return func(d Delivery) { go func() { _, _ = d.Post(url) }() }
}

// Subscribe sets a tracker's webhook, and returns a function that gives its deliveries in turn, or panics if there is none.
// It is for one goroutine.
func Subscribe(tracker Webhook, secret string) (next func() (http.Header, []byte)) {
	deliveries := make(chan Delivery, 100)
	tracker.SetWebhook(secret, func(d Delivery) { deliveries <- d })
	return func() (http.Header, []byte) {
		select {
		case d := <-deliveries:
			return d.Header, d.Body
		default:
			panic("sandbox: the tracker has delivered nothing more")
		}
	}
}
