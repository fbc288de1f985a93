package giteaserver

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Admin is the site's administrator, whose token has every scope.
const Admin = "siteadmin"

type object = map[string]any

// Token returns an account's token, which has only the scopes that the adapter
// needs. The account is made on first use, and can write to every place; sandbox.Visitor can only read them.
func (s *Server) Token(account string) string {
	if account == Admin {
		return s.admin
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens[account] == "" {
		s.Call(Admin, http.MethodPost, "/admin/users", object{
			"username": account, "password": password(account), "email": account + "@example.invalid", "must_change_password": false,
		}, nil)
		s.tokens[account] = s.newToken(account, "write:issue", "read:repository", "read:user", "read:organization")
		for _, team := range s.teams {
			s.addWriter(team, account)
		}
		if account == sandbox.Visitor {
			for _, place := range s.places {
				s.admitVisitor(place)
			}
		}
	}
	return s.tokens[account]
}

// ScopedToken returns another token for an account, with only these scopes.
func (s *Server) ScopedToken(account string, scopes ...string) string {
	s.Token(account)
	return s.newToken(account, scopes...)
}

func password(account string) string { return "sandbox-password-" + account }

func (s *Server) newToken(account string, scopes ...string) string {
	var token struct{ SHA1 string }
	basic := "Basic " + base64.StdEncoding.EncodeToString([]byte(account+":"+password(account)))
	s.send(basic, http.MethodPost, "/users/"+account+"/tokens", object{"name": strings.Join(scopes, " "), "scopes": scopes}, &token)
	return token.SHA1
}

// AddPlace makes a private repository, and its organisation if that is new.
func (s *Server) AddPlace(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	owner, repository, _ := strings.Cut(name, "/")
	if s.teams[owner] == 0 {
		var team struct{ ID int64 }
		s.Call(Admin, http.MethodPost, "/orgs", object{"username": owner}, nil)
		s.Call(Admin, http.MethodPost, "/orgs/"+owner+"/teams", object{
			"name": "writers", "permission": "write", "includes_all_repositories": true,
			"units_map": object{"repo.code": "write", "repo.issues": "write"},
		}, &team)
		s.teams[owner] = team.ID
		for account := range s.tokens {
			s.addWriter(team.ID, account)
		}
	}
	s.Call(Admin, http.MethodPost, "/orgs/"+owner+"/repos", object{"name": repository, "private": true}, nil)
	s.places = append(s.places, name)
	if s.tokens[sandbox.Visitor] != "" {
		s.admitVisitor(name)
	}
}

// admitVisitor first asks for the repository's present name, because a write does not follow a rename.
func (s *Server) admitVisitor(place string) {
	var repository struct {
		Name string `json:"full_name"`
	}
	s.Call(Admin, http.MethodGet, "/repos/"+place, nil, &repository)
	s.Call(Admin, http.MethodPut, "/repos/"+repository.Name+"/collaborators/"+sandbox.Visitor, object{"permission": "read"}, nil)
}

func (s *Server) addWriter(team int64, account string) {
	if account != sandbox.Visitor {
		s.addToTeam(team, account)
	}
}

// SetGroup implements sandbox.Desk. The team can read the owner's issues. Gitea shows a team's members only
// to each other and to owners, so sandbox.Bot is made an owner of the organisation.
func (s *Server) SetGroup(place, name string, members ...string) string {
	owner, _, _ := strings.Cut(place, "/")
	type team struct {
		ID   int64
		Name string
	}
	s.Token(sandbox.Bot)
	for _, old := range allPages[team](s, "/orgs/"+owner+"/teams?") {
		switch old.Name {
		case "Owners":
			s.addToTeam(old.ID, sandbox.Bot)
		case name:
			s.Call(Admin, http.MethodDelete, fmt.Sprintf("/teams/%d", old.ID), nil, nil)
		}
	}
	var made team
	s.Call(Admin, http.MethodPost, "/orgs/"+owner+"/teams", object{
		"name": name, "permission": "read", "includes_all_repositories": true, "units_map": object{"repo.issues": "read"},
	}, &made)
	for _, account := range members {
		s.Token(account)
		s.addToTeam(made.ID, account)
	}
	return "@" + owner + "/" + name
}

func (s *Server) addToTeam(team int64, account string) {
	s.Call(Admin, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team, account), nil, nil)
}

// Call sends an API request as an account. The path starts after /api/v1. The body is in, and the
// reply is decoded into out; either may be nil.
func (s *Server) Call(account, method, path string, in, out any) {
	s.send("token "+s.Token(account), method, path, in, out)
}

func (s *Server) send(authorization, method, path string, in, out any) {
	check := func(err error) {
		if err != nil {
			panic(fmt.Sprintf("gitea: %s %s: %v", method, path, err))
		}
	}
	var body bytes.Buffer
	if in != nil {
		check(json.NewEncoder(&body).Encode(in))
	}
	req, err := http.NewRequest(method, s.URL+"/api/v1"+path, &body)
	check(err)
	req.Header.Set("Authorization", authorization)
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.client.Do(req)
	check(err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	check(err)
	if resp.StatusCode >= http.StatusMultipleChoices {
		check(fmt.Errorf("%s: %s", resp.Status, reply))
	}
	if out != nil {
		check(json.Unmarshal(reply, out))
	}
}
