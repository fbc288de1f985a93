package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// notesEvery spaces out the walk over all findings that the notes need.
const notesEvery = 10 * time.Minute

// noteRow is a finding in a project's note.
type noteRow struct {
	Finding  string       `json:"finding"`
	Title    string       `json:"title"`
	Severity string       `json:"severity"`
	Status   string       `json:"status"`
	Tickets  []noteTicket `json:"tickets"`
}

// noteTicket has only what can be read from a tracker, so that a lost state file changes no note.
type noteTicket struct {
	report.Ticket
	State string `json:"state"`
}

// Notes keeps a note per project on the platform, which lists its findings with their tickets.
func Notes(c *cycle.Cycle) {
	if !c.Config.Platform.Notes {
		return
	}
	if current := markStaleNotes(c); current || c.Platform.Stopped() || c.Reach == cycle.Scheduled && time.Since(c.NotesChecked) < notesEvery {
		return
	}
	c.NotesChecked = time.Now()
	var rows map[string][]noteRow
	c.View(func(tx *ledger.Tx) { rows = noteRows(tx) })
	existing := sync.OnceValues(func() ([]platform.Note, error) { return c.Client.Notes(c.Ctx) })
	allCurrent := true
	for _, project := range slices.Sorted(maps.Keys(rows)) {
		current, err := keepNote(c, project, rows[project], existing)
		if err != nil {
			c.Platform.Failed("note of project "+project, err)
		}
		if c.Platform.Stopped() {
			return
		}
		allCurrent = allCurrent && current
	}
	c.Update(func(tx *ledger.Tx) {
		if allCurrent {
			ledger.Checkpoints.Change(tx, ledger.PlatformCheckpoint, func(point *record.Checkpoint) { point.NotesConfig = c.Config.Digest })
		}
	})
}

// OutdateNotes has a later cycle see to the notes, if a wake-up may have changed what they list.
func OutdateNotes(c *cycle.Cycle) {
	if c.Config.Platform.Notes && !c.Quiet() {
		markStaleNotes(c)
	}
}

// markStaleNotes stores that the notes are stale if c may have changed them, and reports whether they are current.
func markStaleNotes(c *cycle.Cycle) (current bool) {
	c.Update(func(tx *ledger.Tx) {
		ledger.Checkpoints.Change(tx, ledger.PlatformCheckpoint, func(point *record.Checkpoint) {
			if !c.Quiet() || c.Reach == cycle.Everything {
				point.NotesConfig = ""
			}
			current = point.NotesConfig == c.Config.Digest
		})
	})
	return current
}

// noteRows returns the rows of each project's note, by the project's id.
func noteRows(tx *ledger.Tx) map[string][]noteRow {
	rows := map[string][]noteRow{}
	ledger.Findings.Each(tx, 0, func(f *record.Finding) bool {
		_, session := setup.Subject(tx, f)
		if f.Ours() && !f.Gone && session.Project != "" {
			row := noteRow{Finding: f.ID, Title: f.Title, Severity: f.Severity.String(), Status: string(f.Status), Tickets: []noteTicket{}}
			for _, t := range tx.TicketsOf(f) {
				row.Tickets = append(row.Tickets, noteTicket{report.Ticket{Key: t.Key, URL: t.URL}, t.StateName()})
			}
			slices.SortFunc(row.Tickets, func(a, b noteTicket) int { return cmp.Compare(a.URL, b.URL) })
			rows[session.Project] = append(rows[session.Project], row)
		} else if p, _ := ledger.Projects.Get(tx, session.Project); p.Note != "" && rows[session.Project] == nil {
			rows[session.Project] = []noteRow{} // A project with no findings left gets an empty note.
		}
		return true
	})
	return rows
}

// keepNote creates or updates a project's note, and reports whether it is now current.
func keepNote(c *cycle.Cycle, id string, rows []noteRow, existing func() ([]platform.Note, error)) (current bool, err error) {
	slices.SortFunc(rows, func(a, b noteRow) int { return cmp.Compare(a.Finding, b.Finding) })
	listing, _ := json.Marshal(rows) // Plain strings cannot fail.
	digest := marker.Key(string(listing))
	mark := marker.Marker{Kind: marker.Note, Causes: []string{marker.Key("project", id)}}.String()
	p, err := findNote(c, id, mark, existing)
	if err != nil || p.CreatingNote != nil {
		return false, err
	}
	if p.NoteDigest == digest {
		return true, nil
	}
	note := platform.Note{
		ID: p.Note, Title: "Tickets for " + cmp.Or(p.Name, id), Description: "Kept current by findingsync. Edits are overwritten.",
		Content: map[string]any{"marker": mark, "digest": digest, "project_id": id, "findings": json.RawMessage(listing)},
	}
	err = c.Platform.Attempt(cycle.Write{
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			ledger.Projects.Change(tx, id, func(stored *record.Project) {
				stored.NoteDigest = ""
				if p.Note == "" { // Only a create is unsafe to repeat.
					stored.CreatingNote = intent
				}
			})
		},
		Send: func(ctx context.Context) (err error) {
			note, err = c.Effects.SaveNote(ctx, note)
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			ledger.Projects.Change(tx, id, func(p *record.Project) { p.Note, p.NoteDigest = note.ID, digest })
			tx.Audit(record.Audit{Event: record.EventWriteNote, Reason: string(plan.ProjectNote), Detail: "project " + id})
		},
	})
	switch {
	case errors.Is(err, platform.ErrNotFound): // Someone has deleted it, so the next cycle makes a new one.
		c.Update(func(tx *ledger.Tx) { ledger.Projects.Change(tx, id, func(p *record.Project) { p.Note = "" }) })
		return false, nil
	case err != nil:
		return false, err
	}
	c.Did(report.Action{Kind: string(plan.WriteNote), Reason: string(plan.ProjectNote), Tracker: report.Platform})
	return true, nil
}

// findNote returns a project's record. If that knows of no note, it first looks on the platform for one with our marker.
func findNote(c *cycle.Cycle, id, mark string, existing func() ([]platform.Note, error)) (p record.Project, err error) {
	c.View(func(tx *ledger.Tx) { p, _ = ledger.Projects.Get(tx, id) })
	if p.Note != "" {
		return p, nil
	}
	began := cycle.Now()
	notes, err := existing()
	if err != nil {
		return p, err
	}
	p.CreatingNote, p.NoteDigest = p.CreatingNote.Missed(began, record.PlatformLag), ""
	if i := slices.IndexFunc(notes, func(n platform.Note) bool { return n.Content["marker"] == mark }); i >= 0 {
		p.Note, p.CreatingNote = notes[i].ID, nil
		p.NoteDigest, _ = notes[i].Content["digest"].(string)
	}
	c.Update(func(tx *ledger.Tx) { ledger.Projects.Put(tx, id, p) })
	return p, nil
}
