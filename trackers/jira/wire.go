package jira

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// markerProperty is the issue property that holds a copy of the marker's line.
const markerProperty = "findingsync"

var issueFields = []string{
	"project", "summary", "description", "status", "resolution", "priority", "duedate",
	"labels", "creator", "created", "updated", "comment",
}

type issue struct {
	ID, Key string
	Fields  struct {
		Project     project
		Summary     string
		Description json.RawMessage
		Status      named           `decode:"needed"`
		Resolution  optional[named] `decode:"needed"`
		Priority    optional[named]
		DueDate     optional[string]
		Labels      []string
		Creator     user `decode:"needed"`
		Created     instant
		Updated     instant
		Comment     commentPage
	} `decode:"needed"`
	Properties  map[string]json.RawMessage
	Changelog   *changelog `decode:"needed"`
	Transitions []transition
	EditMeta    *struct{ Fields screen }
	// unreadable names a needed member that could not be decoded. Nothing may then be concluded about the ticket's state.
	unreadable error
	// screenValues has, by id, the fields that loadScreenValues read and found not empty.
	screenValues object
	// parsed is the result of description, once that has been called.
	parsed *description
}

type project struct{ ID, Key string }

func (p project) place() trackers.Place { return trackers.Place{ID: p.ID, Name: p.Key} }

// version is the time of the last update and hashes of what the engine acts on, as
// two updates can share a millisecond.
func (i *issue) version() string {
	f := &i.Fields
	return i.stateVersion() + shortHash(f.Summary, slices.Sorted(slices.Values(f.Labels)), f.Comment.Total)
}

// stateVersion is the start of version.
func (i *issue) stateVersion() string {
	f := &i.Fields
	return strconv.FormatInt(f.Updated.UnixMilli(), 36) + "-" + shortHash(i.Key, f.Status.ID, f.Resolution.value.ID)
}

func shortHash(values ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return hex.EncodeToString(sum[:3])
}

type markerValue struct {
	Marker string `json:"marker"`
}

type property struct {
	Key   string `json:"key"`
	Value any    `json:"value"`
}

func markerProperties(line string) []property {
	return []property{{Key: markerProperty, Value: markerValue{line}}}
}

// markerLine returns the line found in the description or, if there is none, its copy in the property.
func (i *issue) markerLine(inDescription string) string {
	var stored markerValue
	if inDescription == "" && json.Unmarshal(i.Properties[markerProperty], &stored) == nil && trackers.IsMarker(stored.Marker) {
		return stored.Marker
	}
	return inDescription
}

func (i *issue) storedMarkerLine() string { return i.markerLine(markerOf(i.Fields.Description)) }

// named is anything that Jira lists by id: a status, a resolution, an issue type, an option.
type named struct {
	ID, Name, UntranslatedName string
	// Value is an option's name.
	Value          string
	StatusCategory struct{ Key string }
	Subtask        bool
	Children       []named
	// numbered is set if the id came as a number, as those of apps' options do.
	numbered bool
}

// reference returns how a request names the entry: by its id or, if Jira listed none, by its name under the given member.
func (n named) reference(member string) object {
	if n.ID == "" {
		return object{member: n.label()}
	}
	return byID(n.ID)
}

type user struct{ AccountID, AccountType, Key, Name, DisplayName string }

func (u user) actor() trackers.Actor {
	return trackers.Actor{
		ID: cmp.Or(u.AccountID, u.Key, u.Name), Login: cmp.Or(u.AccountID, u.Name), Name: u.DisplayName, Customer: u.AccountType == "customer",
	}
}

type commentPage struct {
	Total    int       `decode:"needed"`
	Comments []comment `decode:"needed"`
}

// salvaged drops a list that could not be read whole, so that fetchRest asks for it again.
func (p *commentPage) salvaged(_ []byte, err error) error {
	if err != nil {
		p.Comments = nil
	}
	return err
}

type comment struct {
	ID                   string
	Author, UpdateAuthor user
	Body                 json.RawMessage
	Created, Updated     instant `decode:"needed"`
	// undated is set if a time could not be read. The comment may then be of any age, and may have been edited.
	undated bool
}

// isEdited reports whether a comment was changed after it was posted. Jira does not promise a new comment two
// equal times, and nobody edits their own within a second. Any change by someone else counts.
func (c *comment) isEdited() bool {
	gap := c.Updated.Sub(c.Created.Time)
	return c.undated || gap >= time.Second || gap > 0 && c.UpdateAuthor.actor().ID != c.Author.actor().ID
}

func (c *comment) salvaged(_ []byte, err error) error {
	c.undated = err != nil
	return nil
}

type changelog struct {
	Total     int       `decode:"needed"`
	Histories []history `decode:"needed"`
}

type history struct {
	ID      string
	Author  user
	Created instant `decode:"needed"`
	Items   []historyItem
}

type historyItem struct {
	Field, FieldID, FieldType      string
	From, FromString, To, ToString string
}

// is reports whether the item is about a system field, and not about a custom field of the same name.
func (item historyItem) is(field string) bool {
	return item.FieldType != "custom" && strings.EqualFold(cmp.Or(item.FieldID, item.Field), field)
}

type transition struct {
	ID, Name string
	To       named
	// Fields is nil if Jira left the screen out.
	Fields screen
}

// optional is a field that may be absent. A null field is present: it is empty, and can be set.
type optional[T any] struct {
	present bool
	value   T
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.present = true
	return decode(data, &o.value)
}

// instant reads Jira's times, whose offset has no colon, and the bare seconds or milliseconds of some lists.
type instant struct{ time.Time }

func (t *instant) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if text == "null" {
		return nil
	}
	parsed, err := time.Parse("2006-01-02T15:04:05.999Z0700", text)
	if err != nil {
		parsed, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		if n < 1e11 { // too small to be milliseconds
			n *= 1000
		}
		parsed = time.UnixMilli(n)
	}
	t.Time = parsed.UTC()
	return err
}

// compareIDs orders numbers that are written as strings.
func compareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }

type object = map[string]any

func byID(id string) object { return object{"id": id} }
