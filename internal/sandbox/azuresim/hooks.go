package azuresim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// subscription is a service hook of the kind Web Hooks, for every event of a work item.
type subscription struct {
	client            *http.Client
	address, password string
	failures          int
}

type delivery struct {
	to   *subscription
	body []byte
}

// Subscribe has each later event delivered to an address, with a password in Basic authentication.
// A delivery is made before the call that caused it returns.
func (s *Server) Subscribe(client *http.Client, address, password string) {
	defer s.lock()()
	s.hooks = append(s.hooks, &subscription{client: client, address: address, password: password})
}

func (s *Server) announce(event string, i *item) {
	if len(s.hooks) == 0 {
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
	for _, hook := range s.hooks {
		if s.opts.HookFailures == 0 || hook.failures < s.opts.HookFailures {
			s.outbox = append(s.outbox, delivery{hook, body})
		}
	}
}

func (s *Server) deliver(d delivery) {
	request, err := http.NewRequest(http.MethodPost, d.to.address, bytes.NewReader(d.body))
	if err != nil {
		panic("azuresim: " + err.Error())
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.SetBasicAuth("azure", d.to.password)
	reply, err := d.to.client.Do(request)
	if err == nil {
		_ = reply.Body.Close()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if d.to.failures++; err == nil && reply.StatusCode < http.StatusMultipleChoices {
		d.to.failures = 0
	}
}
