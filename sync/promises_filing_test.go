package sync

// This file holds that no finding is lost, and that none is filed twice.

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// checkNotLost holds that an unsettled finding has a ticket where a route
// leads, or that status says where its ticket went.
func (w *world) checkNotLost(r *remote, f platformsim.Finding) {
	if !model.Status(f.Status).Unsettled() {
		return
	}
	found := slices.ContainsFunc(r.tracked(), func(t trackedTicket) bool {
		reported := t.deleted && w.needsAttention(t, "ticket_unreachable") || !t.deleted && w.needsAttention(t, "ticket_moved")
		return t.carries(f.ID) && (!t.away() || reported) || reported && (w.departureWasErased(t, f.ID) || w.joinedUnanswered(t, f.ID))
	})
	reported := slices.ContainsFunc(w.linkedToDeleted(r), func(link operatorRequest) bool {
		return link.finding == f.ID && w.needsAttention(trackedTicket{id: link.ticket}, "ticket_unreachable")
	})
	if !found && !reported {
		w.t.Errorf("finding %.8s is lost: it has no ticket in %s", f.ID, r.name)
	}
}

// departureWasErased reports whether nothing shows any more that a finding has left a ticket: the ticket
// was deleted with the comment that says so, and a backup from before that comment was restored.
func (w *world) departureWasErased(t trackedTicket, finding string) bool {
	return t.deleted && slices.ContainsFunc(t.stays, func(s stay) bool {
		return s.finding == finding && slices.ContainsFunc(w.losses, func(loss stateLoss) bool {
			return !loss.backedUpAt.IsZero() && period{loss.backedUpAt, loss.at}.contains(s.until)
		})
	})
}

// joinedUnanswered reports whether a finding is listed with a deleted ticket that its join's comment, though sent, never reached.
// The engine cannot tell that from a hidden ticket which has the comment.
func (w *world) joinedUnanswered(t trackedTicket, finding string) bool {
	sent, ok := w.joinsSent[finding]
	return ok && t.deleted && sent.Before(t.awaySince.Add(time.Minute)) &&
		slices.ContainsFunc(w.rows()[finding].Tickets, func(p report.Placed) bool { return p.Tracker == t.id.tracker && t.named(p.Key) })
}

// noteJoin remembers a request that carries the marker of a join.
func (w *world) noteJoin(r *http.Request) {
	if r.Method != http.MethodPost || r.Body == nil {
		return
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if !bytes.Contains(body, []byte("1 join ")) {
		return
	}
	w.drawing.Lock()
	defer w.drawing.Unlock()
	if m := markerIn(string(body)); m.Kind == marker.Join && w.joinsSent[m.Finding].IsZero() {
		w.joinsSent[m.Finding] = time.Now()
	}
}

// linkedToDeleted returns the links that an operator asked for to tickets that have since been deleted.
// The state file can hold such a link though its comment was never posted.
func (w *world) linkedToDeleted(r *remote) []operatorRequest {
	return slices.DeleteFunc(slices.Clone(w.linked), func(link operatorRequest) bool {
		deleted := slices.ContainsFunc(r.deleted, func(t sandbox.Ticket) bool { return r.departures[t.Key].key == link.ticket.key })
		return link.ticket.tracker != r.name || !deleted
	})
}

// checkOnOneTicket holds that a finding ends on at most one ticket in each
// place. Nothing excuses this: a duplicate has to be closed.
func (w *world) checkOnOneTicket(r *remote, finding string) {
	keyIn := map[string]string{}
	for _, t := range r.tracked() {
		if t.away() || !t.carries(finding) {
			continue
		}
		if first, ok := keyIn[t.Place]; ok {
			w.t.Errorf("finding %.8s is on both %s and %s", finding, first, t.Key)
		}
		keyIn[t.Place] = t.Key
	}
}

// ticketStay is a stay with its ticket.
type ticketStay struct {
	stay
	ticket trackedTicket
}

// checkFiledOnce holds that whenever the engine gave a finding a further ticket
// in a tracker, it had an excuse for passing over each earlier one.
func (w *world) checkFiledOnce(r *remote, finding string) {
	var stays []ticketStay
	for _, t := range r.tracked() {
		for _, s := range t.stays {
			if s.finding == finding && !s.quiet {
				stays = append(stays, ticketStay{s, t})
			}
		}
	}
	slices.SortStableFunc(stays, func(a, b ticketStay) int { return a.since.Compare(b.since) })
	for i, later := range stays {
		if later.how == marker.Link || later.merged {
			continue // a person's choice, which checkOperatorAsked or checkCorrectionsAsked confirms
		}
		for j, earlier := range stays[:i] {
			at := later.since
			keptElsewhere := slices.ContainsFunc(stays[:j], func(s ticketStay) bool { return s.until.IsZero() || s.until.After(earlier.until) })
			if earlier.endedBy.Why == marker.Twin && (j < i-1 || keptElsewhere) && earlier.until.Before(at) {
				continue // The stay that followed or outlasted it is judged in its stead.
			}
			excused := w.releasedByOperator(earlier, at) || retiredBefore(earlier, later) || w.takenOffAfterDuplicate(earlier, at) ||
				w.lostBeforeSearchShowedIt(earlier, at) || w.awayAndUnknown(earlier, at) || w.copyJoinsBoth(earlier, later) || w.copyLinkedElsewhere(earlier, later)
			if !excused && !w.joinedBeforeLink(earlier, later) {
				w.t.Errorf("finding %.8s was filed twice: %s and %s", finding, earlier.ticket.Key, later.ticket.Key)
			}
		}
	}
}

// releasedByOperator excuses a ticket that unlink or refile was asked to take the finding off.
func (w *world) releasedByOperator(s ticketStay, at time.Time) bool {
	return requested(w.released, s.ticket, s.finding, period{s.since, at}) ||
		s.endedBy.Finding == s.finding && s.until.Before(at) && w.unlinkedDuringMerge(s.ticket, s.stay)
}

// retiredBefore excuses a ticket that was given up, by refile, a merge or as a duplicate, or that the finding was
// split off. Other checks hold that this was right. A duplicate's other findings may join the older ticket, but get no new one.
func retiredBefore(s, later ticketStay) bool {
	switch {
	case s.until.IsZero() || !s.until.Before(later.since):
		return false
	case s.endedBy.Why == marker.Twin:
		return s.endedBy.Finding == s.finding || later.how == marker.Join
	}
	return s.endedBy.Kind == marker.Retire || s.endedBy.Why == marker.Split
}

// takenOffAfterDuplicate excuses a duplicate whose finding went on to another ticket as a quiet repeat, if a comment
// there then took it off on a person's word. Other checks hold that somebody asked. A split holds in every tracker.
func (w *world) takenOffAfterDuplicate(s ticketStay, at time.Time) bool {
	return s.endedBy.Why == marker.Twin && s.until.Before(at) && slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool {
		return t.id != s.ticket.id && slices.ContainsFunc(t.stays, func(next stay) bool {
			why := next.endedBy.Why
			asked := why == marker.Split || t.remote == s.ticket.remote && (why == marker.Unlinked || why == marker.Refiled)
			return next.finding == s.finding && next.quiet && asked && period{s.since, at}.contains(next.until)
		})
	})
}

// lostBeforeSearchShowedIt excuses a ticket that we had filed so shortly before the state file was lost that search did not show it.
func (w *world) lostBeforeSearchShowedIt(s ticketStay, at time.Time) bool {
	hidden := period{s.ticket.Created, s.ticket.Created.Add(w.lag + time.Second)}
	lost := slices.ContainsFunc(w.losses, func(loss stateLoss) bool { return hidden.contains(loss.at) && loss.at.Before(at) })
	return s.ticket.Author == sandbox.Bot && lost && !w.mustKnowTicket(s.ticket, at)
}

// awayAndUnknown excuses a ticket that was deleted, hidden or moved away while the state
// file did not know it. A deleted one also takes along the comment that joined a repeat.
func (w *world) awayAndUnknown(s ticketStay, at time.Time) bool {
	t := s.ticket
	if (!t.away() || t.awaySince.After(at)) && !t.hiddenAt(at) {
		return false
	}
	return !w.mustKnowTicket(t, at) || t.deleted && !w.mustKnowStay(t, s.stay, at)
}

// copyJoinsBoth excuses a retest's copy of a finding that has a ticket in each of two places: it joins both.
func (w *world) copyJoinsBoth(a, b ticketStay) bool {
	retested := w.platform.Retested(w.platform.Finding(a.finding).SessionID)
	onBoth := slices.ContainsFunc(retested, func(id string) bool { return a.ticket.everCarried(id) && b.ticket.everCarried(id) })
	return onBoth && a.how == marker.Join && b.how == marker.Join && a.ticket.filedIn != b.ticket.filedIn
}

// copyLinkedElsewhere excuses a retest's copy that joins the tested finding's ticket, and that an operator has also
// linked to a ticket in another place. The link's comment can be posted before that of the join.
func (w *world) copyLinkedElsewhere(link, join ticketStay) bool {
	retested := w.platform.Retested(w.platform.Finding(join.finding).SessionID)
	return link.how == marker.Link && join.how == marker.Join && link.ticket.filedIn != join.ticket.filedIn && slices.ContainsFunc(retested, join.ticket.everCarried)
}

// joinedBeforeLink reports whether a finding was on a ticket before the comment that names it, and before an operator linked it to
// one in another place. The link is then the further ticket. It was a quiet repeat, or that ticket had already changed its status.
func (w *world) joinedBeforeLink(link, join ticketStay) bool {
	quiet := slices.ContainsFunc(join.ticket.stays, func(s stay) bool {
		return s.quiet && s.finding == join.finding && s.since.Before(link.since) && s.until.Equal(join.since)
	})
	actedOn := slices.ContainsFunc(w.platform.Finding(join.finding).History, func(item platformsim.HistoryItem) bool {
		return item.At.Before(link.since) && join.ticket.mentionedIn(item.Reason)
	})
	return link.how == marker.Link && link.ticket.filedIn != join.ticket.filedIn && (quiet || actedOn)
}

func requested(requests []operatorRequest, t trackedTicket, finding string, within period) bool {
	return slices.ContainsFunc(requests, func(r operatorRequest) bool {
		return r.ticket == t.id && r.finding == finding && within.contains(r.at)
	})
}

// checkFiledAsRouted holds that reloads take effect: no ticket is filed on hold,
// or in a place to which the route has not led since the finding was reported.
func (w *world) checkFiledAsRouted(t trackedTicket) {
	if t.Author != sandbox.Bot {
		return
	}
	reported := w.platform.Finding(t.stays[0].finding).Created
	places, onHold := []string{t.remote.place}, false
	for _, routes := range w.reloads {
		if !routes.since.Before(t.Created) {
			break
		}
		if routes.since.Before(reported) {
			places = nil
		}
		places, onHold = append(places, routes.into[t.remote.name]), routes.onHold
	}
	if onHold {
		w.t.Errorf("%s was filed while its route was on hold", t.Key)
	}
	if !slices.Contains(places, t.filedIn) {
		w.t.Errorf("%s was filed in %s, though its route led to %q", t.Key, t.filedIn, places)
	}
}

// checkMarkersKept holds that each ticket that findingsync filed still begins with
// a ticket marker, from which a lost state file is rebuilt. Nobody else edits that line here.
func (w *world) checkMarkersKept() (kept bool) {
	kept = true
	for _, t := range w.tracked() {
		kind := markerIn(t.Body).Kind
		if t.Author == sandbox.Bot && kind != marker.Ticket {
			w.t.Errorf("%s has lost its ticket marker, and has one of kind %q", t.Key, kind)
			kept = false
		}
	}
	return kept
}

// checkOperatorAsked holds that findings are linked, unlinked and refiled only on an operator's word.
func (w *world) checkOperatorAsked(t trackedTicket) {
	for _, s := range t.stays {
		if s.how == marker.Link && !requested(w.linked, t, s.finding, period{to: s.since}) {
			w.t.Errorf("nobody asked for finding %.8s to be linked to %s", s.finding, t.Key)
		}
		byOperator := s.endedBy.Why == marker.Unlinked || s.endedBy.Why == marker.Refiled
		if byOperator && !requested(w.released, t, s.endedBy.Finding, period{to: s.until}) && !w.unlinkedDuringMerge(t, s) {
			w.t.Errorf("nobody asked for finding %.8s to be taken off %s", s.endedBy.Finding, t.Key)
		}
	}
}

// unlinkedDuringMerge reports whether an operator asked for a finding to be taken off all its tickets after a merge
// of one of them was asked for, and before the ticket that it was merged into showed that. The wish includes this ticket.
func (w *world) unlinkedDuringMerge(into trackedTicket, s stay) bool {
	return s.endedBy.Why == marker.Unlinked && slices.ContainsFunc(w.released, func(r operatorRequest) bool {
		return r.everywhere && r.finding == s.endedBy.Finding && slices.ContainsFunc(into.stays, func(arrival stay) bool {
			asked := func(c correction) bool {
				return c.by != sandbox.Visitor && !c.at.After(r.at) && w.hadBugOf(c.ticket, arrival.finding)
			}
			cameFrom := func(t trackedTicket) bool { return t.id == r.ticket && t.everCarried(arrival.finding) }
			shownLater := period{r.at.Add(-time.Second), s.until}.contains(arrival.since)
			return arrival.merged && shownLater && slices.ContainsFunc(w.corrections, asked) && slices.ContainsFunc(w.tracked(), cameFrom)
		})
	})
}
