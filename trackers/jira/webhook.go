package jira

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var commentAddress = regexp.MustCompile(`/issue/([0-9]{1,18})/comment/[0-9]+$`)

// delivery is what a webhook sends about a ticket or a comment.
type delivery struct {
	WebhookEvent string
	Issue        struct{ ID string }
	// User is only in the events of a ticket.
	User    user
	Comment struct {
		Self                 string
		Author, UpdateAuthor user
	}
}

// ReadDelivery implements [trackers.Webhooks]. Cloud and Data Center sign alike.
func (*tracker) ReadDelivery(secret string, header http.Header, body []byte) (hints []trackers.Hint, genuine bool) {
	if !rest.Signed(secret, header.Get("X-Hub-Signature"), body) {
		return nil, false
	}
	var d delivery
	if trackers.Decode(body, &d) != nil || d.ticketID() == "" {
		return nil, true
	}
	return []trackers.Hint{{ID: d.ticketID(), Actor: d.actor()}}, true
}

// ticketID falls back on the comment's own address, since Data Center may send a comment without its ticket.
func (d *delivery) ticketID() string {
	if match := commentAddress.FindStringSubmatch(d.Comment.Self); match != nil {
		return cmp.Or(d.Issue.ID, match[1])
	}
	return d.Issue.ID
}

// actor is empty for a deleted comment, whose delivery names only those who wrote it.
func (d *delivery) actor() trackers.Actor {
	switch d.WebhookEvent {
	case "comment_created":
		return d.Comment.Author.actor()
	case "comment_updated":
		return d.Comment.UpdateAuthor.actor()
	}
	return d.User.actor()
}
