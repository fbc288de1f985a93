package pages

import (
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// field is a form's control for one parameter. It is a menu if it has Options, and otherwise an input of its Type.
type field struct {
	Name, Label, Type, Value string
	Options                  []option
}

type option struct{ Value, Label string }

// maxOptions is the most names in a menu. With more, the name is typed.
const maxOptions = 500

// menu returns a field that keeps a value which is not among the options, such as a project's id.
func menu(name, label, value string, options ...option) field {
	if !slices.ContainsFunc(options, func(o option) bool { return o.Value == value }) {
		options = append(options, option{value, value})
	}
	return field{Name: name, Label: label, Value: value, Options: options}
}

// optionsOf labels codes such as last_seen.
func optionsOf(codes []string) (options []option) {
	for _, code := range codes {
		options = append(options, option{code, sentence(words(code))})
	}
	return options
}

func checkbox(name, label string, on bool) field {
	return field{Name: name, Label: label, Type: "checkbox", Value: flag(on)}
}

// flag returns the value of a switch in a link.
func flag(on bool) string {
	if on {
		return "true"
	}
	return ""
}

// filterFields returns the fields that the list and the report share.
func filterFields(f report.Filter, names report.Names) []field {
	named := func(name, value string, known []string) field {
		if len(known) > maxOptions {
			return field{Name: name, Label: sentence(name), Type: "text", Value: value}
		}
		options := []option{{"", "All"}}
		for _, value := range known {
			options = append(options, option{value, value})
		}
		return menu(name, sentence(name), value, options...)
	}
	severities := []option{{"", "All"}}
	for _, severity := range []string{"critical", "high", "medium", "low"} {
		severities = append(severities, option{severity, orWorse(severity)})
	}
	return []field{
		named("project", f.Project, names.Projects), named("target", f.Target, names.Targets), named("route", f.Route, names.Routes),
		menu("severity", "Severity", leastSeverity(f), severities...),
	}
}

func leastSeverity(f report.Filter) string {
	if f.Severity == model.Unknown {
		return ""
	}
	return f.Severity.String()
}

// valuesOf returns the parameters that a form would send. Links are made from these, so they spell each parameter in one way.
func valuesOf(fields []field) url.Values {
	values := url.Values{}
	for _, f := range fields {
		values.Set(f.Name, f.Value)
	}
	return values
}

// describeFilter says in words which bugs a filter chooses, for a printed page, which has no form.
func describeFilter(f report.Filter) string {
	var parts []string
	for _, named := range []option{{f.Project, "project"}, {f.Target, "target"}, {f.Route, "route"}} {
		if named.Value != "" {
			parts = append(parts, named.Label+" "+named.Value)
		}
	}
	if severity := leastSeverity(f); severity != "" {
		parts = append(parts, strings.ToLower(orWorse(severity)))
	}
	return strings.Join(parts, ", ")
}
