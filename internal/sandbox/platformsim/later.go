package platformsim

import (
	"slices"
	"time"
)

// job is something that the platform does by itself at a later time.
type job struct {
	at time.Time
	do func(at time.Time)
}

func (s *Server) after(d time.Duration, do func(at time.Time)) {
	s.jobs = append(s.jobs, job{time.Now().Add(d), do})
	slices.SortStableFunc(s.jobs, func(a, b job) int { return a.at.Compare(b.at) })
}

// catchUp does the jobs whose time has come. They run when the server is next used, so it needs no goroutine.
func (s *Server) catchUp() {
	for len(s.jobs) > 0 && !s.jobs[0].at.After(time.Now()) {
		due := s.jobs[0]
		s.jobs = s.jobs[1:]
		due.do(due.at.Add(s.opts.ClockOffset))
	}
}

func (s *Server) touchAt(n *session, at time.Time) { n.Updated, s.sorted = at, nil }

// touchLater moves a session's updated_at once more after a write, if Options.LateTouch says so.
func (s *Server) touchLater(n *session) {
	if s.opts.LateTouch > 0 {
		s.after(s.opts.LateTouch, func(at time.Time) { s.touchAt(n, at) })
	}
}

// start gives a session one of the two active statuses, after its time in the queue.
func (s *Server) start(n *session, status string) {
	begin := func(at time.Time) {
		n.Status = status
		s.touchAt(n, at)
		if !slices.ContainsFunc(n.events, func(e event) bool { return e.Status == "" }) {
			s.addEvent(n, Event{Task: "Check that the target answers", Command: "curl -sI " + n.Address, Output: "HTTP/1.1 200 OK", Analysis: "The target is reachable."})
		}
	}
	n.Starts++
	if s.opts.QueueTime == 0 {
		begin(s.now())
		return
	}
	n.Status = "queued"
	s.touch(n)
	s.after(s.opts.QueueTime, func(at time.Time) {
		if n.Status == "queued" {
			begin(at)
		}
	})
}
