package gitlabsim

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const hookTime = "2006-01-02 15:04:05 UTC"

// SetWebhook implements sandbox.Webhook, for all projects, and for confidential issues and comments too.
// A secret that starts with whsec_ is a signing token. Any other is a secret token, which is sent as it is.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	defer s.lock()()
	s.hookSecret, s.deliver = secret, deliver
}

func (i *issue) hookAttributes() object {
	return object{
		"id": i.id, "iid": i.iid, "project_id": i.project.id, "author_id": i.author.id, "title": i.title, "description": i.description,
		"state": i.state(), "confidential": i.confidential, "created_at": i.created.UTC().Format(hookTime), "updated_at": i.updated.UTC().Format(hookTime),
	}
}

func (s *Server) announceIssue(i *issue, by *user, action string) {
	if s.deliver != nil {
		attributes := i.hookAttributes()
		attributes["action"] = action
		s.announce(i.project, by, "Issue", i.confidential, object{"object_attributes": attributes})
	}
}

func (s *Server) announceNote(i *issue, n note) {
	if s.deliver != nil {
		attributes := object{"id": n.id, "note": n.body, "noteable_type": "Issue", "noteable_id": i.id, "author_id": n.author.id} //nolint:misspell // GitLab's spelling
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
	header := http.Header{"Content-Type": {"application/json"}, "X-Gitlab-Event": {kind + " Hook"}}
	if encoded, signs := strings.CutPrefix(s.hookSecret, "whsec_"); signs {
		key, _ := base64.StdEncoding.DecodeString(encoded)
		id, now := fmt.Sprintf("00000000-0000-4000-8000-%012d", next(&s.last.delivery)), strconv.FormatInt(time.Now().Unix(), 10)
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		header.Set("Webhook-Id", id)
		header.Set("Webhook-Timestamp", now)
		header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	} else {
		header.Set("X-Gitlab-Token", s.hookSecret)
	}
	s.deliver(sandbox.Delivery{Header: header, Body: body})
}
