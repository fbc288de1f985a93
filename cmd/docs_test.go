package cmd

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// captured returns the pattern's first group wherever it matches.
func captured(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func textOf(t *testing.T, glob string) (text string) {
	t.Helper()
	paths, _ := filepath.Glob(glob)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.go") {
			text += string(data)
		}
	}
	if text == "" {
		t.Fatalf("there is no %s", glob)
	}
	return text
}

// documentedRows returns the cells of the manual's tables whose first column has a heading.
func documentedRows(t *testing.T, heading string) (rows [][]string) {
	t.Helper()
	for _, table := range captured(`(?m)^\| `+heading+` \|.*\n.*\n((?:\|.*\n)+)`, textOf(t, "../docs/commands.md")) {
		for line := range strings.Lines(table) {
			rows = append(rows, strings.Split(line, " |"))
		}
	}
	return rows
}

func documentedNames(t *testing.T, heading string) (names []string) {
	t.Helper()
	for _, row := range documentedRows(t, heading) {
		names = append(names, captured("`([^`]+)`", row[0])...)
	}
	return names
}

func wantSameNames(t *testing.T, what string, inCode, documented []string) {
	t.Helper()
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	if diff := cmp.Diff(set(inCode), set(documented)); diff != "" || len(inCode) == 0 {
		t.Errorf("%s, -code +docs/commands.md:\n%s", what, diff)
	}
}

func allCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, command := range root.Commands() {
		all = append(all, allCommands(command)...)
	}
	return all
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	var inCode, documented []string
	for _, command := range allCommands(newRootCommand(&app{})) {
		name := strings.TrimSpace(strings.TrimPrefix(command.CommandPath(), "findingsync"))
		if strings.HasPrefix(name, "platform ") { // those have a page of their own
			continue
		}
		if !command.HasSubCommands() || name == "platform" {
			inCode = append(inCode, name)
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) { inCode = append(inCode, name+" --"+flag.Name) })
	}
	for _, row := range documentedRows(t, "Flag of every command") {
		documented = append(documented, " "+captured(`(--[a-z-]+)`, row[0])[0])
	}
	for _, row := range documentedRows(t, "Command") {
		name := captured("`([a-z]+(?: [a-z]+)*)", row[0])[0]
		documented = append(documented, name)
		for _, flag := range captured(`(--[a-z-]+)`, row[1]) {
			documented = append(documented, name+" "+flag)
		}
	}
	wantSameNames(t, "commands and flags", inCode, documented)
}

func TestTheManualHasEveryColumn(t *testing.T) {
	if diff := cmp.Diff(slices.Concat(findingColumns, eventColumns), documentedNames(t, "Column")); diff != "" {
		t.Errorf("columns, -code +docs/commands.md:\n%s", diff)
	}
}

func TestEveryCommandsHelpHasExamplesWithItsOwnFlags(t *testing.T) {
	root := newRootCommand(&app{})
	for _, command := range allCommands(root) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, line := range captured(`\bfindingsync ([a-z][^|>#)\n]*)`, strings.ReplaceAll(command.Example, "\\\n", "")) {
			shown, _, err := root.Find(strings.Fields(line))
			if err != nil {
				t.Errorf("%s: %v", line, err)
				continue
			}
			for _, flag := range captured(` --([a-z-]+)`, line) {
				if shown.Flag(flag) == nil {
					t.Errorf("%s: there is no --%s", line, flag)
				}
			}
		}
	}
}
