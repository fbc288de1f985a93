package openapi

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// arrayIndex finds the position of an item in a JSON pointer.
var arrayIndex = regexp.MustCompile(`/[0-9]+\b`)

// Judge notes where requests and replies differ from a description. It changes neither.
// It is safe for concurrent use.
type Judge struct {
	Document *Document
	// Path returns the path that the description has for a request's escaped path, as when the API
	// is served under a prefix. The empty string leaves the request unjudged. Path may be nil.
	Path func(string) string

	mu         sync.Mutex
	operations map[string]bool
	complaints map[string]bool
}

// Wrap returns a handler that judges what next is asked and what it answers.
// Put it inside a sandbox.Gate, so that injected faults are not judged.
func (j *Judge) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		reply := httptest.NewRecorder()
		maps.Copy(reply.Header(), w.Header())
		next.ServeHTTP(reply, withBody(r, body))
		j.judge(withBody(r, body), reply)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}

// Complaints returns each distinct difference so far, sorted. They have these forms:
//
//	GET /pets/7/toys: not described
//	POST /pets: request: the query parameter "colour" is not described
//	GET /pets/{id}: reply 418: status is not supported
//	GET /pets: reply 200: /*/name: value must be a string
func (j *Judge) Complaints() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(j.complaints))
}

// Operations returns the described operations that were judged so far, sorted, as in "GET /pets/{id}".
func (j *Judge) Operations() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(j.operations))
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body, r.GetBody, r.ContentLength = io.NopCloser(bytes.NewReader(body)), nil, int64(len(body))
	return r
}

func (j *Judge) judge(r *http.Request, reply *httptest.ResponseRecorder) {
	path := r.URL.EscapedPath()
	if j.Path != nil {
		path = j.Path(path)
	}
	if path == "" {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.complaints == nil {
		j.operations, j.complaints = map[string]bool{}, map[string]bool{}
	}
	template, values := j.Document.match(r.Method, path)
	if template == "" {
		j.complaints[r.Method+" "+path+": not described"] = true
		return
	}
	operation := r.Method + " " + template
	j.operations[operation] = true
	for _, fault := range j.Document.validate(template, values, r, reply) {
		j.complaints[operation+": "+fault] = true
	}
}

func (d *Document) validate(template string, values map[string]string, r *http.Request, reply *httptest.ResponseRecorder) []string {
	part, err := d.part(template)
	if err != nil {
		return []string{"the description cannot be read: " + err.Error()}
	}
	item := part.Paths.Value(template)
	operation := item.GetOperation(r.Method)
	operation.Security = &openapi3.SecurityRequirements{} // the simulator checks credentials itself
	for name, value := range values {
		values[name], _ = url.PathUnescape(value) // EscapedPath is always well formed
	}
	options := &openapi3filter.Options{MultiError: true, IncludeResponseStatus: true, SkipSettingDefaults: true, RejectWhenRequestBodyNotSpecified: true}
	request := &openapi3filter.RequestValidationInput{
		Request: r, PathParams: values, Options: options,
		Route: &routers.Route{Spec: part, Path: template, PathItem: item, Method: r.Method, Operation: operation},
	}
	faults := describe("request: ", openapi3filter.ValidateRequest(r.Context(), request))
	for name := range r.URL.Query() {
		if slices.Concat(item.Parameters, operation.Parameters).GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			faults = append(faults, fmt.Sprintf("request: the query parameter %q is not described", name))
		}
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Options: options}
	response.SetBodyBytes(reply.Body.Bytes())
	return append(faults, describe(fmt.Sprintf("reply %d: ", reply.Code), openapi3filter.ValidateResponse(r.Context(), response))...)
}

// describe splits the validator's error into one line per fault, without the schemas and values that it quotes.
func describe(prefix string, err error) (lines []string) {
	switch e := err.(type) { //nolint:errorlint // each layer is taken off in turn
	case nil:
		return nil
	case openapi3.MultiError:
		for _, one := range e {
			lines = append(lines, describe(prefix, one)...)
		}
		return lines
	case *openapi3filter.RequestError:
		if e.Parameter != nil {
			prefix += e.Parameter.Name + ": "
		}
		if e.Err != nil {
			return describe(prefix, e.Err)
		}
	case *openapi3filter.ResponseError:
		if e.Err != nil {
			return describe(prefix, e.Err)
		}
	case *openapi3.SchemaError:
		if pointer := e.JSONPointer(); len(pointer) > 0 {
			prefix += arrayIndex.ReplaceAllString("/"+strings.Join(pointer, "/"), "/*") + ": "
		}
		return []string{prefix + e.Reason}
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return []string{prefix + first}
}
