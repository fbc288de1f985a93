package params

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
)

// Strictly reads a query with [Bugs], [Report] or [Gate], and refuses an empty value. A form sends its empty fields, but in
// a command or a call of the API an empty value is a variable that was not set, and leaving it out would choose other bugs.
func Strictly[Q any](read func(url.Values) (Q, error), values url.Values) (query Q, err error) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(values[name], func(value string) bool { return strings.TrimSpace(value) == "" }) {
			return query, report.BadQuery(fmt.Sprintf("%.40s is empty; give it a value, or leave it out", name))
		}
	}
	return read(values)
}
