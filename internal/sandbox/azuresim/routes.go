package azuresim

import (
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// call is a request, with what its address says.
type call struct {
	*http.Request
	user    *account
	reply   http.Header
	project *project // nil if the address names none
	values  map[string]string
	version string
}

type handler func(*Server, *call) (any, *failure)

// resource is one kind of address. Microsoft's clients look its template up by its id.
type resource struct {
	id string
	// template follows "_apis/". Its last value may be left out.
	template string
	// inProject says whether a project's name or id comes before "_apis": "may", "must" or "".
	inProject   string
	previewOnly bool
	methods     map[string]handler
}

const get, post, patch = http.MethodGet, http.MethodPost, http.MethodPatch

var resources = []resource{
	{"00d9565f-ed9c-4a06-9a50-00e7896ccab4", "connectionData", "", true, map[string]handler{get: (*Server).connectionData}},
	{"e81700f7-3be2-46de-8624-2eb35882fcaa", "resourceAreas", "", true, map[string]handler{get: (*Server).resourceAreas}},
	{"603fe2ac-9723-48b9-88ad-09305aa6c6e1", "projects/{projectId}", "", false, map[string]handler{get: (*Server).getProjects}},
	{"d30a3dd1-f8ba-442a-b86a-bd0c0c383e59", "projects/{projectId}/teams", "", false, map[string]handler{get: (*Server).getTeams}},
	{"294c494c-2600-4d7e-b76c-3dd50c3c95be", "projects/{projectId}/teams/{teamId}/members", "", false, map[string]handler{get: (*Server).getMembers}},
	{"7c8d7a76-4a09-43e8-b5df-bd792f4ac6aa", "wit/workItemTypes/{type}", "must", false, map[string]handler{get: (*Server).getType}},
	{"b51fd764-e5c2-4b9b-aaf7-3395cf4bdd94", "wit/fields/{fieldNameOrRefName}", "must", false, map[string]handler{get: (*Server).getField}},
	{"1a9c53f7-f243-4447-b110-35ef023636e4", "wit/wiql", "may", false, map[string]handler{post: (*Server).query}},
	{"908509b6-4248-4475-a1cd-829139ba419f", "wit/workItemsBatch", "may", false, map[string]handler{post: (*Server).getBatch}},
	{"62d3d110-0047-428c-ad3c-4fe872c91c74", "wit/workItems/${type}", "must", false, map[string]handler{post: (*Server).createItem}},
	{"72c7ddf8-2cdc-4f60-90cd-ab71c14a399b", "wit/workItems/{id}", "may", false, map[string]handler{get: (*Server).getItem, patch: (*Server).updateItem}},
	{"6570bf97-d02c-4a91-8d93-3abe9895b1a9", "wit/workItems/{id}/updates", "may", false, map[string]handler{get: (*Server).getUpdates}},
	{"608aac0a-32e1-4493-a863-b9cf4566d257", "wit/workItems/{workItemId}/comments", "must", true, map[string]handler{get: (*Server).getComments, post: (*Server).postComment}},
}

// match returns the values in a path's segments, or nil if the path is another resource's.
func (r resource) match(segments []string) map[string]string {
	parts := strings.Split(r.template, "/")
	if len(segments) == len(parts)-1 && strings.HasPrefix(parts[len(parts)-1], "{") {
		parts = parts[:len(segments)]
	}
	if len(segments) != len(parts) {
		return nil
	}
	values := map[string]string{}
	for i, part := range parts {
		segment, _ := url.PathUnescape(segments[i])
		prefix, name, isValue := strings.Cut(part, "{")
		if value, ok := strings.CutPrefix(segment, prefix); isValue && ok {
			values[strings.TrimSuffix(name, "}")] = value
		} else if !strings.EqualFold(part, segment) {
			return nil
		}
	}
	return values
}

func (s *Server) route(c *call) (any, *failure) {
	notFound := fail(http.StatusNotFound, "HttpException", "The controller for path '%s' was not found.", c.URL.Path)
	before, after, isAPI := strings.Cut(c.URL.EscapedPath(), "/_apis")
	if !isAPI || !strings.HasPrefix(strings.ToLower(before+"/"), strings.ToLower(s.opts.Root+"/")) {
		return nil, notFound
	}
	if c.Method == http.MethodOptions {
		return s.locations(), nil
	}
	projectName, _ := url.PathUnescape(strings.TrimPrefix(before[len(s.opts.Root):], "/"))
	for _, r := range resources {
		c.values = r.match(strings.Split(strings.TrimPrefix(after, "/"), "/"))
		serve := r.methods[c.Method]
		if c.values == nil || serve == nil || projectName == "" && r.inProject == "must" || projectName != "" && r.inProject == "" {
			continue
		}
		failed := s.admit(c, r)
		if failed == nil && projectName != "" {
			c.project, failed = s.visibleProject(c, projectName)
		}
		if failed != nil {
			return nil, failed
		}
		return serve(s, c)
	}
	return nil, notFound
}

var versionForm = regexp.MustCompile(`api-version=(\d\.\d)(-preview(\.\d)?)?`)

func (s *Server) maxVersion() string { return cmp.Or(s.opts.MaxVersion, "7.1") }

// admit checks a request's version and its token's scopes.
func (s *Server) admit(c *call, r resource) *failure {
	version := versionForm.FindStringSubmatch(c.URL.RawQuery + " " + c.Header.Get("Accept"))
	changes := sandbox.IsWrite(c.Request) || c.URL.Query().Has("validateOnly")
	switch {
	case version == nil:
		return fail(http.StatusBadRequest, "VssVersionNotSpecifiedException", "No api-version was supplied for the %q request.", c.Method)
	case version[1] > s.maxVersion(), version[1] < "7.1" && version[3] == ".4" && strings.HasSuffix(r.template, "comments"):
		return fail(http.StatusBadRequest, "VssVersionOutOfRangeException", "The requested REST API version is out of range for this server. The latest is %s.", s.maxVersion())
	case (r.previewOnly || s.opts.Preview71 && version[1] == "7.1") && version[2] == "":
		return fail(http.StatusBadRequest, "VssInvalidPreviewVersionException", "The requested version of the resource is under preview. The -preview flag must be supplied.")
	case s.opts.ReadOnlyToken && changes, s.opts.NoProjectScope && strings.HasPrefix(r.template, "projects"):
		return unauthorized()
	}
	c.version = version[1]
	return nil
}

func (s *Server) locations() any {
	var all []object
	for _, r := range resources {
		template, released := "_apis/"+r.template, s.maxVersion()
		if r.inProject != "" {
			template = "{project}/" + template
		}
		if r.previewOnly {
			released = "0.0"
		}
		area, name, _ := strings.Cut(r.template, "/")
		all = append(all, object{
			"id": r.id, "area": area, "resourceName": name, "routeTemplate": template,
			"resourceVersion": 4, "minVersion": "1.0", "maxVersion": s.maxVersion(), "releasedVersion": released,
		})
	}
	return list(all)
}

// resourceAreas answers as a server does: everything is at the one address.
func (s *Server) resourceAreas(*call) (any, *failure) { return list([]object{}), nil }

func (s *Server) connectionData(c *call) (any, *failure) {
	user := object{
		"id": c.user.id, "providerDisplayName": c.user.name, "isActive": true,
		"properties": object{"Account": object{"$type": "System.String", "$value": s.login(c.user)}},
	}
	return object{"authenticatedUser": user, "authorizedUser": user, "instanceId": guid("instance")}, nil
}

// body reads a request's JSON, which must be of a media type.
func (c *call) body(mediaType string, into any) *failure {
	if got, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type")); got != mediaType {
		return fail(http.StatusBadRequest, "VssRequestContentTypeNotSupportedException", "Valid content types for this method are: %s.", mediaType)
	}
	if json.NewDecoder(c.Body).Decode(into) != nil {
		return fail(http.StatusBadRequest, "VssPropertyValidationException", "The body of the request is not valid.")
	}
	return nil
}

func (c *call) number(name string) int {
	n, _ := strconv.Atoi(c.URL.Query().Get(name))
	return max(n, 0)
}

// page returns the part of a list that a request asks for, and where the next begins, or zero.
func page[T any](s *Server, c *call, all []T) (part []T, next int) {
	start := min(c.number("$skip")+c.number("continuationToken"), len(all))
	end := start + min(cmp.Or(c.number("$top"), 100), s.pageSize())
	if end >= len(all) {
		return all[start:], 0
	}
	return all[start:end], end
}
