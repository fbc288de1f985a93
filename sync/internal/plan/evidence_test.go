package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/google/go-cmp/cmp"
)

func TestEvidenceFollowsParents(t *testing.T) {
	for name, c := range map[string]struct {
		events []model.Event
		want   []int64
	}{
		"a grandchild":            {[]model.Event{{ID: 1, Validates: "F"}, {ID: 2, Parent: 1}, {ID: 3, Parent: 2, Command: "c"}, {ID: 4, Command: "c"}}, []int64{1, 2, 3}},
		"another finding's child": {[]model.Event{{ID: 1, Validates: "f", Command: "c"}, {ID: 2, Parent: 1, Validates: "g"}, {ID: 3, Parent: 2}}, []int64{1}},
		"a parent that is needed": {[]model.Event{{ID: 1, Output: "o"}, {ID: 2, Parent: 1, Validates: "f"}, {ID: 3, Parent: 1}}, []int64{1, 2}},
		"a parent that is not":    {[]model.Event{{ID: 1, Output: "o"}, {ID: 2, Parent: 1, Validates: "f", Output: "o"}}, []int64{2}},
		"another's parent":        {[]model.Event{{ID: 1, Validates: "g", Output: "o"}, {ID: 2, Parent: 1, Validates: "f"}}, []int64{2}},
		"a loop and an orphan":    {[]model.Event{{ID: 1, Parent: 2}, {ID: 2, Parent: 1}, {ID: 3, Parent: 9}}, nil},
	} {
		var got []int64
		for _, event := range (Evidence{Findings: []string{"f"}}).Select(c.events) {
			got = append(got, event.ID)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
