package platform

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/model"
)

// Listing is the findings of one session.
type Listing struct {
	// Digest stands for the list's bytes and platform.fields. It grows by about 40 bytes a page.
	Digest string
	// Unchanged says that Digest is the known one. Findings and Malformed are then empty.
	Unchanged bool
	// Findings is in the platform's order.
	Findings  []model.Finding
	Malformed []Malformed
}

// Malformed is a finding that could not be read. Problem is safe in a log.
type Malformed struct {
	ID      string // may be empty
	Problem string
}

// Findings lists a session's findings. If known is the Digest of an earlier
// Listing and the platform sends the same bytes again, none are parsed.
func (c *Client) Findings(ctx context.Context, sessionID, known string) (Listing, error) {
	w := c.newWalk(ListFindings, sessionID, nil)
	// Most lists are only hashed, so they are not copied.
	var bodies []io.Closer
	w.call.borrowed = &bodies
	defer func() {
		for _, body := range bodies {
			_ = body.Close()
		}
	}()
	reader := findingReader{fields: &c.fields, call: w.call, known: strings.Split(known, " "), seen: map[string]bool{}}
	skipIgnored, err := w.run(ctx, reader.visit)
	if err != nil {
		return Listing{}, err
	}
	digest := strings.Join(reader.prints, " ")
	if digest == known {
		return Listing{Digest: digest, Unchanged: true}, nil
	}
	reader.catchUp()
	listing := reader.listing
	listing.Digest = digest
	if skipIgnored && reader.total > reader.rows {
		listing.Malformed = append(listing.Malformed, Malformed{
			Problem: fmt.Sprintf("the platform counts %d findings in the session, but lists only %d and has no further page", reader.total, reader.rows),
		})
	}
	return listing, nil
}

// findingReader reads the pages of one list. A digest is a print for each page:
// its hash and its extent, so that a walk can go on from a known page unparsed.
type findingReader struct {
	fields *fieldNames
	call   call
	known  []string
	prints []string
	held   [][]byte // known pages, which are parsed only if another one differs

	seen        map[string]bool
	rows, total int
	listing     Listing
}

func (r *findingReader) visit(body []byte) (extent, bool, error) {
	hash := sha256.New()
	hash.Write(r.fields.salt)
	hash.Write(body)
	sum := fmt.Sprintf("%.16x", hash.Sum(nil))

	if i := len(r.prints); i < len(r.known) {
		var e extent
		if rest, same := strings.CutPrefix(r.known[i], sum); same {
			if _, err := fmt.Sscanf(rest, "/%d/%d", &e.rows, &e.limit); err == nil {
				r.prints, r.held = append(r.prints, r.known[i]), append(r.held, body)
				return e, true, nil
			}
		}
	}
	p, ok := readPage(body)
	if !ok {
		return extent{}, false, r.call.unexpected(body)
	}
	if len(p.rows) > 0 {
		r.catchUp()
	}
	// A page that only shows where the list ends is not always asked for, so it has no print.
	fresh := r.parse(p)
	if fresh || len(r.prints) == 0 {
		r.prints = append(r.prints, fmt.Sprintf("%s/%d/%d", sum, len(p.rows), p.limit))
	}
	return extent{len(p.rows), p.limit}, fresh, nil
}

func (r *findingReader) catchUp() {
	for _, body := range r.held {
		p, _ := readPage(body) // it was read when its print was made
		r.parse(p)
	}
	r.held = nil
}

// parse reports whether the page had a row that was not seen before.
func (r *findingReader) parse(p page) (fresh bool) {
	if r.rows == 0 {
		r.rows, r.total = len(p.rows), p.total
	}
	for _, row := range p.rows {
		finding, problem := r.fields.decode(row)
		key := finding.ID
		if key == "" {
			key = string(row)
		}
		if r.seen[key] {
			continue
		}
		r.seen[key], fresh = true, true
		if problem != "" {
			r.listing.Malformed = append(r.listing.Malformed, Malformed{finding.ID, problem})
		} else {
			r.listing.Findings = append(r.listing.Findings, finding)
		}
	}
	return fresh
}

// decode is read for a row that may not even be JSON.
func (f *fieldNames) decode(row []byte) (model.Finding, string) {
	if o, ok := decodeObject(row); ok {
		return f.read(o)
	}
	members, _ := splitObject(row)
	for _, member := range members {
		var id string
		if member.name == "id" && json.Unmarshal(member.value, &id) == nil && usableID(id) {
			return model.Finding{ID: id}, "it is not valid JSON, or is nested too deeply"
		}
	}
	return model.Finding{}, "it is not a JSON object"
}

// Finding reads one finding.
func (c *Client) Finding(ctx context.Context, id string) (model.Finding, error) {
	record, err := c.Get(ctx, KindFinding, id)
	if err != nil {
		return model.Finding{}, err
	}
	return c.ReadFinding(record)
}

// ReadFinding reads a record as a finding. The error of a malformed one is Refused.
func (c *Client) ReadFinding(record Record) (model.Finding, error) {
	finding, problem := c.fields.read(record.members)
	if problem != "" {
		return model.Finding{}, refusal("read "+named(KindFinding, finding.ID), problem, "correct the finding on the platform")
	}
	return finding, nil
}

// Transition moves a finding to a status. A second call adds a second history
// item. A move that the platform refuses, in whatever way, is ErrConflict or ErrValidation.
func (c *Client) Transition(ctx context.Context, id string, to model.Status, reason string) (model.Finding, error) {
	record, err := c.TransitionRecord(ctx, id, to, reason)
	if err != nil {
		return model.Finding{}, err
	}
	// The move is made even if the content has outgrown its limit, which only leaves it empty.
	finding, _ := c.fields.read(record.members)
	return finding, nil
}

// TransitionRecord is Transition in the platform's own form.
func (c *Client) TransitionRecord(ctx context.Context, id string, to model.Status, reason string) (Record, error) {
	k := call{
		op: "move " + named(KindFinding, id) + " to " + string(to), kind: KindFinding,
		method: http.MethodPost, path: []string{"findings", id, "transition"}, body: map[string]any{"status": to, "reason": reason},
	}
	record, err := c.one(ctx, k)
	switch status := record.members.status(); {
	case err != nil:
		return Record{}, err
	case status == "":
		return Record{}, k.unexpected(record.raw)
	case status != to:
		return Record{}, refusal(k.op, "the platform left it "+string(status), "make the change on the platform", ErrConflict)
	}
	return record, nil
}
