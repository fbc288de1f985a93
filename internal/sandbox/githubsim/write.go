package githubsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxAssignees = 10

// member is a JSON member of a request that may be absent. A null counts as given, with the zero value.
type member[T any] struct {
	given bool
	value T
}

func (m *member[T]) UnmarshalJSON(data []byte) error {
	m.given = true
	return json.Unmarshal(data, &m.value)
}

type issueInput struct {
	Title, Body, State, Type member[string]
	StateReason              string `json:"state_reason"`
	DuplicateIssueID         int64  `json:"duplicate_issue_id"`
	Labels                   member[[]labelName]
	Assignee                 member[string]
	Assignees                member[[]string]
	Milestone                member[json.Number]

	assignees []*account
	milestone int
}

func canPush(c *call) bool { return c.repo.role(c.user) >= Write }

func oversize(body string, large bool) bool {
	if large {
		return len(body) > 262_144
	}
	return utf8.RuneCountInString(body) > 65_536
}

func bodyTooLong(resource string) reply {
	return invalid(resource, "body", "custom", "message", "body is too long (maximum is 65536 characters)")
}

// readIssue decodes and checks a create or an edit, and drops what the caller
// may not set. It changes nothing, so a refused request has no effect.
func readIssue(c *call) (*issueInput, reply) {
	in := &issueInput{}
	if bad := c.decode(in); bad.refused() {
		return nil, bad
	}
	if in.Assignee.given && c.version() == oldVersion {
		if in.Assignees.given {
			return nil, malformed("You cannot pass both `assignee` and `assignees`. Only one may be provided.")
		}
		in.Assignees = member[[]string]{true, strings.Fields(in.Assignee.value)}
	}
	if !canPush(c) {
		in.Labels, in.Assignees, in.Type = member[[]labelName]{}, member[[]string]{}, member[string]{}
		if !c.opts.MilestoneWithoutPush {
			in.Milestone = member[json.Number]{}
		}
	}
	switch {
	case in.Title.given && strings.TrimSpace(in.Title.value) == "":
		return nil, invalid("Issue", "title", "missing_field")
	case utf8.RuneCountInString(in.Title.value) > 256:
		return nil, invalid("Issue", "title", "custom", "message", "title is too long (maximum is 256 characters)")
	}
	for _, login := range in.Assignees.value {
		a := assignable(c, login)
		if a == nil || len(in.Assignees.value) > maxAssignees {
			return nil, invalid("Issue", "assignees", "invalid", "value", login)
		}
		in.assignees = union(in.assignees, a)
	}
	return in, cmp.Or(checkLabels(c, in.Labels.value...), resolveMilestoneAndType(c, in))
}

func resolveMilestoneAndType(c *call, in *issueInput) reply {
	if in.Milestone.value != "" {
		number, _ := in.Milestone.value.Int64()
		switch {
		case number >= 1 && number <= int64(len(c.repo.milestones)):
			in.milestone = int(number)
		case c.opts.IgnoreUnknownMilestone:
			in.Milestone.given = false
		default:
			return invalid("Issue", "milestone", "invalid")
		}
	}
	if in.Type.value != "" {
		switch at := slices.IndexFunc(issueTypes, func(name string) bool { return strings.EqualFold(name, in.Type.value) }); {
		case at >= 0:
			in.Type.value = issueTypes[at]
		case c.opts.IgnoreUnknownMilestone:
			in.Type.given = false
		default:
			return invalid("Issue", "type", "invalid")
		}
	}
	return reply{}
}

// setMetadata replaces the labels, assignees, milestone and type that the input names.
func setMetadata(c *call, i *issue, in *issueInput, createLabels bool) {
	if in.Labels.given {
		c.setLabels(i, c.user, labelsNamed(c, in.Labels.value, createLabels))
	}
	if in.Assignees.given {
		c.setAssignees(i, c.user, in.assignees)
	}
	if in.Milestone.given && in.milestone != i.milestone {
		name, number := "milestoned", in.milestone
		if number == 0 {
			name, number = "demilestoned", i.milestone
		}
		c.addEvent(i, c.user, name, object{"milestone": object{"title": i.repo.milestones[number-1]}})
		i.revise(true)
		i.milestone = in.milestone
	}
	if in.Type.given && in.Type.value != i.issueType {
		i.revise(true)
		i.issueType = in.Type.value
	}
}

func getIssue(c *call) reply { return ok(c.issueJSON(c.issue.revision)) }

func createIssue(c *call) reply {
	if c.repo.issuesOff {
		return fail(http.StatusGone, "Issues has been disabled in this repository.")
	}
	in, bad := readIssue(c)
	switch {
	case bad.refused():
		return bad
	case !in.Title.given:
		return malformed(`"title" wasn't supplied.`)
	case oversize(in.Body.value, false):
		return bodyTooLong("Issue")
	}
	i := c.addIssue(c.repo, c.user, in.Title.value, in.Body.value, false)
	setMetadata(c, i, in, !c.opts.DropUnknownLabels)
	i.changes = nil // the first labels and assignees have events on the timeline, but are not edits
	c.header.Set("Location", c.issueURL(i))
	return reply{http.StatusCreated, c.issueJSON(i.revision)}
}

func editIssue(c *call) reply {
	i := c.issue
	if i.author != c.user {
		if bad := checkTriage(c); bad.refused() {
			return bad
		}
	}
	in, bad := readIssue(c)
	if bad.refused() {
		return bad
	}
	closing := closures[in.StateReason] != ""
	tooLong := oversize(in.Body.value, c.opts.LargeBodies)
	original := readableIssue(c, in.DuplicateIssueID)
	switch {
	case in.DuplicateIssueID != 0 && (original == nil || original == i):
		return invalid("Issue", "duplicate_issue_id", "invalid")
	case in.State.given && in.State.value != "open" && in.State.value != "closed":
		return invalid("Issue", "state", "invalid")
	case !closing && in.StateReason != "" && in.StateReason != "reopened":
		return invalid("Issue", "state_reason", "invalid")
	case tooLong && !c.opts.SilentOversizePatch:
		return bodyTooLong("Issue")
	}
	if in.Title.given {
		c.setTitle(i, c.user, in.Title.value)
	}
	if in.Body.given && !tooLong {
		c.setBody(i, c.user, in.Body.value)
	}
	setMetadata(c, i, in, true)
	switch {
	case !in.State.given || in.State.value == i.state():
	case i.closed:
		c.reopen(i, c.user)
	case closing:
		c.close(i, c.user, in.StateReason)
		if in.StateReason == "duplicate" && original != nil {
			i.original = original
			c.addEvent(i, c.user, "marked_as_duplicate", nil)
		}
	default:
		c.close(i, c.user, "completed")
	}
	return getIssue(c)
}

// readableIssue returns the issue with an id, or nil if there is none that the caller can read.
func readableIssue(c *call, id int64) *issue {
	if id == 0 {
		return nil
	}
	for _, i := range c.tickets {
		if i.id == id && i.present() && i.repo.readableBy(c.user) {
			return i
		}
	}
	return nil
}

func addAssignees(c *call) reply {
	var in struct{ Assignees []string }
	if bad := c.decode(&in); bad.refused() {
		return bad
	}
	assignees := c.issue.assignees
	for _, login := range in.Assignees {
		switch a := assignable(c, login); {
		case a == nil && c.opts.RefuseAddedAssignees:
			return invalid("Issue", "assignees", "invalid", "value", login)
		case a != nil && canPush(c) && len(assignees) < maxAssignees:
			assignees = union(assignees, a)
		}
	}
	c.setAssignees(c.issue, c.user, assignees)
	return reply{http.StatusCreated, c.issueJSON(c.issue.revision)}
}
