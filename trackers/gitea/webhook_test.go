package gitea

import (
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// subscribe gives the repository two webhooks, one of each content type, and returns their deliveries in turns.
func (s *site) subscribe(secret string) (next func() (http.Header, []byte)) {
	var inboxes []chan sandbox.Delivery
	for _, contentType := range []string{"json", "form"} {
		inbox := make(chan sandbox.Delivery, 100)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // a cut body fails its signature
			inbox <- sandbox.Delivery{Header: r.Header, Body: body}
		}))
		s.Cleanup(server.Close)
		s.AddWebhook(s.repo, server.URL, secret, contentType)
		inboxes = append(inboxes, inbox)
	}
	turn := 0
	return func() (http.Header, []byte) {
		turn++
		select {
		case d := <-inboxes[turn%2]:
			return d.Header, d.Body
		case <-time.After(time.Minute):
			s.Fatal("Gitea delivers nothing")
			return nil, nil
		}
	}
}
