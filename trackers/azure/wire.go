package azure

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
)

// The reference names of fields.
const (
	fieldProject     = "System.TeamProject"
	fieldType        = "System.WorkItemType"
	fieldTitle       = "System.Title"
	fieldState       = "System.State"
	fieldReason      = "System.Reason"
	fieldTags        = "System.Tags"
	fieldArea        = "System.AreaPath"
	fieldIteration   = "System.IterationPath"
	fieldAssignee    = "System.AssignedTo"
	fieldDescription = "System.Description"
	fieldReproSteps  = "Microsoft.VSTS.TCM.ReproSteps"
	fieldPriority    = "Microsoft.VSTS.Common.Priority"
	fieldSeverity    = "Microsoft.VSTS.Common.Severity"
	fieldDue         = "Microsoft.VSTS.Scheduling.DueDate"
)

// patch is a JSON Patch.
type patch []operation

type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

func set(field string, value any) operation { return operation{"add", "/fields/" + field, value} }

func (o operation) field() string { return strings.TrimPrefix(o.Path, "/fields/") }

type list[T any] struct {
	Value []T `json:"value"`
}

type errorReply struct {
	Message    string `json:"message"`
	Type       string `json:"typeKey"`
	Properties struct {
		brokenRule
		Rules []brokenRule `json:"RuleValidationErrors"`
	} `json:"customProperties"`
}

type brokenRule struct {
	Field string `json:"fieldReferenceName"`
}

type connectionData struct {
	AuthenticatedUser struct {
		ID         string `json:"id"`
		Name       string `json:"providerDisplayName"`
		Properties struct {
			Account struct {
				Value string `json:"$value"`
			}
		} `json:"properties"`
	} `json:"authenticatedUser"`
}

type project struct {
	ID         string `json:"id"`
	Name       string `json:"name"`
	State      string `json:"state"`
	Visibility string `json:"visibility"`
}

func (p project) place() trackers.Place { return trackers.Place{ID: p.ID, Name: p.Name} }

// identity is a person.
type identity struct {
	ID    string `json:"id"`
	Name  string `json:"displayName"`
	Login string `json:"uniqueName"`
}

var identityText = regexp.MustCompile(`^(.*) <([^<>]+)>$`)

// UnmarshalJSON also reads the form "Name <address>", which service hooks use. It never fails.
func (i *identity) UnmarshalJSON(data []byte) error {
	type members identity
	var text string
	if json.Unmarshal(data, &text) != nil {
		_ = trackers.Decode(data, (*members)(i))
	} else if parts := identityText.FindStringSubmatch(text); parts != nil {
		i.Name, i.Login = parts[1], parts[2]
	}
	return nil
}

func (i identity) actor() trackers.Actor {
	return trackers.Actor{ID: i.ID, Login: i.Login, Name: i.Name}
}

type workItem struct {
	ID      int64             `json:"id"`
	Rev     int               `json:"rev"`
	Fields  itemFields        `json:"fields"`
	Formats map[string]string `json:"multilineFieldsFormat"`
}

type itemFields struct {
	Project        string        `json:"System.TeamProject"`
	Type           string        `json:"System.WorkItemType"`
	Title          string        `json:"System.Title"`
	State          string        `json:"System.State"`
	Reason         string        `json:"System.Reason"`
	ResolvedReason string        `json:"Microsoft.VSTS.Common.ResolvedReason"`
	Tags           string        `json:"System.Tags"`
	Description    string        `json:"System.Description"`
	ReproSteps     string        `json:"Microsoft.VSTS.TCM.ReproSteps"`
	Priority       int           `json:"Microsoft.VSTS.Common.Priority"`
	Severity       string        `json:"Microsoft.VSTS.Common.Severity"`
	Due            trackers.Time `json:"Microsoft.VSTS.Scheduling.DueDate"`
	Comments       int           `json:"System.CommentCount"`
	Created        trackers.Time `json:"System.CreatedDate"`
	CreatedBy      identity      `json:"System.CreatedBy"`
	ChangedBy      identity      `json:"System.ChangedBy"`
	Assignee       identity      `json:"System.AssignedTo"`
}

func (w workItem) wellFormed() bool {
	return w.ID > 0 && w.Rev > 0 && w.Fields.Project != "" && w.Fields.Type != "" && w.Fields.State != ""
}

func (w workItem) id() string      { return strconv.FormatInt(w.ID, 10) }
func (w workItem) key() string     { return keyOf(w.Fields.Project, w.ID) }
func (w workItem) path() string    { return "/_apis/wit/workitems/" + w.id() }
func (w workItem) version() string { return strconv.Itoa(w.Rev) }
func (w workItem) tags() []string  { return splitTags(w.Fields.Tags) }

// text returns one of the two long fields that can hold a ticket's text.
func (w workItem) text(field string) richtext.Stored {
	source := w.Fields.Description
	if field == fieldReproSteps {
		source = w.Fields.ReproSteps
	}
	// Version 7.1 need not report the format. In HTML, the marker's line has tags around it.
	first, _, _ := strings.Cut(source, "\n")
	bareMarker := strings.HasPrefix(first, "findingsync/") && !strings.Contains(first, "<")
	return richtext.Stored{Source: source, Markdown: bareMarker || strings.EqualFold(w.Formats[field], "markdown")}
}

// textField returns the field that has a marker, or else the preferred one. After a change of type, they can differ.
func (w workItem) textField(preferred string) string {
	for _, field := range []string{preferred, fieldReproSteps, fieldDescription} {
		if w.text(field).Marker() != "" {
			return field
		}
	}
	return preferred
}

// update is an entry of a work item's history. One that only adds a link has no fields, and repeats a revision.
type update struct {
	ID     int      `json:"id"`
	Rev    int      `json:"rev"`
	By     identity `json:"revisedBy"`
	Fields struct {
		// Changed is the update's time. Its revisedDate is not: that is when the next one came.
		Changed struct {
			New trackers.Time `json:"newValue"`
		} `json:"System.ChangedDate"`
		Type           *changedText `json:"System.WorkItemType"`
		State          *changedText `json:"System.State"`
		Reason         *changedText `json:"System.Reason"`
		ResolvedReason *changedText `json:"Microsoft.VSTS.Common.ResolvedReason"`
		Tags           *changedText `json:"System.Tags"`
	} `json:"fields"`
}

type changedText struct {
	New string `json:"newValue"`
}

// or returns the new value, or old if the update has not changed it.
func (c *changedText) or(old string) string {
	if c == nil {
		return old
	}
	return c.New
}

type comment struct {
	ID int64 `json:"id"`
	// CommentID is what Microsoft's examples call the id.
	CommentID int64         `json:"commentId"`
	Version   int           `json:"version"`
	Text      string        `json:"text"`
	Format    string        `json:"format"`
	By        identity      `json:"createdBy"`
	Created   trackers.Time `json:"createdDate"`
	Deleted   bool          `json:"isDeleted"`
}

func (c comment) id() int64 { return max(c.ID, c.CommentID) }

// eventID names an update or a comment with its work item, since each work item numbers its updates from 1.
func (w workItem) eventID(own string) string { return w.id() + "/" + own }

func (c comment) event(on workItem) trackers.Event {
	text := richtext.Stored{Source: c.Text, Markdown: strings.EqualFold(c.Format, "markdown")}
	return trackers.Event{
		ID: on.eventID("c" + strconv.FormatInt(c.id(), 10)), Kind: trackers.Commented, At: c.Created.UTC(), Actor: c.By.actor(),
		Text: text.FirstLine(), Marker: text.Marker(), Edited: c.Version != 1,
	}
}
