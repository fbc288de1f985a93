package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/terminal"
	"github.com/findingsync/findingsync/trackers"
	"github.com/spf13/cobra"
)

// platformFollowTries is how many polls in a row may fail before following ends.
const platformFollowTries = 10

func (s platformShell) sessionEvents() *cobra.Command {
	var follow bool
	var interval time.Duration
	command := s.leaf("events SESSION", "List the steps of a session's work",
		`sessions events "$session"`+"\n"+`sessions events "$session" --follow --json | jq -r .command`,
		func(ctx context.Context, c platformCall) error {
			if interval <= 0 {
				return usageError("--interval is %v; give a positive time, as in 5s", interval)
			}
			if follow {
				return c.follow(ctx, interval)
			}
			records, err := c.EventRecords(ctx, c.args[0])
			if err != nil {
				return err
			}
			return c.table(records, "id", "created_at", "status", "short_task", "command")
		})
	command.Flags().BoolVarP(&follow, "follow", "f", false, "print steps as they come, until the session stops; exit 0 only if it completed")
	command.Flags().DurationVar(&interval, "interval", 5*time.Second, "the time between polls")
	return command
}

// follow prints each event when it appears, and again when its status changes.
func (c platformCall) follow(ctx context.Context, interval time.Duration) error {
	printed := map[string]bool{}
	for failures := 0; ; {
		wait := interval
		status, err := c.pollEvents(ctx, printed)
		failure, _ := errors.AsType[*trackers.Error](err)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil && status == model.Complete:
			return nil
		case err == nil && (status == model.Halted || status == model.Failed):
			return fmt.Errorf("session %s did not complete: its status is %s", c.args[0], status)
		case err == nil:
			failures = 0
		case failure == nil || failure.Kind == trackers.Refused || failures+1 == platformFollowTries:
			return err
		default:
			failures++
			wait = max(interval*time.Duration(failures), time.Until(failure.Until))
			fmt.Fprintf(c.cmd.ErrOrStderr(), "%v; trying again in %v\n", err, wait.Round(time.Second))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// pollEvents prints the new events and returns the session's status. It reads the
// status first, so that the list of a stopped session is sure to be complete.
func (c platformCall) pollEvents(ctx context.Context, printed map[string]bool) (model.SessionStatus, error) {
	session, err := c.Session(ctx, c.args[0])
	if err != nil {
		return "", err
	}
	records, err := c.EventRecords(ctx, c.args[0])
	if err != nil {
		return "", err
	}
	for _, event := range records {
		if key := event.Text("id") + " " + event.Text("position") + " " + event.Text("status"); !printed[key] {
			printed[key] = true
			if err := c.printEvent(event); err != nil {
				return "", err
			}
		}
	}
	return session.Status, nil
}

func (c platformCall) printEvent(event platform.Record) error {
	if c.app.json {
		return json.NewEncoder(c.cmd.OutOrStdout()).Encode(event)
	}
	text := terminal.Clean(fmt.Sprintf("%s  %s  %s", event.Text("created_at"), event.Text("status"), cmp.Or(event.Text("short_task"), event.Text("task")))) + "\n"
	if command := event.Text("command"); command != "" {
		text += indentOutsideText("$ " + command)
	}
	if analysis := event.Text("analysis"); analysis != "" {
		text += indentOutsideText(analysis)
	}
	_, err := fmt.Fprint(c.cmd.OutOrStdout(), text)
	return err
}
