package platformsim

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// Finding is a security issue. The API leaves out an empty Severity.
type Finding struct {
	ID, SessionID                                string
	Title, Description, PoC, Impact, Remediation string
	Vector, Severity                             string
	Status                                       string        // by default OPEN
	Created                                      time.Time     // by default now
	History                                      []HistoryItem // oldest first
}

// HistoryItem is a change of a finding's status. ActorType is "integration" for
// the API, "user" for SetStatus and "agent" for the platform's own work.
type HistoryItem struct {
	ID, Status, ActorType, Actor, Reason string
	At                                   time.Time
	SessionID                            string // by default the finding's
}

type finding struct {
	Finding
	updated         time.Time
	raw             verbatim // set by AddRawFinding
	deleted, hidden bool
}

func (f *finding) snapshot() Finding {
	snapshot := f.Finding
	snapshot.History = slices.Clone(f.History)
	return snapshot
}

// AddFinding adds a finding to a session, whose updated_at moves, and returns its id.
func (s *Server) AddFinding(sessionID string, in Finding) string {
	defer s.lock()()
	return s.addFinding(s.sessions.must(sessionID), in)
}

func (s *Server) addFinding(n *session, in Finding) string {
	if in.ID == "" {
		in.ID = s.newID()
	}
	in.SessionID, in.Status, in.Created = n.ID, cmp.Or(in.Status, "OPEN"), cmp.Or(in.Created, s.now())
	f := &finding{Finding: in, updated: in.Created}
	f.History = nil
	if s.opts.OpenHistoryItem {
		s.addHistoryItem(f, HistoryItem{Status: "OPEN", ActorType: "agent", Actor: agentName, Reason: "Finding created", At: in.Created})
	}
	for _, item := range in.History {
		s.addHistoryItem(f, item)
	}
	s.findings.add(f.ID, f)
	n.findings = append(n.findings, f)
	s.touch(n)
	return f.ID
}

// AddRawFinding adds text to a session's list of findings exactly as given, even if it is not JSON. If
// it has an id, the API serves it under that id too, but cannot change it.
func (s *Server) AddRawFinding(sessionID, text string) {
	defer s.lock()()
	n := s.sessions.must(sessionID)
	f := &finding{Finding: Finding{SessionID: sessionID}, raw: verbatim(text)}
	var named struct{ ID string }
	if json.Unmarshal([]byte(text), &named) == nil && named.ID != "" && s.findings.byID[named.ID] == nil {
		f.ID = named.ID
		s.findings.add(f.ID, f)
	}
	n.findings = append(n.findings, f)
	s.touch(n)
}

func (s *Server) addHistoryItem(f *finding, item HistoryItem) {
	if item.ID == "" {
		item.ID = s.newID()
	}
	item.At, item.SessionID = cmp.Or(item.At, s.now()), cmp.Or(item.SessionID, f.SessionID)
	f.History = append(f.History, item)
}

func (s *Server) markChanged(f *finding) {
	f.updated = s.now()
	if s.opts.FindingsTouchSession {
		s.touch(s.sessions.must(f.SessionID))
	}
}

func (s *Server) setStatus(f *finding, item HistoryItem) {
	f.Status = item.Status
	s.addHistoryItem(f, item)
	s.markChanged(f)
}

// SetStatus changes a finding's status as a person does, and adds a history item. Any status is accepted.
func (s *Server) SetStatus(id, status, actor, reason string) {
	defer s.lock()()
	s.setStatus(s.findings.must(id), HistoryItem{Status: status, ActorType: "user", Actor: actor, Reason: reason})
}

// EditFinding changes anything of a finding but its ids, and records no
// history. edit must not call the Server.
func (s *Server) EditFinding(id string, edit func(*Finding)) {
	defer s.lock()()
	f := s.findings.must(id)
	edited := f.snapshot()
	edit(&edited)
	edited.ID, edited.SessionID = f.ID, f.SessionID
	f.Finding = edited
	s.markChanged(f)
}

// DeleteFinding deletes a finding. With FindingsTouchSession, its session's updated_at moves.
func (s *Server) DeleteFinding(id string) {
	defer s.lock()()
	f := s.findings.must(id)
	s.remove(f)
	s.markChanged(f)
}

func (s *Server) remove(f *finding) {
	if !f.deleted {
		f.deleted = true
		delete(s.findings.byID, f.ID)
	}
}

// HideFindings makes the API answer as if findings were deleted, as it does once the key has lost access to them.
// They replace those that were hidden before.
func (s *Server) HideFindings(ids ...string) {
	defer s.lock()()
	for _, f := range s.findings.all() {
		f.hidden = slices.Contains(ids, f.ID)
	}
}

// Finding returns a copy of a finding.
func (s *Server) Finding(id string) Finding {
	defer s.lock()()
	return s.findings.must(id).snapshot()
}

// Findings returns copies of all findings, except those of AddRawFinding, in the order they were added.
func (s *Server) Findings() []Finding {
	defer s.lock()()
	copies := make([]Finding, 0, len(s.findings.byID))
	for _, f := range s.findings.all() {
		if f.raw == "" {
			copies = append(copies, f.snapshot())
		}
	}
	return copies
}
