// Package folder is an example of an adapter. Its tracker is a folder with a
// folder per destination, in which each ticket is a JSON file.
package folder

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

var (
	placeForm = regexp.MustCompile(`^[a-z0-9-]+$`)
	keyForm   = regexp.MustCompile(`^([a-z0-9-]+)/[0-9]+$`)
)

// Adapter returns the adapter for `type: folder`. The connection's url is used only
// as the prefix of links to tickets, in case the folder is served on the web.
func Adapter() trackers.Adapter {
	return trackers.Adapter{
		Type:        "folder",
		DefaultURL:  "http://localhost",
		NewSettings: func() any { return &settings{} },
		Place: func(into string) (string, error) {
			name := strings.ToLower(into)
			if !placeForm.MatchString(name) {
				return "", fmt.Errorf("%q is not a folder's name; use letters, digits and hyphens", into)
			}
			return name, nil
		},
		Open: func(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
			t := &tracker{settings: *conn.Settings.(*settings), url: conn.URL}
			return t, trackers.Traits{Batch: 1, Locate: t.locate}, nil
		},
	}
}

type settings struct {
	Root string `yaml:"root"`
	// Token must equal the file "token" in Root. It stands in for a real tracker's credential.
	Token trackers.Secret `yaml:"token"`
}

// Validate is called by the config's loader, which adds the file and line.
func (s *settings) Validate() []trackers.Problem {
	var problems []trackers.Problem
	if !filepath.IsAbs(s.Root) {
		problems = append(problems, trackers.Problem{Key: "root", What: "the tickets need a folder", Remedy: "give its absolute path"})
	}
	if s.Token == nil {
		problems = append(problems, trackers.Problem{Key: "token", What: "there is no token", Remedy: "set token or token_file"})
	}
	return problems
}

func (t *tracker) locate(keyOrURL string) (trackers.Ref, bool) {
	key := strings.TrimSuffix(strings.TrimPrefix(keyOrURL, t.url+"/"), ".json")
	parts := keyForm.FindStringSubmatch(key)
	if parts == nil {
		return trackers.Ref{}, false
	}
	return trackers.Ref{Key: key, Place: trackers.Place{Name: parts[1]}}, true
}
