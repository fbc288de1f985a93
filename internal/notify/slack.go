package notify

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

const maxSlackBlocks = 50

// slack posts to an incoming webhook.
type slack struct{ *poster }

func openSlack(s Settings) Channel {
	return slack{&poster{Settings: s, locate: slackAddress, pace: chatPace()}}
}

func validateSlack(s Settings) []trackers.Problem {
	_, err := slackAddress(s)
	return problemsOf(err)
}

func slackAddress(s Settings) (*url.URL, error) {
	u, err := s.webAddress("https://hooks.slack.com/services/…")
	if err == nil && strings.HasPrefix(u.Path, "/triggers/") {
		return nil, badValue{"url", "is a Workflow Builder trigger, which takes other input", "make an incoming webhook in a Slack app"}
	}
	return u, err
}

func (s slack) Send(ctx context.Context, m Message) error {
	return s.post(ctx, http.Header{}, render(m, slackBody))
}

// slackEscape has the only entities that Slack decodes. They disarm mentions and links.
var slackEscape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// slackBody puts others' words only in plain_text, since mrkdwn has no escape for its marks.
func slackBody(t text) ([]byte, bool) {
	section := func(mrkdwn string) object { // Without verbatim, Slack parses a bare @here.
		return object{"type": "section", "text": object{"type": "mrkdwn", "text": mrkdwn, "verbatim": true}}
	}
	blocks := []object{section("*" + t.headline + "*")}
	for _, g := range t.groups {
		if g.heading != "" {
			blocks = append(blocks, section("*"+g.heading+"*"))
		}
		for _, e := range g.entries {
			ours, theirs := e.facts, e.foreign
			for _, l := range e.links {
				if l.url == "" {
					theirs = l.key + " · " + theirs
				} else {
					ours += " · <" + slackEscape(l.url+"|"+l.key) + ">"
				}
			}
			block := section(ours)
			block["fields"] = []object{{"type": "plain_text", "text": slackEscape(theirs), "emoji": false}}
			blocks = append(blocks, block)
		}
	}
	blocks = append(blocks, section(t.next))
	return encode(object{"text": t.headline, "blocks": blocks, "unfurl_links": false, "unfurl_media": false}), len(blocks) <= maxSlackBlocks
}
