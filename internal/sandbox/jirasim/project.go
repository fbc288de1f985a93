package jirasim

import (
	"slices"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Project is the configuration of a project. Start from Standard, CompanyManaged or TeamManagedGerman.
// Statuses, options and the like are given by name; the server assigns their ids.
type Project struct {
	Key, Name   string
	TeamManaged bool // its statuses and issue types have ids of their own
	German      bool // errors about it are in German

	IssueTypes     []string // File uses the first
	Priorities     []string // the middle one is the default
	Resolutions    []string // the first three mean fixed, not planned and duplicate
	Components     []string
	Versions       []string
	SecurityLevels []SecurityLevel
	Fields         []Field // custom fields

	// Screens hold field ids. A nil screen holds every field of the project.
	CreateScreen, EditScreen []string
	Required                 []string // system fields that are required besides the summary
	Validated                []string // fields that a create needs although createmeta does not say so

	Statuses    []Status // new issues get the first
	Transitions []Transition

	Denied       []string // permissions that API callers lack, such as EDIT_ISSUES
	Public       bool     // anonymous callers can browse it
	DefaultLevel string   // the security level of an issue that is created without one
	Admin        bool     // API callers have ADMINISTER_PROJECTS
	Unassignable []string // accounts
}

// Status is a step of a workflow.
type Status struct {
	Name     string
	Category string          // new, indeterminate or done
	Means    sandbox.Closure // the closure that a done status stands for; if empty, the resolution decides
}

// Transition is an edge of a workflow. Entering a status that is not done
// clears the resolution, unless KeepResolution is set.
type Transition struct {
	ID, Name       string
	From           []string // status names; nil is every status
	To             string
	Screen         []string // field ids, such as resolution
	Required       []string // those of Screen that must have a value
	Resolution     string   // set when the caller names none
	KeepResolution bool
}

// SecurityLevel hides an issue from all but its members. With no members it admits everyone.
type SecurityLevel struct {
	Name    string
	Members []string
}

// Field is a custom field.
type Field struct {
	ID, Name string
	Type     FieldType
	Required bool
	Default  string   // JSON, as a create would send it
	Options  []string // of a cascading select: parent, or parent/child
}

// FieldType is the last part of a custom field's type key.
type FieldType string

// The types of custom field.
const (
	TextField       FieldType = "textfield"
	TextArea        FieldType = "textarea"
	Select          FieldType = "select"
	MultiSelect     FieldType = "multiselect"
	CascadingSelect FieldType = "cascadingselect"
	Number          FieldType = "float"
	URL             FieldType = "url"
	Date            FieldType = "datepicker"
	DateTime        FieldType = "datetime"
	UserPicker      FieldType = "userpicker"
	Labels          FieldType = "labels"
	EpicLink        FieldType = "gh-epic-link"
	// AppSelect is an app's select field. Its options have numbers as ids, and it is set with the bare number.
	AppSelect FieldType = "app-select"
	// BareSelect is a select field that lists its options as bare strings.
	BareSelect FieldType = "radiobuttons"
)

// Standard is the project that AddPlace makes.
func Standard(key string) Project {
	open := []string{"To Do", "In Progress", "Ready for Retest"}
	return Project{
		Key: key, Name: "Project " + key,
		IssueTypes:  []string{"Bug", "Task"},
		Priorities:  []string{"Highest", "High", "Medium", "Low", "Lowest"},
		Resolutions: []string{"Done", "Won't Do", "Duplicate", "Cannot Reproduce", "False Positive"},
		Statuses: []Status{
			{Name: "To Do", Category: "new"},
			{Name: "In Progress", Category: "indeterminate"},
			{Name: "Ready for Retest", Category: "indeterminate"},
			{Name: "Risk Accepted", Category: "done", Means: sandbox.NotPlanned},
			{Name: "Done", Category: "done"},
		},
		Transitions: []Transition{
			{ID: "11", Name: "Start work", From: []string{"To Do", "Ready for Retest"}, To: "In Progress"},
			{ID: "21", Name: "Request retest", From: []string{"To Do", "In Progress"}, To: "Ready for Retest"},
			{ID: "31", Name: "Accept risk", From: slices.Clone(open), To: "Risk Accepted", Resolution: "Won't Do"},
			{ID: "41", Name: "Close", From: open, To: "Done", Screen: []string{"resolution"}, Resolution: "Done"},
			{ID: "51", Name: "Reopen", From: []string{"Risk Accepted", "Done"}, To: "To Do"},
			{ID: "61", Name: "Stop work", From: []string{"In Progress", "Ready for Retest"}, To: "To Do"},
		},
	}
}

// CompanyManaged is Standard with a required select field Team, a custom field
// of each type, components, versions, epics, security levels (of which Board
// Only shuts out the bot) and a required resolution on the close screen.
func CompanyManaged(key string) Project {
	p := Standard(key)
	p.IssueTypes = append(p.IssueTypes, "Epic")
	p.Components = []string{"Backend", "Frontend", "Security"}
	p.Versions = []string{"1.0", "2.0"}
	p.SecurityLevels = []SecurityLevel{{Name: "Security Team"}, {Name: "Board Only", Members: []string{sandbox.Approver}}}
	p.Fields = []Field{
		{ID: "customfield_10310", Name: "Team", Type: Select, Required: true, Options: []string{"Payments", "Platform", "Storefront"}},
		{ID: "customfield_10311", Name: "Finding ID", Type: TextField},
		{ID: "customfield_10312", Name: "Notes", Type: TextArea},
		{ID: "customfield_10313", Name: "CVSS Score", Type: Number},
		{ID: "customfield_10314", Name: "Target URL", Type: URL},
		{ID: "customfield_10315", Name: "Environments", Type: MultiSelect, Options: []string{"Production", "Staging"}},
		{ID: "customfield_10316", Name: "Category", Type: CascadingSelect, Options: []string{"Web", "Web/Injection", "Web/XSS", "Network", "Network/TLS"}},
		{ID: "customfield_10317", Name: "Found On", Type: Date},
		{ID: "customfield_10318", Name: "Found At", Type: DateTime},
		{ID: "customfield_10319", Name: "Security Contact", Type: UserPicker},
		{ID: "customfield_10320", Name: "Tags", Type: Labels},
		{ID: "customfield_10014", Name: "Epic Link", Type: EpicLink},
	}
	closing := &p.Transitions[3]
	closing.Required, closing.Resolution = []string{"resolution"}, ""
	return p
}

// TeamManagedGerman has no priority, no screens and one resolution for both
// done statuses, Fertig and Wird nicht umgesetzt. Any status leads to any.
func TeamManagedGerman(key string) Project {
	return Project{
		Key: key, Name: "Projekt " + key, TeamManaged: true, German: true,
		IssueTypes:  []string{"Fehler", "Aufgabe"},
		Resolutions: []string{"Fertig"},
		Statuses: []Status{
			{Name: "Zu erledigen", Category: "new"},
			{Name: "In Arbeit", Category: "indeterminate"},
			{Name: "Wird nicht umgesetzt", Category: "done", Means: sandbox.NotPlanned},
			{Name: "Fertig", Category: "done"},
		},
		Transitions: []Transition{
			{ID: "11", Name: "Zurückstellen", To: "Zu erledigen"},
			{ID: "21", Name: "Beginnen", To: "In Arbeit"},
			{ID: "31", Name: "Verwerfen", To: "Wird nicht umgesetzt", Resolution: "Fertig"},
			{ID: "41", Name: "Abschließen", To: "Fertig", Resolution: "Fertig"},
		},
	}
}

// MultiHop is Standard, but Done is reached only by way of In Progress and In
// Review, and left only for Reopened.
func MultiHop(key string) Project {
	p := Standard(key)
	p.Statuses = []Status{
		{Name: "To Do", Category: "new"},
		{Name: "In Progress", Category: "indeterminate"},
		{Name: "In Review", Category: "indeterminate"},
		{Name: "Reopened", Category: "new"},
		{Name: "Done", Category: "done"},
	}
	p.Transitions = []Transition{
		{ID: "11", Name: "Start work", From: []string{"To Do", "Reopened"}, To: "In Progress"},
		{ID: "21", Name: "Stop work", From: []string{"In Progress"}, To: "To Do"},
		{ID: "31", Name: "Submit", From: []string{"In Progress"}, To: "In Review"},
		{ID: "41", Name: "Close", From: []string{"In Review"}, To: "Done", Screen: []string{"resolution"}, Resolution: "Done"},
		{ID: "51", Name: "Reopen", From: []string{"Done"}, To: "Reopened"},
	}
	return p
}

// project is a Project that has been added to a Server.
type project struct {
	Project
	id      string
	counter int
}

// scope returns the kind to pass to Server.id for a status or an issue type. A team-managed project
// has ids of its own for these; other projects share theirs.
func (p *project) scope(kind string) string {
	if p.TeamManaged {
		return kind + "@" + p.id
	}
	return kind
}

func (p *project) status(name string) (Status, bool) {
	at := slices.IndexFunc(p.Statuses, func(s Status) bool { return s.Name == name })
	if at < 0 {
		return Status{}, false
	}
	return p.Statuses[at], true
}

func (p *project) permits(permission string) bool {
	if permission == "ADMINISTER_PROJECTS" {
		return p.Admin
	}
	return !slices.Contains(p.Denied, permission)
}

func (p *project) levelNames() []string {
	return each(p.SecurityLevels, func(l SecurityLevel) string { return l.Name })
}
