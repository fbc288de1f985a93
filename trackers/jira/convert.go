package jira

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

// convert turns a value of the config into the form that a field's type takes.
// Its errors never quote the value, which a template may have taken from a finding.
func (s *session) convert(f field, value any) (any, error) {
	if strings.HasSuffix(f.Schema.Custom, ":gh-sprint") { // listed as an array, set as one number
		return s.convertOne(f, "number", value)
	}
	if f.Schema.Type != "array" {
		return s.convertOne(f, f.Schema.Type, value)
	}
	var out []any
	for _, item := range items(value) {
		if blankValue(item) {
			continue
		}
		converted, err := s.convertOne(f, f.Schema.Items, item)
		if err != nil {
			return nil, err
		}
		out = append(out, converted)
	}
	return out, nil
}

func (s *session) convertOne(f field, kind string, value any) (any, error) {
	if raw, ok := value.(map[string]any); ok { // already in Jira's own form, as fields of apps need
		return raw, nil
	}
	if kind == "option-with-child" {
		return cascade(f, value)
	}
	text, ok := scalar(value)
	if !ok {
		return nil, errors.New("takes one value, not a list")
	}
	choice, listed := pick(f.AllowedValues, text)
	switch id := cmp.Or(choice.ID, text); {
	case f.takesBareID() && numeric.MatchString(id): // An app may list only some of its options.
		return strconv.ParseInt(id, 10, 64)
	case len(f.AllowedValues) == 0, kind == "user", kind == "group":
	case !listed:
		return nil, errNotAllowed
	case choice.ID != "":
		return byID(choice.ID), nil
	default:
		text = choice.label()
	}
	switch kind {
	case "string":
		return s.convertText(f, text), nil
	case "number":
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return nil, errors.New("takes a number")
		}
		return number, nil
	case "date", "datetime":
		return convertTime(kind, text)
	case "user":
		if s.cloud {
			return object{"accountId": text}, nil
		}
		return object{"name": text}, nil
	case "option":
		return object{"value": text}, nil
	case "issuelink", "project":
		return object{"key": strings.ToUpper(text)}, nil
	case "group", "component", "version", "priority", "resolution", "securitylevel":
		return object{"name": text}, nil
	}
	return value, nil
}

var errNotAllowed = errors.New("does not allow the value")

func (s *session) convertText(f field, text string) any {
	switch {
	case strings.HasSuffix(f.Schema.Custom, ":textarea") || f.Schema.System == "environment":
		return s.plainText(text)
	case f.Schema.Type == "array": // labels
		return strings.Join(fitLabels([]string{text}), "")
	}
	return plain.Line(text, lineLimit)
}

// plainText returns text as the value of a rich text field or a comment.
func (s *session) plainText(text string) any {
	return s.render(trackers.Document{{{Spans: []trackers.Span{{Text: text}}}}}, "", false).encode("")
}

func convertTime(kind, text string) (any, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05.999Z0700", time.DateTime, "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, text); err == nil && kind == "date" {
			return t.Format(time.DateOnly), nil
		} else if err == nil {
			return t.Format("2006-01-02T15:04:05.000-0700"), nil
		}
	}
	return nil, errors.New("takes a date such as 2027-01-24, or a time such as 2027-01-24T10:00:00Z")
}

// cascade converts the value of a cascading select: "Parent > Child", or a list of the two.
func cascade(f field, value any) (any, error) {
	var levels []string
	for _, item := range items(value) {
		text, _ := scalar(item)
		levels = append(levels, strings.Split(text, " > ")...)
	}
	if len(levels) == 0 || len(levels) > 2 {
		return nil, errors.New(`takes an option, or two as "Parent > Child"`)
	}
	parent, ok := pick(f.AllowedValues, levels[0])
	if !ok {
		return nil, errNotAllowed
	}
	out := parent.reference("value")
	if len(levels) == 2 {
		child, ok := pick(parent.Children, levels[1])
		if !ok {
			return nil, fmt.Errorf("allows only %s under %s", quoteAll(parent.Children), quote(parent.label()))
		}
		out["child"] = child.reference("value")
	}
	return out, nil
}

// items reads a value of the config as a list.
func items(value any) []any {
	switch v := value.(type) {
	case nil:
		return nil
	case []any:
		return v
	case []string:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = item
		}
		return out
	}
	return []any{value}
}

func scalar(value any) (text string, ok bool) {
	switch v := value.(type) {
	case nil, []any, []string, map[string]any:
		return "", false
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	case time.Time:
		return v.Format(time.RFC3339), true
	}
	return strings.TrimSpace(fmt.Sprint(value)), true
}

// blankValue reports whether a value is empty, as a template's result may be for some findings.
func blankValue(value any) bool {
	for _, item := range items(value) {
		if text, ok := scalar(item); item != nil && (!ok || text != "") {
			return false
		}
	}
	return true
}
