package cmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/spf13/cobra"
)

func (s platformShell) findings() *cobra.Command {
	return commandGroup("findings", "Review, edit and move findings",
		s.listFindings(), s.show(platform.KindFinding), s.updateFinding(), s.findingHistory(), s.transitionFinding())
}

func (s platformShell) listFindings() *cobra.Command {
	return s.leaf("list SESSION", "List a session's findings", `findings list "$session"`, func(ctx context.Context, c platformCall) error {
		records, err := c.Records(ctx, platform.ListFindings, c.args[0], nil)
		if err != nil {
			return err
		}
		if c.app.json {
			return c.app.printJSON(c.cmd, records)
		}
		rows := make([][]string, len(records))
		for i, record := range records {
			finding, err := c.ReadFinding(record)
			if err != nil {
				rows[i] = []string{record.Text("id"), "", "", "", "(" + err.Error() + ")"}
				continue
			}
			score := ""
			if finding.Vector != "" {
				score = fmt.Sprintf("%.1f", finding.Score)
			}
			rows[i] = []string{finding.ID, string(finding.Status), finding.Severity.String(), score, finding.Title}
		}
		return terminal.Table(c.cmd.OutOrStdout(), []string{"ID", "STATUS", "SEVERITY", "SCORE", "TITLE"}, rows)
	})
}

func (s platformShell) updateFinding() *cobra.Command {
	fields := []string{"title", "description", "poc", "impact", "remediation"}
	var pairs []string
	command := s.leaf("update FINDING", "Edit a finding's content",
		`findings update "$finding" --title "SQL injection in /search"`+"\n"+
			`findings update "$finding" --set cvss_vector=CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N`,
		func(ctx context.Context, c platformCall) error {
			// Platforms differ in what they call a finding's members, so read the names from the finding.
			record, err := c.Get(ctx, platform.KindFinding, c.args[0])
			if err != nil {
				return err
			}
			found, names := c.Members(record), map[string]string{}
			for _, field := range fields {
				names[field] = found[field]
				if found[field] == "" && field != "poc" {
					names[field] = field
				}
				if c.cmd.Flags().Changed(field) && (names[field] == "" || strings.Contains(names[field], ".")) {
					return usageError("the finding has no top-level member for --%s; look at it with findings show, and use --set MEMBER=VALUE", field)
				}
			}
			members, err := platformPairs(c.given(names), "set", pairs)
			if err != nil {
				return err
			}
			return c.update(ctx, platform.KindFinding, members)
		})
	for _, field := range fields {
		command.Flags().String(field, "", "the new `text` of its "+strings.Replace(field, "poc", "proof of concept", 1))
	}
	command.Flags().StringArrayVar(&pairs, "set", nil, "any other member, such as a CVSS vector, as `MEMBER=VALUE`; repeatable")
	return command
}

func (s platformShell) findingHistory() *cobra.Command {
	return s.leaf("history FINDING", "List the changes of a finding's status, oldest first", `findings history "$finding"`,
		func(ctx context.Context, c platformCall) error {
			records, err := c.HistoryRecords(ctx, c.args[0])
			if err != nil {
				return err
			}
			return c.table(records, "created_at", "status", "actor_type", "actor_username", "reason")
		})
}

func (s platformShell) transitionFinding() *cobra.Command {
	var reason string
	command := s.leaf("transition FINDING STATUS", "Move a finding to OPEN, IN_RETEST, REMEDIATED, FALSE_POSITIVE or ACCEPTED_RISK",
		`findings transition "$finding" ACCEPTED_RISK --reason "Retired in March"`,
		func(ctx context.Context, c platformCall) error {
			to, err := platformChoice("the status", c.args[1], model.Open, model.InRetest, model.Remediated, model.FalsePositive, model.AcceptedRisk)
			if err != nil {
				return err
			}
			if strings.TrimSpace(reason) == "" {
				return usageError("give a --reason; it goes into the finding's history")
			}
			return c.show(c.TransitionRecord(ctx, c.args[0], to, reason))
		})
	command.Flags().StringVar(&reason, "reason", "", "why, as free `text` (required)")
	return command
}
