package sync_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
	"github.com/google/go-cmp/cmp"
)

func TestTheManualHasEveryReasonBasisAndEvent(t *testing.T) {
	for heading, list := range map[string][]string{
		"Code":  sortedSet(plan.Reasons),
		"Basis": sortedSet(plan.Bases),
		"Event": sortedSet(record.EventTypes),
	} {
		if diff := cmp.Diff(list, documented(t, heading)); diff != "" {
			t.Errorf("tables headed %s, -code +docs/commands.md:\n%s", heading, diff)
		}
	}
}

func TestEachListHasEveryConstantOfItsType(t *testing.T) {
	for _, c := range []struct {
		name            string
		list, constants []string
	}{
		// FoundByMarker has no type, so that it can be stored as a string.
		{"plan.Reasons", sortedSet(plan.Reasons), append(constants(t, "internal/plan", "Reason"), plan.FoundByMarker)},
		{"plan.Bases", sortedSet(plan.Bases), constants(t, "internal/plan", "Basis")},
		{"record.EventTypes", sortedSet(record.EventTypes), constants(t, "internal/record", "EventType")},
	} {
		if diff := cmp.Diff(sortedSet(c.constants), c.list); diff != "" {
			t.Errorf("-constants +%s:\n%s", c.name, diff)
		}
	}
}

func TestEveryWriteAndTicketEventHasAnEventType(t *testing.T) {
	for _, kind := range constants(t, "internal/plan", "Kind") {
		if !slices.Contains(record.EventTypes, record.EventType(kind)) {
			t.Errorf("record.EventTypes lacks the plan.Kind %q", kind)
		}
	}
	for _, kind := range constants(t, "../trackers", "EventKind") {
		if event := record.TicketEvent(trackers.EventKind(kind)); !slices.Contains(record.EventTypes, event) {
			t.Errorf("record.EventTypes lacks %q", event)
		}
	}
}

func sortedSet[T ~string](names []T) (set []string) {
	for _, name := range names {
		set = append(set, string(name))
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// documented returns the names in the first column of the manual's tables whose first heading is given.
func documented(t *testing.T, heading string) []string {
	t.Helper()
	manual, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	table := regexp.MustCompile(`(?m)^\| ` + heading + ` \|.*\n.*\n((?:\|.*\n)+)`)
	quoted := regexp.MustCompile("`([^`]+)`")
	var names []string
	for _, rows := range table.FindAllStringSubmatch(string(manual), -1) {
		for row := range strings.Lines(rows[1]) {
			first, _, _ := strings.Cut(row, " |")
			for _, name := range quoted.FindAllStringSubmatch(first, -1) {
				names = append(names, name[1])
			}
		}
	}
	return sortedSet(names)
}

// constants returns the strings that a package's source declares with a type. Go cannot list them at run time.
func constants(t *testing.T, dir, typeName string) (values []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || spec.Type == nil || types.ExprString(spec.Type) != typeName {
				continue
			}
			for _, expr := range spec.Values {
				if value, err := strconv.Unquote(types.ExprString(expr)); err == nil {
					values = append(values, value)
				}
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("%s has no constant of type %s", dir, typeName)
	}
	return values
}
