package githubsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// webhook is subscribed to the events issues and issue_comment, in all repositories.
type webhook struct {
	secret  string
	deliver func(sandbox.Delivery)
	form    bool
	sent    int
	// pending is sent once the write is complete, since a payload has the issue as it is then.
	pending []notice
}

type notice struct {
	action string
	issue  *issue
	sender *account
	// comment is set for an issue_comment.
	comment *comment
	details object
}

// SetWebhook implements sandbox.Webhook, with the content type JSON.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	defer s.lock()()
	s.hook = webhook{secret: secret, deliver: deliver}
}

// DeliverForms changes the webhook's content type to a form, which GitHub's settings page offers first.
func (s *Server) DeliverForms() {
	defer s.lock()()
	s.hook.form = true
}

func (s *Server) announce(n notice) {
	if s.hook.deliver != nil && (!n.issue.pull || n.comment != nil) {
		s.hook.pending = append(s.hook.pending, n)
	}
}

// announceEvent announces an entry of a timeline. A transfer is left to Move, since it names the old issue.
func (s *Server) announceEvent(e *event) {
	switch e.name {
	case "transferred":
	case "renamed":
		s.announce(notice{action: "edited", issue: e.issue, sender: e.actor})
	default:
		s.announce(notice{action: e.name, issue: e.issue, sender: e.actor, details: e.details})
	}
}

// unlock ends a write with its deliveries.
func (s *Server) unlock() {
	defer s.mu.Unlock()
	for _, n := range s.hook.pending {
		s.hook.deliver(s.delivery(n))
	}
	s.hook.pending = nil
}

func (s *Server) delivery(n notice) sandbox.Delivery {
	c := &call{Server: s, req: &http.Request{}, api: "https://api.github.example"}
	event, payload := "issues", object{}
	maps.Copy(payload, n.details)
	payload["action"], payload["sender"] = n.action, c.userJSON(n.sender)
	payload["issue"], payload["repository"] = c.issueJSON(n.issue.revision), c.repoJSON(n.issue.repo)
	if n.comment != nil {
		event, payload["comment"] = "issue_comment", c.commentJSON(n.comment)
	}
	if moved := n.issue.movedTo; moved != nil {
		payload["changes"] = object{"new_issue": c.issueJSON(moved.revision), "new_repository": c.repoJSON(moved.repo)}
	}
	body, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if s.hook.form {
		body = []byte(url.Values{"payload": {string(body)}}.Encode())
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	s.hook.sent++
	header.Set("X-GitHub-Event", event)
	header.Set("X-GitHub-Delivery", fmt.Sprintf("00000000-0000-4000-8000-%012x", s.hook.sent))
	if s.hook.secret != "" {
		header.Set("X-Hub-Signature-256", sandbox.HubSignature(s.hook.secret, body))
	}
	return sandbox.Delivery{Header: header, Body: body}
}
