package platform

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
)

// Kind is a kind of resource that has an id of its own in the API's paths.
type Kind string

// The kinds of resource.
const (
	KindProject  Kind = "project"
	KindSession  Kind = "session"
	KindFinding  Kind = "finding"
	KindDocument Kind = "document"
)

func (k Kind) collection() string { return string(k) + "s" }

// List is one of the API's lists.
type List int

// The lists. Findings and events are those of a session, history that of a finding.
const (
	ListProjects List = iota
	ListSessions
	ListDocuments
	ListFindings
	ListEvents
	ListHistory
)

var lists = [...]struct {
	name   string
	row    Kind // empty if the rows have no URL of their own
	parent Kind
}{
	ListProjects:  {"projects", KindProject, ""},
	ListSessions:  {"sessions", KindSession, ""},
	ListDocuments: {"documents", KindDocument, ""},
	ListFindings:  {"findings", KindFinding, KindSession},
	ListEvents:    {"events", "", KindSession},
	ListHistory:   {"history", "", KindFinding},
}

func (l List) call(parent string, query url.Values) call {
	list := lists[l]
	k := call{op: "list the " + list.name, kind: list.row, method: http.MethodGet, path: []string{list.name}, query: query}
	if list.parent != "" {
		k.op += " of " + describe(list.parent, parent)
		k.path = []string{list.parent.collection(), parent, list.name}
	}
	if k.kind == "" {
		k.kind = list.parent
	}
	return k
}

// maxPasses limits how often Records reads a list that keeps growing.
const maxPasses = 6

// Records returns a whole list in the platform's order, each row once. The
// parent is the id of the session or finding that the list belongs to, if any.
// Rows that are not objects are left out.
//
// Projects, sessions and documents can change order between two pages, which can hide one. So a list of
// several pages is read again until a pass finds nothing new.
func (c *Client) Records(ctx context.Context, list List, parent string, query url.Values) ([]Record, error) {
	records := []Record{}
	index := map[string]int{}
	w := c.newWalk(list, parent, query)
	for range maxPasses {
		before, pages := len(records), 0
		seen := map[string]bool{}
		_, err := w.run(ctx, func(body []byte) (pageInfo, bool, error) {
			p, ok := readPage(body)
			rows, keys := decodeRows(p.rows, lists[list].row)
			if !ok || len(rows) == 0 && len(p.rows) > 0 && len(records) == 0 {
				return pageInfo{}, false, w.call.unexpected(body)
			}
			count := len(seen)
			for i, key := range keys {
				seen[key] = true
				if at, known := index[key]; known {
					records[at] = rows[i]
				} else {
					index[key], records = len(records), append(records, rows[i])
				}
			}
			if len(seen) > count {
				pages++
			}
			return pageInfo{len(p.rows), p.limit}, len(seen) > count, nil
		})
		if err != nil {
			return nil, err
		}
		if !w.overlap || pages <= 1 || len(records) == before {
			break
		}
	}
	return records, nil
}

// decodeRows returns the usable rows and a unique key for each: its id, or else a hash of its content.
func decodeRows(raw [][]byte, kind Kind) (rows []Record, keys []string) {
	occurrences := map[[sha256.Size]byte]int{}
	for _, row := range raw {
		members, ok := decodeObject(row)
		key := members.id(kind)
		if !ok || key == "" && kind != "" {
			continue
		}
		if key == "" {
			sum := sha256.Sum256(row)
			occurrences[sum]++
			key = fmt.Sprintf("%x %d", sum, occurrences[sum])
		}
		rows, keys = append(rows, Record{row, members}), append(keys, key)
	}
	return rows, keys
}

// Get reads one resource.
func (c *Client) Get(ctx context.Context, kind Kind, id string) (Record, error) {
	return c.doRecord(ctx, call{op: "read " + describe(kind, id), kind: kind, method: http.MethodGet, path: []string{kind.collection(), id}})
}

// Create makes a project, session or document from the API's own members.
func (c *Client) Create(ctx context.Context, kind Kind, members map[string]any) (Record, error) {
	return c.doRecord(ctx, call{
		op: "create a " + string(kind), kind: kind, needsBalance: kind == KindSession,
		method: http.MethodPost, path: []string{kind.collection()}, body: members,
	})
}

// Update changes the named members of a resource.
func (c *Client) Update(ctx context.Context, kind Kind, id string, members map[string]any) (Record, error) {
	return c.doRecord(ctx, call{
		op: "update " + describe(kind, id), kind: kind,
		method: http.MethodPatch, path: []string{kind.collection(), id}, body: members,
	})
}

// doRecord sends a call whose reply is one resource of the call's kind.
func (c *Client) doRecord(ctx context.Context, k call) (Record, error) {
	body, err := c.do(ctx, k)
	if err != nil {
		return Record{}, err
	}
	members, ok := decodeObject(body)
	if !ok || members.id(k.kind) == "" {
		return Record{}, k.unexpected(body)
	}
	return Record{bytes.TrimSpace(body), members}, nil
}
