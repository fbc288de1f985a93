package azuresim

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// operation is one step of a JSON Patch.
type operation struct {
	Op, Path string
	Value    any
}

func set(field string, value any) operation { return operation{"add", "/fields/" + field, value} }

func newItem(p *project, t *itemType) *item {
	fields := object{fieldProject: p, fieldType: t.name, fieldArea: node{project: p}, fieldIteration: node{project: p}}
	for _, f := range t.fields {
		if f.Default != nil {
			fields[f.Reference] = f.Default
		}
	}
	return &item{fields: fields}
}

func (s *Server) createItem(c *call) (any, *failure) {
	t, failed := c.project.itemType(c.values["type"])
	if failed != nil {
		return nil, failed
	}
	return s.write(c, newItem(c.project, t))
}

func (s *Server) updateItem(c *call) (any, *failure) {
	i, failed := s.visibleItem(c, c.values["id"])
	if failed != nil {
		return nil, failed
	}
	if s.opts.NoUpdateDryRuns && c.URL.Query().Has("validateOnly") {
		return nil, fail(http.StatusBadRequest, "VssPropertyValidationException", "The parameter validateOnly is not supported.")
	}
	return s.write(c, i)
}

func (s *Server) write(c *call, i *item) (any, *failure) {
	var operations []operation
	if failed := c.body("application/json-patch+json", &operations); failed != nil {
		return nil, failed
	}
	if c.URL.Query().Get("bypassRules") == "true" {
		return nil, fail(http.StatusForbidden, "UnauthorizedAccessException", "VS403357: You do not have permission to bypass rules.")
	}
	fields, original, failed := s.patched(c, i, operations)
	if failed != nil {
		return nil, failed
	}
	for _, tag := range splitTags(fields[fieldTags]) {
		if s.opts.NoNewTags && s.tags[strings.ToLower(tag)] == "" {
			return nil, fail(http.StatusForbidden, "WorkItemTagsUnauthorizedException", "TF401289: The current user does not have permissions to create tags.")
		}
	}
	switch {
	case c.URL.Query().Get("validateOnly") == "true":
		if s.opts.BareDryRuns {
			fields = i.fields
		}
		return s.showItem(&item{id: i.id, rev: i.rev, fields: fields}), nil
	case original != nil:
		i.duplicateOf = original
		original.updates = append(original.updates, update{rev: original.rev, by: c.user, at: time.Now()})
		s.save(i, c.user, fields)
	case !maps.Equal(fields, i.next()):
		s.save(i, c.user, fields)
	}
	return s.showWithLinks(i), nil
}

// patched returns the fields that an item would have after a patch, and the item that it would newly duplicate.
func (s *Server) patched(c *call, i *item, operations []operation) (fields object, original *item, failed *failure) {
	fields = i.next()
	reason := ""
	for _, op := range operations {
		name, isField := strings.CutPrefix(op.Path, "/fields/")
		switch {
		case op.Op == "test" && op.Path == "/rev":
			failed = s.testRevision(i, op.Value)
		case op.Op == "add" && op.Path == "/relations/-":
			original, failed = s.linked(c, i, op.Value)
		case !isField || op.Op != "add" && op.Op != "replace" && op.Op != "remove":
			failed = fail(http.StatusBadRequest, "PatchOperationFailedException", "The operation %s is not supported on %s.", op.Op, op.Path)
		case name == fieldReason:
			reason = fmt.Sprint(op.Value)
		default:
			failed = s.setField(i, fields, name, op)
		}
		if failed != nil {
			return nil, nil, failed
		}
	}
	if failed := s.followWorkflow(i, fields, reason); failed != nil {
		return nil, nil, failed
	}
	for _, f := range i.kind().fields {
		if f.Required && fields[f.Reference] == nil {
			return nil, nil, brokenRule(f.Reference, "TF401320: Rule Error for field %s. Error code: Required, InvalidEmpty.", f.Name)
		}
	}
	return fields, original, nil
}

func (s *Server) testRevision(i *item, want any) *failure {
	switch {
	case fmt.Sprint(want) == strconv.Itoa(i.rev):
		return nil
	case s.opts.Conflict409:
		return fail(http.StatusConflict, "WorkItemRevisionMismatchException", "TF26071: This work item has been changed by someone else since you opened it.")
	}
	return fail(http.StatusPreconditionFailed, "TestPatchOperationFailedException", "VS403351: Test Operation for path /rev failed, value %d was not equal to test value %v.", i.rev, want)
}

func (s *Server) linked(c *call, i *item, value any) (*item, *failure) {
	link, _ := value.(object)
	if link["rel"] != "System.LinkTypes.Duplicate-Reverse" {
		return nil, fail(http.StatusBadRequest, "WorkItemRelationTypeNotFoundException", "The simulator knows only the link Duplicate Of.")
	}
	original, failed := s.visibleItem(&call{user: c.user}, path.Base(fmt.Sprint(link["url"])))
	if failed == nil && (i.duplicateOf != nil || original == i) {
		failed = fail(http.StatusBadRequest, "WorkItemLinkInvalidException", "TF201036: A work item can have only one Duplicate Of link.")
	}
	return original, failed
}

func brokenRule(field, format string, args ...any) *failure {
	failed := fail(http.StatusBadRequest, "RuleValidationException", format, args...)
	failed.properties = object{"RuleValidationErrors": []object{{"fieldReferenceName": field, "errorMessage": failed.message}}}
	return failed
}

func (s *Server) setField(i *item, fields object, name string, op operation) *failure {
	f := i.kind().field(name)
	switch {
	case f == nil && s.opts.IgnoreUnknownFields:
		return nil
	case f == nil:
		return fail(http.StatusBadRequest, "WorkItemTrackingFieldDefinitionNotFoundException", "TF51535: Cannot find field %s.", name)
	case op.Op == "remove" || op.Value == nil:
		delete(fields, f.Reference)
		return nil
	}
	text := strings.TrimSpace(fmt.Sprint(op.Value))
	if f.Reference == fieldTags && op.Op == "add" {
		text = i.text(fieldTags) + ";" + text
	}
	value, failed := s.parse(i, *f, text)
	if fields[f.Reference] = value; value == "" {
		delete(fields, f.Reference)
	}
	return failed
}

// parse returns a field's value as it is stored.
func (s *Server) parse(i *item, f Field, text string) (any, *failure) {
	invalid := brokenRule(f.Reference, "The field '%s' contains the value '%s' that is not in the list of supported values.", f.Name, text)
	units := utf16.Encode([]rune(text))
	switch {
	case text == "":
	case len(f.Allowed) > 0 && !slices.Contains(f.Allowed, text), len(units) > 1<<20:
		return nil, invalid
	case f.Reference == fieldTags:
		return s.parseTags(text)
	case f.Reference == fieldAssignee:
		if a := s.signedInAs(text); a != nil {
			return a, nil
		}
		return nil, fail(http.StatusBadRequest, "WorkItemFieldInvalidException", "The identity value '%s' for field 'Assigned To' is an unknown identity.", text)
	case f.Type == "treePath":
		p := i.project()
		name, below, _ := strings.Cut(text, `\`)
		if found := find(p.nodes[f.Reference], func(path string) bool { return strings.EqualFold(path, below) }); found != nil && strings.EqualFold(name, p.name) {
			return node{p, *found}, nil
		}
		return nil, fail(http.StatusBadRequest, "WorkItemFieldInvalidTreeNameException", "TF401347: Invalid tree name given for work item -1, field '%s'.", f.Reference)
	case f.Type == "integer":
		if n, err := strconv.Atoi(text); err == nil {
			return n, nil
		}
		return nil, invalid
	case f.Type == "dateTime":
		if at, err := time.Parse(time.RFC3339, text); err == nil {
			return at.UTC(), nil
		}
		return nil, invalid
	case i.markdown[f.Reference]:
		return htmlComment.ReplaceAllString(text, ""), nil
	case f.Type == "html" || f.Type == "history":
		return rewriter{s.opts.Rewrite, s.root()}.sanitise(text, false), nil
	case len(units) > 255 && s.opts.CutTitles:
		return string(utf16.Decode(units[:255])), nil
	case len(units) > 255:
		return nil, brokenRule(f.Reference, "TF401324: Value too long for field '%s'.", f.Name)
	}
	return text, nil
}

func splitTags(value any) (tags []string) {
	text, _ := value.(string)
	for _, tag := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == ',' }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (s *Server) parseTags(text string) (any, *failure) {
	var tags []string
	for _, tag := range splitTags(text) {
		if len(utf16.Encode([]rune(tag))) > 400 || tag[0] == '@' || strings.ContainsFunc(tag, unicode.IsControl) || len(tags) > 100 {
			return nil, fail(http.StatusBadRequest, "InvalidTagNameException", "TF401407: The tag name '%s' is invalid.", tag)
		}
		if first := s.tags[strings.ToLower(tag)]; first != "" && !s.opts.ExactTags {
			tag = first
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	if !s.opts.ExactTags {
		slices.Sort(tags)
	}
	return strings.Join(tags, "; "), nil
}

// followWorkflow checks a change of state, and sets the reasons that go with it.
func (s *Server) followWorkflow(i *item, fields object, reason string) *failure {
	t, from := i.kind(), i.text(fieldState)
	if fields[fieldState] == nil {
		fields[fieldState] = t.states[0].name
	}
	to := fields[fieldState].(string)
	reasons := t.reasons(s.opts, from, to)
	if from == to {
		reasons = []string{i.text(fieldReason)}
	}
	switch {
	case reasons == nil:
		return brokenRule(fieldState, "The field 'State' contains the value '%s' that is not in the list of supported values.", to)
	case slices.Contains(reasons, reason):
	case reason == "" || s.opts.IgnoreReasons:
		reason = reasons[0]
	default:
		return brokenRule(fieldReason, "The field 'Reason' contains the value '%s' that is not in the list of supported values.", reason)
	}
	fields[fieldReason] = reason
	switch category := t.category(to); {
	case from == to || t.field(fieldResolvedReason) == nil:
	case (category == proposed || category == inProgress) && !s.opts.KeepResolvedReason:
		delete(fields, fieldResolvedReason)
	case strings.HasPrefix(reasons[0], "Fixed"):
		fields[fieldResolvedReason] = reason
	}
	return nil
}
