package jirasim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const firstIssueID = 20001

type issue struct {
	*version // the newest

	id      string
	number  int // the id as a number
	creator string
	created time.Time
	changes []sandbox.Change

	deleted, hidden, archived bool
}

// version is an issue between two writes. Once committed it never changes.
type version struct {
	key        string
	project    *project
	issueType  string
	status     Status
	resolution string
	resolved   time.Time
	updated    time.Time

	summary, priority, due, assignee, reporter, security string

	labels     []string
	values     map[string]json.RawMessage // every other field, as the API shows it
	properties map[string]json.RawMessage
	comments   []comment
	history    []entry
	links      []link

	written time.Time
	lag     time.Duration // the IndexLag in force when this version was written
	before  *version      // the previous version, which a lagging search may still show
}

// entry is one entry of a changelog.
type entry struct {
	id, author string
	at         time.Time
	items      []item
}

type item struct{ field, fieldID, from, fromString, to, toString string }

// write is an entry of the journal: an issue was written at this time.
type write struct {
	at    time.Time
	issue *issue
}

// now is Jira's clock, which has milliseconds and never runs backwards.
func (s *Server) now() time.Time {
	at := time.Now().Truncate(time.Millisecond)
	if n := len(s.journal); n > 0 && at.Before(s.journal[n-1].at) {
		return s.journal[n-1].at
	}
	return at
}

// draft returns a copy to change. Its slices are shared with the original, so append to them or
// replace them, but do not set their elements.
func (v *version) draft() *version {
	next := *v
	next.values, next.properties = maps.Clone(v.values), maps.Clone(v.properties)
	return &next
}

func (v *version) setProperty(key string, value json.RawMessage) {
	if v.properties == nil {
		v.properties = map[string]json.RawMessage{}
	}
	v.properties[key] = value
}

func (v *version) closure() sandbox.Closure {
	if v.status.Category != "done" {
		return ""
	}
	switch at := slices.Index(v.project.Resolutions, v.resolution); {
	case v.status.Means != "":
		return v.status.Means
	case at <= 0:
		return sandbox.Fixed
	case at == 2:
		return sandbox.Duplicate
	}
	return sandbox.NotPlanned
}

func newVersion(p *project, issueType, reporter string) *version {
	v := &version{project: p, issueType: issueType, status: p.Statuses[0], reporter: reporter, values: map[string]json.RawMessage{}}
	if len(p.Priorities) > 0 {
		v.priority = p.Priorities[len(p.Priorities)/2]
	}
	return v
}

func (p *project) nextKey() string {
	p.counter++
	return p.Key + "-" + strconv.Itoa(p.counter)
}

func (s *Server) insert(creator string, v *version) *issue {
	s.account(creator)
	number := firstIssueID + len(s.issues)
	is := &issue{id: strconv.Itoa(number), number: number, creator: creator, created: s.now()}
	v.key, v.updated = v.project.nextKey(), is.created
	s.issues = append(s.issues, is)
	s.store(is, v)
	s.hook.announce("jira:issue_created", creator, is, nil)
	return is
}

// store makes v the issue's newest version.
func (s *Server) store(is *issue, v *version) {
	v.written, v.lag, v.before = s.now(), s.opt.IndexLag, nil
	if v.lag > 0 {
		v.before = is.version
	}
	is.version = v
	s.byKey[v.key] = is
	s.journal = append(s.journal, write{v.written, is})
	s.revision++
}

// commit stores a draft with its changelog entry. As in Jira, an edit that
// changes nothing leaves no trace.
func (s *Server) commit(actor string, is *issue, v *version) {
	s.account(actor)
	at, items := s.now(), s.differences(is.version, v)
	if len(items) > 0 {
		v.history = append(v.history, entry{s.nextSerial(), actor, at, items})
		is.recordChanges(actor, at, v)
	}
	if v.resolution != is.resolution {
		v.resolved = pick(v.resolution == "", time.Time{}, at)
	}
	propertyMoves := s.opt.PropertyMovesUpdated && !maps.EqualFunc(v.properties, is.properties, slices.Equal)
	if len(items) > 0 || len(v.comments) != len(is.comments) || propertyMoves {
		v.updated = at
	}
	before := is.version
	s.store(is, v)
	s.hook.announceWrite(actor, is, before)
}

func (s *Server) differences(old, v *version) []item {
	var items []item
	add := func(it item) {
		if it.from != it.to || it.fromString != it.toString {
			items = append(items, it)
		}
	}
	byID := func(field, kind, from, to string) {
		add(item{field, field, s.id(kind, from), from, s.id(kind, to), to})
	}
	scoped := func(field, from, to string) {
		add(item{field, field, s.id(old.project.scope(field), from), from, s.id(v.project.scope(field), to), to})
	}
	add(item{"Key", "", "", old.key, "", v.key})
	add(item{"project", "project", old.project.id, old.project.Name, v.project.id, v.project.Name})
	add(item{"summary", "summary", "", old.summary, "", v.summary})
	add(item{"labels", "labels", "", strings.Join(old.labels, " "), "", strings.Join(v.labels, " ")})
	add(item{"duedate", "duedate", old.due, old.due, v.due, v.due})
	add(item{"assignee", "assignee", old.assignee, old.assignee, v.assignee, v.assignee})
	add(item{"reporter", "reporter", old.reporter, old.reporter, v.reporter, v.reporter})
	byID("priority", "priority", old.priority, v.priority)
	byID("security", "security", old.security, v.security)
	byID("resolution", "resolution", old.resolution, v.resolution)
	scoped("issuetype", old.issueType, v.issueType)
	scoped("status", old.status.Name, v.status.Name)
	for _, l := range v.links[len(old.links):] {
		add(item{"Link", "", "", "", l.other.key, "This issue " + l.phrase + " " + l.other.key})
	}
	for _, f := range slices.Concat(systemFields, customFields(&s.opt, v.project)) {
		if from, to := old.values[f.ID], v.values[f.ID]; !slices.Equal(from, to) {
			items = append(items, item{pick(f.custom(), f.Name, f.ID), f.ID, "", plainText(from), "", plainText(to)})
		}
	}
	return items
}

// recordChanges appends a sandbox.Change for each difference between the issue and its next version.
func (is *issue) recordChanges(actor string, at time.Time, v *version) {
	add := func(changed bool, field, value string) {
		if changed {
			is.changes = append(is.changes, sandbox.Change{Actor: actor, Field: field, Value: value, At: at})
		}
	}
	add(v.closure() != is.closure(), "state", cmp.Or(string(v.closure()), "open"))
	add(v.summary != is.summary, "title", v.summary)
	add(!slices.Equal(v.values["description"], is.values["description"]), "body", "")
	add(v.priority != is.priority, "priority", v.priority)
	add(v.due != is.due, "due", v.due)
	add(v.assignee != is.assignee, "assignee", v.assignee)
	for _, label := range v.labels {
		add(!slices.Contains(is.labels, label), "label+", label)
	}
	for _, label := range is.labels {
		add(!slices.Contains(v.labels, label), "label-", label)
	}
}

// findIssue takes an id, or a present or former key in any case.
func (s *Server) findIssue(ref string) *issue {
	is := s.byKey[strings.ToUpper(ref)]
	if n, err := strconv.Atoi(ref); err == nil && n >= firstIssueID && n-firstIssueID < len(s.issues) {
		is = s.issues[n-firstIssueID]
	}
	if is == nil || is.deleted {
		return nil
	}
	return is
}

func (s *Server) findProject(ref string) *project {
	for _, p := range s.projects {
		if p.id == ref || strings.EqualFold(p.Key, ref) {
			return p
		}
	}
	return nil
}

func (c *call) canBrowse(p *project) bool {
	return p.Public || c.caller != "" && p.permits("BROWSE_PROJECTS")
}

func (c *call) canSee(is *issue) bool {
	if is.deleted || is.hidden || !c.canBrowse(is.project) {
		return false
	}
	return !slices.ContainsFunc(is.project.SecurityLevels, func(l SecurityLevel) bool {
		return l.Name == is.security && len(l.Members) > 0 && !slices.Contains(l.Members, c.caller)
	})
}

func (c *call) visibleIssue(ref string) *issue {
	if is := c.findIssue(ref); is != nil && c.canSee(is) {
		return is
	}
	return nil
}

func (c *call) visibleProject(ref string) *project {
	if p := c.findProject(ref); p != nil && c.canBrowse(p) {
		return p
	}
	return nil
}

func (c *call) visibleProjects() []*project {
	return slices.DeleteFunc(slices.Clone(c.projects), func(p *project) bool { return !c.canBrowse(p) })
}
