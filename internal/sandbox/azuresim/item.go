package azuresim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

type item struct {
	id, rev int
	// fields has no empty value.
	fields object
	// markdown has the long fields that were converted.
	markdown    map[string]bool
	updates     []update
	comments    []*comment
	duplicateOf *item
	deleted     bool
	seen        deskView
}

// update is one entry of an item's history. One that only adds a link has no fields, and repeats a revision.
type update struct {
	rev           int
	by            *account
	at            time.Time
	before, after object
}

func (i *item) project() *project { return i.fields[fieldProject].(*project) }

func (i *item) text(field string) string {
	text, _ := i.fields[field].(string)
	return text
}

func (i *item) kind() *itemType {
	t, _ := i.project().itemType(i.text(fieldType))
	return t
}

func (i *item) key() string {
	return strings.ReplaceAll(i.project().name, " ", "+") + "#" + strconv.Itoa(i.id)
}

func (s *Server) webPage(i *item) string {
	return fmt.Sprintf("%s/%s/_workitems/edit/%d", s.root(), url.PathEscape(i.project().name), i.id)
}

func (s *Server) address(i *item) string {
	return fmt.Sprintf("%s/_apis/wit/workItems/%d", s.root(), i.id)
}

// save makes a revision with these fields, and an item with no id gets one.
func (s *Server) save(i *item, by *account, fields object) {
	now, event := time.Now(), "workitem.updated"
	fields[fieldChanged], fields[fieldChangedBy] = now, by
	if i.id == 0 {
		s.items = append(s.items, i)
		i.id, i.fields, event = len(s.items), nil, "workitem.created"
		fields[fieldCreated], fields[fieldCreatedBy], fields[fieldCommentCount] = now, by, 0
	}
	for _, tag := range splitTags(fields[fieldTags]) {
		s.tags[strings.ToLower(tag)] = cmp.Or(s.tags[strings.ToLower(tag)], tag)
	}
	i.rev++
	made := update{rev: i.rev, by: by, at: now, before: i.fields, after: fields}
	i.fields, i.updates = fields, append(i.updates, made)
	i.seen.note(i, made)
	s.announce(event, i)
}

// next returns the fields from which an item's next revision starts.
func (i *item) next() object {
	fields := maps.Clone(i.fields)
	delete(fields, fieldHistory)
	return fields
}

func (s *Server) visibleItem(c *call, id string) (*item, *failure) {
	if n, _ := strconv.Atoi(id); n > 0 && n <= len(s.items) {
		if i := s.items[n-1]; !i.deleted && i.project().visibleTo(c.user) && (c.project == nil || c.project == i.project()) {
			return i, nil
		}
	}
	return nil, fail(http.StatusNotFound, "WorkItemUnauthorizedAccessException", "TF401232: Work item %s does not exist, or you do not have permissions to read it.", id)
}

// showItem returns an item with all its fields, or with only some.
func (s *Server) showItem(i *item, only ...string) object {
	fields, formats := object{}, object{}
	for name, value := range i.fields {
		if len(only) == 0 || slices.Contains(only, name) {
			fields[name] = s.wire(value)
		}
	}
	for name := range i.markdown {
		formats[name] = "markdown"
	}
	shown := object{"id": i.id, "rev": i.rev, "fields": fields, "url": s.address(i)}
	if !s.opts.NoFieldFormats {
		shown["multilineFieldsFormat"] = formats
	}
	return shown
}

func (s *Server) showWithLinks(i *item) object {
	shown := s.showItem(i)
	shown["_links"] = object{"html": object{"href": fmt.Sprintf("%s/%s/_workitems/edit/%d", s.root(), i.project().id, i.id)}}
	return shown
}

func (s *Server) getItem(c *call) (any, *failure) {
	i, failed := s.visibleItem(c, c.values["id"])
	if failed != nil {
		return nil, failed
	}
	return s.showWithLinks(i), nil
}

func (s *Server) getBatch(c *call) (any, *failure) {
	var asked struct {
		IDs         []int
		Fields      []string
		Expand      string `json:"$expand"`
		ErrorPolicy string
	}
	switch failed := c.body("application/json", &asked); {
	case failed != nil:
		return nil, failed
	case len(asked.IDs) == 0 || len(asked.IDs) > 200:
		return nil, fail(http.StatusBadRequest, "WorkItemPageSizeExceededException", "VS403474: You requested %d work items, and the limit is 200.", len(asked.IDs))
	case len(asked.Fields) > 0 && asked.Expand != "" && !s.opts.FieldsWithExpand:
		return nil, fail(http.StatusBadRequest, "ConflictingParametersException", "The expand parameter can not be used with the fields parameter.")
	}
	found := make([]object, len(asked.IDs))
	for n, id := range asked.IDs {
		if i, failed := s.visibleItem(c, strconv.Itoa(id)); failed == nil {
			found[n] = s.showItem(i, asked.Fields...)
		} else if !strings.EqualFold(asked.ErrorPolicy, "omit") {
			return nil, failed
		}
	}
	return list(found), nil
}

func (s *Server) showUpdate(i *item, n int) object {
	u := i.updates[n]
	// revisedDate is when the revision was superseded.
	shown := object{"id": n + 1, "workItemId": i.id, "rev": u.rev, "revisedBy": s.wire(u.by), "revisedDate": "9999-01-01T00:00:00Z"}
	if later := find(i.updates[n:], func(other update) bool { return other.rev > u.rev }); later != nil {
		shown["revisedDate"] = stamp(later.at)
	}
	if u.after == nil {
		shown["relations"] = object{"added": []object{{"rel": "System.LinkTypes.Duplicate-Forward"}}}
		return shown
	}
	fields := map[string]object{}
	for member, side := range map[string]object{"oldValue": u.before, "newValue": u.after} {
		for name, value := range side {
			if u.before[name] == u.after[name] && name != fieldChanged {
				continue
			}
			if fields[name] == nil {
				fields[name] = object{}
			}
			fields[name][member] = s.wire(value)
		}
	}
	shown["fields"] = fields
	return shown
}

func (s *Server) getUpdates(c *call) (any, *failure) {
	i, failed := s.visibleItem(c, c.values["id"])
	if failed != nil {
		return nil, failed
	}
	part, _ := page(s, c, i.updates)
	shown := make([]object, len(part))
	for n := range part {
		shown[n] = s.showUpdate(i, c.number("$skip")+n)
	}
	return list(shown), nil
}
