package notify

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// ntfy takes a longer message for an attachment, and refuses a longer body.
const (
	maxNtfyMessage = 4095
	maxNtfyBody    = 8000
)

var ntfyTopic = regexp.MustCompile(`^[-_A-Za-z0-9]{1,64}$`)

// ntfy publishes to a topic.
type ntfy struct{ *poster }

func openNtfy(s Settings) Channel { return ntfy{&poster{Settings: s, locate: ntfyAddress}} }

func validateNtfy(s Settings) []trackers.Problem {
	u, err := ntfyAddress(s)
	if err == nil {
		_, _, err = s.login(u)
	}
	return problemsOf(err)
}

func ntfyAddress(s Settings) (*url.URL, error) {
	const example = "https://ntfy.example/TOPIC"
	u, err := s.webAddress(example)
	if err == nil && !ntfyTopic.MatchString(path.Base(u.Path)) {
		return nil, badValue{"url", "does not end in a topic of up to 64 letters, digits, - and _", "write it like " + example}
	}
	return u, err
}

// Send posts to the server's root. Posted to the topic, the JSON would be the message's text.
func (n ntfy) Send(ctx context.Context, m Message) error {
	u, err := ntfyAddress(n.Settings)
	if err != nil {
		return unusable(err)
	}
	user, secret, err := n.login(u)
	if err != nil {
		return unusable(err)
	}
	header := http.Header{}
	if user != "" {
		u.User = url.UserPassword(user, secret)
	} else if secret != "" {
		header.Set("Authorization", "Bearer "+secret)
	}
	fields := object{"topic": path.Base(u.Path)}
	u.Path = path.Dir(path.Clean(u.Path))
	if m.Type != model.NewsDigest && slices.ContainsFunc(m.Items, func(i Item) bool { return i.Bug.Severity == model.Critical.String() && i.Event != model.NewsFixed }) {
		fields["priority"] = 4
	}
	if slices.Contains(model.NewsEvents, m.Type) {
		if links := describe(m.Items[0]).links; len(links) > 0 && links[0].url != "" {
			fields["click"] = links[0].url
		}
	}
	return n.postTo(ctx, u, header, render(m, func(t text) ([]byte, bool) {
		fields["title"], fields["message"] = t.subject(), t.plain()
		body := encode(fields)
		return body, len(t.plain()) <= maxNtfyMessage && len(body) <= maxNtfyBody
	}))
}
