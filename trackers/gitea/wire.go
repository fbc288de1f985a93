package gitea

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

// These types have only the members that the adapter uses, and are read with trackers.Decode.

// entity is anything of Gitea's that has an id.
type entity struct {
	ID int64 `json:"id"`
}

func (e entity) identity() int64 { return e.ID }
func (e entity) id() string      { return strconv.FormatInt(e.ID, 10) }

type user struct {
	entity
	Login      string `json:"login"`
	FullName   string `json:"full_name"`
	Visibility string `json:"visibility"`
}

func (u user) actor() trackers.Actor {
	return trackers.Actor{ID: u.id(), Login: u.Login, Name: u.FullName}
}

type label struct {
	entity
	Name string `json:"name"`
}

type milestone struct {
	entity
	Title string `json:"title"`
}

// repositoryName is the part of a repository that Gitea includes in an issue.
type repositoryName struct {
	entity
	FullName string `json:"full_name"`
}

func (r repositoryName) place() trackers.Place { return trackers.Place{ID: r.id(), Name: r.FullName} }
func (r repositoryName) path() string          { return "/repos/" + r.FullName }

type repository struct {
	repositoryName
	Owner           user           `json:"owner"`
	Private         bool           `json:"private"`
	Internal        bool           `json:"internal"`
	Archived        bool           `json:"archived"`
	HasIssues       bool           `json:"has_issues"`
	ExternalTracker map[string]any `json:"external_tracker"`
	Permissions     struct {
		Push bool `json:"push"`
	} `json:"permissions"`
}

// entry is a comment, or anything else on an issue's timeline. They share one sequence of ids.
type entry struct {
	entity
	Type     string        `json:"type"`
	User     user          `json:"user"`
	Body     string        `json:"body"`
	Label    label         `json:"label"`
	IssueURL string        `json:"issue_url"`
	Created  trackers.Time `json:"created_at"`
	Updated  trackers.Time `json:"updated_at"`
}

type issue struct {
	entity
	Number      int64          `json:"number"`
	Repository  repositoryName `json:"repository"`
	URL         string         `json:"html_url"`
	User        user           `json:"user"`
	Title       string         `json:"title"`
	Body        string         `json:"body"`
	State       string         `json:"state"`
	Labels      []label        `json:"labels"`
	Assignees   []user         `json:"assignees"`
	Comments    int            `json:"comments"`
	Due         trackers.Time  `json:"due_date"`
	Created     trackers.Time  `json:"created_at"`
	Updated     trackers.Time  `json:"updated_at"`
	PullRequest map[string]any `json:"pull_request"`
}

func (i issue) key() string  { return fmt.Sprintf("%s#%d", i.Repository.FullName, i.Number) }
func (i issue) path() string { return fmt.Sprintf("%s/issues/%d", i.Repository.path(), i.Number) }
func (i issue) closed() bool { return i.State == "closed" }

// wellFormed reports whether the issue has all that is needed to name it and to tell its state.
func (i issue) wellFormed() bool {
	return i.ID != 0 && keyForm.MatchString(i.key()) && (i.closed() || i.State == "open")
}

func (i issue) labelNames() []string {
	var names []string
	for _, l := range i.Labels {
		if l.Name != "" {
			names = append(names, l.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ticket converts an issue, without its events.
func (i issue) ticket(opts options) trackers.Ticket {
	line, body := markdown.Split(i.Body)
	t := trackers.Ticket{
		ID: i.id(), Key: i.key(), URL: i.URL, Place: i.Repository.place(), Created: i.Created.UTC(),
		Author: i.User.actor(), State: trackers.Open, Labels: i.labelNames(),
		Values: map[trackers.Field]string{trackers.Title: i.Title, trackers.Body: body, trackers.Due: storedDue(i.Due.Time)},
	}
	t.Marker, t.Sealed = trackers.Unseal(line, t.Values)
	t.Sealed = slices.DeleteFunc(t.Sealed, func(f trackers.Field) bool { return f == trackers.Priority })
	if i.closed() {
		t.State = trackers.Done
		if slices.ContainsFunc(t.Labels, opts.notPlanned().Has) {
			t.State = trackers.NotPlanned
		}
	}
	// Gitea's times are whole seconds, so the version also covers the content.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %q %q %s", i.State, i.Comments, i.Due.Unix(), t.Labels, i.Title, i.Body))
	t.Version = fmt.Sprintf("%d-%x", i.Updated.Unix(), sum[:6])
	return t
}

// sentDue returns what to send for a due date. Gitea moves it to the end of the day in the
// time zone that it was sent in, and shows it in the server's zone. The end of the day at UTC+12
// is noon in UTC, which has the same date in nearly every zone.
func sentDue(date time.Time) time.Time {
	year, month, day := date.UTC().Date()
	return time.Date(year, month, day, 23, 59, 59, 0, time.FixedZone("", 12*60*60))
}

// wantedDue is a due date as Ticket.Values has it.
func wantedDue(date time.Time) string {
	if date.IsZero() {
		return ""
	}
	return date.UTC().Format(time.DateOnly)
}

func storedDue(due time.Time) string {
	if due.IsZero() || due.Equal(sentDue(due)) {
		return wantedDue(due)
	}
	return due.Format(time.DateOnly) // set by a person, in the server's time zone
}
