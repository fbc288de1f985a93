package gitlabsim

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Hook is a project's webhook for issues and comments.
type Hook struct {
	URL string
	// Token is sent as it is. SigningToken, which starts with whsec_, signs each delivery.
	Token, SigningToken string
	// Confidential subscribes to confidential issues and their comments too.
	Confidential bool
	// Transport carries the deliveries. If it is nil, http.DefaultTransport does.
	Transport http.RoundTripper
}

// AddHook adds a webhook. A delivery is made before the call or request that causes it returns, and is not repeated.
func (s *Server) AddHook(path string, hook Hook) {
	defer s.lock()()
	p := s.mustProject(path)
	p.hooks = append(p.hooks, hook)
}

const hookTime = "2006-01-02 15:04:05 UTC"

func (i *issue) hookAttributes() object {
	return object{
		"id": i.id, "iid": i.iid, "project_id": i.project.id, "author_id": i.author.id, "title": i.title, "description": i.description,
		"state": i.state(), "confidential": i.confidential, "created_at": i.created.UTC().Format(hookTime), "updated_at": i.updated.UTC().Format(hookTime),
	}
}

func (s *Server) announceIssue(i *issue, by *user, action string) {
	if len(i.project.hooks) > 0 {
		attributes := i.hookAttributes()
		attributes["action"] = action
		s.announce(i.project, by, "Issue", i.confidential, object{"object_attributes": attributes})
	}
}

func (s *Server) announceNote(i *issue, n note) {
	if len(i.project.hooks) > 0 {
		attributes := object{"id": n.id, "note": n.body, "noteable_type": "Issue", "noteable_id": i.id, "author_id": n.author.id}
		s.announce(i.project, n.author, "Note", i.confidential || n.internal, object{"object_attributes": attributes, "issue": i.hookAttributes(), "project_id": i.project.id})
	}
}

func (s *Server) announce(p *project, by *user, kind string, confidential bool, payload object) {
	payload["object_kind"] = strings.ToLower(kind)
	if confidential {
		kind = "Confidential " + kind
	}
	payload["event_type"] = strings.ReplaceAll(strings.ToLower(kind), " ", "_")
	payload["user"], payload["project"] = by.wire(), object{"id": p.id, "path_with_namespace": p.path}
	body, _ := json.Marshal(payload) // strings and numbers only
	for _, hook := range p.hooks {
		if hook.Confidential || !confidential {
			id := fmt.Sprintf("00000000-0000-4000-8000-%012d", next(&s.last.delivery))
			s.outbox = append(s.outbox, func() { hook.deliver(id, kind+" Hook", body) })
		}
	}
}

func (h Hook) deliver(id, event string, body []byte) {
	req, err := http.NewRequest(http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Gitlab-Event", event)
	if h.Token != "" {
		req.Header.Set("X-Gitlab-Token", h.Token)
	}
	if h.SigningToken != "" {
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(h.SigningToken, "whsec_"))
		mac, now := hmac.New(sha256.New, key), strconv.FormatInt(time.Now().Unix(), 10)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		req.Header.Set("Webhook-Id", id)
		req.Header.Set("Webhook-Timestamp", now)
		req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	if reply, err := (&http.Client{Transport: h.Transport}).Do(req); err == nil {
		_ = reply.Body.Close()
	}
}
