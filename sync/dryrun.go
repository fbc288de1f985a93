package sync

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/trackers"
)

// Plan returns what a full cycle would do. It is that very cycle, on a scratch
// copy of the state, with every write taken to succeed and none sent.
func (e *Engine) Plan(ctx context.Context) (result report.Plan, err error) {
	result.Actions, result.Waiting = []report.Action{}, []report.Wait{}
	err = e.rehearse(ctx, everything, func(c *cycle) error {
		c.onAction = func(a report.Action) { result.Actions = append(result.Actions, a) }
		result.Summary = c.run()
		return ledger.View(c.store, func(tx *ledger.Tx) {
			for _, t := range ledger.Tickets.All(tx, ledger.TicketsPendingRetest.List(tx, "", ledger.NoLimit)) {
				for _, what := range c.outlook(tx, t).Waiting {
					result.Waiting = append(result.Waiting, report.Wait{Ticket: t.Key, URL: t.URL, For: what})
				}
			}
		})
	})
	return result, err
}

// rehearse runs work with a cycle that changes nothing.
func (e *Engine) rehearse(ctx context.Context, reach reach, work func(*cycle) error) error {
	return e.exclusively(ctx, func() error {
		scratch, err := e.store.Copy()
		if err != nil {
			return err
		}
		defer scratch.Close()
		c := e.newCycle(ctx, scratch, reach, timeLeft(ctx))
		stage := &stage{}
		c.dry, c.platform.writer = true, stage
		for _, l := range c.lanes {
			l.tracker = dryTracker{Tracker: l.tracker, stage: stage}
		}
		return work(c)
	})
}

// stage names the things that a plan makes up, and stands in for the platform.
type stage struct{ tickets, comments, sessions atomic.Int64 }

func (*stage) Transition(_ context.Context, id string, to model.Status, _ string) (model.Finding, error) {
	return model.Finding{ID: id, Status: to}, nil
}

func (s *stage) CreateSession(context.Context, platform.NewSession) (model.Session, error) {
	return model.Session{ID: fmt.Sprintf("(new session %d)", s.sessions.Add(1)), Status: model.Halted}, nil
}

func (*stage) SetScope(_ context.Context, id, _ string) (model.Session, error) {
	return model.Session{ID: id, Status: model.Halted}, nil
}

func (*stage) Start(_ context.Context, id string) (model.Session, error) {
	return model.Session{ID: id, Status: model.ActiveAuto}, nil
}

func (*stage) SaveNote(_ context.Context, note platform.Note) (platform.Note, error) {
	return note, nil
}

// dryTracker reads from a tracker, and only pretends to write.
type dryTracker struct {
	trackers.Tracker
	stage *stage
}

func (d dryTracker) Create(_ context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	results := make([]trackers.Result, len(drafts))
	for i, draft := range drafts {
		name := fmt.Sprintf("(new %d)", d.stage.tickets.Add(1))
		results[i].Ticket = trackers.Ticket{
			ID: name, Key: name, Place: trackers.Place{ID: into.ID, Name: into.Name},
			Created: time.Now(), State: trackers.Open, Labels: draft.Labels,
		}
	}
	return results, nil
}

func (dryTracker) Edit(context.Context, trackers.Ref, trackers.Edit) (trackers.Ticket, error) {
	return trackers.Ticket{}, nil
}

func (d dryTracker) Comment(context.Context, trackers.Ref, trackers.Document, string) (trackers.Event, error) {
	return trackers.Event{ID: fmt.Sprintf("(new %d)", d.stage.comments.Add(1)), At: time.Now()}, nil
}

func (dryTracker) SetState(context.Context, trackers.Ref, trackers.State) (trackers.Ticket, error) {
	return trackers.Ticket{}, nil
}
