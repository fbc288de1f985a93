package jirasim

import (
	"net/http"
	"strconv"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// webhook is an administrator's, for the events of all issues and their comments.
type webhook struct {
	server  *Server
	secret  string
	deliver func(sandbox.Delivery)
	sent    int
}

// announceWrite announces what an issue's newest version has that the one before it lacks.
func (h *webhook) announceWrite(actor string, is *issue, before *version) {
	if len(is.history) > len(before.history) {
		h.announce("jira:issue_updated", actor, is, nil)
	}
	for i, m := range is.comments {
		if i >= len(before.comments) {
			h.announce("comment_created", actor, is, &m)
		} else if !m.updated.Equal(before.comments[i].updated) {
			h.announce("comment_updated", actor, is, &m)
		}
	}
}

// announce delivers an event. That of a comment has no user, and only a few of the issue's fields.
func (h *webhook) announce(event, actor string, is *issue, m *comment) {
	if h.deliver == nil {
		return
	}
	s := h.server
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
	if h.sent++; !s.opt.DataCenter {
		header.Set("X-Atlassian-Webhook-Identifier", strconv.Itoa(h.sent))
		header.Set("X-Atlassian-Webhook-Flow", "Primary")
	}
	if h.secret != "" {
		header.Set("X-Hub-Signature", sandbox.HubSignature(h.secret, body))
	}
	h.deliver(sandbox.Delivery{Header: header, Body: body})
}
