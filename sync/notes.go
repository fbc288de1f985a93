package sync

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
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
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

// noteTicket has only what a tracker tells, so that a lost state file changes no note.
type noteTicket struct {
	report.Ticket
	State string `json:"state"`
}

func newNoteRow(f report.Finding) noteRow {
	row := noteRow{Finding: f.ID, Title: f.Title, Severity: f.Severity, Status: f.Status, Tickets: []noteTicket{}}
	for _, t := range f.Tickets {
		row.Tickets = append(row.Tickets, noteTicket{t.Ticket, t.State})
	}
	slices.SortFunc(row.Tickets, func(a, b noteTicket) int { return cmp.Compare(a.URL, b.URL) })
	return row
}

// keepNotes keeps a note per project on the platform that lists its findings with their tickets.
func (c *cycle) keepNotes() {
	if !c.Platform.Notes {
		return
	}
	current := false
	c.update(func(tx *ledger.Tx) {
		ledger.Checkpoints.Change(tx, checkpoint, func(point *record.Checkpoint) {
			if c.steps+c.summary.Findings > 0 || c.reach == everything {
				point.NotesConfig = ""
			}
			current = point.NotesConfig == c.Digest
		})
	})
	if current || c.platform.closed() || c.reach == scheduled && time.Since(c.noted) < notesEvery {
		return
	}
	c.noted = time.Now()
	rows := map[string][]noteRow{}
	c.view(func(tx *ledger.Tx) {
		ledger.Findings.Each(tx, 0, func(f *record.Finding) bool {
			if _, session := subject(tx, f); f.Ours() && !f.Gone && session.Project != "" {
				rows[session.Project] = append(rows[session.Project], newNoteRow(c.describe(tx, f)))
			} else if p, _ := ledger.Projects.Get(tx, session.Project); p.Note != "" && rows[session.Project] == nil {
				rows[session.Project] = []noteRow{} // its note must not go on listing what has gone
			}
			return true
		})
	})
	existing := sync.OnceValues(func() ([]platform.Note, error) { return c.client.Notes(c.ctx) })
	complete := true
	for _, project := range slices.Sorted(maps.Keys(rows)) {
		done, err := c.keepNote(project, rows[project], existing)
		if err != nil {
			c.platform.failed("note of project "+project, err)
		}
		if complete = complete && done; c.platform.closed() {
			return
		}
	}
	c.update(func(tx *ledger.Tx) {
		if complete {
			ledger.Checkpoints.Change(tx, checkpoint, func(point *record.Checkpoint) { point.NotesConfig = c.Digest })
		}
	})
}

// keepNote reports whether a project's note is current.
func (c *cycle) keepNote(id string, rows []noteRow, existing func() ([]platform.Note, error)) (bool, error) {
	slices.SortFunc(rows, func(a, b noteRow) int { return cmp.Compare(a.Finding, b.Finding) })
	listing, _ := json.Marshal(rows) // plain strings cannot fail
	digest, mark := marker.Key(string(listing)), marker.Marker{Kind: marker.Note, Causes: []string{marker.Key("project", id)}}.String()
	var p record.Project
	change := func(tx *ledger.Tx, change func(*record.Project)) {
		ledger.Projects.Change(tx, id, func(stored *record.Project) {
			change(stored)
			p = *stored
		})
	}
	c.view(func(tx *ledger.Tx) { p, _ = ledger.Projects.Get(tx, id) })
	if p.Note == "" {
		began := now()
		notes, err := existing()
		if err != nil {
			return false, err
		}
		i := slices.IndexFunc(notes, func(n platform.Note) bool { return n.Content["marker"] == mark })
		c.update(func(tx *ledger.Tx) {
			change(tx, func(p *record.Project) {
				if p.CreatingNote, p.NoteDigest = p.CreatingNote.Missed(began, record.PlatformLag), ""; i >= 0 {
					p.Note, p.CreatingNote = notes[i].ID, nil
					p.NoteDigest, _ = notes[i].Content["digest"].(string)
				}
			})
		})
	}
	if p.NoteDigest == digest || p.CreatingNote != nil {
		return p.CreatingNote == nil, nil
	}
	note := platform.Note{
		ID: p.Note, Title: "Tickets for " + cmp.Or(p.Name, id), Description: "Kept current by findingsync. Edits are overwritten.",
		Content: map[string]any{"marker": mark, "digest": digest, "project_id": id, "findings": json.RawMessage(listing)},
	}
	creating := note.ID == ""
	err := c.platform.attempt(write{
		hold: func(tx *ledger.Tx, intent *record.Intent) {
			change(tx, func(p *record.Project) {
				if p.NoteDigest = ""; creating {
					p.CreatingNote = intent
				}
			})
		},
		send: func(ctx context.Context) (err error) {
			note, err = c.platform.writer.SaveNote(ctx, note)
			return err
		},
		done: func(tx *ledger.Tx) {
			change(tx, func(p *record.Project) { p.Note, p.NoteDigest = note.ID, digest })
			tx.Audit(record.Audit{Event: record.EventWriteNote, Reason: string(plan.ProjectNote), Detail: "project " + id})
		},
	})
	if errors.Is(err, platform.ErrNotFound) { // someone deleted it
		c.update(func(tx *ledger.Tx) { change(tx, func(p *record.Project) { p.Note = "" }) })
		return false, nil
	}
	if err == nil {
		c.did(report.Action{Kind: string(plan.WriteNote), Reason: string(plan.ProjectNote), Tracker: report.Platform})
	}
	return err == nil, err
}
