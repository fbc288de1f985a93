package notify

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// maxTeamsBytes leaves a margin, since a card of over about 28 KB is accepted and then never shown.
const maxTeamsBytes = 20_000

// teams posts an Adaptive Card to a workflow.
type teams struct{ *poster }

func openTeams(s Settings) Channel {
	return teams{&poster{Settings: s, locate: teamsAddress, pace: chatPace()}}
}

func validateTeams(s Settings) []trackers.Problem {
	_, err := teamsAddress(s)
	return problemsOf(err)
}

func teamsAddress(s Settings) (*url.URL, error) {
	u, err := s.webAddress("https://….api.powerplatform.com/…")
	if err == nil && strings.HasSuffix(strings.ToLower(u.Hostname()), ".webhook.office.com") {
		return nil, badValue{"url", "is an Office 365 connector, which Microsoft has retired", `make a workflow with the trigger "When a Teams webhook request is received"`}
	}
	return u, err
}

func (t teams) Send(ctx context.Context, m Message) error {
	return t.post(ctx, http.Header{}, render(m, teamsBody))
}

// teamsBody puts others' words only in a TextRun. A TextBlock is Markdown, links included.
func teamsBody(t text) ([]byte, bool) {
	ours := func(words, weight string) object {
		return object{"type": "TextBlock", "text": words, "weight": weight, "wrap": true}
	}
	body := []object{ours(t.headline, "bolder")}
	for _, g := range t.groups {
		if g.heading != "" {
			body = append(body, ours(g.heading, "bolder"))
		}
		for _, e := range g.entries {
			runs := []object{{"type": "TextRun", "text": e.facts + " · " + e.foreign}}
			for _, l := range e.links {
				run := object{"type": "TextRun", "text": l.key}
				if l.url != "" {
					run["selectAction"] = object{"type": "Action.OpenUrl", "url": l.url}
				}
				runs = append(runs, object{"type": "TextRun", "text": " · "}, run)
			}
			body = append(body, object{"type": "RichTextBlock", "inlines": runs})
		}
	}
	card := object{
		"type": "AdaptiveCard", "$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "version": "1.4",
		"body": append(body, ours(t.next, "default")),
	}
	out := encode(object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}}})
	return out, len(out) <= maxTeamsBytes
}
