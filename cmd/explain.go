package cmd

import (
	"fmt"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newExplainCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "explain FINDING|TICKET",
		Short: "Say why a finding has its tickets or none, what happened, and what comes next",
		Long:  "Takes a finding's id or the start of it, or a ticket's key or URL. It reads only the state.",
		Example: `  findingsync explain 3fa9c1d2
  findingsync explain SEC-31
  findingsync explain https://github.com/acme/storefront/issues/7`,
		Args: argCount(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			x, err := askOne[report.Explanation](cmd.Context(), a, request{Op: opExplain, Name: args[0]})
			if err != nil {
				return err
			}
			return a.print(cmd, x, true, func(p *printer) { p.explanation(x) })
		},
	}
}

func (p *printer) explanation(x report.Explanation) {
	for _, f := range x.Findings {
		p.line("Finding %s: %s", f.ID, f.Title)
		p.line("  %s, severity %s, on %s (session %s)", f.Status, f.Severity, f.Target, f.Session)
		if f.Overdue {
			p.line("  overdue since %s", f.Due)
		} else if f.Due != "" && model.Status(f.Status).Unsettled() {
			p.line("  due %s", f.Due)
		}
		if f.Bug != f.ID {
			p.line("  part of bug %s", f.Bug)
		}
		for _, t := range f.Tickets {
			p.line("  ticket %s in %s, %s: %s", t.Key, t.Tracker, t.State, t.URL)
		}
		if f.NoTicket != "" {
			p.line("  no ticket: %s", f.NoTicket)
		}
	}
	p.list("Routing by today's config", x.Routing)
	var timeline []string
	for _, e := range x.Timeline {
		words := []string{formatMinute(e.At), e.Event}
		for _, part := range [][3]string{
			{"", e.Status, ""}, {"(", e.Reason, ")"}, {"on ", e.Ticket, ""}, {"by ", e.Actor, ""},
			{"[basis: ", e.Basis, "]"}, {"session ", e.Session, ""}, {"- ", e.Detail, ""},
		} {
			if part[1] != "" {
				words = append(words, strings.Join(part[:], ""))
			}
		}
		timeline = append(timeline, strings.Join(words, " "))
	}
	p.list("Timeline", timeline)
	p.list("Next", x.Next)
	if len(x.Attention) > 0 {
		p.heading(fmt.Sprintf("Needs attention (%d)", len(x.Attention)))
		p.attention(x.Attention)
	}
}

func (p *printer) list(heading string, lines []string) {
	if len(lines) > 0 {
		p.heading(heading)
	}
	for _, line := range lines {
		p.line("  %s", line)
	}
}
