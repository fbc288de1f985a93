package azuresim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// SetWebhook implements sandbox.Webhook, with a service hook for every event of a work item. The secret is its Basic password.
func (s *Server) SetWebhook(secret string, deliver func(sandbox.Delivery)) {
	defer s.lock()()
	s.hookPassword, s.deliver = secret, deliver
}

func (s *Server) announce(event string, i *item) {
	if s.deliver == nil {
		return
	}
	resource := s.showItem(i)
	for name, value := range i.fields { // In version 1.0 of a resource, people are strings.
		if a, ok := value.(*account); ok {
			resource["fields"].(object)[name] = a.name + " <" + s.login(a) + ">"
		}
	}
	if event == "workitem.updated" {
		revision := resource
		resource = s.showUpdate(i, len(i.updates)-1)
		resource["revision"] = revision
		if s.opts.HookItemInID {
			resource["id"] = i.id
			delete(resource, "workItemId")
		}
	}
	body, _ := json.Marshal(object{
		"id": guid(fmt.Sprint(event, i.id, i.rev)), "eventType": event, "publisherId": "tfs", "createdDate": stamp(time.Now()),
		"message": object{"text": i.text(fieldTitle)}, "resource": resource, "resourceVersion": "1.0",
		"resourceContainers": object{"project": object{"id": i.project().id}},
	})
	s.deliver(sandbox.Delivery{Body: body, Header: http.Header{
		"Content-Type":  {"application/json; charset=utf-8"},
		"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte("azure:"+s.hookPassword))},
	}})
}
