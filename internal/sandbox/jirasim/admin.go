package jirasim

import (
	"encoding/json"
	"slices"
)

// AddProject adds a project of any shape.
func (s *Server) AddProject(config Project) {
	defer s.lockForChange()()
	must(s.findProject(config.Key) == nil, "project %s exists", config.Key)
	p := &project{Project: config, id: s.id("project", config.Key)}
	s.register(p)
	s.projects = append(s.projects, p)
}

// SetProject changes a project's configuration, other than its key, while the site runs.
func (s *Server) SetProject(key string, change func(*Project)) {
	defer s.lockForChange()()
	p := s.mustProject(key)
	change(&p.Project)
	s.register(p)
}

// register validates a project and assigns ids to its statuses, options and the like at once, so that
// the ids do not depend on the order of requests.
func (s *Server) register(p *project) {
	must(len(p.Statuses) > 0 && len(p.IssueTypes) > 0, "project %s needs statuses and issue types", p.Key)
	for _, t := range p.Transitions {
		for _, name := range append([]string{t.To}, t.From...) {
			_, ok := p.status(name)
			must(ok, "transition %s of %s names the unknown status %q", t.ID, p.Key, name)
		}
	}
	number := func(kind string, names []string) {
		for _, name := range names {
			s.id(kind, name)
		}
	}
	for _, field := range []string{"resolution", "status", "issuetype", "priority"} {
		number(p.fieldValues(field))
	}
	number("security", p.levelNames())
	number("component@"+p.id, p.Components)
	number("version@"+p.id, p.Versions)
	for _, f := range p.Fields {
		number(f.ID, f.Options)
	}
}

// Transition puts an issue in a status with a resolution, or with none, whatever the workflow.
func (s *Server) Transition(actor, key, status, resolution string) {
	s.editAs(actor, key, func(v *version) {
		to, ok := v.project.status(status)
		must(ok, "no status %q in %s", status, v.project.Key)
		v.status = to
		v.resolve(resolution)
	})
}

// SetResolution changes or clears the resolution and leaves the status.
func (s *Server) SetResolution(actor, key, resolution string) {
	s.editAs(actor, key, func(v *version) { v.resolve(resolution) })
}

func (v *version) resolve(name string) {
	must(name == "" || slices.Contains(v.project.Resolutions, name), "no resolution %q in %s", name, v.project.Key)
	v.resolution = name
}

// SetPriority changes the priority.
func (s *Server) SetPriority(actor, key, name string) {
	s.editAs(actor, key, func(v *version) {
		must(slices.Contains(v.project.Priorities, name), "no priority %q in %s", name, v.project.Key)
		v.priority = name
	})
}

// SetField gives a field a value, written as JSON in the form that an edit would send.
func (s *Server) SetField(actor, key, id, value string) {
	s.editAs(actor, key, func(v *version) {
		c := &call{Server: s, caller: actor, v3: !s.opt.DataCenter}
		f := c.form(v)
		f.fill(c.screen(v.project, nil), update{Fields: map[string]json.RawMessage{id: json.RawMessage(value)}})
		must(!f.refusal().failed(), "%s of %s does not take %s", id, key, value)
	})
}

// Hide makes an issue invisible to every API caller, or visible again.
func (s *Server) Hide(key string, hidden bool) {
	defer s.lockForChange()()
	s.mustIssue(key).hidden = hidden
}

// Archive makes an issue read-only and takes it out of search.
func (s *Server) Archive(key string) {
	defer s.lockForChange()()
	s.mustIssue(key).archived = true
}

// Fields returns an issue's fields by id, as decoded JSON in the form that the
// API shows them, and its entity properties under "properties".
func (s *Server) Fields(key string) map[string]any {
	s.mu.Lock()
	defer s.mu.Unlock()
	is, c := s.mustIssue(key), &call{Server: s, v3: !s.opt.DataCenter}
	shown := c.issueJSON(is, is.version, view{fields: []string{"*all"}})["fields"].(object)
	shown["properties"] = is.properties
	var fields object
	must(json.Unmarshal(encode(shown), &fields) == nil, "the fields of %s are not JSON", key)
	return fields
}
