package jirasim

import (
	"net/http"
	"strconv"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// webhook is an administrator's, for the events of all issues and their comments.
type webhook struct {
	secret  string
	deliver func(sandbox.Delivery)
	sent    int
}

// SetWebhook implements sandbox.Webhook.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hook = webhook{secret: secret, deliver: deliver}
}

// announceWrite announces what an issue's newest version has that the one before it lacks.
func (s *Server) announceWrite(actor string, is *issue, before *version) {
	if len(is.history) > len(before.history) {
		s.announce("jira:issue_updated", actor, is, nil)
	}
	for i, m := range is.comments {
		if i >= len(before.comments) {
			s.announce("comment_created", actor, is, &m)
		} else if !m.updated.Equal(before.comments[i].updated) {
			s.announce("comment_updated", actor, is, &m)
		}
	}
}

// announce delivers an event. That of a comment has no user, and only a few of the issue's fields.
func (s *Server) announce(event, actor string, is *issue, m *comment) {
	if s.hook.deliver == nil {
		return
	}
	c := &call{Server: s, root: s.site() + "/rest/api/2"}
	payload := object{"timestamp": s.now().UnixMilli(), "webhookEvent": event}
	if m != nil {
		payload["comment"] = commentJSON(c, is, *m, false)
		payload["issue"] = c.issueJSON(is, is.version, view{fields: []string{"summary", "issuetype", "project", "assignee", "priority", "status"}})
	} else {
		payload["user"], payload["issue"] = c.user(actor), c.issueJSON(is, is.version, view{fields: []string{"*navigable"}})
	}
	if event == "jira:issue_updated" {
		change := c.entryJSON(is.history[len(is.history)-1])
		payload["changelog"] = object{"id": change["id"], "items": change["items"]}
	}
	body, header := encode(payload), http.Header{"Content-Type": {"application/json; charset=UTF-8"}}
	if s.hook.sent++; !s.opt.DataCenter {
		header.Set("X-Atlassian-Webhook-Identifier", strconv.Itoa(s.hook.sent))
		header.Set("X-Atlassian-Webhook-Flow", "Primary")
	}
	if s.hook.secret != "" {
		header.Set("X-Hub-Signature", sandbox.HubSignature(s.hook.secret, body))
	}
	s.hook.deliver(sandbox.Delivery{Header: header, Body: body})
}
