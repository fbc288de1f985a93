// Package match decides whether two findings are the same bug. It is pure.
//
// [Describe] reads a finding into [Traits]: its title (heading.go, fault.go, subject.go) and its text (body.go), with the
// weaknesses that they name (taxonomy.go, classify.go) and their routes (findroute.go). [Traits.Keys] finds the
// candidates, and [Best] compares the finding with each of them in compare.go:
//
//  1. Some signs part two findings at once (apart.go, identifier.go).
//  2. Otherwise they have a kinship of weakness (kinship.go), a nearness of place (place.go, feature.go)
//     and a likeness of words, and a table turns these three into a sameness (evidence.go).
//  3. A doubt turns Same into Possibly (doubt.go).
//
// A wrong join hides a bug, so it is worse than a miss. docs/matching.md has the figures.
package match
