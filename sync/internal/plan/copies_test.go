package plan

import (
	"testing"

	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestWhichFindingARetestHasReworded(t *testing.T) {
	describe := func(title string) match.Traits { return match.Describe(match.Text{Title: title}) }
	underTest := []Candidate{
		{&record.Finding{ID: "cookie"}, describe("Session cookie lacks the Secure flag")},
		{&record.Finding{ID: "search"}, describe("SQL injection in GET /api/products/search")},
	}
	for _, c := range []struct {
		title, original string
		sure            bool
	}{
		{"UNION-based SQLi via q on /api/products/search", "search", true},
		{"Odd behaviour of GET /api/products/search", "search", false},
		{"Open redirect in /logout", "", false},
	} {
		if original, sure := RewordedOriginal(describe(c.title), underTest); original != c.original || sure != c.sure {
			t.Errorf("%s: got %q, sure %v", c.title, original, sure)
		}
	}
}
