package platformsim

import (
	"cmp"
	"time"
)

// Session is a pentest or a retest.
type Session struct {
	ID, ProjectID    string
	Address, Scope   string
	Type             string    // by default pentest
	Status           string    // by default complete
	TimeLimit        int       // in seconds
	Created, Updated time.Time // by default now
	Starts           int       // how often the API set it active
	ByAPI            bool      // the API created it
}

// Event is a step of a session's work.
type Event struct {
	Task, Command, Output, Analysis, ValidateFindingID string
	Status                                             string // by default complete
	Parent                                             int    // the id of the event that it is a step of, if any
}

type session struct {
	Session
	added     time.Time
	autoTasks bool
	findings  []*finding // includes deleted findings, and those of other sessions that a retest listed again
	events    []event
}

type event struct {
	Event
	id, position int
	at           time.Time
}

// AddSession stores a session and returns its id.
func (s *Server) AddSession(in Session) string {
	defer s.lock()()
	return s.addSession(in).ID
}

func (s *Server) addSession(in Session) *session {
	now := s.now()
	if in.ID == "" {
		in.ID = s.newID()
	}
	in.Type, in.Status = cmp.Or(in.Type, "pentest"), cmp.Or(in.Status, "complete")
	in.Created, in.Updated = cmp.Or(in.Created, now), cmp.Or(in.Updated, now)
	s.adjustSessionCount(in.ProjectID, 1)
	added := &session{Session: in, added: time.Now()}
	s.sessions.add(in.ID, added)
	s.addresses[in.Address], s.sorted = true, nil
	return added
}

func (s *Server) adjustSessionCount(projectID string, sessions int) {
	if projectID != "" {
		s.projects.must(projectID).sessions += sessions
	}
}

func (s *Server) touch(n *session) { s.touchAt(n, s.now()) }

// Session returns a copy of a session.
func (s *Server) Session(id string) Session {
	defer s.lock()()
	return s.sessions.must(id).Session
}

// Sessions returns copies of all sessions, in the order they were added.
func (s *Server) Sessions() []Session {
	defer s.lock()()
	var copies []Session
	for _, n := range s.sessions.all() {
		copies = append(copies, n.Session)
	}
	return copies
}

// SetSessionStatus sets any status, even one that the specification lacks.
func (s *Server) SetSessionStatus(id, status string) {
	defer s.lock()()
	n := s.sessions.must(id)
	n.Status = status
	s.touch(n)
}

// BackdateSession sets a session's updated_at, as if its last change had been made then.
func (s *Server) BackdateSession(id string, updated time.Time) {
	defer s.lock()()
	s.sessions.must(id).Updated, s.sorted = updated, nil
}

// MoveSession puts a session in another project, or with "" in none.
func (s *Server) MoveSession(id, projectID string) {
	defer s.lock()()
	s.move(s.sessions.must(id), projectID)
}

func (s *Server) move(n *session, projectID string) {
	s.adjustSessionCount(projectID, 1)
	s.adjustSessionCount(n.ProjectID, -1)
	n.ProjectID = projectID
	s.touch(n)
}

// DeleteSession deletes a session and the findings that were made in it.
func (s *Server) DeleteSession(id string) {
	defer s.lock()()
	n := s.sessions.must(id)
	for _, f := range n.findings {
		if f.SessionID == id {
			s.remove(f)
		}
	}
	s.adjustSessionCount(n.ProjectID, -1)
	delete(s.sessions.byID, id)
	s.sorted = nil
}

// AddEvent adds an event to a session. It does not move the session's updated_at.
func (s *Server) AddEvent(sessionID string, e Event) {
	defer s.lock()()
	s.addEvent(s.sessions.must(sessionID), e)
}

func (s *Server) addEvent(n *session, e Event) (id int) {
	s.lastEvent++
	n.events = append(n.events, event{e, s.lastEvent, len(n.events), s.now()})
	return s.lastEvent
}
