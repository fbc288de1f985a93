package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichFindingsARefileOfARouteIncludes(t *testing.T) {
	open, web := &record.Finding{Status: model.Open}, []MatchedRoute{{Route: &config.Route{Name: "web"}}}
	for _, c := range []struct {
		name              string
		input             FindingCase
		tickets           []*record.Ticket
		included, refused bool
	}{
		{name: "the route matches it", input: FindingCase{Finding: open, MatchedRoutes: web}, included: true},
		{name: "the route filed it", input: FindingCase{Finding: open}, tickets: []*record.Ticket{{Route: "web"}}, included: true, refused: true},
		{name: "another route filed it", input: FindingCase{Finding: open}, tickets: []*record.Ticket{{Route: "api"}}, refused: true},
		{name: "too old to import", input: FindingCase{Finding: open, MatchedRoutes: web, BeforeImport: true}},
		{name: "settled", input: FindingCase{Finding: &record.Finding{Status: model.Remediated}, MatchedRoutes: web}, refused: true},
	} {
		if included, err := c.input.RefiledWith("web", c.tickets), c.input.WhyNoRefile(); included != c.included || (err != nil) != c.refused {
			t.Errorf("%s: included %t, %v", c.name, included, err)
		}
	}
}
