package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"text/template"
	"text/template/parse"

	"github.com/findingsync/findingsync/internal/model"
)

const maxTemplateOutput = 8 << 20

var (
	errTooLong    = fmt.Errorf("the result is over %d MiB; make the template insert less", maxTemplateOutput>>20)
	errIncomplete = errors.New("a value that it inserts is empty")
)

// Template is a value of the config that may insert facts about a finding.
type Template struct {
	source string
	parsed *template.Template // nil for plain text
	// outputs are the nodes that write text, in all branches.
	outputs []parse.Node
	// readsProject is set if the template may use more of the project than its id.
	readsProject bool
}

// Static reports whether the template is plain text.
func (t *Template) Static() bool { return t.parsed == nil }

// Source returns the template as it was written.
func (t *Template) Source() string { return t.source }

// Fill runs the template on a [model.Subject], or on a [BodyData] for a body.
func (t *Template) Fill(data any) (string, error) {
	if t.Static() {
		return t.source, nil
	}
	if subject, ok := data.(model.Subject); ok {
		data = subjectData{subject, subject.Severity.String()}
	}
	var out boundedBuilder
	if err := t.parsed.Execute(&out, data); err != nil {
		return "", err
	}
	return out.text.String(), nil
}

// subjectData shows the severity as its name, so that `eq .Severity "high"` works.
type subjectData struct {
	model.Subject
	Severity string
}

type boundedBuilder struct{ text strings.Builder }

func (b *boundedBuilder) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > maxTemplateOutput {
		return 0, errTooLong
	}
	return b.text.Write(p)
}

// The piped value comes last in each of these.
var templateFuncs = template.FuncMap{
	"lower": func(v any) string { return strings.ToLower(fmt.Sprint(v)) },
	"upper": func(v any) string { return strings.ToUpper(fmt.Sprint(v)) },
	"trim":  func(v any) string { return strings.TrimSpace(fmt.Sprint(v)) },
	"replace": func(old, with string, v any) (string, error) {
		text := fmt.Sprint(v)
		if len(text)+strings.Count(text, old)*(len(with)-len(old)) > maxTemplateOutput {
			return "", errTooLong
		}
		return strings.ReplaceAll(text, old, with), nil
	},
	"default": func(fallback, v any) any {
		if strings.TrimSpace(fmt.Sprint(v)) == "" {
			return fallback
		}
		return v
	},
}

var (
	sampleProject = model.Project{ID: "0b0e7c52-6f0a-4d43-9a55-3c1d2f6e8a10", Name: "Storefront"}
	sampleSubject = model.Subject{
		ID: "5d1c7a3e-2b64-4f0e-8c19-7e4a9b0d6f21", Title: "SQL injection in the search form", Severity: model.High,
		Score: 8.6, Vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:C/C:H/I:N/A:N", Address: "https://shop.example/",
		Host: "shop.example", SessionID: "9a7f3c10-4e2d-4b8a-b6c5-1f0e2d3c4b5a", Project: sampleProject,
	}
	sampleBody = BodyData{
		ID: sampleSubject.ID, Title: sampleSubject.Title, Severity: "high", Score: "8.6", Vector: sampleSubject.Vector,
		Address: sampleSubject.Address, Host: sampleSubject.Host, SessionID: sampleSubject.SessionID, Project: sampleProject,
		Description: "The query is built from the search text.", PoC: "GET /search?q=' OR 1=1--",
		Impact: "Every order can be read.", Remediation: "Use bound parameters.",
	}
	templateErrorPrefix = regexp.MustCompile(`^template: value:[\d:]+ (executing "value" )?`)
)

// newTemplate parses source and tries it on sample, which has the type of its data.
func newTemplate(source string, sample any) (*Template, error) {
	t := &Template{source: source}
	if !strings.Contains(source, "{{") {
		return t, nil
	}
	var err error
	t.parsed, err = template.New("value").Option("missingkey=zero").Funcs(templateFuncs).Parse(source)
	if err != nil {
		return nil, templateError(err)
	}
	if len(t.parsed.Templates()) > 1 {
		return nil, errNestedTemplate
	}
	check := fieldCheck{root: reflect.TypeOf(sample)}
	check.node(t.parsed.Root, true)
	if check.err != nil {
		return nil, check.err
	}
	t.outputs, t.readsProject = check.outputs, check.readsProject
	if _, err := t.Fill(sample); err != nil {
		return nil, templateError(err)
	}
	return t, nil
}

func templateError(err error) error {
	return fmt.Errorf("the template does not work (%s); see Templates in docs/configuration.md",
		templateErrorPrefix.ReplaceAllString(err.Error(), ""))
}

// requireValues makes Fill trim what it inserts, and fail with errIncomplete where that is empty.
func (t *Template) requireValues() {
	t.parsed.Funcs(template.FuncMap{"required": func(v any) (string, error) {
		if text := strings.TrimSpace(fmt.Sprint(v)); text != "" {
			return text, nil
		}
		return "", errIncomplete
	}})
	for _, n := range t.outputs {
		if action, ok := n.(*parse.ActionNode); ok && len(action.Pipe.Decl) == 0 {
			call := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("required")}}
			action.Pipe.Cmds = append(action.Pipe.Cmds, call)
		}
	}
}
