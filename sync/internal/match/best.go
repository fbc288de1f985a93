package match

import "slices"

// Sameness says whether two findings describe one bug.
type Sameness int

// The degrees of sameness, from the least to the most sure.
const (
	Different Sameness = iota
	Possibly
	Same
)

// A Candidate is the first finding of a bug that a new finding may repeat.
type Candidate struct {
	Traits Traits
	// Taken says that another finding of the new finding's session has joined this bug already.
	Taken bool
}

// A Result names the likeliest candidate. With Different, its other fields are zero.
type Result struct {
	Sameness Sameness
	// Candidate is the index of the likeliest. Ties go to the lower index.
	Candidate int
	// Reason is one short line for people, such as "SQL injection, GET /api/products/search". It holds finding text.
	Reason string
}

// Best compares a finding with its candidates, and gives the same answer every time.
func Best(t Traits, candidates []Candidate) Result {
	var best judgement
	index, byWords := 0, 0
	for i := range candidates {
		j := compare(t, candidates[i].Traits)
		// Two findings of one session are often different bugs, however alike.
		if j.sameness == Same && candidates[i].Taken && !j.firm {
			j.sameness = Possibly
		}
		if j.loose && candidates[i].Taken {
			continue
		}
		if j.sameness == Same && j.byWords {
			byWords++
		}
		if j.sameness > best.sameness || j.sameness == best.sameness && j.score > best.score {
			best, index = j, i
		}
	}
	// Words that fit several bugs, as "the search" fits two search routes, pick none of them.
	if best.sameness == Same && best.byWords && byWords > 1 && !t.sureOfRoute() {
		best.sameness = Possibly
	}
	if best.sameness == Different {
		return onlyOneOnRoute(t, candidates)
	}
	return Result{Sameness: best.sameness, Candidate: index, Reason: best.reason}
}

// onlyOneOnRoute suggests the one bug that is known on a finding's route, unless it surely is of another kind.
// That catches a weakness which is told in words that the taxonomy lacks.
func onlyOneOnRoute(t Traits, candidates []Candidate) Result {
	onRoute := func(c Candidate) bool {
		_, _, shared := shareRoute(t.routes(), c.Traits.routes())
		return shared
	}
	i := slices.IndexFunc(candidates, onRoute)
	if i < 0 || slices.ContainsFunc(candidates[i+1:], onRoute) || candidates[i].Taken {
		return Result{}
	}
	if j := compare(t, candidates[i].Traits); j.undecided {
		return Result{Sameness: Possibly, Candidate: i, Reason: j.reason}
	}
	return Result{}
}
