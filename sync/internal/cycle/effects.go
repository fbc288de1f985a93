package cycle

import (
	"context"
	"log/slog"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// Effects is all that differs between a real cycle and a dry run. It is the only
// way to write to a remote: all other code has read-only clients.
type Effects interface {
	setup.PlatformWriter
	// Tracker returns the writes of a connection.
	Tracker(conn *setup.Connection) TrackerWriter
	// Pace waits until a connection may be written to. It reports false if ctx would end first.
	Pace(ctx context.Context, conn *setup.Connection) bool
	// Evidence fetches the session events that a comment is to show.
	Evidence(c *Cycle, session string) ([]model.Event, error)
	// LogWrite logs a write that succeeded.
	LogWrite(a report.Action)
	// BeginWrites is called when the cycle has observed the remotes, before its first write.
	BeginWrites()
	// Rereads reports whether a ticket or finding is read again before it is acted on.
	Rereads() bool
}

// TrackerWriter is the part of [trackers.Tracker] that writes.
type TrackerWriter interface {
	Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error)
	Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error)
	Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error)
	SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error)
	trackers.DuplicateCloser
}

// liveTracker gives a tracker the optional writes that it lacks.
type liveTracker struct{ trackers.Tracker }

func (t liveTracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	if closer, ok := t.Tracker.(trackers.DuplicateCloser); ok {
		return closer.CloseAsDuplicate(ctx, ref, original)
	}
	return t.SetState(ctx, ref, trackers.Duplicate)
}

// Live returns the Effects of real cycles.
func Live(writers setup.Writers, log *slog.Logger) Effects {
	return live{PlatformWriter: writers.Platform, trackers: writers.Trackers, log: log}
}

type live struct {
	setup.PlatformWriter
	trackers map[*setup.Connection]trackers.Tracker
	log      *slog.Logger
}

func (l live) Tracker(conn *setup.Connection) TrackerWriter { return liveTracker{l.trackers[conn]} }

func (live) Pace(ctx context.Context, conn *setup.Connection) bool { return conn.Pacer.Ready(ctx) }

func (live) Evidence(c *Cycle, session string) ([]model.Event, error) {
	if c.Platform.Stopped() {
		return nil, ErrSkipped
	}
	events, err := c.Client.Events(c.Ctx, session)
	if err == nil {
		c.Platform.Done(plan.ReadEvidence)
	}
	return events, err
}

func (l live) LogWrite(a report.Action) {
	attrs := []any{"reason", a.Reason, "connection", a.Tracker}
	for _, attr := range [][2]string{{"ticket", a.Ticket}, {"finding", a.Finding}, {"status", a.Status}, {"session", a.Session}} {
		if attr[1] != "" {
			attrs = append(attrs, attr[0], attr[1])
		}
	}
	l.log.Info(a.Kind, attrs...)
}

func (live) BeginWrites()  {}
func (live) Rereads() bool { return true }
