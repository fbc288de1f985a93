// Package notify_test has the services' Go libraries judge what the channels send. Nothing goes to Slack or Teams.
package notify_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/atc0005/go-teams-notify/v2/adaptivecard"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/slack-go/slack"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// foreign is in every text that is not ours.
const foreign = "U024BE7LH"

// messages has each event alone, and the largest summary, whose texts grow most when they are escaped.
func messages() map[string]notify.Message {
	item := func(event model.News, title string) notify.Item {
		ticket := report.Placed{Ticket: report.Ticket{Key: "SEC-1", URL: "https://tracker.example/" + strings.Repeat("long/", 70)}}
		return notify.Item{Event: event, Reason: "ticket_unreachable", Subject: foreign, Bug: report.Bug{
			ID: "f-1", Title: title, Severity: "high", Project: "@here " + foreign, Tickets: []report.Placed{ticket, ticket, ticket, ticket, ticket, ticket, ticket, ticket},
		}}
	}
	all, summary := map[string]notify.Message{}, notify.Message{ID: "msg_0", Type: model.NewsDigest, At: time.Now(), Counts: map[model.News]int{}}
	for _, event := range model.NewsEvents {
		title := "<!channel> <@" + foreign + "> <https://evil.example|click> [click](https://evil.example) *bold*"
		all[string(event)] = notify.Message{ID: "msg_1", Type: event, At: time.Now(), Items: []notify.Item{item(event, title)}}
		for range notify.ListedPerKind {
			summary.Items, summary.Counts[event] = append(summary.Items, item(event, foreign+strings.Repeat("&", 5000))), 500
		}
	}
	all["digest"] = summary
	return all
}

// eachRequest sends all the messages through a type of channel, and judges what arrives.
func eachRequest(t *testing.T, settings notify.Settings, judge func(t *testing.T, header http.Header, body []byte)) {
	for name, m := range messages() {
		t.Run(name, func(t *testing.T) {
			var header http.Header
			var body []byte
			server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				header = r.Header
				body, _ = io.ReadAll(r.Body)
			}))
			settings.URL = func() (string, error) { return server.URL, nil }
			err := notify.Open(settings).Send(t.Context(), m)
			if server.Close(); err != nil {
				t.Fatal(err)
			}
			judge(t, header, body)
		})
	}
}

func TestSignaturesVerifyWithEitherKeyAndNoOther(t *testing.T) {
	keys := []string{"whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5MDE=", "whsec_YW5vdGhlciBrZXkgb2YgMjQgYnl0ZXMh"}
	settings := notify.Settings{Type: notify.Webhook, Secret: func() (string, error) { return keys[0] + " " + keys[1], nil }}
	eachRequest(t, settings, func(t *testing.T, header http.Header, body []byte) {
		for i, key := range keys {
			receiver, err := standardwebhooks.NewWebhook(key)
			if err != nil {
				t.Fatal(err)
			}
			if err := receiver.Verify(body, header); (err == nil) != (i < 2) {
				t.Errorf("with key %d: %v", i, err)
			}
			if receiver.Verify(append(bytes.Clone(body), ' '), header) == nil {
				t.Error("a changed body verifies")
			}
		}
	})
}

func TestSlacksModuleAcceptsEachMessage(t *testing.T) {
	eachRequest(t, notify.Settings{Type: "slack"}, func(t *testing.T, _ http.Header, body []byte) {
		var m slack.WebhookMessage
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&m); err != nil {
			t.Fatal(err)
		}
		if n := len(m.Blocks.BlockSet); n < 3 || n > 50 || m.Text == "" || strings.Contains(m.Text, foreign) || !bytes.Contains(body, []byte(foreign)) {
			t.Errorf("it has %d blocks and the text %q", n, m.Text)
		}
		for _, block := range m.Blocks.BlockSet {
			section := block.(*slack.SectionBlock)
			if err := section.Text.Validate(); err != nil || !section.Text.Verbatim || strings.Contains(section.Text.Text, foreign) {
				t.Errorf("%+v: %v", section.Text, err)
			}
			for _, field := range section.Fields {
				if err := field.Validate(); err != nil || field.Type != slack.PlainTextType || utf8.RuneCountInString(field.Text) > 2000 || strings.ContainsAny(field.Text, "<>") {
					t.Errorf("%+v: %v", field, err)
				}
			}
		}
	})
}

func TestTheTeamsModuleAcceptsEachCard(t *testing.T) {
	eachRequest(t, notify.Settings{Type: "teams"}, func(t *testing.T, _ http.Header, body []byte) {
		var m adaptivecard.Message
		if err := json.Unmarshal(body, &m); err != nil {
			t.Fatal(err)
		}
		if err := m.Validate(); err != nil || len(body) > 20_000 || len(m.Attachments) != 1 {
			t.Fatalf("%d bytes: %v", len(body), err)
		}
		for _, element := range m.Attachments[0].Content.Body {
			if strings.Contains(element.Text, foreign) {
				t.Errorf("a %s, which is Markdown, has %q", element.Type, element.Text)
			}
		}
	})
}
