package gitlabsim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxTitle       = 255       // characters
	maxLabel       = 255       // characters
	maxDescription = 1 << 20   // bytes
	maxNote        = 1_000_000 // characters
	maxNotes       = 5000
)

// labelList is names that are separated by commas, in one string or in each of a list.
type labelList []string

func (l *labelList) UnmarshalJSON(data []byte) error {
	parts := make([]string, 1)
	if json.Unmarshal(data, &parts[0]) != nil {
		if err := json.Unmarshal(data, &parts); err != nil {
			return err
		}
	}
	*l = labelList{}
	for name := range strings.SplitSeq(strings.Join(parts, ","), ",") {
		if name = strings.TrimSpace(name); name != "" && utf8.RuneCountInString(name) <= maxLabel {
			*l = append(*l, name)
		}
	}
	return nil
}

// issueForm is the parameters of a create or an update. Those that were not given are nil.
type issueForm struct {
	Title        *string    `json:"title"`
	Description  *string    `json:"description"`
	Labels       *labelList `json:"labels"`
	AddLabels    *labelList `json:"add_labels"`
	RemoveLabels *labelList `json:"remove_labels"`
	AssigneeIDs  *[]int64   `json:"assignee_ids"`
	Due          *string    `json:"due_date"`
	Confidential *bool      `json:"confidential"`
	StateEvent   *string    `json:"state_event"`
}

func given[T any](parameter *T) (value T) {
	if parameter != nil {
		value = *parameter
	}
	return value
}

func (c *call) invalid(field, what string) reply {
	if c.opts.PlainMessages {
		return reply{http.StatusBadRequest, object{"message": field + " " + what}}
	}
	return reply{http.StatusBadRequest, object{"message": object{field: []string{what}}}}
}

// readForm validates the parameters, and silently drops those that the caller has no right to.
func (c *call) readForm() (f issueForm, refusal reply) {
	if json.Unmarshal(c.body, &f) != nil {
		return f, badParameter("a parameter is invalid")
	}
	if f == (issueForm{}) {
		return f, badParameter("title, description, labels, state_event are missing, at least one parameter must be provided")
	}
	if f.Title != nil {
		title := []rune(strings.TrimSpace(*f.Title))
		if len(title) == 0 {
			return f, c.invalid("title", "can't be blank")
		}
		if len(title) > maxTitle && !c.opts.CutsTitles {
			return f, c.invalid("title", "is too long (maximum is 255 characters)")
		}
		*f.Title = string(title[:min(len(title), maxTitle)])
	}
	if len(given(f.Description)) > maxDescription {
		return f, c.invalid("description", "is too long")
	}
	if _, err := time.Parse(time.DateOnly, given(f.Due)); err != nil && given(f.Due) != "" {
		f.Due = new("")
	}
	if c.project.role(c.caller) < Planner {
		f.Labels, f.AddLabels, f.RemoveLabels, f.AssigneeIDs, f.Due = nil, nil, nil, nil, nil
	}
	if c.project.role(c.caller) == NoRole || c.opts.IgnoresConfidential {
		f.Confidential = nil
	}
	return f, reply{}
}

func (c *call) assignee(f issueForm) *user {
	for _, id := range given(f.AssigneeIDs) {
		if u := c.userByID(strconv.FormatInt(id, 10)); u != nil && c.project.showsIssuesTo(u) {
			return u
		}
	}
	return nil
}

// limit counts a create against so many a minute.
func (c *call) limit(what string, perMinute int) reply {
	if !c.opts.EnforceLimits {
		return reply{}
	}
	recent := slices.DeleteFunc(c.caller.recent[what], func(t time.Time) bool { return time.Since(t) >= time.Minute })
	if c.caller.recent[what] = recent; len(recent) < perMinute {
		c.caller.recent[what] = append(recent, time.Now())
		return reply{}
	}
	if c.opts.BareLimits {
		return reply{http.StatusTooManyRequests, "Retry later"}
	}
	reset := recent[0].Add(time.Minute)
	c.header.Set("Retry-After", strconv.Itoa(int(time.Until(reset).Seconds())+1))
	c.header.Set("RateLimit-ResetTime", reset.UTC().Format(http.TimeFormat))
	return reply{http.StatusTooManyRequests, object{"message": object{"error": "This endpoint has been requested too many times. Try again later."}}}
}

func (c *call) createIssue() reply {
	f, refusal := c.readForm()
	switch {
	case refusal.status != 0:
		return refusal
	case f.Title == nil:
		return badParameter("title is missing")
	}
	if refusal := c.limit("issue", 200); refusal.status != 0 {
		return refusal
	}
	i := c.open(&issue{
		project: c.project, author: c.caller, title: *f.Title, description: given(f.Description),
		due: given(f.Due), confidential: given(f.Confidential), assignee: c.assignee(f),
	}, given(f.Labels))
	return reply{http.StatusCreated, c.wireIssue(i)}
}

func (c *call) updateIssue() reply {
	i, by := c.issue, c.caller
	f, refusal := c.readForm()
	closes := given(f.StateEvent) == "close"
	switch {
	case refusal.status != 0:
		return refusal
	case !i.editableBy(by):
		return forbidden()
	case f.StateEvent != nil && !closes && *f.StateEvent != "reopen":
		return badParameter("state_event does not have a valid value")
	case f.StateEvent != nil && closes == i.closed && c.opts.RefusesRepeats:
		return c.invalid("state", "cannot transition")
	}
	if f.StateEvent != nil { // The state changes before the labels do.
		c.setClosed(i, by, closes)
	}
	if f.Title != nil {
		c.setField(i, by, "title", &i.title, *f.Title)
	}
	if f.Due != nil {
		c.setField(i, by, "due", &i.due, *f.Due)
	}
	if f.Confidential != nil {
		i.confidential = *f.Confidential
	}
	c.assign(i, by, c.assignee(f))
	if f.Labels != nil {
		c.changeLabels(i, by, *f.Labels, slices.DeleteFunc(i.labelNames(), func(name string) bool { return slices.Contains(*f.Labels, name) }))
	}
	c.changeLabels(i, by, given(f.AddLabels), given(f.RemoveLabels))
	if i.description = c.stored(i.description); f.Description != nil {
		c.setDescription(i, by, *f.Description)
	}
	return ok(c.wireIssue(i))
}

func (c *call) moveIssue() reply {
	var form struct {
		To json.Number `json:"to_project_id"`
	}
	_ = json.Unmarshal(c.body, &form) // then no project has the id
	switch target := c.projectByID(form.To.String()); {
	case target == nil:
		return fail(http.StatusNotFound, "Project Not Found")
	case target == c.project || c.issue.movedTo != nil || min(target.role(c.caller), c.project.role(c.caller)) < Planner:
		return reply{http.StatusBadRequest, object{"message": "Cannot move issue due to insufficient permissions."}}
	default:
		return reply{http.StatusCreated, c.wireIssue(c.move(c.issue, c.caller, target))}
	}
}

func (c *call) createNote() reply {
	var form struct {
		Body     string `json:"body"`
		Internal bool   `json:"internal"`
	}
	switch {
	case json.Unmarshal(c.body, &form) != nil || strings.TrimSpace(form.Body) == "":
		return badParameter("body is missing")
	case utf8.RuneCountInString(form.Body) > maxNote:
		return c.invalid("note", "is too long (maximum is 1000000 characters)")
	case len(c.issue.notes) >= maxNotes:
		return c.invalid("base", "Maximum number of comments exceeded")
	case form.Internal && c.project.role(c.caller) < Planner:
		return forbidden()
	}
	if refusal := c.limit("note", 60); refusal.status != 0 {
		return refusal
	}
	n := c.comment(c.issue, note{author: c.caller, body: form.Body, internal: form.Internal})
	if n.id == 0 {
		return reply{http.StatusAccepted, object{"commands_changes": object{}, "summary": []string{}}}
	}
	return reply{http.StatusCreated, c.wireNote(n)}
}
