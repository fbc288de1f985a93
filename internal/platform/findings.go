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
	// Digest changes whenever the list's bytes or platform.fields do. It has about 40 bytes for each page.
	Digest string
	// Unchanged says that Digest equals the one passed to Findings. Findings and Malformed are then empty.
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
	// Most lists are unchanged and only hashed, so their bodies are not copied.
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
	digest := strings.Join(reader.pageDigests, " ")
	if digest == known {
		return Listing{Digest: digest, Unchanged: true}, nil
	}
	reader.parseUnchanged()
	listing := reader.listing
	listing.Digest = digest
	if skipIgnored && reader.total > reader.rows {
		listing.Malformed = append(listing.Malformed, Malformed{
			Problem: fmt.Sprintf("the platform counts %d findings in the session, but lists only %d and has no further page", reader.total, reader.rows),
		})
	}
	return listing, c.samples.markShortened(ctx, c, listing.Findings)
}

// findingReader reads the pages of one list of findings. A list's digest joins the digests of its pages.
// Each has the form hash/rows/limit, so that paging can continue past an unchanged page without parsing it.
type findingReader struct {
	fields      *fieldNames
	call        call
	known       []string // the page digests of the earlier listing
	pageDigests []string // the page digests of this listing
	unchanged   [][]byte // unchanged pages, which are parsed only if another page has changed

	seen        map[string]bool
	rows, total int
	listing     Listing
}

func (r *findingReader) visit(body []byte) (pageInfo, bool, error) {
	hash := sha256.New()
	hash.Write(r.fields.salt)
	hash.Write(body)
	sum := fmt.Sprintf("%.16x", hash.Sum(nil))

	if i := len(r.pageDigests); i < len(r.known) {
		var e pageInfo
		if rest, same := strings.CutPrefix(r.known[i], sum); same {
			if _, err := fmt.Sscanf(rest, "/%d/%d", &e.rows, &e.limit); err == nil {
				r.pageDigests, r.unchanged = append(r.pageDigests, r.known[i]), append(r.unchanged, body)
				return e, true, nil
			}
		}
	}
	p, ok := readPage(body)
	if !ok {
		return pageInfo{}, false, r.call.unexpected(body)
	}
	if len(p.rows) > 0 {
		r.parseUnchanged()
	}
	// A last page with no new rows is not requested every time, so it is left out of the digest.
	hasNewRows := r.parse(p)
	if hasNewRows || len(r.pageDigests) == 0 {
		r.pageDigests = append(r.pageDigests, fmt.Sprintf("%s/%d/%d", sum, len(p.rows), p.limit))
	}
	return pageInfo{len(p.rows), p.limit}, hasNewRows, nil
}

func (r *findingReader) parseUnchanged() {
	for _, body := range r.unchanged {
		p, _ := readPage(body) // the same bytes were readable in the earlier listing
		r.parse(p)
	}
	r.unchanged = nil
}

// parse adds the rows of a page to the listing, and reports whether any was new.
func (r *findingReader) parse(p page) (hasNewRows bool) {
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
		r.seen[key], hasNewRows = true, true
		if problem != "" {
			r.listing.Malformed = append(r.listing.Malformed, Malformed{finding.ID, problem})
		} else {
			r.listing.Findings = append(r.listing.Findings, finding)
		}
	}
	return hasNewRows
}

// decode reads a row as a finding. If the row is not valid JSON, it still tries to find its id.
func (f *fieldNames) decode(row []byte) (model.Finding, string) {
	if o, ok := decodeObject(row); ok {
		finding, problem := f.read(o)
		finding.Summary = f.lacksMember(o)
		return finding, problem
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
		return model.Finding{}, refusal("read "+describe(KindFinding, finding.ID), problem, "correct the finding on the platform")
	}
	return finding, nil
}

// Transition sets a finding's status. A second call adds a second history item. A change that the platform
// refuses, in whatever way, is ErrConflict or ErrValidation.
func (c *Client) Transition(ctx context.Context, id string, to model.Status, reason string) (model.Finding, error) {
	record, err := c.TransitionRecord(ctx, id, to, reason)
	if err != nil {
		return model.Finding{}, err
	}
	// The status has changed even if the content is too large to read. The content is then empty.
	finding, _ := c.fields.read(record.members)
	return finding, nil
}

// TransitionRecord is like Transition, but returns the platform's own JSON.
func (c *Client) TransitionRecord(ctx context.Context, id string, to model.Status, reason string) (Record, error) {
	k := call{
		op: "move " + describe(KindFinding, id) + " to " + string(to), kind: KindFinding,
		method: http.MethodPost, path: []string{"findings", id, "transition"}, body: map[string]any{"status": to, "reason": reason},
	}
	record, err := c.doRecord(ctx, k)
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
