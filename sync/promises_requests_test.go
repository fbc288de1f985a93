package sync

// This file holds that no request is carried out, and no deadline moved, without an approver.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func isApprover(actor string) bool { return actor == sandbox.Approver || actor == groupMember }

func isAnswer(c sandbox.Comment) bool {
	return strings.HasPrefix(c.Body, "/approve") || strings.HasPrefix(c.Body, "/deny")
}

func isAnnouncement(c sandbox.Comment) bool {
	return c.Author == sandbox.Bot && strings.Contains(c.Body, "Decision requested")
}

func announcements(t sandbox.Ticket) []sandbox.Comment {
	return slices.DeleteFunc(slices.Clone(t.Comments), func(c sandbox.Comment) bool { return !isAnnouncement(c) })
}

// wishIn returns the wish whose token a text has, or nil.
func (w *world) wishIn(text string) *wish {
	if i := slices.IndexFunc(w.wishes, func(asked *wish) bool { return strings.Contains(text, asked.token) }); i >= 0 {
		return w.wishes[i]
	}
	return nil
}

// approvedOn reports whether, before a time, an approver approved a request on a ticket that passes a test.
// We must have announced it and no other since, and it must have been neither denied nor edited.
func (w *world) approvedOn(t trackedTicket, before time.Time, such func(announcement, request sandbox.Comment) bool) bool {
	var open, request sandbox.Comment
	for i, c := range t.Comments {
		switch {
		case isAnnouncement(c):
			open = c
			// The announcement quotes the reason. That of workOnTicket is no token, so there the verb must do.
			asked := w.wishIn(c.Body)
			for _, earlier := range t.Comments[:i] {
				if earlier.Author != sandbox.Bot && !isApprover(earlier.Author) && w.wishIn(earlier.Body) == asked && strings.Contains(plain(c.Body), strings.Fields(earlier.Body)[0]) {
					request = earlier
				}
			}
		case !isApprover(c.Author) || !isAnswer(c) || open.ID == "" || !c.Created.Before(before):
		case strings.HasPrefix(c.Body, "/deny"):
			open = sandbox.Comment{}
		default:
			asked := w.wishIn(open.Body)
			if (asked == nil || asked.edited.IsZero() || asked.edited.After(c.Created)) && such(open, request) {
				return true
			}
		}
	}
	return false
}

// approverApproved reports whether an item carries out a request that was approved on a ticket that showed the finding.
func (w *world) approverApproved(finding string, item platformsim.HistoryItem) bool {
	command := map[string]string{"FALSE_POSITIVE": "/false-positive", "ACCEPTED_RISK": "/accept-risk"}[item.Status]
	return command != "" && slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool {
		return t.mentionedIn(item.Reason) && w.approvedOn(t, item.At, func(announcement, request sandbox.Comment) bool {
			asked, at := w.wishIn(announcement.Body), request.Created
			if asked != nil { // Its comment may have been edited since.
				at = asked.at
			}
			return strings.Contains(plain(announcement.Body), command) && w.wishIn(item.Reason) == asked && t.shownBy(finding, at)
		})
	})
}

// checkDeadline holds that a ticket has an extension's day only if an approver granted that, on a ticket of one of its findings.
func (w *world) checkDeadline(t trackedTicket) {
	for _, asked := range w.wishes {
		has := asked.until != "" && slices.ContainsFunc(append(t.Comments, sandbox.Comment{Author: t.Author, Body: t.Body}), func(c sandbox.Comment) bool {
			m := markerIn(c.Body)
			moved := m.Why == marker.Extended && m.Until.Format(time.DateOnly) == asked.until
			return c.Author == sandbox.Bot && (moved || m.Due.Format(time.DateOnly) == asked.until)
		})
		granted := func(other trackedTicket) bool {
			return isApprover(asked.by) || w.approvedOn(other, time.Now(), func(announcement, _ sandbox.Comment) bool { return w.wishIn(announcement.Body) == asked })
		}
		if has && !slices.ContainsFunc(w.tracked(), granted) {
			w.t.Errorf("%s got the deadline %s on nobody's word", t.Key, asked.until)
		}
	}
}
