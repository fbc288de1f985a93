package jirasim

import (
	"cmp"
	"encoding/json"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// mostPerIssue is Cloud's cap on remote links, and on attachments.
const mostPerIssue = 2000

type property struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

func (f *form) checkProperty(p property) {
	switch {
	case p.Key == "" || units(p.Key) > 255:
		f.general = f.say("The property key must have 1 to 255 characters.")
	case !json.Valid(p.Value) || units(string(p.Value)) > 32768:
		f.general = f.say("The property value must be JSON of at most 32768 characters.")
	}
}

func (c *call) listProperties(is *issue) reply {
	return okay(object{"keys": each(slices.Sorted(maps.Keys(is.properties)), func(key string) object { return object{"key": key} })})
}

func (c *call) getProperty(is *issue) reply {
	if value, ok := is.properties[c.args[1]]; ok {
		return okay(property{c.args[1], value})
	}
	return c.fail(404, "The property with key '%s' does not exist.", c.args[1])
}

func (c *call) putProperty(is *issue) reply {
	_, replaces := is.properties[c.args[1]]
	f := c.form(is.draft())
	f.checkProperty(property{c.args[1], c.body})
	f.v.setProperty(c.args[1], c.body)
	if refusal := f.submit(is); refusal.failed() {
		return refusal
	}
	return reply{status: pick(replaces, http.StatusOK, http.StatusCreated)}
}

func (c *call) deleteProperty(is *issue) reply {
	if refusal := c.getProperty(is); refusal.failed() {
		return refusal
	}
	f := c.form(is.draft())
	delete(f.v.properties, c.args[1])
	return f.submit(is)
}

func (is *issue) linkWith(member string, value any) int {
	return slices.IndexFunc(is.links, func(link object) bool { return link[member] == value })
}

func (c *call) getLinks(is *issue) reply {
	if !c.query.Has("globalId") {
		return okay(append([]object{}, is.links...))
	}
	if at := is.linkWith("globalId", c.query.Get("globalId")); at >= 0 {
		return okay(is.links[at])
	}
	return c.fail(404, "The remote issue link does not exist.")
}

func (c *call) putLink(is *issue) reply {
	var in struct {
		GlobalID     string `json:"globalId"`
		Relationship string `json:"relationship"`
		Application  object `json:"application"`
		Object       object `json:"object"`
	}
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	address, _ := in.Object["url"].(string)
	title, _ := in.Object["title"].(string)
	link := object{"globalId": orNull(in.GlobalID), "relationship": orNull(in.Relationship), "application": in.Application, "object": in.Object}
	at := is.linkWith("globalId", in.GlobalID)
	switch {
	case !c.wellFormed(URL, address):
		return fieldErrors(object{"url": c.say(required, "URL")})
	case title == "" || units(title) > 255:
		return fieldErrors(object{"title": c.say("The title must have 1 to 255 characters.")})
	case units(in.GlobalID) > 255:
		return fieldErrors(object{"globalId": c.say("The global id can't exceed 255 characters.")})
	case at >= 0:
		link["id"], link["self"] = is.links[at]["id"], is.links[at]["self"]
		is.links[at] = link
	case !c.opt.DataCenter && len(is.links) >= mostPerIssue:
		return c.fail(413, "The issue has reached its limit of remote links.")
	default:
		link["self"] = c.root + "/issue/" + is.id + "/remotelink/" + c.nextSerial()
		link["id"] = c.serial
		is.links = append(is.links, link)
	}
	return reply{pick(at >= 0 || c.opt.DataCenter, 200, 201), object{"id": link["id"], "self": link["self"]}}
}

func (c *call) deleteLink(is *issue) reply {
	at := is.linkWith("globalId", c.query.Get("globalId"))
	if len(c.args) > 1 {
		id, _ := strconv.Atoi(c.args[1])
		at = is.linkWith("id", id)
	}
	if at < 0 {
		return c.fail(404, "The remote issue link does not exist.")
	}
	is.links = slices.Delete(is.links, at, at+1)
	return noContent
}

func (c *call) uploadLimit() int { return cmp.Or(c.opt.UploadLimit, 10<<20) }

func (c *call) attachmentMeta() reply {
	return okay(object{"enabled": true, "uploadLimit": c.uploadLimit()})
}

func (c *call) attach(is *issue) reply {
	if c.r.Header.Get("X-Atlassian-Token") != "no-check" {
		return reply{http.StatusForbidden, page("XSRF check failed")}
	}
	_, params, _ := mime.ParseMediaType(c.r.Header.Get("Content-Type"))
	parts, err := multipart.NewReader(strings.NewReader(string(c.body)), params["boundary"]).ReadForm(int64(len(c.body)))
	if err != nil {
		return c.fail(400, "The request is not valid multipart.")
	}
	files := parts.File["file"]
	if !c.opt.DataCenter && (len(files) > 60 || len(is.attachments)+len(files) > mostPerIssue) {
		return c.fail(413, "There are too many attachments.")
	}
	added := []object{}
	for _, file := range files {
		if file.Size > int64(c.uploadLimit()) {
			return c.fail(pick(c.opt.DataCenter, 404, 413), "The file exceeds its maximum permitted size.")
		}
		added = append(added, object{
			"id": c.nextSerial(), "filename": file.Filename, "size": file.Size,
			"mimeType": file.Header.Get("Content-Type"), "author": c.user(c.caller), "created": c.stamp(c.now()),
		})
	}
	v := is.draft()
	v.attachments = append(v.attachments, added...)
	c.commit(c.caller, is, v)
	return okay(added)
}
