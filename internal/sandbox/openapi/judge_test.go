package openapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pets has a path that cannot be parsed, which must not matter until a request uses it.
const pets = `{"openapi": "3.0.3", "paths": {
	"/broken": {"get": {"responses": {"200": {"$ref": "#/components/responses/missing"}}}},
	"/pets/mine": {"get": {"responses": {"204": {"description": "None"}}}},
	"/pets/{id}": {
		"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}],
		"get": {"responses": {"200": {"$ref": "#/components/responses/pet"}}},
		"put": {
			"security": [{"token": []}],
			"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/pet"}}}},
			"responses": {"200": {"$ref": "#/components/responses/pet"}}}}},
	"components": {
		"responses": {"pet": {"description": "A pet", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/pet"}}}}},
		"schemas": {"pet": {"type": "object", "required": ["name"], "properties": {
			"name": {"type": "string"}, "young": {"type": "array", "items": {"$ref": "#/components/schemas/pet"}}}}}}}`

func TestJudgeNotesEachDifferenceAndChangesNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pets.json")
	if err := os.WriteFile(file, []byte(pets), 0o600); err != nil {
		t.Fatal(err)
	}
	document, err := Load(file)
	if err != nil {
		t.Fatal(err)
	}
	const good = `{"name": "Rex"}`
	for _, c := range []struct {
		request, body string
		status        int
		reply         string
		want          []string // the start of each complaint
	}{
		{"PUT /api/pets/7", good, 200, good, nil},
		{"GET /api/pets/mine", "", 204, "", nil},
		{"GET /login", "", 200, "", nil},
		{"POST /api/pets/7", good, 200, good, []string{"POST /pets/7: not described"}},
		{"GET /api/pets/rex", "", 200, good, []string{"GET /pets/{id}: request: id: "}},
		{"GET /api/pets/7?colour=red", "", 200, good, []string{`GET /pets/{id}: request: the query parameter "colour"`}},
		{"GET /api/pets/7", "", 418, "", []string{"GET /pets/{id}: reply 418: status is not supported"}},
		{"GET /api/broken", "", 200, "", []string{"GET /broken: the description cannot be read"}},
		{"PUT /api/pets/7", `{}`, 200, `{"name": "Rex", "young": [{"name": 1}, {"name": 2}]}`, []string{
			"PUT /pets/{id}: reply 200: /young/*/name: value must be a string", `PUT /pets/{id}: request: /name: property "name" is missing`,
		}},
	} {
		judge := &Judge{Document: document, Path: func(path string) string {
			_, below, _ := strings.Cut(path, "/api")
			return below
		}}
		method, target, _ := strings.Cut(c.request, " ")
		request, reply := httptest.NewRequest(method, target, strings.NewReader(c.body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/json")
		judge.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if got, _ := io.ReadAll(r.Body); string(got) != c.body {
				t.Errorf("%s: the server got %q", c.request, got)
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.reply)
		})).ServeHTTP(reply, request)
		if reply.Code != c.status || reply.Body.String() != c.reply || reply.Header().Get("Content-Type") != "application/json" {
			t.Errorf("%s: the client got %+v", c.request, reply)
		}
		if got := judge.Complaints(); !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s: complaints = %q; want %q", c.request, got, c.want)
		}
		if got := judge.Operations(); method == http.MethodPut && !slices.Equal(got, []string{"PUT /pets/{id}"}) {
			t.Errorf("%s: operations = %q", c.request, got)
		}
	}
}
