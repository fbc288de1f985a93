package main

import (
	"fmt"
	"slices"
)

// figures has the counts behind a row of the table.
type figures struct {
	findings int
	// Joins and suggestions leave out the pairs with an undecided side.
	joins, wrong, partial int
	suggestions, useful   int
	// repeats are the findings whose one bug an earlier run reported. Joined and suggested count those that were so rightly.
	repeats, joined, suggested int
	// tickets and bugs are those of the findings that have one bug.
	tickets, bugs int
}

// count adds a target that has been replayed.
func (n *figures) count(t *target) {
	reported, bugs, tickets := map[string]bool{}, map[string]bool{}, map[*finding]bool{}
	for _, run := range t.runs {
		for _, f := range run {
			single := len(f.bugs) == 1
			if single {
				bugs[f.bugs[0]], tickets[f.first] = true, true
			}
			n.countFinding(f, single && reported[f.bugs[0]])
		}
		for _, f := range run {
			for _, bug := range f.bugs {
				reported[bug] = true
			}
		}
	}
	n.tickets, n.bugs = n.tickets+len(tickets), n.bugs+len(bugs)
}

func (n *figures) countFinding(f *finding, repeat bool) {
	n.findings++
	n.repeats += one(repeat)
	joined, other := f.first != f, f.like
	if joined {
		other = f.first
	}
	if other == nil || len(f.bugs) == 0 || len(other.bugs) == 0 {
		return
	}
	further := slices.DeleteFunc(slices.Clone(f.bugs), func(bug string) bool { return slices.Contains(other.bugs, bug) })
	right := len(further) < len(f.bugs)
	if joined {
		n.joins++
		n.wrong += one(!right)
		n.partial += one(right && len(further) > 0)
		n.joined += one(right && repeat)
	} else {
		n.suggestions++
		n.useful += one(right)
		n.suggested += one(right && repeat)
	}
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

const tableHead = `| Target | Findings | Wrong | Wrong or partial | Joined | Joined or suggested | Useful | Tickets per bug |
|---|---|---|---|---|---|---|---|
`

func (n *figures) row(name string) string {
	perBug := "-"
	if n.bugs > 0 {
		perBug = fmt.Sprintf("%.2f (%d/%d)", float64(n.tickets)/float64(n.bugs), n.tickets, n.bugs)
	}
	return fmt.Sprintf("| %s | %d | %s | %s | %s | %s | %s | %s |\n", name, n.findings,
		share(n.wrong, n.joins), share(n.wrong+n.partial, n.joins), share(n.joined, n.repeats),
		share(n.joined+n.suggested, n.repeats), share(n.useful, n.suggestions), perBug)
}

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%% (%d/%d)", 100*float64(part)/float64(whole), part, whole)
}
