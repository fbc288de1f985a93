package jirasim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"
)

type comment struct {
	commentInput
	id, author, editor string
	created, updated   time.Time
}

type commentInput struct {
	Body       json.RawMessage   `json:"body"`
	Properties []property        `json:"properties"`
	Visibility map[string]string `json:"visibility"`
}

func (s *Server) addComment(author string, v *version, in commentInput) comment {
	at := s.now()
	added := comment{in, s.nextSerial(), author, author, at, at}
	if s.opt.LateCommentStamps {
		added.updated = at.Add(5 * time.Millisecond)
	}
	v.comments = append(v.comments, added)
	return added
}

func (f *form) acceptComment(raw json.RawMessage) comment {
	var in commentInput
	if json.Unmarshal(raw, &in) != nil || isNull(in.Body) {
		f.reject("comment", "Comment body can not be empty!")
		return comment{}
	}
	in.Body = f.acceptText("comment", in.Body)
	for _, p := range in.Properties {
		f.checkProperty(p)
	}
	if kind := in.Visibility["type"]; len(in.Visibility) > 0 && (kind != "role" && kind != "group" || len(in.Visibility) < 2) {
		f.reject("commentLevel", "The visibility needs a role or a group.")
	}
	if !f.refusal().failed() && strings.TrimSpace(plainText(in.Body)) == "" {
		f.reject("comment", "Comment body can not be empty!")
	}
	return f.addComment(f.caller, f.v, in)
}

// takeComments removes the comments from the body of an edit or a transition. It adds them to the
// issue only if keep is set: Jira silently drops the comment of a transition that has no screen.
func (f *form) takeComments(in update, keep bool) {
	for _, operation := range in.Update["comment"] {
		if keep && !f.v.project.permits("ADD_COMMENTS") {
			f.reject("comment", notOnScreen, "comment")
		} else if keep {
			f.acceptComment(operation["add"])
		}
	}
	delete(in.Update, "comment")
}

func postComment(c *call, is *issue) reply {
	if !c.opt.DataCenter && len(is.comments) >= 5000 {
		return c.fail(http.StatusRequestEntityTooLarge, "The issue has reached its limit of comments.")
	}
	f := c.form(is.draft())
	added := f.acceptComment(c.body)
	if refusal := f.submit(is); refusal.failed() {
		return refusal
	}
	return reply{http.StatusCreated, commentJSON(c, is, added, expandsProperties(c))}
}

func expandsProperties(c *call) bool {
	return slices.Contains(c.list("expand"), "properties") && !c.opt.NoCommentProperties
}

func commentJSON(c *call, is *issue, m comment, withProperties bool) object {
	out := object{
		"id": m.id, "self": c.root + "/issue/" + is.id + "/comment/" + m.id, "body": richText(c, m.Body),
		"author": c.user(m.author), "updateAuthor": c.user(m.editor),
		"created": c.timestamp(m.created), "updated": c.timestamp(m.updated),
	}
	if len(m.Visibility) > 0 {
		out["visibility"] = m.Visibility
	}
	if withProperties {
		out["properties"] = append([]property{}, m.Properties...)
	}
	return out
}

func listComments(c *call, is *issue) reply {
	all := is.comments
	switch c.query.Get("orderBy") {
	case "", "created", "+created":
	case "-created":
		all = reversed(all)
	default:
		return c.fail(400, "The field to order by should be one of [created].")
	}
	most, expand := pick(c.opt.DataCenter, 1048576, 100), expandsProperties(c)
	return okay(paged(c, "comments", all, most, most, func(m comment) object { return commentJSON(c, is, m, expand) }))
}

// embeddedComments is the value of an issue's "comment" field, in which Cloud shows only some of the comments.
func embeddedComments(c *call, is *issue, v *version, listed bool) object {
	size := len(v.comments)
	if !c.opt.DataCenter {
		size = min(size, c.opt.pageSize(pick(listed, 20, 100)))
	}
	start := pick(c.opt.EmbedOldestComments, 0, len(v.comments)-size)
	shown := each(pageOf(v.comments, start, size), func(m comment) object { return commentJSON(c, is, m, false) })
	return object{"comments": shown, "startAt": start, "maxResults": size, "total": len(v.comments)}
}

func reversed[T any](in []T) []T {
	out := slices.Clone(in)
	slices.Reverse(out)
	return out
}
