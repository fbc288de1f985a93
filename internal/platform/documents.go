package platform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Note is a document that people and integrations can edit.
type Note struct {
	ID, Title, Description string
	// Content has the types that encoding/json gives.
	Content map[string]any
}

func (r Record) note() Note {
	var rest struct{ Content map[string]any }
	_ = json.Unmarshal(r.raw, &rest) // content that is not an object counts as none
	return Note{r.members.id(KindDocument), r.members.text("title"), r.members.text("description"), rest.Content}
}

// Notes returns all notes with their content, oldest first.
func (c *Client) Notes(ctx context.Context) ([]Note, error) {
	records, err := c.Records(ctx, ListDocuments, "", url.Values{"document_type": {"note"}})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(a.members.time("created_at").Compare(b.members.time("created_at")),
			cmp.Compare(a.members.id(KindDocument), b.members.id(KindDocument)))
	})
	var notes []Note
	for _, record := range records {
		if !strings.EqualFold(cmp.Or(record.members.text("document_type"), "note"), "note") {
			continue
		}
		if _, listed := record.members["content"]; !listed {
			if record, err = c.Get(ctx, KindDocument, record.members.id(KindDocument)); err != nil {
				return nil, err
			}
		}
		notes = append(notes, record.note())
	}
	return notes, nil
}

// SaveNote replaces a note, or creates one if its ID is empty.
func (c *Client) SaveNote(ctx context.Context, note Note) (Note, error) {
	if note.Content == nil {
		note.Content = map[string]any{}
	}
	members := map[string]any{"title": note.Title, "description": note.Description, "content": note.Content}
	if note.ID == "" {
		record, err := c.Create(ctx, KindDocument, members)
		return record.note(), err
	}
	record, err := c.Update(ctx, KindDocument, note.ID, members)
	return record.note(), err
}

// PDF returns a document as the platform renders it.
func (c *Client) PDF(ctx context.Context, id string) ([]byte, error) {
	k := call{
		op: "render " + describe(KindDocument, id), kind: KindDocument,
		method: http.MethodGet, path: []string{"documents", id, "view-pdf"}, accept: "application/pdf, */*;q=0.1",
	}
	body, err := c.do(ctx, k)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("%PDF-")) {
		return nil, k.unexpected(body)
	}
	return body, nil
}
