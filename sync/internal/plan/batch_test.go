package plan

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/google/go-cmp/cmp"
)

func TestBudgets(t *testing.T) {
	const overall = 10
	own := func(limit int) *RetestOrder {
		return &RetestOrder{Budget: "route", Policy: config.Retest{MaxPerDay: limit}}
	}
	for name, c := range map[string]struct {
		order *RetestOrder
		spent Spending
		want  bool
	}{
		"below the top-level limit":             {&RetestOrder{}, Spending{"": 9}, true},
		"routes with their own count toward it": {&RetestOrder{}, Spending{"": 5, "route": 5}, false},
		"a lower own limit is not others'":      {own(2), Spending{"": 8, "route": 1}, true},
		"a lower own limit holds":               {own(2), Spending{"route": 2}, false},
		"and so does the top-level one":         {own(2), Spending{"": 10}, false},
		"a higher own limit stands alone":       {own(20), Spending{"": 10, "route": 19}, true},
		"and holds":                             {own(20), Spending{"route": 20}, false},
		"zero allows none":                      {own(0), Spending{}, false},
	} {
		if got := c.spent.allows(c.order, overall); got != c.want {
			t.Errorf("%s: allowed is %t", name, got)
		}
	}
}

func TestScopeReplacesOnlyOurOwnLines(t *testing.T) {
	first := marker.Marker{Kind: marker.Retest, Refs: []marker.RetestRef{{Finding: "f-1", Claim: "c1", Item: "i1"}, {Finding: "f-2", Claim: "c2", Item: "i2"}}}
	second := marker.Marker{Kind: marker.Retest, Refs: first.Refs[1:]}
	got := Scope(Scope("The shop.\nNot the bank.", first)+"\nA tester's note.", second)
	want := []string{"The shop.", "Not the bank.", "", "A tester's note.", "", "Retest only these findings: f-2", "findingsync/1 retest o=f-2.c2.i2"}
	if diff := cmp.Diff(want, strings.Split(got, "\n")); diff != "" {
		t.Error(diff)
	}
}
