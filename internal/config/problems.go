package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// problem is one thing wrong with the file. Its text is "key: what; remedy",
// and quotes no value, since any may be a secret in the wrong place.
type problem struct {
	line int
	text string
}

// joinProblems makes one error with a line per problem, in the order of the file.
// A mistake in the defaults is found once for each route, and reported once.
func joinProblems(path string, problems []problem) error {
	slices.SortFunc(problems, func(a, b problem) int { return cmp.Or(a.line-b.line, cmp.Compare(a.text, b.text)) })
	var errs []error
	for _, p := range slices.Compact(problems) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", path, max(p.line, 1), p.text))
	}
	return errors.Join(errs...)
}

// suggest is the remedy for a name that is not one of known.
func suggest(name string, known []string) string {
	if near := likelyMeant(name, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "use one of " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

// Nearest returns the known name that is spelled most like another, or nothing if none is known.
func Nearest(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	apart := func(other string) int { return distance(strings.ToLower(name), strings.ToLower(other)) }
	return cmp.Or(likelyMeant(name, known), slices.MinFunc(known, func(a, b string) int { return cmp.Compare(apart(a), apart(b)) }))
}

// likelyMeant returns the known name that name is probably a typo of, or "".
func likelyMeant(name string, known []string) string {
	name = strings.ToLower(name)
	best, least := "", min(len(name)/3+1, 4)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		d := distance(name, lower)
		if len(name) > 3 && (strings.HasPrefix(lower, name) || strings.HasSuffix(lower, name)) {
			d = min(d, 2)
		}
		if d < least {
			best, least = candidate, d
		}
	}
	return best
}

// distance returns the Levenshtein edit distance, counted in bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
