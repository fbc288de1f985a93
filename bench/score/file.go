package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/demo"
)

// A target is one application, with its runs in the order of the file.
type target struct {
	name string
	runs [][]*finding
}

// A finding is a line of the file, and what the engine did with it.
type finding struct {
	demo.OwnFinding
	// bugs are those that it describes: several for a bundle, and none where that is undecided.
	bugs []string
	// first is the first finding of its ticket, which may be itself. Like is that of the ticket which its own may duplicate.
	first, like *finding
}

func readTargets(path string) (targets []*target, err error) {
	byName, runAt, labelled := map[string]*target{}, map[[2]string]int{}, false
	err = demo.EachFinding(path, func(own demo.OwnFinding, line string) error {
		bugs, err := readBugs(line)
		if err != nil {
			return err
		}
		labelled = labelled || len(bugs) > 0
		name := cmp.Or(own.Target, "app")
		if byName[name] == nil {
			byName[name] = &target{name: name}
			targets = append(targets, byName[name])
		}
		t, run := byName[name], [2]string{name, own.Run}
		if _, known := runAt[run]; !known {
			runAt[run], t.runs = len(t.runs), append(t.runs, nil)
		}
		t.runs[runAt[run]] = append(t.runs[runAt[run]], &finding{OwnFinding: own, bugs: bugs})
		return nil
	})
	if err == nil && !labelled {
		err = fmt.Errorf(`%s has no labels; give each finding "covers", a list of the bugs that it describes`, path)
	}
	return targets, err
}

func readBugs(line string) ([]string, error) {
	var labels struct {
		Covers []string
		Bug    string
	}
	if json.Unmarshal([]byte(line), &labels) != nil {
		return nil, errors.New(`"covers" must be a list of strings, and "bug" a string or null`)
	}
	if len(labels.Covers) == 0 && labels.Bug != "" {
		return []string{labels.Bug}, nil
	}
	slices.Sort(labels.Covers)
	return slices.Compact(labels.Covers), nil
}
