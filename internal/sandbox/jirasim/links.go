package jirasim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// LinkType is a kind of link between issues, with the phrase that each end shows.
type LinkType struct{ Name, Outward, Inward string }

const duplicatesPhrase = "duplicates"

var stockLinkTypes = []LinkType{
	{"Blocks", "blocks", "is blocked by"},
	{"Duplicate", duplicatesPhrase, "is duplicated by"},
	{"Relates", "relates to", "relates to"},
}

// link is one end of a link: this issue, the phrase, and then the other issue.
type link struct {
	phrase string
	other  *issue
}

func (o *Options) linkTypes() []LinkType {
	return pick(o.LinkTypes == nil, stockLinkTypes, o.LinkTypes)
}

// duplicateOf returns the key of the last issue that this one was said to duplicate.
func (v *version) duplicateOf() string {
	for _, l := range slices.Backward(v.links) {
		if l.phrase == duplicatesPhrase && !l.other.deleted {
			return l.other.key
		}
	}
	return ""
}

func listLinkTypes(c *call) reply {
	if c.opt.NoLinking {
		return c.fail(404, "Issue linking is currently disabled.")
	}
	return okay(object{"issueLinkTypes": each(c.opt.linkTypes(), func(t LinkType) object {
		return object{"id": c.id("linktype", t.Name), "name": t.Name, "inward": t.Inward, "outward": t.Outward}
	})})
}

// createLink makes inwardIssue show the outward phrase. The same link again adds only its comment.
func createLink(c *call) reply {
	var in struct {
		Type                      struct{ ID, Name string }
		InwardIssue, OutwardIssue struct{ ID, Key string }
		Comment                   json.RawMessage
	}
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	from, to := c.visibleIssue(cmp.Or(in.InwardIssue.ID, in.InwardIssue.Key)), c.visibleIssue(cmp.Or(in.OutwardIssue.ID, in.OutwardIssue.Key))
	at := slices.IndexFunc(c.opt.linkTypes(), func(t LinkType) bool {
		return strings.EqualFold(t.Name, in.Type.Name) || in.Type.ID != "" && in.Type.ID == c.id("linktype", t.Name)
	})
	switch {
	case c.opt.NoLinking || at < 0 || from == nil || to == nil:
		return c.fail(404, "The link type or an issue was not found.")
	case !from.project.permits("LINK_ISSUES"):
		return c.fail(pick(c.opt.DataCenter, 401, 404), "No Link Issue Permission for issue '%s'", from.key)
	}
	if !isNull(in.Comment) {
		f := c.form(from.draft())
		f.acceptComment(in.Comment)
		if refusal := f.submit(from); refusal.failed() {
			return refusal
		}
	}
	kind := c.opt.linkTypes()[at]
	addLink(c, from, link{kind.Outward, to})
	addLink(c, to, link{kind.Inward, from})
	return reply{status: http.StatusCreated}
}

func addLink(c *call, is *issue, l link) {
	if !slices.Contains(is.links, l) {
		v := is.draft()
		v.links = append(v.links, l)
		c.commit(c.caller, is, v)
	}
}
