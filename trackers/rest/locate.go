package rest

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// Locator returns a [trackers.Traits.Locate] for a tracker whose keys are PLACE#NUMBER. keyForm matches a key, and
// pageForm the path of a ticket's page below the site's own. Each captures the place and then the number.
func Locator(site *url.URL, keyForm, pageForm *regexp.Regexp) func(text string) (trackers.Ref, bool) {
	return func(text string) (trackers.Ref, bool) {
		key := strings.TrimSpace(text)
		if link, err := url.Parse(key); err == nil && link.Host != "" {
			path, inside := strings.CutPrefix(link.Path, site.Path)
			parts := pageForm.FindStringSubmatch(path)
			if !inside || parts == nil || !strings.EqualFold(link.Host, site.Host) {
				return trackers.Ref{}, false
			}
			key = parts[1] + "#" + parts[2]
		}
		parts := keyForm.FindStringSubmatch(key)
		if parts == nil {
			return trackers.Ref{}, false
		}
		return trackers.Ref{Key: key, Place: trackers.Place{Name: parts[1]}}, true
	}
}
