package api

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/openapi"
	"github.com/getkin/kin-openapi/openapi3"
)

var (
	someTime   = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	someTicket = report.Ticket{Key: "SEC-1", URL: "https://jira.example/browse/SEC-1"}
	someBug    = report.Bug{ID: "f1", Severity: "high", Status: "OPEN", Tickets: []report.Placed{{Ticket: someTicket, State: "open"}}}
	someDetail = report.BugDetail{
		Bug: someBug, Wordings: []report.Wording{{Severity: "high", Findings: []string{"f1"}, Joined: "first"}}, Retests: []report.BugRetest{{}},
		Settlements: []report.Settlement{{Until: "2026-06-01"}}, Timeline: []report.Event{{}}, Next: []string{"Fix it."},
	}
	someReport = report.Report{
		Totals: report.Figures{MedianDaysToFix: new(2.5), OpenBySeverity: map[string]int{"high": 1}},
		Groups: []report.Group{{Name: "Shop", Figures: report.Figures{OpenBySeverity: map[string]int{}}}},
	}
	gates = map[string]report.Gate{
		report.GatePassed:  {Result: report.GatePassed, Passed: true, Bugs: []report.GateBug{}, PlatformRead: someTime},
		report.GateUnknown: {Result: report.GateUnknown, Reason: "it is stale", Bugs: []report.GateBug{}},
		report.GateBlocked: {
			Result: report.GateBlocked, Blocking: 1, PlatformRead: someTime,
			Bugs: []report.GateBug{{ID: "f1", Severity: "high", Due: new("2026-03-31"), Tickets: []report.Ticket{someTicket}}},
		},
	}
)

var loadDocument = sync.OnceValues(func() (*openapi.Document, error) { return openapi.Load("openapi.json") })

// judged holds every reply of a described route against the document. Tests send bad requests on purpose, so those are not its concern.
func judged(t *testing.T, next http.Handler) (http.Handler, *openapi.Judge) {
	described, err := loadDocument()
	if err != nil {
		t.Fatal(err)
	}
	judge := &openapi.Judge{Document: described}
	t.Cleanup(func() {
		for _, complaint := range judge.Complaints() {
			if !strings.Contains(complaint, ": request: ") && !strings.HasSuffix(complaint, ": not described") {
				t.Error(complaint)
			}
		}
	})
	return judge.Wrap(next), judge
}

func servedDocument(t *testing.T) *openapi3.T {
	t.Helper()
	loader := openapi3.NewLoader()
	doc, err := loader.LoadFromData(newSite(t).get(idler, documentPath).Body.Bytes())
	if err == nil {
		err = doc.Validate(loader.Context)
	}
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestTheDocumentDescribesEveryRouteAndEachOfItsParametersWorks(t *testing.T) {
	doc, s := servedDocument(t), newSite(t)
	s.total, s.gate = 300, gates[report.GateBlocked]
	examples := map[string]string{"due-within": "7d", "max-age": "2h", "from": "2026-01-01", "to": "2026-01-31"}
	for _, rt := range routes {
		operation := doc.Paths.Value(rt.path).GetOperation(rt.method)
		var query []string
		for _, p := range operation.Parameters {
			value, schema := "1", p.Value.Schema.Value
			if example, ok := examples[p.Value.Name]; ok {
				value = example
			} else if len(schema.Enum) > 0 {
				value = fmt.Sprint(schema.Enum[len(schema.Enum)-1])
			}
			if p.Value.In == openapi3.ParameterInQuery {
				query = append(query, p.Value.Name+"="+value)
			}
		}
		path := strings.Replace(rt.path, "{id}", "f1", 1) + "?" + strings.Join(query, "&")
		token, body := reader, ""
		if rt.method == http.MethodPost {
			token, body = deployer, goodBody
		}
		s.contentType = "application/json"
		if w := s.send(rt.method, path, "Bearer "+token, body); w.Code != http.StatusOK {
			t.Errorf("%s: %d %s", path, w.Code, w.Body)
		}
		s.wantRefusal(s.send(rt.method, path, "", body), 401, "no token")
	}
	if complaints := s.judge.Complaints(); len(complaints) > 0 || len(s.judge.Operations()) != len(routes) || doc.Paths.Len() != len(routes) {
		t.Errorf("%q, in %q", complaints, s.judge.Operations())
	}
}

// The schemas let unknown members pass, so that a generated client survives an upgrade. A new field is found here instead.
func TestTheDocumentHasEveryMemberOfEveryReply(t *testing.T) {
	schemas := servedDocument(t).Components.Schemas
	for name, value := range map[string]any{
		"Error": refusal{}, "BugDetail": report.BugDetail{}, "Bug": report.Bug{}, "PlacedTicket": report.Placed{}, "Ticket": report.Ticket{},
		"Wording": report.Wording{}, "Retest": report.BugRetest{}, "Settlement": report.Settlement{}, "Event": report.Event{},
		"Report": report.Report{}, "Group": report.Group{}, "Gate": report.Gate{}, "GateBug": report.GateBug{}, "Deployment": report.Deployment{},
	} {
		inCode := map[string]bool{}
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if member, options, _ := strings.Cut(field.Tag.Get("json"), ","); member != "" {
				inCode[member] = options == ""
			}
		}
		if described := members(schemas[name].Value); !maps.Equal(inCode, described) {
			t.Errorf("%s: which members are always there:\ncode:     %v\ndocument: %v", name, inCode, described)
		}
	}
}

// members says of each of an object's members whether it is required.
func members(schema *openapi3.Schema) map[string]bool {
	required := map[string]bool{}
	for name := range schema.Properties {
		required[name] = slices.Contains(schema.Required, name)
	}
	for _, part := range schema.AllOf {
		maps.Copy(required, members(part.Value))
	}
	return required
}
