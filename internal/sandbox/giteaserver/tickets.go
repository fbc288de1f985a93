package giteaserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

type user struct{ Login string }

type label struct {
	ID   int64
	Name string
}

type issue struct {
	ID, Number         int64
	Title, Body, State string
	User, Assignee     user
	Labels             []label
	URL                string    `json:"html_url"`
	Created            time.Time `json:"created_at"`
	Due                time.Time `json:"due_date"`
	Repository         struct {
		Name string `json:"full_name"`
	}
}

func (i issue) key() string { return fmt.Sprintf("%s#%d", i.Repository.Name, i.Number) }

// timelineEntry is a comment, or anything else on an issue's timeline.
type timelineEntry struct {
	ID             int64
	Type, Body     string
	User, Assignee user
	Label          label
	Title          string    `json:"new_title"`
	Unassigned     bool      `json:"removed_assignee"`
	Created        time.Time `json:"created_at"`
}

// allPages reads every page of a list. The path ends in ? or &.
func allPages[T any](s *Server, path string) []T {
	const pageSize = 50
	var items []T
	for number := 1; ; number++ {
		var page []T
		s.Call(Admin, http.MethodGet, fmt.Sprintf("%slimit=%d&page=%d", path, pageSize, number), nil, &page)
		items = append(items, page...)
		if len(page) < pageSize {
			return items
		}
	}
}

// Tickets returns the issues of every repository that AddPlace made. It costs one request per issue.
func (s *Server) Tickets() []sandbox.Ticket {
	s.mu.Lock()
	places := slices.Clone(s.places)
	s.mu.Unlock()
	var issues []issue
	for _, place := range places {
		issues = append(issues, allPages[issue](s, "/repos/"+place+"/issues?state=all&type=issues&")...)
	}
	slices.SortFunc(issues, func(a, b issue) int { return cmp.Compare(a.ID, b.ID) })
	tickets := make([]sandbox.Ticket, len(issues))
	for i, found := range issues {
		tickets[i] = s.ticket(found)
	}
	return tickets
}

// Ticket returns one issue. Its Changes lack edits of the body, of which
// Gitea's API keeps no record.
func (s *Server) Ticket(key string) sandbox.Ticket { return s.ticket(s.issue(key)) }

func (s *Server) ticket(i issue) sandbox.Ticket {
	t := sandbox.Ticket{
		Key: i.key(), Place: i.Repository.Name, URL: i.URL, Author: i.User.Login, Title: i.Title, Body: i.Body,
		Assignee: i.Assignee.Login, Status: i.State, Created: i.Created,
	}
	if !i.Due.IsZero() {
		t.Due = i.Due.UTC().Format(time.DateOnly)
	}
	for _, l := range i.Labels {
		t.Labels = append(t.Labels, l.Name)
	}
	if i.State == "closed" {
		t.Closed = closure(t.Labels)
	}
	labels := map[string]bool{}
	for _, e := range allPages[timelineEntry](s, issuePath(t.Key)+"/timeline?") {
		change := sandbox.Change{Actor: e.User.Login, At: e.Created}
		switch e.Type {
		case "comment":
			t.Comments = append(t.Comments, sandbox.Comment{ID: strconv.FormatInt(e.ID, 10), Author: e.User.Login, Body: e.Body, Created: e.Created})
		case "close":
			change.Field, change.Value = "state", string(closure(slices.Collect(maps.Keys(labels))))
		case "reopen":
			change.Field, change.Value = "state", "open"
		case "change_title":
			change.Field, change.Value = "title", e.Title
		case "added_deadline", "modified_deadline":
			change.Field = "due"
			change.Value, _, _ = strings.Cut(e.Body, "|") // new|old
		case "removed_deadline":
			change.Field = "due"
		case "assignees":
			change.Field = "assignee"
			if !e.Unassigned {
				change.Value = e.Assignee.Login
			}
		case "label":
			change.Field, change.Value = "label-", e.Label.Name
			delete(labels, e.Label.Name)
			if e.Body == "1" {
				change.Field, labels[e.Label.Name] = "label+", true
			}
		}
		if change.Field != "" {
			t.Changes = append(t.Changes, change)
		}
	}
	return t
}

func closure(labels []string) sandbox.Closure {
	switch {
	case slices.Contains(labels, duplicate):
		return sandbox.Duplicate
	case slices.Contains(labels, wontFix):
		return sandbox.NotPlanned
	}
	return sandbox.Fixed
}
