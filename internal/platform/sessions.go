package platform

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// SessionQuery returns the query for ListSessions. A zero since asks for all.
func SessionQuery(since time.Time) url.Values {
	query := url.Values{"include_total": {"false"}}
	if !since.IsZero() {
		query.Set("since", since.UTC().Format("2006-01-02T15:04:05.999999Z"))
	}
	return query
}

// Sessions returns the sessions updated since a time by the platform's clock, or all for the zero time,
// sorted by Created and then ID. The platform may exclude that very time, and may show an update late, so
// the caller's polls must overlap.
func (c *Client) Sessions(ctx context.Context, since time.Time) ([]model.Session, error) {
	records, err := c.Records(ctx, ListSessions, "", SessionQuery(since))
	if err != nil {
		return nil, err
	}
	sessions := make([]model.Session, len(records))
	for i, record := range records {
		sessions[i] = record.Session()
		_, hasProject := record.members["project_id"]
		sessions[i].Summary = !hasProject || sessions[i].Address == "" || sessions[i].Status == ""
	}
	slices.SortFunc(sessions, func(a, b model.Session) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return sessions, nil
}

// Session reads the record as a session.
func (r Record) Session() model.Session {
	o := r.members
	return model.Session{
		ID: o.id(KindSession), ProjectID: o.ref("project_id"),
		Address: o.text("address"), Scope: anyAsText(o["scope"]),
		Type:    strings.ToLower(cmp.Or(o.word("session_type"), o.word("type"))),
		Status:  model.SessionStatus(strings.ToLower(o.word("status"))),
		Created: o.time("created_at"), Updated: o.time("updated_at"),
		TimeLimit: time.Duration(o.number("session_time_limit_seconds")) * time.Second,
	}
}

func asSession(record Record, err error) (model.Session, error) { return record.Session(), err }

// Session reads one session.
func (c *Client) Session(ctx context.Context, id string) (model.Session, error) {
	return asSession(c.Get(ctx, KindSession, id))
}

// NewSession describes a session to create. Only Address is required.
type NewSession struct {
	Address, Scope, ProjectID string
	Type                      string // pentest or retest
	TimeLimit                 time.Duration
}

// Members returns the session as Create takes it. A retest may not create tasks of its own, which keeps it within its scope.
func (s NewSession) Members() map[string]any {
	members := map[string]any{"address": s.Address}
	for name, value := range map[string]string{"scope": s.Scope, "project_id": s.ProjectID, "session_type": s.Type} {
		if value != "" {
			members[name] = value
		}
	}
	if s.TimeLimit > 0 {
		members["session_time_limit_seconds"] = max(int64(s.TimeLimit/time.Second), 1)
	}
	if s.Type == "retest" {
		members["allow_automatic_task_creation"] = false
	}
	return members
}

// ScopeMayBeTooLong reports whether CreateSession failed in a way that a shorter scope may mend.
func ScopeMayBeTooLong(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && !errors.Is(err, ErrNoBalance) && (rejectsParameter(err, "scope") || failed.status == http.StatusRequestEntityTooLarge)
}

// CreateSession makes a halted session. A second call makes a second one.
func (c *Client) CreateSession(ctx context.Context, session NewSession) (model.Session, error) {
	return asSession(c.Create(ctx, KindSession, session.Members()))
}

// SetScope replaces a session's scope.
func (c *Client) SetScope(ctx context.Context, id, scope string) (model.Session, error) {
	return asSession(c.Update(ctx, KindSession, id, map[string]any{"scope": scope}))
}

// Move puts a session in another project.
func (c *Client) Move(ctx context.Context, id, projectID string) (Record, error) {
	return c.doRecord(ctx, call{
		op: "move " + describe(KindSession, id), kind: KindSession,
		method: http.MethodPatch, path: []string{"sessions", id, "project"}, body: map[string]any{"project_id": projectID},
	})
}

// Start sets a session to active_auto, as SetStatus does.
func (c *Client) Start(ctx context.Context, id string) (model.Session, error) {
	return asSession(c.SetStatus(ctx, id, model.ActiveAuto))
}

// SetStatus starts or stops a session, and reads it back. With lifecycle control off, the platform may
// refuse with various statuses, or answer 2xx and do nothing. Each of these is ErrNoControl.
func (c *Client) SetStatus(ctx context.Context, id string, to model.SessionStatus) (Record, error) {
	k := call{
		op: "set " + describe(KindSession, id) + " to " + string(to), kind: KindSession, needsBalance: to.Running(),
		method: http.MethodPatch, path: []string{"sessions", id, "status"}, body: map[string]any{"status": to},
	}
	noControl := func(detail string) error {
		return refusal(k.op, detail+", so lifecycle control seems to be off",
			"do it on the platform, or have its operator enable lifecycle control and the scope sessions:write for this integration", ErrNoControl)
	}
	body, err := c.do(ctx, k)
	if failed, ok := errors.AsType[*failure](err); ok {
		unserved := failed.status == http.StatusMethodNotAllowed || failed.status == http.StatusNotImplemented
		if errors.Is(err, ErrNotFound) || mayMeanNotFound(err) && hasDetail(err) {
			if _, err := c.Get(ctx, KindSession, id); err != nil {
				return Record{}, err
			}
			unserved = true
		}
		if errors.Is(err, ErrPermission) || unserved && failed.reply.isJSON {
			return Record{}, noControl("the platform answered " + strconv.Itoa(failed.status))
		}
		return Record{}, err
	}
	if _, ok := decodeObject(body); !ok && len(body) > 0 {
		return Record{}, k.unexpected(body)
	}

	record, err := c.Get(ctx, KindSession, id)
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		return Record{}, k.inconclusive("it was accepted, but could not be read back: "+cause.Detail, "")
	}
	if status := record.Session().Status; to.Running() && status == model.Halted || !to.Running() && status.Running() {
		return Record{}, noControl("the session is still " + string(status))
	}
	return record, nil
}

// plannedStatuses are the likely names for an event that has not happened yet. The specification names only "complete".
var plannedStatuses = []string{"pending", "planned", "queued", "scheduled", "waiting", "created", "new", "not_started", "todo", "draft", "proposed", "suggested", "halted"}

// Events returns the steps of a session's work, oldest first.
func (c *Client) Events(ctx context.Context, sessionID string) ([]model.Event, error) {
	records, err := c.EventRecords(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	events := make([]model.Event, len(records))
	for i, record := range records {
		o := record.members
		events[i] = model.Event{
			ID: o.number("id"), Task: cmp.Or(anyAsText(o["task"]), anyAsText(o["short_task"])),
			Command: anyAsText(o["command"]), Output: anyAsText(o["output"]), Analysis: anyAsText(o["analysis"]),
			Validates: o.ref("validate_finding_id"), At: o.time("created_at"),
			Parent: o.number("parent_id"), Planned: slices.Contains(plannedStatuses, strings.ToLower(o.word("status"))),
		}
	}
	return events, nil
}

// EventRecords is like Events, but returns the platform's own JSON.
func (c *Client) EventRecords(ctx context.Context, sessionID string) ([]Record, error) {
	records, err := c.Records(ctx, ListEvents, sessionID, nil)
	slices.SortStableFunc(records, func(a, b Record) int {
		return cmp.Or(
			cmp.Compare(a.members.number("position"), b.members.number("position")),
			cmp.Compare(a.members.number("id"), b.members.number("id")))
	})
	return records, err
}
