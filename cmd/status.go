package cmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/control"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/spf13/cobra"
)

func newStatusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show health, bugs, findings, backlog, retests and what needs attention",
		Long:  "Reads the state, through run if that is up. It makes no request to any remote.",
		Example: `  findingsync status
  findingsync status --json | jq .needs_attention`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			status, err := a.status(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(cmd, status, true, func(p *printer) {
				p.connections(append([]report.Connection{status.Platform}, status.Trackers...))
				printChannels(p, status.Channels)
				p.bugCounts(status.Bugs)
				p.findings(status)
				p.retests(status)
				p.attentionByReason(status)
			})
		},
	}
}

// status asks for the status. Without a state file nothing is getting done, so that is not healthy.
func (a *app) status(ctx context.Context) (status report.Status, err error) {
	path, pathErr := a.statePath()
	if pathErr != nil && a.askDespiteConfig(ctx, &status) {
		return status, nil
	}
	if status, err = askOne[report.Status](ctx, a, request{Op: opStatus}); err != nil {
		return status, err
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		status.Healthy = false
		status.AddAttention(report.Attention{Reason: report.NoState, Subject: "state", Detail: "there is no state file at " + path, Remedy: noStateRemedy})
	}
	return status, nil
}

// askDespiteConfig reports whether a running process has given its status, although the config file
// cannot be parsed. That process is the one to say that it has refused the file, and what it runs on.
func (a *app) askDespiteConfig(ctx context.Context, status *report.Status) bool {
	path, err := load(a, config.GuessState)
	return err == nil && control.Call(ctx, path, request{Op: opStatus}, func(got report.Status) error {
		*status = got
		return nil
	}) == nil
}

// formatSeconds writes a duration as 15m, not 15m0s.
func formatSeconds(n float64) string {
	text := strings.Replace((time.Duration(n) * time.Second).String(), "m0s", "m", 1)
	if hours, whole := strings.CutSuffix(text, "h0m"); whole {
		return hours + "h"
	}
	return text
}

func (p *printer) connections(all []report.Connection) {
	var rows [][]string
	for _, c := range all {
		var notes []string
		if !c.PausedUntil.IsZero() {
			notes = append(notes, "rate limited until "+formatMinute(c.PausedUntil))
		}
		if c.BacklogSeconds > 0 {
			notes = append(notes, fmt.Sprintf("%d to file, in about %s", c.Backlog, formatSeconds(c.BacklogSeconds)))
		} else if c.Backlog > 0 {
			notes = append(notes, fmt.Sprintf("%d to file, unpaced", c.Backlog))
		}
		if !c.CredentialExpires.IsZero() {
			notes = append(notes, "credential expires "+c.CredentialExpires.Format(time.DateOnly))
		}
		if c.Webhook != nil {
			notes = append(notes, describeWebhook(*c.Webhook))
		}
		rows = append(rows, []string{c.Name, c.State, formatMinute(c.LastSuccess), c.Account, strings.Join(notes, "; ")})
	}
	p.table([]string{"CONNECTION", "STATE", "LAST SUCCESS", "ACCOUNT", "NOTES"}, rows)
	for _, c := range all {
		if c.Error != "" {
			p.problem(c.Name, c.Error, c.Remedy)
		}
	}
}

func describeWebhook(hook report.Webhook) string {
	text := "no webhook delivery since the start"
	if !hook.LastDelivery.IsZero() {
		text = "last webhook delivery " + formatMinute(hook.LastDelivery)
	}
	if hook.LastRefused.After(hook.LastDelivery) {
		text += "; last wrong signature " + formatMinute(hook.LastRefused) + ": see that the tracker has the webhook_secret"
	}
	return text
}

// bySeverity writes a table of counts by status and severity.
func (p *printer) bySeverity(what string, counts map[string]map[string]int) {
	severities := slices.Sorted(slices.Values(model.Severities))
	slices.Reverse(severities)
	header := []string{what}
	for _, severity := range severities {
		header = append(header, strings.ToUpper(severity.String()))
	}
	var rows [][]string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		row := []string{status}
		for _, severity := range severities {
			row = append(row, strconv.Itoa(counts[status][severity.String()]))
		}
		rows = append(rows, append(row, strconv.Itoa(report.Sum(counts[status]))))
	}
	p.line("")
	p.table(append(header, "TOTAL"), rows)
}

func (p *printer) bugCounts(c report.BugCounts) {
	if len(c.ByStatus) == 0 {
		return
	}
	p.bySeverity("BUGS", c.ByStatus)
	p.heading(fmt.Sprintf("Unsettled bugs: %d, of which %d overdue. `findingsync list` shows them.", c.Open, c.Overdue))
	var waits []string
	for _, what := range report.Waits {
		if n := c.Waiting[what]; n > 0 {
			waits = append(waits, fmt.Sprintf("%d for a %s", n, what))
		}
	}
	if len(waits) > 0 {
		p.line("Bugs that wait: %s.", strings.Join(waits, ", "))
	}
}

func (p *printer) findings(s report.Status) {
	if len(s.Findings) == 0 {
		p.heading("No findings are known.")
		return
	}
	p.bySeverity("FINDINGS", s.Findings)
	p.heading(fmt.Sprintf("Tickets: %d. Overdue findings: %d. Open findings are re-read every %s.", s.Tickets, s.Overdue, formatSeconds(s.LapSeconds)))
	if report.Sum(s.Waiting) > 0 {
		p.line("Waiting: %s.", formatCounts(s.Waiting))
	}
	if len(s.Unrouted) > 0 {
		p.line("Without a ticket: %s.", formatCounts(s.Unrouted))
	}
}

func (p *printer) retests(s report.Status) {
	r := s.Retests
	p.heading(fmt.Sprintf("Retests (mode: %s): %d of %d sessions spent in the last 24 hours.", r.Mode, r.Spent, r.MaxPerDay))
	if r.Claims > 0 {
		p.line("Not started yet: %s, %d for lack of budget.", plural(r.Claims, "claim"), r.OverBudget)
	}
	var rows [][]string
	for _, session := range r.Sessions {
		var keys []string
		for _, t := range session.Tickets {
			keys = append(keys, t.Key)
		}
		rows = append(rows, []string{session.Session, session.Status, session.Address, strings.Join(keys, " ")})
	}
	p.table([]string{"SESSION", "STATUS", "ADDRESS", "TICKETS"}, rows)
}

func (p *printer) attentionByReason(s report.Status) {
	if total := report.Sum(s.AttentionBy); total > 0 {
		p.heading(fmt.Sprintf("Needs attention (%d): %s", total, formatCounts(s.AttentionBy)))
	}
	for _, group := range s.AttentionGroups() {
		p.line("")
		p.attention(group.Items)
		if group.More > 0 {
			p.line("  and %d more with the reason %s", group.More, group.Reason)
		}
	}
}
