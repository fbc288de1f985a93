package match

import (
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

// finds says whether a finding's lookups reach an older one.
func finds(found, old Text) bool {
	keys := Keys(old)
	return slices.ContainsFunc(Keys(found), func(term string) bool { return slices.Contains(keys, term) })
}

// An index keeps bugs as the engine does: by their keys, and with their text but not their traits.
type index struct {
	bugs  []Text
	terms map[string][]int
}

func (x *index) add(text Text) {
	for _, key := range Keys(text) {
		x.terms[key] = append(x.terms[key], len(x.bugs))
	}
	x.bugs = append(x.bugs, text)
}

func (x *index) match(text Text) Result {
	traits := Describe(text)
	var ids []int
	for _, term := range Keys(text) {
		under := x.terms[term]
		ids = append(ids, under[max(0, len(under)-PerLookup):]...)
	}
	slices.Sort(ids)
	var candidates []Candidate
	for _, id := range slices.Compact(ids) {
		candidates = append(candidates, Candidate{Traits: Describe(x.bugs[id])})
	}
	return Best(traits, candidates)
}

// synthetic returns the nth of a series of distinct findings with 4 KB of text each.
func synthetic(n int) Text {
	f := workload.Finding(n)
	return Text{f.Title, f.Description, f.PoC, f.Impact, f.Remediation}
}

func indexOf(bugs int, first ...Text) *index {
	x := &index{terms: map[string][]int{}}
	for _, text := range first {
		x.add(text)
	}
	for n := range bugs {
		x.add(synthetic(n))
	}
	return x
}

func TestAnOldBugIsFoundUnderManyNewerOnes(t *testing.T) {
	if got := indexOf(300, searchInWords).match(searchByRoute); got.Sameness != Same {
		t.Errorf("got %+v, want Same", got)
	}
}

func TestSyntheticFindingsStayApart(t *testing.T) {
	x := indexOf(300)
	for n := 300; n < 400; n++ {
		if got := x.match(synthetic(n)); got.Sameness != Different {
			t.Errorf("%q is %+v", synthetic(n).Title, got)
		}
	}
}

func BenchmarkMatchAmong10000Bugs(b *testing.B) {
	x := indexOf(10_000)
	var found []Text
	for n := range 100 {
		found = append(found, synthetic(10_000+n))
	}
	for i := 0; b.Loop(); i++ {
		x.match(found[i%len(found)])
	}
}

func BenchmarkKeys(b *testing.B) {
	text := synthetic(1)
	b.ReportAllocs()
	for b.Loop() {
		Keys(text)
	}
}

func BenchmarkDescribe(b *testing.B) {
	text := synthetic(1)
	b.ReportAllocs()
	for b.Loop() {
		Describe(text)
	}
}
