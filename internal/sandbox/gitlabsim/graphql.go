package gitlabsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// These are the two queries that the simulator knows, without white space. Their arguments must be variables.
var (
	movedQuery = regexp.MustCompile(`\{project\(fullPath:\$(\w+)\)\{issue\(iid:\$(\w+)\)\{movedTo\{iidprojectId\}\}\}\}$`)
	noteQuery  = regexp.MustCompile(`\{note\(id:\$(\w+)\)\{lastEditedBy\{id\}\}\}$`)
)

func (c *call) graphQL() reply {
	var request struct {
		Query     string
		Variables map[string]string
	}
	if c.opts.NoGraphQL {
		return reply{http.StatusNotFound, "Not Found"}
	}
	_ = json.Unmarshal(c.body, &request) // then no query matches
	query := strings.Join(strings.Fields(request.Query), "")
	if names := movedQuery.FindStringSubmatch(query); names != nil {
		return ok(object{"data": object{"project": c.movedTo(request.Variables[names[1]], request.Variables[names[2]])}})
	}
	if names := noteQuery.FindStringSubmatch(query); names != nil && !c.opts.NoEditors {
		return ok(object{"data": object{"note": c.editorOf(request.Variables[names[1]])}})
	}
	return ok(object{"errors": []object{{"message": "A field doesn't exist on its type"}}})
}

func (c *call) movedTo(path, iid string) object {
	p := c.projects[strings.ToLower(path)]
	if p == nil || !p.visibleTo(c.caller) {
		return nil
	}
	for _, i := range p.issues {
		switch to := i.movedTo; {
		case fmt.Sprint(i.iid) != iid || !i.visibleTo(c.caller):
		case to == nil || !to.visibleTo(c.caller):
			return object{"issue": object{"movedTo": nil}}
		default:
			return object{"issue": object{"movedTo": object{"iid": fmt.Sprint(to.iid), "projectId": to.project.id}}}
		}
	}
	return object{"issue": nil}
}

func (c *call) editorOf(globalID string) object {
	for _, i := range c.issues {
		for _, n := range i.notes {
			switch {
			case fmt.Sprint("gid://gitlab/Note/", n.id) != globalID || !i.visibleTo(c.caller):
			case n.editor == nil:
				return object{"lastEditedBy": nil}
			default:
				return object{"lastEditedBy": object{"id": fmt.Sprint("gid://gitlab/User/", n.editor.id)}}
			}
		}
	}
	return nil
}
