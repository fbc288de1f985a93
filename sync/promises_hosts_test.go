package sync

// This file holds that nothing is retested before its deployment, and that our retests of a host take turns.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// checkTurns runs after each write to the platform. It holds that a session was not started while
// another that findingsync had started was running on its host, unless that one was overdue.
func (w *world) checkTurns() {
	const overdue = 2 * time.Hour // time_limit and an hour
	bought := w.bought()
	for _, s := range bought {
		if _, known := w.hosts.started[s.ID]; known || s.Starts == 0 {
			continue
		}
		for _, other := range bought {
			began, ours := w.hosts.started[other.ID]
			if ours && other.Address == s.Address && model.SessionStatus(other.Status).Running() && time.Since(began) < overdue-time.Second {
				w.t.Errorf("session %.8s was started while %.8s ran against %s", s.ID, other.ID, s.Address)
			}
		}
		w.hosts.started[s.ID] = time.Now()
	}
}

// checkDeployedFirst holds that no claim has made a finding IN_RETEST, or bought a session, while it had to wait.
func (w *world) checkDeployedFirst() {
	if w.hosts == nil || w.hosts.deployTimeout == 0 {
		return
	}
	for _, f := range w.platform.Findings() {
		for _, item := range f.History {
			m := markerIn(item.Reason)
			// The marker's time is cut to the second, or moved behind a comment of ours that crossed the claim.
			claimed := period{m.At.Add(-time.Minute), m.At.Add(time.Second)}
			released := func(t trackedTicket) bool { return t.mentionedIn(item.Reason) && w.couldGoAhead(t, claimed, item.At) }
			if m.Why == marker.Claimed && !slices.ContainsFunc(w.tracked(), released) {
				w.t.Errorf("finding %.8s went into retest before its deployment: %s", f.ID, item.Reason)
			}
		}
	}
	for _, s := range w.bought() {
		for _, id := range w.platform.Retested(s.ID) {
			released := func(t trackedTicket) bool {
				return w.claimCovers(t, id, s.Created) && w.couldGoAhead(t, period{to: s.Created}, s.Created)
			}
			if !slices.ContainsFunc(w.tracked(), released) {
				w.t.Errorf("session %.8s was bought for %.8s before its deployment", s.ID, id)
			}
		}
	}
}

// claimCovers reports whether a ticket's claim could be about a finding by a time. A repeat is retested even while
// the comment that puts it on the ticket keeps failing, and then only its history names the ticket.
func (w *world) claimCovers(t trackedTicket, finding string, by time.Time) bool {
	return t.everCarried(finding) || slices.ContainsFunc(w.platform.Finding(finding).History, func(item platformsim.HistoryItem) bool {
		return markerIn(item.Reason).Why == marker.Claimed && t.mentionedIn(item.Reason) && !item.At.After(by)
	})
}

// couldGoAhead reports whether a claim that was made on a ticket within a period could go ahead by a time.
func (w *world) couldGoAhead(t trackedTicket, claimed period, by time.Time) bool {
	var deployments []time.Time
	addHostOf := func(finding string) {
		session := w.platform.Session(w.platform.Finding(finding).SessionID)
		deployments = append(deployments, w.hosts.deployed[hostOf(session)]...)
	}
	for _, s := range t.stays {
		addHostOf(s.finding)
	}
	for _, link := range w.linked { // A link holds from when it is stored, though its comment may never be posted.
		if link.ticket == t.id && link.at.Before(by) && w.claimCovers(t, link.finding, by) {
			addHostOf(link.finding)
		}
	}
	for _, c := range t.Comments {
		if c.Author == sandbox.Approver && strings.HasPrefix(c.Body, "/retest") && claimed.contains(c.Created) {
			return true
		}
		if c.Author != sandbox.Bot && strings.HasPrefix(c.Body, "/deployed") {
			deployments = append(deployments, c.Created)
		}
	}
	return slices.ContainsFunc(t.claimTimes(), func(at time.Time) bool {
		at = at.Truncate(time.Second)
		deployed := slices.ContainsFunc(deployments, period{at, by}.contains)
		return claimed.contains(at) && (deployed || by.Sub(at) >= w.hosts.deployTimeout)
	})
}

func hostOf(s platformsim.Session) string { return strings.TrimPrefix(s.Address, "https://") }
