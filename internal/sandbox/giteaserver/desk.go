package giteaserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

var _ sandbox.Desk = (*Server)(nil)

// Gitea has no reason for a close, so people give it as a label.
const (
	wontFix   = "wontfix"
	duplicate = "duplicate"
)

func repositoryPath(key string) string {
	place, _, _ := strings.Cut(key, "#")
	return "/repos/" + place
}

func issuePath(key string) string { return "/repos/" + strings.Replace(key, "#", "/issues/", 1) }

func (s *Server) issue(key string) issue {
	var found issue
	s.Call(Admin, http.MethodGet, issuePath(key), nil, &found)
	return found
}

// Mentions implements sandbox.Desk. It reads the text, since Gitea's API does not say whom a comment mentions.
func (s *Server) Mentions(key, commentID string) []string {
	return sandbox.MarkdownMentions(s.Ticket(key).Comment(commentID).Body)
}

// File opens an issue.
func (s *Server) File(actor, place, title, body string) string {
	var filed issue
	s.Call(actor, http.MethodPost, "/repos/"+place+"/issues", object{"title": title, "body": body}, &filed)
	return filed.key()
}

// Close first puts on the label wontfix or duplicate, or takes both off for a fix.
func (s *Server) Close(actor, key string, how sandbox.Closure) {
	if s.issue(key).State == "closed" {
		return
	}
	switch how {
	case sandbox.NotPlanned:
		s.AddLabel(actor, key, wontFix)
	case sandbox.Duplicate:
		s.AddLabel(actor, key, duplicate)
	default:
		s.removeLabels(actor, key, wontFix, duplicate)
	}
	s.Call(actor, http.MethodPatch, issuePath(key), object{"state": "closed"}, nil)
}

// Reopen leaves the labels as they are, as Gitea's button does.
func (s *Server) Reopen(actor, key string) {
	s.Call(actor, http.MethodPatch, issuePath(key), object{"state": "open"}, nil)
}

// Comment posts a paragraph per line.
func (s *Server) Comment(actor, key, text string) string {
	var posted timelineEntry
	s.Call(actor, http.MethodPost, issuePath(key)+"/comments", paragraphs(text), &posted)
	return strconv.FormatInt(posted.ID, 10)
}

// EditComment replaces a comment's text.
func (s *Server) EditComment(actor, key, commentID, text string) {
	s.Call(actor, http.MethodPatch, repositoryPath(key)+"/issues/comments/"+commentID, paragraphs(text), nil)
}

func paragraphs(text string) object { return object{"body": strings.ReplaceAll(text, "\n", "\n\n")} }

// SetTitle renames an issue.
func (s *Server) SetTitle(actor, key, title string) {
	s.Call(actor, http.MethodPatch, issuePath(key), object{"title": title}, nil)
}

// AppendBody saves the text with CRLF line ends, as a browser does.
func (s *Server) AppendBody(actor, key, text string) {
	body := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(s.issue(key).Body + "\n\n" + text)
	s.Call(actor, http.MethodPatch, issuePath(key), object{"body": body}, nil)
}

// AddLabel makes the label if the repository lacks it.
func (s *Server) AddLabel(actor, key, name string) {
	labels := allPages[label](s, repositoryPath(key)+"/labels?")
	var chosen label
	if i := slices.IndexFunc(labels, func(l label) bool { return l.Name == name }); i >= 0 {
		chosen = labels[i]
	} else {
		s.Call(actor, http.MethodPost, repositoryPath(key)+"/labels", object{"name": name, "color": "#cccccc"}, &chosen)
	}
	s.Call(actor, http.MethodPost, issuePath(key)+"/labels", object{"labels": []int64{chosen.ID}}, nil)
}

// RemoveLabel does nothing if the label is not on.
func (s *Server) RemoveLabel(actor, key, name string) { s.removeLabels(actor, key, name) }

func (s *Server) removeLabels(actor, key string, names ...string) {
	for _, l := range s.issue(key).Labels {
		if slices.Contains(names, l.Name) {
			s.Call(actor, http.MethodDelete, fmt.Sprintf("%s/labels/%d", issuePath(key), l.ID), nil, nil)
		}
	}
}

// Clone files a copy by hand, since Gitea has no such button.
func (s *Server) Clone(actor, key string) string {
	original := s.issue(key)
	ids := []int64{}
	for _, l := range original.Labels {
		ids = append(ids, l.ID)
	}
	var copied issue
	s.Call(actor, http.MethodPost, repositoryPath(key)+"/issues", object{"title": original.Title, "body": original.Body, "labels": ids}, &copied)
	return copied.key()
}

// Move panics, because Gitea cannot move an issue.
func (s *Server) Move(_, key, place string) string {
	panic("gitea: cannot move " + key + " to " + place)
}

// Delete removes an issue, as Admin.
func (s *Server) Delete(key string) { s.Call(Admin, http.MethodDelete, issuePath(key), nil, nil) }
