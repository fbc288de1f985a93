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

func (h *webhook) announce(n notice) {
	if h.deliver != nil && (!n.issue.pull || n.comment != nil) {
		h.pending = append(h.pending, n)
	}
}

// announceEvent announces an entry of a timeline. A transfer is left to Move, since it names the old issue.
func (h *webhook) announceEvent(e *event) {
	switch e.name {
	case "transferred":
	case "renamed":
		h.announce(notice{action: "edited", issue: e.issue, sender: e.actor})
	default:
		h.announce(notice{action: e.name, issue: e.issue, sender: e.actor, details: e.details})
	}
}

// flush ends a write with its deliveries.
func (h *webhook) flush(s *Server) {
	for _, n := range h.pending {
		h.deliver(h.delivery(s, n))
	}
	h.pending = nil
}

func (h *webhook) delivery(s *Server, n notice) sandbox.Delivery {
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
	if s.opts.FormDeliveries {
		body = []byte(url.Values{"payload": {string(body)}}.Encode())
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	h.sent++
	header.Set("X-GitHub-Event", event)
	header.Set("X-GitHub-Delivery", fmt.Sprintf("00000000-0000-4000-8000-%012x", h.sent))
	if h.secret != "" {
		header.Set("X-Hub-Signature-256", sandbox.HubSignature(h.secret, body))
	}
	return sandbox.Delivery{Header: header, Body: body}
}
