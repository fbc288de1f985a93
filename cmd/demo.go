package cmd

import (
	"errors"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/demo"
	"github.com/spf13/cobra"
)

// demoResult has either a Story or, with --findings, the number Loaded. The other members need --keep.
type demoResult struct {
	*demo.Story
	Loaded     int    `json:"findings_loaded,omitempty"`
	Config     string `json:"config,omitempty"`
	StatusPage string `json:"status_page,omitempty"`
	// CloseTicket is a shell command.
	CloseTicket string `json:"close_ticket,omitempty"`
}

func newDemoCommand(a *app) *cobra.Command {
	var keep bool
	var file string
	command := &cobra.Command{
		Use:   "demo",
		Short: "See it work against built-in simulators, with no account",
		Long: `Runs the real engine over HTTP on loopback against a simulated pentest platform,
Jira and GitHub, and reads back from them what happened. It uses no config of
yours, and leaves nothing behind.

With --findings the platform holds your findings instead, and nothing is filed until
you run a cycle. Each line of the file is a JSON object with a title, and optionally
severity, description, poc, impact, remediation, target and run. Each target gets
an address, and each run a session. Other members are ignored.`,
		Example: "  findingsync demo\n  findingsync demo --keep\n  findingsync demo --keep --findings findings.jsonl",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("findings") {
				return a.demo(cmd, keep, nil)
			}
			if !keep {
				return usageError("--findings loads findings for you to run other commands on; add --keep")
			}
			own, err := demo.ReadFindings(file)
			if err != nil {
				return usageError("--findings: %w", err)
			}
			return a.demo(cmd, keep, own)
		},
	}
	command.Flags().BoolVar(&keep, "keep", false, "leave the simulators and the pages up until interrupted, with a config to experiment with")
	command.Flags().StringVar(&file, "findings", "", "with --keep, fill the simulated platform from this JSON-lines `FILE`")
	return command
}

func (a *app) demo(cmd *cobra.Command, keep bool, own []demo.OwnFinding) (err error) {
	world, err := demo.Start(own)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, world.Close()) }()
	result := demoResult{Loaded: len(own)}
	if len(own) == 0 {
		story, err := world.Play(cmd.Context(), a.log)
		if err != nil {
			return err
		}
		result.Story = &story
	}
	if !keep {
		return a.print(cmd, result, true, func(p *printer) {
			p.story(result.Story)
			p.heading("Next: `findingsync demo --keep` to try it by hand, or `findingsync init` for your own set-up.")
		})
	}

	if result.Story != nil {
		if err := world.AddHistory(cmd.Context(), a.log); err != nil {
			return err
		}
	}
	page, stop, err := a.serveDemoPages(cmd.Context(), world.ConfigPath)
	if err != nil {
		return err
	}
	defer stop()
	result.Config, result.StatusPage, result.CloseTicket = world.ConfigPath, page, world.CloseCommand()
	err = a.print(cmd, result, true, func(p *printer) { p.experiments(result, world.Config) })
	if err == nil {
		world.PlayRetests(cmd.Context())
	}
	return err
}

func (p *printer) story(story *demo.Story) {
	p.line("The real engine, over HTTP, against a simulated pentest platform, Jira and GitHub.")
	p.line("A cycle follows each step. What is indented was read back from the simulators after it.")
	p.line("")
	for i, step := range story.Steps {
		p.line("%d. %s (%d reads, %d writes)", i+1, step.Given, step.Reads, step.Writes)
		for _, line := range step.Seen {
			p.line("     %s", line)
		}
	}
	p.line("")
	var rows [][]string
	for _, f := range story.Findings {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[0] == f.Ticket }) {
			continue // A repeat shares its ticket's row.
		}
		rows = append(rows, []string{f.Ticket, f.Severity, f.Title, strings.TrimPrefix(f.State, "closed as "), f.Status})
	}
	p.table([]string{"TICKET", "SEVERITY", "TITLE", "STATE", "PLATFORM"}, rows)
}

func (p *printer) experiments(result demoResult, config string) {
	commands := []string{"plan   # lists the tickets that it would file", "once   # files them", "export"}
	if result.Story == nil {
		p.line("The simulated platform holds your %s. Nothing is filed yet.", plural(result.Loaded, "finding"))
	} else {
		p.story(result.Story)
		p.heading("The platform now also holds ten made-up months of six teams, for the pages and the reports.")
		commands = []string{"status", "explain " + shellWord(result.Findings[0].Ticket)}
	}
	p.heading(result.Config + ":")
	for line := range strings.Lines(config) {
		p.line("  %s", strings.TrimSuffix(line, "\n"))
	}
	p.heading("The pages are at " + result.StatusPage + ". In another terminal:")
	p.line("  export FINDINGSYNC_CONFIG=%s", shellWord(result.Config))
	for _, command := range commands {
		p.line("  findingsync %s", command)
	}
	p.line("  %s", result.CloseTicket)
	p.line("  findingsync run    # has that close retested, which the simulator does in seconds")
	p.heading("Ctrl-C stops the simulators and removes that folder.")
}
