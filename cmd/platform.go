package cmd

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/spf13/cobra"
)

func newPlatformCommand(app *app) *cobra.Command {
	shell := platformShell{app}
	command := commandGroup("platform", "Work with the platform's projects, sessions, findings and documents",
		shell.me(), shell.projects(), shell.sessions(), shell.findings(), shell.documents())
	for _, group := range command.Commands() {
		for _, leaf := range group.Commands() {
			first, _, _ := strings.Cut(leaf.Example, "\n")
			group.Example = strings.TrimPrefix(group.Example+"\n"+first, "\n")
		}
	}
	command.Long = command.Short + ".\n\nThese commands leave the state file alone.\n" +
		"With --json they print the platform's own records."
	command.Example = `  findingsync platform me
  id=$(findingsync platform sessions create https://staging.shop.example --json | jq -r .id)
  findingsync platform sessions start "$id" --yes
  findingsync platform sessions events "$id" --follow
  findingsync platform findings list "$id"`
	return command
}

// platformShell makes the commands under `platform`.
type platformShell struct{ app *app }

// platformCall is one run of a command under `platform`, with its API client.
type platformCall struct {
	*platform.Client
	app  *app
	cmd  *cobra.Command
	args []string
}

// leaf makes a command that calls the platform. Each word of use after the first names a required argument.
func (s platformShell) leaf(use, short, example string, run func(context.Context, platformCall) error) *cobra.Command {
	required := strings.Fields(use)[1:]
	return &cobra.Command{
		Use: use, Short: short,
		Example:           "  findingsync platform " + strings.ReplaceAll(example, "\n", "\n  findingsync platform "),
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != len(required) || slices.Contains(args, "") {
				return usageError("wrong arguments; usage: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := s.app.platformClient()
			if err != nil {
				return err
			}
			return run(cmd.Context(), platformCall{client, s.app, cmd, args})
		},
	}
}

func (s platformShell) me() *cobra.Command {
	return s.leaf("me", "Show whom the API key belongs to, and its scopes", "me",
		func(ctx context.Context, c platformCall) error { return c.show(c.MeRecord(ctx)) })
}

func (s platformShell) show(kind platform.Kind) *cobra.Command {
	name := string(kind)
	return s.leaf("show "+strings.ToUpper(name), "Show a "+name, fmt.Sprintf(`%ss show "$%s"`, name, name),
		func(ctx context.Context, c platformCall) error { return c.show(c.Get(ctx, kind, c.args[0])) })
}

// show prints a record: its short members as a table, then the long ones.
func (c platformCall) show(record platform.Record, err error) error {
	if err != nil {
		return err
	}
	if c.app.json {
		return c.app.printJSON(c.cmd, record)
	}
	var rows [][]string
	var long strings.Builder
	for _, name := range record.Names() {
		if text := record.Text(name); len(text) > 160 || strings.Contains(text, "\n") {
			fmt.Fprintf(&long, "\n%s:\n%s", terminal.Clean(name), indentOutsideText(text))
		} else {
			rows = append(rows, []string{name, text})
		}
	}
	if err := terminal.Table(c.cmd.OutOrStdout(), nil, rows); err != nil {
		return err
	}
	_, err = io.WriteString(c.cmd.OutOrStdout(), long.String())
	return err
}

// indentOutsideText cleans and indents the platform's text, so that none of its lines looks like our own output.
func indentOutsideText(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(terminal.CleanText(text), "\n"), "\n", "\n    ") + "\n"
}

// table prints records with a column for each member named.
func (c platformCall) table(records []platform.Record, members ...string) error {
	if c.app.json {
		return c.app.printJSON(c.cmd, records)
	}
	header := make([]string, len(members))
	for i, name := range members {
		header[i] = strings.ToUpper(name)
	}
	rows := make([][]string, len(records))
	for i, record := range records {
		for _, name := range members {
			text := record.Text(name)
			if t, err := time.Parse(time.RFC3339, text); err == nil {
				text = t.UTC().Format(time.RFC3339)
			}
			rows[i] = append(rows[i], text)
		}
	}
	return terminal.Table(c.cmd.OutOrStdout(), header, rows)
}

// given returns the string flags that the command line sets. names maps each flag to the API member that it is returned under.
func (c platformCall) given(names map[string]string) map[string]any {
	members := map[string]any{}
	for flag, member := range names {
		if c.cmd.Flags().Changed(flag) {
			members[member] = c.cmd.Flags().Lookup(flag).Value.String()
		}
	}
	return members
}

// query returns the same flags as given does, as URL parameters.
func (c platformCall) query(names map[string]string) url.Values {
	query := url.Values{}
	for name, value := range c.given(names) {
		query.Set(name, fmt.Sprint(value))
	}
	return query
}

// update changes the resource that the first argument names, and prints it.
func (c platformCall) update(ctx context.Context, kind platform.Kind, members map[string]any) error {
	if len(members) == 0 {
		return usageError("nothing to change; see %s --help", c.cmd.CommandPath())
	}
	return c.show(c.Update(ctx, kind, c.args[0], members))
}

// platformPairs returns a copy of members, which may be nil, with the KEY=VALUE arguments of a flag added.
func platformPairs(members map[string]any, flag string, pairs []string) (map[string]any, error) {
	merged := map[string]any{}
	maps.Copy(merged, members)
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usageError("--%s takes KEY=VALUE", flag)
		}
		merged[key] = value
	}
	return merged, nil
}

// platformChoice returns the choice that value names, ignoring case and reading hyphens as underscores.
func platformChoice[S ~string](what, value string, choices ...S) (S, error) {
	for _, choice := range choices {
		if strings.EqualFold(strings.ReplaceAll(value, "-", "_"), string(choice)) {
			return choice, nil
		}
	}
	return "", usageError("%s is %q; use one of %v", what, value, choices)
}
