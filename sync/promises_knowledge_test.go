package sync

// This file works out what the state file must have known at a given time. The
// docs excuse some things only for a ticket that the state file does not know.

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
)

// stateLoss is the loss of the state file. backedUpAt is set if a backup took its place.
type stateLoss struct{ at, backedUpAt time.Time }

// answeredWrite is a write whose answer reached the engine.
type answeredWrite struct {
	report.Action
	at time.Time
}

type period struct{ from, to time.Time }

func (p period) contains(t time.Time) bool { return !t.Before(p.from) && !t.After(p.to) }

// mustKnowTicket reports whether the state file had to know a ticket at a time.
func (w *world) mustKnowTicket(t trackedTicket, at time.Time) bool {
	return w.mustKnow(at, func(p period) bool {
		return w.learnedOf(t, t.stays[0], p) || slices.ContainsFunc(ourWrites(t.Ticket), p.contains)
	})
}

// mustKnowStay reports whether the state file had to know, at a time, that a finding had come onto a ticket.
func (w *world) mustKnowStay(t trackedTicket, s stay, at time.Time) bool {
	if s.how == marker.Ticket {
		return w.mustKnowTicket(t, at)
	}
	return w.mustKnow(at, func(p period) bool { return w.learnedOf(t, s, p) })
}

// mustKnow reports whether the state file in use at a time had learned something:
// since the last loss, or before the backup from which it was restored.
func (w *world) mustKnow(at time.Time, learnedIn func(period) bool) bool {
	for _, loss := range slices.Backward(w.losses) {
		if loss.at.Before(at) {
			return learnedIn(period{loss.at, at}) || !loss.backedUpAt.IsZero() && w.mustKnow(loss.backedUpAt, learnedIn)
		}
	}
	return learnedIn(period{to: at})
}

// learnedOf reports whether, within a period, the engine got the answer to the
// write that began a stay, or polled its place in a clean cycle while search showed that write.
func (w *world) learnedOf(t trackedTicket, s stay, p period) bool {
	answered := slices.ContainsFunc(w.answered, func(a answeredWrite) bool {
		same := a.Tracker == t.id.tracker && t.named(a.Ticket) && a.Finding == s.finding
		return same && p.contains(a.at) && period{s.since, s.since.Add(time.Second)}.contains(a.at)
	})
	scanned := slices.ContainsFunc(w.cleanCycles, func(c period) bool {
		visible := c.from.After(s.since.Add(w.lag)) && (!t.away() || c.to.Before(t.awaySince)) && !t.hiddenAt(c.from)
		return visible && p.contains(c.from) && p.contains(c.to) && w.polledIn(t, c)
	})
	return answered || scanned
}

const sessionsPath = "/api/v1/sessions"

// notePoll remembers a request for a repository's changed issues, or for the platform's sessions.
func (w *world) notePoll(r *http.Request) {
	issues := strings.HasSuffix(r.URL.Path, "/issues") && (strings.Contains(r.URL.RawQuery, "sort=updated") || r.URL.Query().Has("order_by"))
	if issues || r.Method == http.MethodGet && r.URL.Path == sessionsPath {
		w.drawing.Lock()
		defer w.drawing.Unlock()
		w.polls[r.URL.Path] = append(w.polls[r.URL.Path], time.Now())
	}
}

// polledIn reports whether a clean cycle polled the place that a ticket was filed in.
// It polls every Jira project, but a quiet repository only now and then.
func (w *world) polledIn(t trackedTicket, cycle period) bool {
	if lab, ok := t.remote.Desk.(*gitlabsim.Server); ok {
		return slices.ContainsFunc(w.polls[fmt.Sprintf("/api/v4/projects/%d/issues", lab.ProjectID(t.filedIn))], cycle.contains)
	}
	sim, ok := t.remote.Desk.(*githubsim.Server)
	return !ok || slices.ContainsFunc(w.polls[fmt.Sprintf("/repositories/%d/issues", sim.RepositoryID(t.filedIn))], cycle.contains)
}
