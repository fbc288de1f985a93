// Package notify sends messages to Slack, Teams, mail, ntfy and webhooks. It knows nothing of when or why.
//
// A channel's address is a credential. No error of this package has any part of one, or quotes a reply.
package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/trackers"
)

// Timeout bounds a request, and each step of a talk with a mail server.
const Timeout = 15 * time.Second

// Channel is somewhere that messages go. Its errors are of type *Error, and it is safe for concurrent use.
type Channel interface {
	// Send makes one attempt.
	Send(ctx context.Context, m Message) error
	// Check tests what it can without sending, and says what that was.
	Check(ctx context.Context) (tested string, err error)
}

// Message is one event, or a summary of many.
type Message struct {
	// ID is the same on each resend.
	ID   string
	Type model.News
	At   time.Time
	// Items has the event, or the most severe of a summary's. Counts has the number of all, by kind.
	Items  []Item
	Counts map[model.News]int
	// Backlog, on an import, is how many tickets are still to be filed.
	Backlog int
}

// Item is an event in a message.
type Item struct {
	Event model.News
	// Bug is shown with its title if it has one.
	Bug report.Bug
	// Until is the day on which an accepted risk ends.
	Until time.Time
	// Reason and Subject say what needs attention. Such an item has no bug.
	Reason, Subject string
}

// Fault says what a failure to send means for the next attempt.
type Fault int

// The faults.
const (
	// Passing may end by itself.
	Passing Fault = iota
	// Lasting is about the channel, and probably needs a person.
	Lasting
	// Refused is about this message. Others may be accepted.
	Refused
)

// Error is a failure to send or check.
type Error struct {
	Fault          Fault
	Detail, Remedy string
	// RetryAfter is the pause that the service asked for, or zero.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail + "; " + e.Remedy }

const outageRemedy = "check the network and the service"

// Settings are the keys of the config that say how to reach a channel.
type Settings struct {
	Type string          `yaml:"type"`
	URL  trackers.Secret `yaml:"url"`
	// Secret is a webhook's signing key, ntfy's token or the mail server's password.
	Secret    trackers.Secret `yaml:"secret"`
	User      string          `yaml:"user"`
	From      string          `yaml:"from"`
	To        []string        `yaml:"to"`
	StartTLS  *bool           `yaml:"starttls"`
	AllowHTTP bool            `yaml:"allow_http"`

	// CACerts holds PEM certificates to trust beside the system's.
	CACerts string
	// Transport, if set, carries HTTP requests in place of the network.
	Transport http.RoundTripper
}

// Webhook is the type of channel that programs read.
const Webhook = "webhook"

// kind is a type of channel.
type kind struct {
	open func(Settings) Channel
	// keys has those that it takes, of the ones that not every type does.
	keys     []string
	validate func(Settings) []trackers.Problem
}

var kinds = map[string]kind{
	"slack": {openSlack, []string{"allow_http"}, validateSlack},
	"teams": {openTeams, []string{"allow_http"}, validateTeams},
	"ntfy":  {openNtfy, []string{"allow_http", "secret", "user"}, validateNtfy},
	Webhook: {openWebhook, []string{"allow_http", "secret"}, validateWebhook},
	"email": {openEmail, []string{"secret", "user", "from", "to", "starttls"}, validateEmail},
}

// Types lists the types of channel.
func Types() []string { return slices.Sorted(maps.Keys(kinds)) }

// Open returns the channel for settings that are valid. It makes no request.
func Open(s Settings) Channel { return kinds[s.Type].open(s) }

// Validate returns what is wrong with the settings. It passes over an unknown type, and a secret that cannot be read.
func (s Settings) Validate() (problems []trackers.Problem) {
	k, known := kinds[s.Type]
	if !known {
		return nil
	}
	given := map[string]bool{
		"secret": s.Secret != nil, "user": s.User != "", "from": s.From != "", "to": len(s.To) > 0, "starttls": s.StartTLS != nil, "allow_http": s.AllowHTTP,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(k.keys, key) {
			problems = append(problems, trackers.Problem{Key: key, What: "does not go with the type " + s.Type, Remedy: "remove it"})
		}
	}
	if s.URL == nil {
		return append(problems, trackers.Problem{Key: "url", What: "missing", Remedy: "set it to ${NAME}, or name a file with url_file"})
	}
	return append(problems, k.validate(s)...)
}

// badValue is the failure of a secret whose value is unfit. Since a file can change, that may show only at a send.
type badValue struct{ key, what, remedy string }

func (b badValue) Error() string { return fmt.Sprintf("%s %s; %s", b.key, b.what, b.remedy) }

// problemsOf returns those of the errors that are about a value.
func problemsOf(errs ...error) (problems []trackers.Problem) {
	for _, err := range errs {
		if b, ok := errors.AsType[badValue](err); ok {
			problems = append(problems, trackers.Problem{Key: b.key, What: b.what, Remedy: b.remedy})
		}
	}
	return problems
}

// unusable is the Error for a secret that cannot be read, or is unfit.
func unusable(err error) *Error {
	detail, remedy, _ := strings.Cut(err.Error(), "; ")
	return &Error{Fault: Lasting, Detail: detail, Remedy: remedy}
}

// address reads the url, which must have a host and one of the schemes.
func (s Settings) address(example string, schemes ...string) (*url.URL, error) {
	text, err := s.URL()
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" || strings.Contains(text, " ") {
		return nil, badValue{"url", "is not a usable address", "write it like " + example}
	}
	return u, nil
}

// login returns the user and the secret: from their keys, or else from the address.
func (s Settings) login(u *url.URL) (user, secret string, err error) {
	user = u.User.Username()
	secret, _ = u.User.Password()
	if s.User != "" {
		user = s.User
	}
	if s.Secret != nil {
		secret, err = s.Secret()
	}
	if err == nil && user != "" && secret == "" {
		err = badValue{"secret", "missing", "give the user's password, or name a file with secret_file"}
	}
	return user, secret, err
}
