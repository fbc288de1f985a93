package azure

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	tokenNeeds = "a personal access token for this organisation, with the scopes Work Items (Read & write) and Project and Team (Read)"
	urlRemedy  = "set url to the organisation or collection, as in https://dev.azure.com/ORGANISATION"
	areaRemedy = "correct the route's area, or create it in the project's settings"
	tagsRemedy = `give the account the project's permission "Create tag definition"`
)

// The codes at the start of the service's messages.
const (
	codeStale     = "TF26071"
	codeBadNode   = "TF401347"
	codeSlowQuery = "VS402335"
	codeNewTag    = "TF401289"
)

var (
	codeForm = regexp.MustCompile(`^(?:TF|VS)[0-9]{5,7}\b`)
	signIn   = regexp.MustCompile(`(?i)sign_?in|login`)
)

// refusal is a failure with what the reply said. Its message can quote a ticket, so it is never part of the error's text.
type refusal struct {
	*rest.StatusError
	code, typeKey, message string
	// fields has the reference names of the fields that broke a rule.
	fields []string
	// stale says that the work item has a newer revision than the one that was to be changed.
	stale bool
}

func (r *refusal) Unwrap() error { return r.StatusError }

func badToken(op, detail string) error {
	return &trackers.Error{
		Kind: trackers.Refused, Op: op, Credential: true,
		Detail: "Azure DevOps did not accept the token: " + detail, Remedy: "replace it with " + tokenNeeds,
	}
}

// rejection returns the error for a reply other than 200. After a 401, tokenWorks says that the account can still be read.
func rejection(c rest.Client, r rest.Request, reply rest.Reply, tokenWorks bool) error {
	status := reply.Status
	switch {
	case status == http.StatusNonAuthoritativeInfo, status/100 == 3 && signIn.MatchString(reply.Header.Get("Location")):
		return badToken(r.Op, "it answered with a sign-in page")
	case status == http.StatusUnauthorized && !tokenWorks:
		return badToken(r.Op, "it answered 401")
	case status < http.StatusMultipleChoices:
		return c.NotTheAPI(r.Op, r.Writes())
	}
	var said errorReply
	_ = trackers.Decode(reply.Body, &said) // Without it, the status alone decides.
	found := &refusal{code: codeForm.FindString(said.Message), typeKey: said.Type, message: said.Message}
	for _, broken := range append(said.Properties.Rules, said.Properties.brokenRule) {
		if broken.Field != "" {
			found.fields = append(found.fields, broken.Field)
		}
	}
	e := c.Rejection(r, reply)
	if found.code != "" {
		e.Detail += " (" + found.code + ")"
	}
	switch {
	case e.Kind != trackers.Refused || e.Remedy != "":
	case status == http.StatusUnauthorized:
		e.Detail, e.Remedy = "the token lacks a scope", "replace it with "+tokenNeeds
	case !json.Valid(reply.Body) && len(reply.Body) > 0:
		e = trackers.Intercepted(r.Op, status)
	default:
		found.explain(e, status)
	}
	found.StatusError = &rest.StatusError{Failure: e, Status: status}
	return found
}

var referenceName = regexp.MustCompile(`^[\w.-]{1,128}$`)

func (r *refusal) explain(e *trackers.Error, status int) {
	switch {
	case status == http.StatusPreconditionFailed, status == http.StatusConflict, r.code == codeStale:
		r.stale, e.Kind, e.Detail = true, trackers.Transient, changedMeanwhile
	case r.code == codeNewTag:
		e.Remedy = tagsRemedy
	case r.code == codeBadNode:
		e.Detail, e.Remedy = "the project has no such area", areaRemedy
	case status == http.StatusForbidden:
		e.Remedy = `give the account "View work items in this node" and "Edit work items in this node" on the area, as Contributors have`
	case status == http.StatusNotFound:
		e.Remedy = "check that it exists, and that the account is a member of the project"
	case len(r.fields) > 0 && referenceName.MatchString(r.fields[0]):
		e.Detail = "a rule of the process refuses the field " + r.fields[0]
		e.Remedy = "give it a value under the route's fields, or a default in the process"
	default:
		e.Remedy = "try the same in the browser, which shows the rule or the limit that stands in the way"
	}
}

const changedMeanwhile = "someone else has just changed the work item"

// isStale reports whether a write was refused because the work item has a newer revision.
func isStale(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.stale
}

// isTooSlow reports whether the service has given up a query. Its status is not documented.
func isTooSlow(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.code == codeSlowQuery
}

// brokeRule reports whether a write was refused by a rule of the process.
func brokeRule(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && (len(r.fields) > 0 || r.typeKey == "RuleValidationException")
}

// needsPreview reports whether the server has the version that was asked for only as a preview.
func needsPreview(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.Status == http.StatusBadRequest && r.typeKey == "VssInvalidPreviewVersionException"
}

// statusOf returns the status that anyone has answered with, or zero.
func statusOf(err error) int {
	if e, ok := errors.AsType[*rest.StatusError](err); ok {
		return e.Status
	}
	return 0
}

// refusesField reports whether a write was refused for a field's value.
func refusesField(err error, field string) bool {
	r, ok := errors.AsType[*refusal](err)
	switch {
	case !ok || r.Failure.Kind != trackers.Refused:
		return false
	case len(r.fields) > 0:
		return slices.ContainsFunc(r.fields, func(refused string) bool { return strings.EqualFold(refused, field) })
	case r.code == codeNewTag:
		return field == fieldTags
	}
	return strings.Contains(r.message, field) || field == fieldAssignee && strings.Contains(r.message, "unknown identity")
}
