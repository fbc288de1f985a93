// Package openapi judges a client's requests and a simulator's replies by the vendor's own
// OpenAPI description. It is for tests only.
package openapi

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

var componentRef = regexp.MustCompile(`"\$ref"\s*:\s*"#/components/([^/"]+)/([^/"]+)`)

// Document is an OpenAPI 3 description. Vendors' descriptions are many megabytes long, so a path
// and the components that it refers to are parsed only when a request first uses it.
// It is safe for concurrent use.
type Document struct {
	version    string
	paths      map[string]map[string]json.RawMessage // by template, then by method or other member
	components map[string]map[string]json.RawMessage // by kind, then by name

	mu     sync.Mutex
	parsed map[string]*openapi3.T // by template
}

// Load reads a description in JSON. If there is no such file, the error matches fs.ErrNotExist.
func Load(file string) (*Document, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var outline struct {
		OpenAPI           string
		Paths, Components map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal(data, &outline); err != nil {
		return nil, fmt.Errorf("read %s: %w", file, err)
	}
	if len(outline.Paths) == 0 {
		return nil, fmt.Errorf("%s describes no paths; name an OpenAPI 3 description", file)
	}
	return &Document{version: outline.OpenAPI, paths: outline.Paths, components: outline.Components, parsed: map[string]*openapi3.T{}}, nil
}

// match returns the template that describes a request, and the values of its parameters. Where
// several fit, a literal segment wins over a parameter, from the left. The template is empty if none fits.
func (d *Document) match(method, path string) (template string, values map[string]string) {
	segments, bestRank := strings.Split(path, "/"), ""
	for candidate, members := range d.paths {
		if members[strings.ToLower(method)] == nil || strings.Count(candidate, "/") != len(segments)-1 {
			continue
		}
		if found, rank := fit(candidate, segments); rank > bestRank || rank != "" && rank == bestRank && candidate < template {
			template, values, bestRank = candidate, found, rank
		}
	}
	return template, values
}

// fit returns a template's parameters, and a rank that sorts higher the sooner it has a literal
// segment. The rank is empty if the template does not fit.
func fit(template string, segments []string) (values map[string]string, rank string) {
	values = map[string]string{}
	for i, want := range strings.Split(template, "/") {
		switch {
		case want == segments[i]:
			rank += "1"
		case strings.HasPrefix(want, "{") && strings.HasSuffix(want, "}") && segments[i] != "":
			values[strings.Trim(want, "{}")] = segments[i]
			rank += "0"
		default:
			return nil, ""
		}
	}
	return values, rank
}

// part returns a description that has only one template, and what that refers to.
func (d *Document) part(template string) (*openapi3.T, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if part := d.parsed[template]; part != nil {
		return part, nil
	}
	used := map[string]map[string]json.RawMessage{}
	for _, member := range d.paths[template] {
		d.collect(member, used)
	}
	data, err := json.Marshal(map[string]any{"openapi": d.version, "paths": map[string]any{template: d.paths[template]}, "components": used})
	if err != nil {
		return nil, err
	}
	d.parsed[template], err = openapi3.NewLoader().LoadFromData(data)
	return d.parsed[template], err
}

// collect adds to used the components that text refers to, directly or through others.
func (d *Document) collect(text json.RawMessage, used map[string]map[string]json.RawMessage) {
	for _, ref := range componentRef.FindAllSubmatch(text, -1) {
		kind, name := string(ref[1]), string(ref[2])
		if used[kind] == nil {
			used[kind] = map[string]json.RawMessage{}
		}
		if component := d.components[kind][name]; component != nil && used[kind][name] == nil {
			used[kind][name] = component
			d.collect(component, used)
		}
	}
}
