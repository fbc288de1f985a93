package cmd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

func (a *app) adapter(kind string) (trackers.Adapter, bool) {
	i := slices.IndexFunc(a.adapters, func(adapter trackers.Adapter) bool { return strings.EqualFold(adapter.Type, kind) })
	if i < 0 {
		return trackers.Adapter{}, false
	}
	return a.adapters[i], true
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text for a command that the user is to paste.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
