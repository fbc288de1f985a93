package sync

import (
	"context"
	"errors"
	"fmt"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/news"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/operator"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/query"
)

// Plan returns what a full cycle would do. It is that very cycle, on a scratch
// copy of the state, with every write taken to succeed and none sent.
func (e *Engine) Plan(ctx context.Context) (result report.Plan, err error) {
	result.Actions, result.Waiting = []report.Action{}, []report.Wait{}
	err = e.withCycle(ctx, cycle.Options{Reach: cycle.Everything}, true, func(c *cycle.Cycle) (err error) {
		c.OnAction = func(a report.Action) { result.Actions = append(result.Actions, a) }
		result.Summary = runCycle(c)
		result.Messages = news.Planned(c)
		result.Waiting, err = query.Waiting(c.Setup, c.Store)
		return err
	})
	return result, err
}

// Link puts findings on tickets that exist already. It writes to no other ticket.
func (e *Engine) Link(ctx context.Context, rows []linkfile.Row, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle.Cycle) []report.Change { return operator.Link(c, rows, dry) })
}

// Unlink takes a finding off its tickets, or off the named one. It writes to no other ticket.
func (e *Engine) Unlink(ctx context.Context, finding, ticket string, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle.Cycle) []report.Change {
		return []report.Change{operator.Unlink(c, finding, ticket, dry)}
	})
}

// Refile gives one finding, or all those of a route, the tickets that the
// routes would give them today, and retires their others. A cycle follows.
func (e *Engine) Refile(ctx context.Context, finding, route string, dry bool) (report.Changes, error) {
	if route != "" && e.setup().RouteNamed(route) == nil {
		return report.Changes{}, fmt.Errorf("the config has no route named %q", route)
	}
	return e.operate(ctx, dry, func(c *cycle.Cycle) []report.Change {
		changes, selected := operator.Refile(c, finding, route, dry)
		if selected && !dry {
			applyAll(c)
		}
		return changes
	})
}

// Merge merges each pair's first bug into its second, and carries that out before the next pair.
func (e *Engine) Merge(ctx context.Context, pairs []linkfile.Pair, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle.Cycle) (changes []report.Change) {
		for i, pair := range pairs {
			c.Progress("merging", i, len(pairs))
			changes = append(changes, operator.Merge(c, pair))
			if changes[i].From != nil {
				applyAll(c)
			}
		}
		return changes
	})
}

// Split gives a finding a ticket of its own, and keeps it apart from the bug that it leaves. A cycle follows.
func (e *Engine) Split(ctx context.Context, finding string, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle.Cycle) []report.Change {
		change := operator.Split(c, finding)
		if change.From != nil && !dry {
			applyAll(c)
			operator.NameOwnTickets(c, &change)
		}
		return []report.Change{change}
	})
}

// Confirm says that the change on the platform which needs attention for a reason is meant. A cycle follows.
func (e *Engine) Confirm(ctx context.Context, reason string) (report.Summary, error) {
	err := e.withCycle(ctx, cycle.Options{Reach: cycle.OnDemand}, false, func(c *cycle.Cycle) error { return operator.Confirm(c, plan.Reason(reason)) })
	if err != nil {
		return report.Summary{}, err
	}
	return e.Once(ctx, false)
}

// SendSample sends a channel a message about a made-up bug. It fails only if the config has no such channel.
func (e *Engine) SendSample(ctx context.Context, channel string) (report.ChannelTest, error) {
	return news.SendSample(ctx, e.setup(), channel)
}

// operate observes both sides as a cycle does, and then runs an operator's command.
func (e *Engine) operate(ctx context.Context, dry bool, command func(*cycle.Cycle) []report.Change) (result report.Changes, err error) {
	err = e.withCycle(ctx, cycle.Options{Reach: cycle.OnDemand}, dry, func(c *cycle.Cycle) error {
		observe.Platform(c)
		if c.Platform.Stopped() {
			if failures := c.Finish().Failures; len(failures) > 0 {
				return fmt.Errorf("%s; %s", failures[0].Detail, failures[0].Remedy)
			}
			return errors.New("the platform cannot be asked now, because of its rate limit or the time limit; try again")
		}
		c.EachTracker(observe.Tracker)
		observe.ReadHistories(c)
		apply.Routes(c)
		result.DryRun, result.Changes = dry, append([]report.Change{}, command(c)...)
		countBugs(c)
		summary := c.Finish()
		if !dry {
			result.Cycle = &summary
		}
		return nil
	})
	return result, err
}
