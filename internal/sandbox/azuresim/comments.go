package azuresim

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

type comment struct {
	id, version       int
	by                *account
	text              string
	markdown          bool
	created, modified time.Time
}

// stored returns a comment's text as the service keeps it.
func (s *Server) stored(text string, markdown bool) string {
	if markdown {
		return htmlComment.ReplaceAllString(text, "")
	}
	return rewriter{s.opts.Rewrite, s.root()}.sanitise(text, !s.opts.NoAutoLinks)
}

func (s *Server) addComment(i *item, by *account, text string, markdown bool) *comment {
	s.commentIDs++
	now := time.Now()
	m := &comment{id: s.commentIDs, version: 1, by: by, text: s.stored(text, markdown), markdown: markdown, created: now, modified: now}
	i.comments = append(i.comments, m)
	fields := i.next()
	fields[fieldHistory], fields[fieldCommentCount] = m.text, len(i.comments)
	s.save(i, by, fields)
	s.announce("workitem.commented", i)
	return m
}

func (s *Server) showComment(c *call, i *item, m *comment) object {
	shown := object{
		"workItemId": i.id, "version": m.version, "text": m.text, "renderedText": "",
		"createdBy": s.wire(m.by), "createdDate": stamp(m.created), "modifiedBy": s.wire(m.by), "modifiedDate": stamp(m.modified),
	}
	if s.opts.CommentIDAsInExamples {
		shown["commentId"] = m.id
	} else {
		shown["id"] = m.id
	}
	if c.version >= "7.1" {
		shown["format"] = map[bool]string{false: "html", true: "markdown"}[m.markdown]
	}
	return shown
}

func (s *Server) postComment(c *call) (any, *failure) {
	i, failed := s.visibleItem(c, c.values["workItemId"])
	if failed != nil {
		return nil, failed
	}
	var posted struct{ Text string }
	if failed := c.body("application/json", &posted); failed != nil {
		return nil, failed
	}
	if strings.TrimSpace(posted.Text) == "" {
		return nil, fail(http.StatusBadRequest, "ArgumentException", "The comment has no text.")
	}
	markdown := c.version >= "7.1" && strings.EqualFold(c.URL.Query().Get("format"), "markdown")
	return s.showComment(c, i, s.addComment(i, c.user, posted.Text, markdown)), nil
}

func (s *Server) getComments(c *call) (any, *failure) {
	i, failed := s.visibleItem(c, c.values["workItemId"])
	if failed != nil {
		return nil, failed
	}
	all := make([]*comment, len(i.comments))
	for n, m := range i.comments {
		if c.URL.Query().Get("order") != "asc" {
			n = len(all) - 1 - n
		}
		all[n] = m
	}
	part, next := page(s, c, all)
	shown := make([]object, len(part))
	for n, m := range part {
		shown[n] = s.showComment(c, i, m)
	}
	reply := object{"totalCount": len(all), "count": len(shown), "comments": shown}
	if next > 0 {
		reply["continuationToken"] = strconv.Itoa(next)
		reply["nextPage"] = s.origin + c.URL.EscapedPath() + "?continuationToken=" + strconv.Itoa(next)
	}
	return reply, nil
}
