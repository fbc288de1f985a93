package cmd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/spf13/cobra"
)

func (s platformShell) sessions() *cobra.Command {
	return commandGroup("sessions", "Create, start and follow pentests and retests",
		s.listSessions(), s.show(platform.KindSession), s.createSession(), s.updateSession(),
		s.startSession(), s.haltSession(), s.moveSession(), s.sessionEvents())
}

func (s platformShell) listSessions() *cobra.Command {
	var statuses []string
	var since, project string
	command := s.leaf("list", "List the sessions", "sessions list --status queued,active,active_auto\nsessions list --since 2026-01-31",
		func(ctx context.Context, c platformCall) error {
			from, err := parseTimeFlag("--since", since, 0)
			if err != nil {
				return err
			}
			query := platform.SessionQuery(from)
			if project != "" {
				query.Set("project_id", project)
			}
			for _, status := range statuses {
				query.Add("status", strings.ToLower(strings.TrimSpace(status)))
			}
			records, err := c.Records(ctx, platform.ListSessions, "", query)
			if err != nil {
				return err
			}
			return c.table(records, "id", "status", "session_type", "updated_at", "address")
		})
	command.Flags().StringSliceVar(&statuses, "status", nil, "only these: halted, queued, active, active_auto, complete, failed")
	command.Flags().StringVar(&project, "project", "", "only those of the project with this `id`")
	command.Flags().StringVar(&since, "since", "", "only those updated since this `time`: a date in UTC, or RFC 3339")
	return command
}

// checkTimeLimit refuses a limit below one second, which would be sent as no limit at all.
func (c platformCall) checkTimeLimit(limit time.Duration) error {
	if c.cmd.Flags().Changed("time-limit") && limit < time.Second {
		return usageError("--time-limit is %v; give at least a second, as in 90m", limit)
	}
	return nil
}

func (s platformShell) createSession() *cobra.Command {
	var session platform.NewSession
	var automatic bool
	command := s.leaf("create ADDRESS", "Create a session, which stays halted until it is started",
		`sessions create https://staging.shop.example --scope "Checkout only" --time-limit 2h`,
		func(ctx context.Context, c platformCall) (err error) {
			if session.Type, err = platformChoice("--type", session.Type, "pentest", "retest"); err != nil {
				return err
			}
			if err := c.checkTimeLimit(session.TimeLimit); err != nil {
				return err
			}
			session.Address = c.args[0]
			members := session.Members()
			if c.cmd.Flags().Changed("automatic-tasks") {
				members["allow_automatic_task_creation"] = automatic
			}
			return c.show(c.Create(ctx, platform.KindSession, members))
		})
	flags := command.Flags()
	flags.StringVar(&session.Scope, "scope", "", "what may be tested, as free `text`")
	flags.StringVar(&session.ProjectID, "project", "", "the `id` of its project")
	flags.StringVar(&session.Type, "type", "pentest", "pentest or retest")
	flags.DurationVar(&session.TimeLimit, "time-limit", 0, "how long it may run")
	flags.BoolVar(&automatic, "automatic-tasks", false, "whether it may add tasks of its own (unset: the platform's default, and false for a retest)")
	return command
}

func (s platformShell) updateSession() *cobra.Command {
	var limit time.Duration
	command := s.leaf("update SESSION", "Change a session's scope or time limit", `sessions update "$session" --time-limit 4h`,
		func(ctx context.Context, c platformCall) error {
			if err := c.checkTimeLimit(limit); err != nil {
				return err
			}
			members := c.given(map[string]string{"scope": "scope"})
			if limit > 0 {
				members["session_time_limit_seconds"] = int64(limit / time.Second)
			}
			return c.update(ctx, platform.KindSession, members)
		})
	command.Flags().String("scope", "", "the new scope, as free `text`")
	command.Flags().DurationVar(&limit, "time-limit", 0, "how long it may run")
	return command
}

func (s platformShell) startSession() *cobra.Command {
	var yes bool
	var status string
	command := s.leaf("start SESSION", "Start a session, which attacks its target and spends balance",
		`sessions start "$session"`+"\n"+`sessions start "$session" --yes`,
		func(ctx context.Context, c platformCall) error {
			to, err := platformChoice("--status", status, model.ActiveAuto, model.Active)
			if err != nil {
				return err
			}
			if !yes && !isTerminal(c.cmd.InOrStdin()) {
				return usageError("a session attacks its target and spends balance, and there is no terminal to ask on; add --yes")
			}
			record, err := c.Get(ctx, platform.KindSession, c.args[0])
			if err != nil {
				return err
			}
			session := record.Session()
			if session.Status == model.Complete || session.Status == model.Failed {
				return fmt.Errorf("start session %s: its status is %s; create a new session", session.ID, session.Status)
			}
			if !yes && !platformConfirm(ctx, c.cmd.InOrStdin(), c.cmd.ErrOrStderr(), session) {
				return errors.New("the session was not started")
			}
			return c.show(c.SetStatus(ctx, session.ID, to))
		})
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	command.Flags().StringVar(&status, "status", string(model.ActiveAuto), "active_auto or active")
	return command
}

func platformConfirm(ctx context.Context, in io.Reader, out io.Writer, session model.Session) bool {
	fmt.Fprintf(out, "This sends attack traffic to %s and spends balance. Start? [y/N] ", terminal.Clean(session.Address))
	answer := strings.ToLower(strings.TrimSpace(readLine(ctx, bufio.NewReader(in))))
	return answer == "y" || answer == "yes"
}

func (s platformShell) haltSession() *cobra.Command {
	return s.leaf("halt SESSION", "Stop a session", `sessions halt "$session"`, func(ctx context.Context, c platformCall) error {
		return c.show(c.SetStatus(ctx, c.args[0], model.Halted))
	})
}

func (s platformShell) moveSession() *cobra.Command {
	return s.leaf("move SESSION PROJECT", "Put a session in another project", `sessions move "$session" "$project"`,
		func(ctx context.Context, c platformCall) error { return c.show(c.Move(ctx, c.args[0], c.args[1])) })
}
