package cycle

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// Dry returns the Effects of one dry run, which sends no write and pretends that each succeeded.
func Dry() Effects { return &dry{} }

// dry has no client and embeds nothing, so a new kind of write does not compile until it is pretended here.
type dry struct {
	// These number the things that the run makes up.
	tickets, comments, sessions atomic.Int64
	writing                     bool
}

func (d *dry) Tracker(*setup.Connection) TrackerWriter      { return d }
func (*dry) Pace(context.Context, *setup.Connection) bool   { return true }
func (*dry) Evidence(*Cycle, string) ([]model.Event, error) { return nil, nil }
func (*dry) LogWrite(report.Action)                         {}
func (d *dry) BeginWrites()                                 { d.writing = true }

// Rereads is false once writes have begun, since a read would undo their pretended results.
func (d *dry) Rereads() bool { return !d.writing }

func (*dry) Transition(_ context.Context, id string, to model.Status, _ string) (model.Finding, error) {
	return model.Finding{ID: id, Status: to}, nil
}

func (d *dry) CreateSession(context.Context, platform.NewSession) (model.Session, error) {
	return model.Session{ID: fmt.Sprintf("(new session %d)", d.sessions.Add(1)), Status: model.Halted}, nil
}

func (*dry) SetScope(_ context.Context, id, _ string) (model.Session, error) {
	return model.Session{ID: id, Status: model.Halted}, nil
}

func (*dry) Start(_ context.Context, id string) (model.Session, error) {
	return model.Session{ID: id, Status: model.ActiveAuto}, nil
}

func (*dry) SaveNote(_ context.Context, note platform.Note) (platform.Note, error) { return note, nil }

func (d *dry) Create(_ context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	results := make([]trackers.Result, len(drafts))
	for i, draft := range drafts {
		name := fmt.Sprintf("(new %d)", d.tickets.Add(1))
		results[i].Ticket = trackers.Ticket{
			ID: name, Key: name, Place: trackers.Place{ID: into.ID, Name: into.Name},
			Created: time.Now(), State: trackers.Open, Labels: draft.Labels,
		}
	}
	return results, nil
}

func (*dry) Edit(context.Context, trackers.Ref, trackers.Edit) (trackers.Ticket, error) {
	return trackers.Ticket{}, nil
}

func (d *dry) Comment(context.Context, trackers.Ref, trackers.Document, string) (trackers.Event, error) {
	return trackers.Event{ID: fmt.Sprintf("(new %d)", d.comments.Add(1)), At: time.Now()}, nil
}

func (*dry) SetState(context.Context, trackers.Ref, trackers.State) (trackers.Ticket, error) {
	return trackers.Ticket{}, nil
}

func (*dry) CloseAsDuplicate(context.Context, trackers.Ref, trackers.Ref) (trackers.Ticket, error) {
	return trackers.Ticket{}, nil
}
