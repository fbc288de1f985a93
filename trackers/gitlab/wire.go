package gitlab

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// These types have only the members that the adapter uses, and are read with trackers.Decode.

// throttle is how long after updated_at a note or a label leaves it as it is. GitLab does not make up for that later.
const throttle = time.Minute

// entity is anything of GitLab's that has an id.
type entity struct {
	ID int64 `json:"id"`
}

func (e entity) identity() int64 { return e.ID }
func (e entity) id() string      { return strconv.FormatInt(e.ID, 10) }

type user struct {
	entity
	Username string `json:"username"`
	Name     string `json:"name"`
}

func (u user) actor() trackers.Actor {
	if u.ID == 0 {
		return trackers.Actor{}
	}
	return trackers.Actor{ID: u.id(), Login: u.Username, Name: u.Name}
}

// member is an account's standing in a project or its group.
type member struct {
	Role  int    `json:"access_level"`
	State string `json:"state"`
}

// The roles that matter here.
const (
	planner  = 15
	reporter = 20
)

type project struct {
	entity
	Path         string `json:"path_with_namespace"`
	Visibility   string `json:"visibility"`
	IssuesAccess string `json:"issues_access_level"`
	Archived     bool   `json:"archived"`
	DeletedOn    string `json:"marked_for_deletion_on"`
	Permissions  struct {
		Project member `json:"project_access"`
		Group   member `json:"group_access"`
	} `json:"permissions"`
}

func (p project) place() trackers.Place { return trackers.Place{ID: p.id(), Name: p.Path} }

type issue struct {
	entity
	IID          int64         `json:"iid"`
	ProjectID    int64         `json:"project_id"`
	URL          string        `json:"web_url"`
	Author       user          `json:"author"`
	Title        string        `json:"title"`
	Description  string        `json:"description"`
	State        string        `json:"state"`
	Labels       []string      `json:"labels"`
	Assignees    []user        `json:"assignees"`
	Due          string        `json:"due_date"`
	Confidential bool          `json:"confidential"`
	Notes        int           `json:"user_notes_count"`
	MovedTo      int64         `json:"moved_to_id"`
	Created      trackers.Time `json:"created_at"`
	Updated      trackers.Time `json:"updated_at"`
	References   struct {
		Full string `json:"full"`
	} `json:"references"`
	Links struct {
		DuplicateOf string `json:"closed_as_duplicate_of"`
	} `json:"_links"`

	// readAt is the server's time when it sent the issue.
	readAt time.Time
}

func (i issue) key() string  { return i.References.Full }
func (i issue) path() string { return fmt.Sprintf("/projects/%d/issues/%d", i.ProjectID, i.IID) }
func (i issue) closed() bool { return i.State == "closed" }

func (i issue) place() trackers.Place {
	path, _, _ := strings.Cut(i.key(), "#")
	return trackers.Place{ID: strconv.FormatInt(i.ProjectID, 10), Name: path}
}

// wellFormed reports whether the issue has all that is needed to name it and to tell its state.
func (i issue) wellFormed() bool {
	return i.ID != 0 && i.IID != 0 && i.ProjectID != 0 && keyForm.MatchString(i.key()) && (i.closed() || i.State == "opened")
}

// ticket converts an issue, without its events.
func (i issue) ticket(opts options) trackers.Ticket {
	line, body := markdown.Split(i.Description)
	t := trackers.Ticket{
		ID: i.id(), Key: i.key(), URL: i.URL, Place: i.place(), Created: i.Created.UTC(), Author: i.Author.actor(),
		State: trackers.Open, Labels: slices.Compact(slices.Sorted(slices.Values(i.Labels))), Version: i.version(),
		Values: map[trackers.Field]string{trackers.Title: i.Title, trackers.Body: body, trackers.Due: i.Due},
	}
	t.Marker, t.Sealed = trackers.Unseal(line, t.Values)
	t.Sealed = slices.DeleteFunc(t.Sealed, func(f trackers.Field) bool { return f == trackers.Priority })
	if i.closed() {
		t.State = trackers.Done
		if i.Links.DuplicateOf != "" || slices.ContainsFunc(t.Labels, opts.notPlanned().Has) {
			t.State = trackers.NotPlanned
		}
	}
	return t
}

// version covers the content, because of the throttle. While that lasts, even the count of notes misses one that
// takes the place of a deleted one. So an issue with notes gets another version once it is over, and is read again.
func (i issue) version() string {
	const margin = 5 * time.Second // for the time between a reply's query and its Date
	throttled := i.Notes > 0 && i.readAt.Sub(i.Updated.Time) < throttle+margin
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %t %d %t %q %q %q %s",
		i.State, i.MovedTo, i.Links.DuplicateOf != "", i.Notes, throttled, slices.Sorted(slices.Values(i.Labels)), i.Due, i.Title, i.Description))
	return fmt.Sprintf("%d-%x", i.Updated.UnixMilli(), sum[:6])
}

type note struct {
	entity
	Author  user          `json:"author"`
	Body    string        `json:"body"`
	System  bool          `json:"system"`
	Created trackers.Time `json:"created_at"`
	Updated trackers.Time `json:"updated_at"`
}

// resourceEvent is a change of state, or of a label. Its user and its label can be null.
type resourceEvent struct {
	entity
	User    user          `json:"user"`
	Created trackers.Time `json:"created_at"`
	State   string        `json:"state"`
	Action  string        `json:"action"`
	Label   struct {
		Name string `json:"name"`
	} `json:"label"`
}
