package sync

// This file holds the promises about writes to the platform: changes of status, and retest sessions.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// checkHistories holds that no status is changed twice for one cause, that only the platform or an approver
// settles, and that only an approver's reopening takes a decision back.
func (w *world) checkHistories() {
	for _, f := range w.platform.Findings() {
		done := map[string]bool{}
		for i, item := range f.History {
			if item.ActorType != "integration" {
				continue
			}
			cause := markerIn(item.Reason).Cause()
			if done[cause] {
				w.t.Errorf("finding %.8s was moved twice for one cause: %s", f.ID, item.Reason)
			}
			done[cause] = true
			if model.Status(item.Status).Settled() && !w.approverCommanded(f.ID, item) && !w.approverApproved(f.ID, item) && !w.followsARepeat(f.ID, item) {
				w.t.Errorf("finding %.8s was settled on nobody's word: %s", f.ID, item.Reason)
			}
			if m := markerIn(item.Reason); m.Why == marker.Reversed && i > 0 && !w.approverReopened(item) {
				if before := f.History[i-1]; model.Status(before.Status).Waived() && before.At.Before(m.At) {
					w.t.Errorf("the decision on finding %.8s was taken back by no approver: %s", f.ID, item.Reason)
				}
			}
		}
	}
}

// approverCommanded reports whether an approver had asked for an item's status on a ticket that showed the finding by then.
func (w *world) approverCommanded(finding string, item platformsim.HistoryItem) bool {
	command := map[string]string{"REMEDIATED": "/verified", "FALSE_POSITIVE": "/false-positive", "ACCEPTED_RISK": "/accept-risk"}[item.Status]
	return slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool {
		commanded := slices.ContainsFunc(t.Comments, func(c sandbox.Comment) bool {
			return c.Author == sandbox.Approver && strings.HasPrefix(c.Body, command) && c.Created.Before(item.At) && t.shownBy(finding, c.Created)
		})
		return commanded && t.mentionedIn(item.Reason)
	})
}

// approverReopened reports whether an approver changed the ticket that an item names, at the time of the item's cause.
func (w *world) approverReopened(item platformsim.HistoryItem) bool {
	at := markerIn(item.Reason).At
	return slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool {
		return t.mentionedIn(item.Reason) && slices.ContainsFunc(t.Changes, func(c sandbox.Change) bool {
			return isApprover(c.Actor) && c.At.Sub(at).Abs() <= time.Second
		})
	})
}

// followsARepeat reports whether an item takes over the status that another finding on the same ticket had got, in its own wording.
func (w *world) followsARepeat(finding string, item platformsim.HistoryItem) bool {
	lead := markerIn(item.Reason).Lead
	shared := slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool { return t.everCarried(lead) && t.mentionedIn(item.Reason) })
	return shared && lead != finding && w.surelyOneBug(finding, lead) && slices.ContainsFunc(w.platform.Finding(lead).History, func(earlier platformsim.HistoryItem) bool {
		return earlier.Status == item.Status && !earlier.At.After(item.At)
	})
}

func inTargets(s platformsim.Session) bool { return strings.HasSuffix(s.Address, ".shop.example") }

// checkSessions holds that no retest is bought or started twice, or beyond the config's limits.
func (w *world) checkSessions() {
	bought := w.bought()
	if len(bought) > w.claims {
		w.t.Errorf("%d claims bought %d sessions", w.claims, len(bought))
	}
	served := map[string]string{}
	for i, s := range bought {
		for _, order := range markerIn(s.Scope).Refs {
			if first, ok := served[order.Claim]; ok && first != s.ID {
				w.t.Errorf("one claim bought a second session, %.8s", s.ID)
			}
			served[order.Claim] = s.ID
		}
		if s.Starts > 1 || s.Starts > 0 && !inTargets(s) {
			w.t.Errorf("session %.8s on %s was started %d times", s.ID, s.Address, s.Starts)
		}
		if strings.Contains(s.Scope, exploit) || strings.Contains(s.Scope, "Injection") {
			w.t.Errorf("a finding's text is in the scope of session %.8s", s.ID)
		}
		if i >= w.maxPerDay && s.Created.Sub(bought[i-w.maxPerDay].Created) < 24*time.Hour-time.Second {
			w.t.Errorf("session %.8s is over max_per_day", s.ID)
		}
	}
}
