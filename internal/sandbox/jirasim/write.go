package jirasim

import (
	"cmp"
	"net/http"
	"slices"
)

func create(c *call) reply {
	var in update
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	return createOne(c, in)
}

func createOne(c *call, in update) reply {
	ref := asReference(in.Fields["project"])
	p := c.visibleProject(cmp.Or(ref.ID, ref.Key))
	if p != nil && !p.permits("CREATE_ISSUES") && c.opt.Permission401 {
		return c.unauthorized()
	}
	if p == nil || !p.permits("CREATE_ISSUES") {
		return fieldErrors(object{"project": c.message("Specify a valid project ID or key")})
	}
	c.german = c.opt.German || p.German
	issueType, ok := c.choose(p.scope("issuetype"), p.IssueTypes, asReference(in.Fields["issuetype"]))
	if !ok {
		return fieldErrors(object{"issuetype": c.message("Specify a valid issue type")})
	}
	delete(in.Fields, "project")
	delete(in.Fields, "issuetype")
	f := c.form(newVersion(p, issueType, c.caller))
	f.creating = true
	f.fill(c.createScreen(p), in)
	for _, id := range p.Validated {
		f.require(Field{ID: id, Name: id})
	}
	if refusal := f.refusal(); refusal.failed() {
		return refusal
	}
	f.v.security = cmp.Or(f.v.security, p.DefaultLevel)
	is := c.insert(c.caller, f.v)
	return reply{http.StatusCreated, object{"id": is.id, "key": is.key, "self": c.root + "/issue/" + is.id}}
}

func bulkCreate(c *call) reply {
	var in struct {
		IssueUpdates []update `json:"issueUpdates"`
	}
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	if len(in.IssueUpdates) > 50 {
		return c.fail(400, "The number of issues to create exceeds the limit of 50.")
	}
	issues, failures := []any{}, []object{}
	for i, one := range in.IssueUpdates {
		if answer := createOne(c, one); answer.failed() {
			failures = append(failures, object{"failedElementNumber": i, "status": answer.status, "elementErrors": answer.body})
		} else {
			issues = append(issues, answer.body)
		}
	}
	if c.opt.ReverseBulk {
		slices.Reverse(issues)
	}
	return reply{pick(len(issues) > 0, 201, 400), object{"issues": issues, "errors": failures}}
}

func edit(c *call, is *issue) reply {
	var in update
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	if c.query.Get("notifyUsers") == "false" && !is.project.Admin && (c.opt.DataCenter || c.opt.RefuseNotifyUsers) {
		return c.fail(403, "To discard the user notification either admin or project admin permissions are required.")
	}
	if in.Fields == nil && in.Update == nil && (in.Properties == nil || c.opt.EditNeedsFields) {
		return c.fail(400, "one of 'fields' or 'update' required")
	}
	f := c.form(is.draft())
	f.takeComments(in, true)
	f.fill(c.screen(is.project, is.project.EditScreen), in)
	return f.submit(is)
}

func (f *form) submit(is *issue) reply {
	if refusal := f.refusal(); refusal.failed() {
		return refusal
	}
	f.commit(f.caller, is, f.v)
	return noContent
}

func availableTransitions(c *call, is *issue) []Transition {
	if is.archived || !is.project.permits("TRANSITION_ISSUES") {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(is.project.Transitions), func(t Transition) bool {
		return t.From != nil && !slices.Contains(t.From, is.status.Name) ||
			slices.Contains(t.Screen, "resolution") && !is.project.permits("RESOLVE_ISSUES")
	})
}

func transitions(c *call, is *issue, withFields bool) []object {
	return each(availableTransitions(c, is), func(t Transition) object {
		to, _ := is.project.status(t.To)
		out := object{"id": t.ID, "name": c.localName(t.Name), "to": c.statusJSON(is.project, to)}
		if !c.opt.DataCenter {
			out["hasScreen"], out["isGlobal"], out["isAvailable"] = len(t.Screen) > 0 || c.opt.TransitionsNeedComment, t.From == nil, true
		}
		if withFields {
			screen := c.transitionScreen(is.project, t)
			if c.opt.TransitionsNeedComment && c.opt.CommentOnScreen {
				screen = append(screen, Field{ID: "comment", Name: "Comment", Type: "comment", Required: true})
			}
			out["fields"] = c.screenMeta(is.project, screen)
		}
		return out
	})
}

func getTransitions(c *call, is *issue) reply {
	return okay(object{"transitions": transitions(c, is, slices.Contains(c.list("expand"), "transitions.fields"))})
}

func doTransition(c *call, is *issue) reply {
	var in update
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	available := availableTransitions(c, is)
	at := slices.IndexFunc(available, func(t Transition) bool { return t.ID == in.Transition.ID })
	if at < 0 {
		return c.fail(pick(c.opt.WrongTransition500, 500, 400), "Transition id '%s' is not valid for this issue.", in.Transition.ID)
	}
	if c.opt.TransitionConflicts > 0 {
		c.opt.TransitionConflicts--
		return c.fail(pick(c.opt.DataCenter, 400, 409), "Another transition of this issue is in progress.")
	}
	t := available[at]
	f, screen := c.form(is.draft()), c.transitionScreen(is.project, t)
	f.v.status, _ = is.project.status(t.To)
	if !t.KeepResolution {
		f.v.resolution = t.Resolution
	}
	switch missing := c.opt.TransitionsNeedComment && len(in.Update["comment"]) == 0; {
	case missing && c.opt.CommentErrorInMessages:
		f.general = c.message("Please say why.")
	case missing:
		f.reject("comment", required, "Comment")
	}
	f.takeComments(in, len(screen) > 0 || c.opt.TransitionsNeedComment)
	f.fill(screen, in)
	for _, field := range screen {
		if field.Required && c.opt.ResendRequired && in.Fields[field.ID] == nil && in.Update[field.ID] == nil {
			f.reject(field.key(), required, field.Name)
		} else if field.Required {
			f.require(field)
		}
	}
	return f.submit(is)
}
