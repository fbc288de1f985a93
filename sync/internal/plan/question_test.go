package plan

import (
	"testing"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/google/go-cmp/cmp"
)

func TestOnlyTenOrMoreAndOverHalfRaiseAQuestion(t *testing.T) {
	for _, c := range []struct {
		missing, all int
		want         bool
	}{{9, 9, false}, {10, 10, true}, {10, 19, true}, {10, 20, false}, {500, 1000, false}, {501, 1000, true}} {
		if got := AskAboutVanished(c.missing, c.all) != nil; got != c.want {
			t.Errorf("%d of %d: asked is %t", c.missing, c.all, got)
		}
	}
}

func TestSampleGoesByFindings(t *testing.T) {
	for name, c := range map[string]struct{ sizes, want []int }{
		"all of a few":        {[]int{50, 1, 1}, []int{0, 1, 2}},
		"evenly spaced":       {[]int{1, 1, 1, 1, 1, 1}, []int{1, 3, 5}},
		"a large one is kept": {[]int{1, 1, 20, 1, 1, 1}, []int{2, 5}},
	} {
		var sessions []*record.Session
		for i, size := range c.sizes {
			sessions = append(sessions, &record.Session{Seq: uint64(i), Findings: make([]uint64, size)})
		}
		var got []int
		for _, s := range SampleSessions(sessions, 3) {
			got = append(got, int(s.Seq))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
