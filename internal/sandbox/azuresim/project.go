package azuresim

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

type project struct {
	id, name, visibility string
	types                []*itemType
	// nodes has the paths of areas and of iterations, without the project's name, by their field.
	nodes map[string][]string
	teams []team
}

type team struct {
	name    string
	members []*account
}

// node is an area or an iteration.
type node struct {
	project *project
	path    string
}

// AddPlace implements sandbox.Desk.
func (s *Server) AddPlace(name string) { s.AddProject(name, s.process) }

// AddProject makes a private project. Its default team has every account but the visitor.
func (s *Server) AddProject(name string, process Process) {
	defer s.lock()()
	s.projects = append(s.projects, &project{
		id: guid(fmt.Sprint("project ", len(s.projects))), name: name, visibility: "private", types: process.types(),
		nodes: map[string][]string{fieldArea: {""}, fieldIteration: {""}}, teams: []team{{name: name + " Team"}},
	})
}

// RenameProject gives a project another name, which changes no work item's revision.
func (s *Server) RenameProject(name, to string) {
	defer s.lock()()
	s.mustProject(name).name = to
}

// SetVisibility makes a project private, public, or anything else.
func (s *Server) SetVisibility(name, visibility string) {
	defer s.lock()()
	s.mustProject(name).visibility = visibility
}

// AddArea adds an area, by its path below the project.
func (s *Server) AddArea(name, path string) { s.addNode(name, fieldArea, path) }

// AddIteration adds an iteration, by its path below the project.
func (s *Server) AddIteration(name, path string) { s.addNode(name, fieldIteration, path) }

func (s *Server) addNode(name, field, path string) {
	defer s.lock()()
	p := s.mustProject(name)
	p.nodes[field] = append(p.nodes[field], path)
}

// AddField adds a field to every type of a project, or replaces one.
func (s *Server) AddField(name string, field Field) {
	defer s.lock()()
	for _, t := range s.mustProject(name).types {
		t.fields = append(slices.DeleteFunc(t.fields, func(f Field) bool { return f.Reference == field.Reference }), field)
	}
}

// SetGroup makes a team of the project, or replaces its members, and returns its name. No team can be an approver.
func (s *Server) SetGroup(place, name string, members ...string) string {
	defer s.lock()()
	p, made := s.mustProject(place), team{name: name, members: []*account{}}
	for _, member := range members {
		made.members = append(made.members, s.account(member))
	}
	p.teams = append(slices.DeleteFunc(p.teams, func(t team) bool { return t.name == name }), made)
	return name
}

func (s *Server) project(nameOrID string) *project {
	if found := find(s.projects, func(p *project) bool { return strings.EqualFold(p.name, nameOrID) || p.id == nameOrID }); found != nil {
		return *found
	}
	return nil
}

func (s *Server) mustProject(name string) *project {
	p := s.project(name)
	if p == nil {
		panic("azuresim: no project " + name)
	}
	return p
}

func (p *project) visibleTo(user *account) bool { return user != anonymous || p.visibility == "public" }

func (s *Server) visibleProject(c *call, nameOrID string) (*project, *failure) {
	if p := s.project(nameOrID); p != nil && p.visibleTo(c.user) {
		return p, nil
	}
	return nil, fail(http.StatusNotFound, "ProjectDoesNotExistWithNameException", "TF200016: The following project does not exist: %s.", nameOrID)
}

func (p *project) itemType(name string) (*itemType, *failure) {
	if found := find(p.types, func(t *itemType) bool { return strings.EqualFold(t.name, name) }); found != nil {
		return *found, nil
	}
	return nil, fail(http.StatusNotFound, "WorkItemTypeNotFoundException", "VS402323: Work item type %s does not exist in project %s.", name, p.id)
}

func (s *Server) getProjects(c *call) (any, *failure) {
	show := func(p *project) object {
		return object{"id": p.id, "name": p.name, "state": "wellFormed", "visibility": p.visibility, "url": s.root() + "/_apis/projects/" + p.id}
	}
	if name, one := c.values["projectId"]; one {
		p, failed := s.visibleProject(c, name)
		if failed != nil {
			return nil, failed
		}
		return show(p), nil
	}
	var all []object
	for _, p := range s.projects {
		if p.visibleTo(c.user) {
			all = append(all, show(p))
		}
	}
	part, next := page(s, c, all)
	if next > 0 {
		c.reply.Set("X-MS-ContinuationToken", strconv.Itoa(next))
	}
	return list(part), nil
}

func (s *Server) getTeams(c *call) (any, *failure) {
	p, failed := s.visibleProject(c, c.values["projectId"])
	if failed != nil {
		return nil, failed
	}
	var all []object
	for _, t := range p.teams {
		all = append(all, object{"id": guid(p.id + t.name), "name": t.name, "projectId": p.id, "projectName": p.name})
	}
	part, _ := page(s, c, all)
	return list(part), nil
}

func (s *Server) getMembers(c *call) (any, *failure) {
	p, failed := s.visibleProject(c, c.values["projectId"])
	if failed != nil {
		return nil, failed
	}
	t := find(p.teams, func(t team) bool { return guid(p.id+t.name) == c.values["teamId"] })
	if t == nil {
		return nil, fail(http.StatusNotFound, "TeamNotFoundException", "The team does not exist.")
	}
	var all []object
	for _, a := range s.accounts {
		if slices.Contains(t.members, a) || t.members == nil && a.name != sandbox.Visitor {
			all = append(all, object{"identity": s.wire(a)})
		}
	}
	part, _ := page(s, c, all)
	return list(part), nil
}

func (s *Server) getType(c *call) (any, *failure) {
	t, failed := c.project.itemType(c.values["type"])
	if failed != nil {
		return nil, failed
	}
	var fields, states []object
	for _, f := range t.fields {
		fields = append(fields, object{"referenceName": f.Reference, "name": f.Name, "alwaysRequired": f.Required})
	}
	for _, st := range t.states {
		states = append(states, object{"name": st.name, "category": st.category, "color": "b2b2b2"})
	}
	transitions := map[string][]object{}
	for _, from := range append([]state{{}}, t.states...) {
		for _, to := range t.states {
			if from == to || t.reasons(s.opts, from.name, to.name) != nil {
				transitions[from.name] = append(transitions[from.name], object{"to": to.name, "actions": nil})
			}
		}
	}
	return object{
		"name": t.name, "referenceName": "Microsoft.VSTS.WorkItemTypes." + strings.ReplaceAll(t.name, " ", ""), "isDisabled": false,
		"xmlForm": `<FORM><Layout><Control FieldName="` + t.text + `" Type="HtmlFieldControl" /></Layout></FORM>`,
		"fields":  fields, "states": states, "transitions": transitions,
	}, nil
}

func (s *Server) getField(c *call) (any, *failure) {
	name := c.values["fieldNameOrRefName"]
	for _, t := range c.project.types {
		if f := t.field(name); f != nil {
			return object{"referenceName": f.Reference, "name": f.Name, "type": f.Type}, nil
		}
	}
	return nil, fail(http.StatusNotFound, "WorkItemTrackingFieldDefinitionNotFoundException", "TF51535: Cannot find field %s.", name)
}
