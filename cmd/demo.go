package cmd

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/demo"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/web"
	"github.com/spf13/cobra"
)

// demoResult has the members after Story only with --keep.
type demoResult struct {
	demo.Story
	Config     string `json:"config,omitempty"`
	StatusPage string `json:"status_page,omitempty"`
	// CloseTicket is a shell command.
	CloseTicket string `json:"close_ticket,omitempty"`
}

func newDemoCommand(a *app) *cobra.Command {
	var keep bool
	command := &cobra.Command{
		Use:   "demo",
		Short: "See it work against built-in simulators, with no account",
		Long: `Runs the real engine over HTTP on loopback against a simulated pentest platform,
Jira and GitHub, and reads back from them what happened. It uses no config of
yours, and leaves nothing behind.`,
		Example: "  findingsync demo\n  findingsync demo --keep",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.demo(cmd, keep) },
	}
	command.Flags().BoolVar(&keep, "keep", false, "leave the simulators and a status page up until interrupted, with a config to experiment with")
	return command
}

func (a *app) demo(cmd *cobra.Command, keep bool) (err error) {
	world, err := demo.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, world.Close()) }()
	var result demoResult
	if result.Story, err = world.Play(cmd.Context(), a.log); err != nil {
		return err
	}
	if !keep {
		return a.print(cmd, result, true, func(p *printer) {
			p.story(result.Story)
			p.heading("Next: `findingsync demo --keep` to try it by hand, or `findingsync init` for your own set-up.")
		})
	}

	page, stop, err := a.serveDemoStatus(cmd.Context(), world.ConfigPath)
	if err != nil {
		return err
	}
	defer stop()
	result.Config, result.StatusPage, result.CloseTicket = world.ConfigPath, page, world.CloseCommand()
	err = a.print(cmd, result, true, func(p *printer) {
		p.story(result.Story)
		p.experiments(result, world.Config)
	})
	if err == nil {
		world.PlayRetests(cmd.Context())
	}
	return err
}

// serveDemoStatus asks for each page as `status` would, so that the state file stays free for the user's own commands.
func (a *app) serveDemoStatus(ctx context.Context, configPath string) (url string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:9785")
	if err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return "", nil, fmt.Errorf("serve the status page: %w", err)
	}
	asker := *a
	asker.configFlag = configPath
	for _, adapter := range demo.Adapters() {
		if _, known := a.adapter(adapter.Type); !known {
			asker.adapters = append(slices.Clip(asker.adapters), adapter)
		}
	}
	var oneAtATime sync.Mutex
	address := listener.Addr().String()
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: web.Handler(web.Options{Listen: address, Version: currentVersion(), Status: func() (report.Status, error) {
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			return askOne[report.Status](ctx, &asker, request{Op: opStatus})
		}}),
	}
	go func() { _ = server.Serve(listener) }() // returns when the server is closed
	return "http://" + address + "/", func() { _ = server.Close() }, nil
}

func (p *printer) story(story demo.Story) {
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
		rows = append(rows, []string{f.Ticket, f.Severity, f.Title, strings.TrimPrefix(f.State, "closed as "), f.Status})
	}
	p.table([]string{"TICKET", "SEVERITY", "TITLE", "STATE", "PLATFORM"}, rows)
}

func (p *printer) experiments(result demoResult, config string) {
	p.heading(result.Config + ":")
	for line := range strings.Lines(config) {
		p.line("  %s", strings.TrimSuffix(line, "\n"))
	}
	p.heading("The status page is at " + result.StatusPage + ". In another terminal:")
	p.line("  export FINDINGSYNC_CONFIG=%s", shellWord(result.Config))
	p.line("  findingsync status")
	p.line("  findingsync explain %s", shellWord(result.Findings[0].Ticket))
	p.line("  %s", result.CloseTicket)
	p.line("  findingsync run    # has that close retested, which the simulator does in seconds")
	p.heading("Ctrl-C stops the simulators and removes that folder.")
}
