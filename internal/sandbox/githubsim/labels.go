package githubsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxLabelName = 50

type label struct {
	id                       int64
	name, color, description string
}

// labelName is a label in a request: a string, or an object with a name.
type labelName string

func (n *labelName) UnmarshalJSON(data []byte) error {
	var named struct{ Name string }
	if json.Unmarshal(data, &named) == nil {
		*n = labelName(named.Name)
		return nil
	}
	return json.Unmarshal(data, (*string)(n))
}

// label returns a repository's label of a name in any case, making it if need be.
func (s *Server) label(r *repo, name string) *label {
	l := r.labelsByName[strings.ToLower(name)]
	if l == nil {
		l = &label{id: next(&s.last.label), name: name, color: "ededed"}
		r.labelsByName[strings.ToLower(name)], r.labels = l, append(r.labels, l)
	}
	return l
}

func checkLabels(c *call, names ...labelName) reply {
	notEmoji := func(r rune) bool { return r < utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for _, n := range names {
		name := string(n)
		if utf8.RuneCountInString(name) > maxLabelName || name != strings.TrimSpace(name) ||
			!strings.ContainsFunc(name, notEmoji) || (c.opts.RefuseCommaLabels && strings.Contains(name, ",")) {
			return invalid("Label", "name", "invalid", "value", name)
		}
	}
	return reply{}
}

func labelsNamed(c *call, names []labelName, create bool) []*label {
	var labels []*label
	for _, name := range names {
		if create || c.repo.labelsByName[strings.ToLower(string(name))] != nil {
			labels = union(labels, c.label(c.repo, string(name)))
		}
	}
	return labels
}

func createLabel(c *call) reply {
	if !canPush(c) {
		return notFound()
	}
	var in struct{ Name, Color, Description string }
	if bad := c.decode(&in); bad.refused() {
		return bad
	}
	color := cmp.Or(in.Color, "ededed")
	switch {
	case in.Name == "":
		return invalid("Label", "name", "missing_field")
	case utf8.RuneCountInString(in.Name) > maxLabelName:
		return invalid("Label", "name", "custom", "message", "name is too long (maximum is 50 characters)")
	case c.repo.labelsByName[strings.ToLower(in.Name)] != nil:
		return invalid("Label", "name", "already_exists")
	case len(color) != 6 || strings.Trim(color, "0123456789abcdefABCDEF") != "":
		return invalid("Label", "color", "invalid")
	case utf8.RuneCountInString(in.Description) > 100:
		return invalid("Label", "description", "custom", "message", "description is too long (maximum is 100 characters)")
	}
	if bad := checkLabels(c, labelName(in.Name)); bad.refused() {
		return bad
	}
	l := c.label(c.repo, in.Name)
	l.color, l.description = color, in.Description
	return reply{http.StatusCreated, labelJSON(l)}
}

func checkTriage(c *call) reply {
	if c.repo.role(c.user) < Triage {
		return fail(http.StatusForbidden, "Must have admin rights to Repository.")
	}
	return reply{}
}

// addLabels takes a bare array as well as an object with labels.
func addLabels(c *call) reply {
	var in struct{ Labels []labelName }
	var bad reply
	if json.Unmarshal(c.body, &in.Labels) != nil {
		bad = c.decode(&in)
	}
	if bad = cmp.Or(checkTriage(c), bad, checkLabels(c, in.Labels...)); bad.refused() {
		return bad
	}
	if len(in.Labels) == 0 {
		return malformed("At least 1 label is required.")
	}
	c.setLabels(c.issue, c.user, union(c.issue.labels, labelsNamed(c, in.Labels, canPush(c))...))
	return ok(each(c.issue.labels, labelJSON))
}

func removeLabel(c *call) reply {
	if bad := checkTriage(c); bad.refused() {
		return bad
	}
	l := c.repo.labelsByName[strings.ToLower(c.arg)]
	if !slices.Contains(c.issue.labels, l) {
		return fail(http.StatusNotFound, "Label does not exist")
	}
	c.setLabels(c.issue, c.user, without(c.issue.labels, l))
	return ok(each(c.issue.labels, labelJSON))
}
