package params

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
)

// RefuseEmpty returns a [report.BadQuery] if a value is empty. A form sends its empty fields, but in a command or a
// call of the API an empty value is a variable that was not set, and leaving it out would choose other bugs.
func RefuseEmpty(values url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(values[name], func(value string) bool { return strings.TrimSpace(value) == "" }) {
			return report.BadQuery(fmt.Sprintf("%.40s is empty; give it a value, or leave it out", name))
		}
	}
	return nil
}
