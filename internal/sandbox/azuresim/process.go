package azuresim

import (
	"slices"
	"strings"
)

// Process is the set of work item types that a project has.
type Process string

// The processes that Microsoft ships.
const (
	Agile Process = "Agile"
	Scrum Process = "Scrum"
	Basic Process = "Basic"
	CMMI  Process = "CMMI"
)

// Processes lists every Process.
var Processes = []Process{Agile, Scrum, Basic, CMMI}

// The reference names of fields.
const (
	fieldProject        = "System.TeamProject"
	fieldType           = "System.WorkItemType"
	fieldTitle          = "System.Title"
	fieldState          = "System.State"
	fieldReason         = "System.Reason"
	fieldTags           = "System.Tags"
	fieldArea           = "System.AreaPath"
	fieldIteration      = "System.IterationPath"
	fieldAssignee       = "System.AssignedTo"
	fieldDescription    = "System.Description"
	fieldHistory        = "System.History"
	fieldCommentCount   = "System.CommentCount"
	fieldCreated        = "System.CreatedDate"
	fieldCreatedBy      = "System.CreatedBy"
	fieldChanged        = "System.ChangedDate"
	fieldChangedBy      = "System.ChangedBy"
	fieldReproSteps     = "Microsoft.VSTS.TCM.ReproSteps"
	fieldPriority       = "Microsoft.VSTS.Common.Priority"
	fieldSeverity       = "Microsoft.VSTS.Common.Severity"
	fieldResolvedReason = "Microsoft.VSTS.Common.ResolvedReason"
	fieldDue            = "Microsoft.VSTS.Scheduling.DueDate"
)

// Field is a field of a work item type.
type Field struct {
	Reference, Name string
	// Type is string, integer, dateTime, html, history or treePath.
	Type     string
	Required bool
	// Allowed is a pick list. Empty is free.
	Allowed []string
	Default any
}

var (
	commonFields = []Field{
		{Reference: fieldTitle, Name: "Title", Type: "string", Required: true},
		{Reference: fieldState, Name: "State", Type: "string", Required: true},
		{Reference: fieldReason, Name: "Reason", Type: "string"},
		{Reference: fieldTags, Name: "Tags", Type: "string"},
		{Reference: fieldArea, Name: "Area Path", Type: "treePath"},
		{Reference: fieldIteration, Name: "Iteration Path", Type: "treePath"},
		{Reference: fieldAssignee, Name: "Assigned To", Type: "string"},
		{Reference: fieldDescription, Name: "Description", Type: "html"},
		{Reference: fieldHistory, Name: "History", Type: "history"},
		{Reference: fieldPriority, Name: "Priority", Type: "integer", Allowed: []string{"1", "2", "3", "4"}, Default: 2},
	}
	bugFields = []Field{
		{Reference: fieldReproSteps, Name: "Repro Steps", Type: "html"},
		{Reference: "Microsoft.VSTS.TCM.SystemInfo", Name: "System Info", Type: "html"},
		{Reference: "Microsoft.VSTS.Build.FoundIn", Name: "Found In", Type: "string"},
		{Reference: fieldSeverity, Name: "Severity", Type: "string", Allowed: []string{"1 - Critical", "2 - High", "3 - Medium", "4 - Low"}, Default: "3 - Medium"},
	}
	resolvedReason = Field{Reference: fieldResolvedReason, Name: "Resolved Reason", Type: "string"}
	dueDate        = Field{Reference: fieldDue, Name: "Due Date", Type: "dateTime"}
)

// The categories of states.
const (
	proposed   = "Proposed"
	inProgress = "InProgress"
	resolved   = "Resolved"
	completed  = "Completed"
	removed    = "Removed"
)

type state struct{ name, category string }

// transition leads from any of some states to another. Its first reason is the default.
type transition struct {
	from    []string
	to      string
	reasons []string
}

func move(from, to string, reasons ...string) transition {
	return transition{strings.Split(from, "|"), to, reasons}
}

type itemType struct {
	name string
	// text is the long field that its form shows.
	text        string
	fields      []Field
	states      []state
	transitions []transition
}

// bugDismissals are the reasons, other than a fix, with which an Agile or CMMI bug is resolved.
var bugDismissals = []string{"As Designed", "Cannot Reproduce", "Copied to Backlog", "Deferred", "Duplicate", "Obsolete"}

func fixOrDismissal(fix string) []string { return append([]string{fix}, bugDismissals...) }

// types returns a process's types. The first is the one that people file bugs as.
func (p Process) types() []*itemType {
	bug := func(more ...Field) []Field { return slices.Concat(commonFields, bugFields, more) }
	other := func(more ...Field) []Field { return slices.Concat(commonFields, more) }
	switch p {
	case Agile:
		return []*itemType{{
			"Bug", fieldReproSteps, bug(resolvedReason),
			[]state{{"New", proposed}, {"Active", inProgress}, {"Resolved", resolved}, {"Closed", completed}},
			[]transition{
				move("New", "Active", "Approved", "Investigate"), move("Active", "New", "Investigation Complete"),
				move("New|Active", "Resolved", fixOrDismissal("Fixed")...), move("New|Active", "Closed", fixOrDismissal("Fixed and verified")...),
				move("Resolved", "Closed", "Verified"), move("Resolved", "Active", "Not fixed", "Test Failed"),
				move("Closed", "Active", "Regression", "Reactivated"),
			},
		}, {
			"User Story", fieldDescription, other(),
			[]state{{"New", proposed}, {"Active", inProgress}, {"Resolved", inProgress}, {"Closed", completed}, {"Removed", removed}},
			[]transition{
				move("New", "Active", "Implementation started"), move("Active", "New", "Moved to the backlog"),
				move("New|Active", "Resolved", "Code complete and unit tests pass"), move("New|Active|Resolved", "Closed", "Acceptance tests pass"),
				move("Resolved|Closed", "Active", "Reintroduced in Scope"),
				move("New|Active", "Removed", "Removed from the backlog"), move("Removed", "New", "Reconsidering the User Story"),
			},
		}, {
			"Issue", fieldDescription, other(dueDate),
			[]state{{"Active", inProgress}, {"Closed", completed}},
			[]transition{move("Active", "Closed", "Issue Resolved"), move("Closed", "Active", "Reactivated")},
		}}
	case Scrum:
		states := []state{{"New", proposed}, {"Approved", proposed}, {"Committed", inProgress}, {"Done", completed}, {"Removed", removed}}
		flow := func(removals ...string) []transition {
			return []transition{
				move("New", "Approved", "Approved by the Product Owner"), move("New|Approved|Done", "Committed", "Commitment made by the team"),
				move("New|Approved|Committed", "Done", "Work finished"), move("Approved|Committed|Done|Removed", "New", "Moved to the backlog"),
				move("New|Approved|Committed", "Removed", removals...),
			}
		}
		return []*itemType{
			{"Bug", fieldReproSteps, bug(), states, flow("Removed from the backlog", "Duplicate", "Not a Bug")},
			{"Product Backlog Item", fieldDescription, other(), states, flow("Removed from the backlog")},
		}
	case Basic:
		return []*itemType{{
			"Issue", fieldDescription, other(),
			[]state{{"To Do", proposed}, {"Doing", inProgress}, {"Done", completed}},
			[]transition{move("To Do|Done", "Doing", "Started"), move("To Do|Doing", "Done", "Completed"), move("Doing|Done", "To Do", "Moved to backlog")},
		}}
	case CMMI:
		return []*itemType{{
			"Bug", fieldReproSteps, bug(resolvedReason),
			[]state{{"Proposed", proposed}, {"Active", inProgress}, {"Resolved", resolved}, {"Closed", completed}},
			[]transition{
				move("Proposed", "Active", "Approved", "Investigate"), move("Active", "Proposed", "Investigation Complete"),
				move("Proposed", "Closed", "Rejected", "Deferred", "Duplicate"), move("Active", "Resolved", fixOrDismissal("Fixed")...),
				move("Resolved", "Closed", "Verified"), move("Resolved", "Active", "Not fixed"), move("Closed", "Active", "Closed in Error", "Regression"),
			},
		}}
	}
	panic("azuresim: no process " + string(p))
}

func (t *itemType) field(name string) *Field {
	return find(t.fields, func(f Field) bool { return strings.EqualFold(f.Reference, name) })
}

func (t *itemType) category(name string) string {
	if found := find(t.states, func(s state) bool { return s.name == name }); found != nil {
		return found.category
	}
	return ""
}

// reasons returns those of a transition, or nil if there is no such transition. A new item comes from "".
func (t *itemType) reasons(opts Options, from, to string) []string {
	switch {
	case t.category(to) == "" || from == to:
		return nil
	case from == "" && (to == t.states[0].name || opts.AnyFirstState):
		return []string{"New"}
	case from != "" && opts.Customised:
		return []string{"Moved to state " + to}
	}
	if found := find(t.transitions, func(m transition) bool { return m.to == to && slices.Contains(m.from, from) }); found != nil {
		return found.reasons
	}
	return nil
}

func find[T any](list []T, such func(T) bool) *T {
	if i := slices.IndexFunc(list, such); i >= 0 {
		return &list[i]
	}
	return nil
}
