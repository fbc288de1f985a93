package giteaserver

import "net/http"

// AddWebhook has Gitea deliver the events of a repository's issues and their comments to a loopback address.
// The content type is json or form.
func (s *Server) AddWebhook(place, url, secret, contentType string) {
	s.Call(Admin, http.MethodPost, "/repos/"+place+"/hooks", object{
		"type": "gitea", "active": true, "events": []string{"issues", "issue_comment"},
		"config": object{"url": url, "secret": secret, "content_type": contentType},
	}, nil)
}
