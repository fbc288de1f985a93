package sync

// This file holds that a ticket is closed just when its findings are settled,
// unless it waits for a person, and that status reports only what is so.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// mustBeInStep reports whether a ticket carries a finding, and the engine can find it.
func (w *world) mustBeInStep(t trackedTicket) bool {
	return len(t.current()) > 0 && !t.deleted && (!t.away() || w.mustKnowTicket(t, time.Now()))
}

// checkState holds that a ticket whose state differs from its findings' has one
// of the listed reasons. The simulators must confirm the reason, and explain or
// status must give the same one.
func (w *world) checkState(t trackedTicket) {
	explanation, err := w.engine.Explain(t.Key)
	w.must(err)
	waitsFor := func(what string) bool { return slices.Contains(explanation.Next, t.Key+" waits for "+what) }
	waitsForDecision := waitsFor("an approver's decision")
	retest, retesting := w.currentRetest(t)
	closed, unsettled := t.Closed != "", w.hasFinding(t, model.Status.Unsettled)

	switch {
	case closed != unsettled: // in step
	case w.atRetestLimit(t) && w.needsAttention(t, "retest_limit"):

	case !closed && w.decisionReopenedByEngineer(t) && waitsForDecision:
	case !closed:
		w.t.Errorf("%s is open, though all its findings are settled: %q", t.Key, explanation.Next)

	case retesting && w.leftForAPersonToStart(retest) && slices.ContainsFunc(waitsForStart(retest), waitsFor):
	case retesting && retest.Status == "complete" && waitsFor("an approver's /verified or /not-fixed"):
	case retesting && w.brokeOff(retest) && w.needsAttention(t, "retest_failed"):
	case dismissedByAPerson(t) && waitsForDecision:
	case w.repeatsAWaivedFinding(t) && waitsForDecision:
	case w.closedWithoutAClaim(t) && w.needsAttention(t, "ticket_closed"):
	default:
		w.t.Errorf("%s is closed, though a finding is not settled: %q", t.Key, explanation.Next)
	}

	inRetest := w.hasFinding(t, func(s model.Status) bool { return s == model.InRetest })
	// A refused edit is dropped once the ticket is closed and its findings are settled.
	dropped := t.remote.refusesLabels && closed && !unsettled
	if slices.Contains(t.Labels, "awaiting-retest") && !inRetest && !dropped {
		w.t.Errorf("%s has the label awaiting-retest, and no finding in retest", t.Key)
	}
}

// checkAttention holds that each thing that status reports is so. With the faults over, only people's doings may be left.
func (w *world) checkAttention() {
	for _, a := range w.status().Attention {
		confirmed := slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool { return t.named(a.Subject) && w.confirms(t, a.Reason) })
		for _, r := range w.remotes {
			linked := slices.ContainsFunc(w.linkedToDeleted(r), func(link operatorRequest) bool { return link.ticket.key == a.Subject })
			confirmed = confirmed || linked && a.Reason == "ticket_unreachable"
		}
		if !confirmed {
			w.t.Errorf("status reports %s for %s, which the simulators do not confirm: %s", a.Reason, a.Subject, a.Detail)
		}
	}
}

func (w *world) confirms(t trackedTicket, reason string) bool {
	switch reason {
	case "ticket_unreachable":
		return t.deleted
	case "ticket_moved":
		return t.away() && !t.deleted
	case "ticket_closed":
		return w.closedWithoutAClaim(t)
	case "retest_failed":
		retest, retesting := w.currentRetest(t)
		return retesting && w.brokeOff(retest)
	case "retest_limit":
		return w.atRetestLimit(t)
	case "move_refused":
		return w.refusalStands(t)
	}
	return false
}

// refusalStands reports whether the platform has refused a change to a finding
// on the ticket, and that finding's status has not changed since.
func (w *world) refusalStands(t trackedTicket) bool {
	return slices.ContainsFunc(w.refusals, func(r refusedChange) bool {
		changed := slices.ContainsFunc(w.platform.Finding(r.finding).History, func(item platformsim.HistoryItem) bool { return item.At.After(r.at) })
		return t.carries(r.finding) && !changed
	})
}

// needsAttention reports whether status lists a ticket for a reason.
func (w *world) needsAttention(t trackedTicket, reason string) bool {
	return slices.ContainsFunc(w.status().Attention, func(a report.Attention) bool { return t.named(a.Subject) && a.Reason == reason })
}

// hasFinding reports whether a finding on the ticket has such a status on the platform.
func (w *world) hasFinding(t trackedTicket, such func(model.Status) bool) bool {
	return slices.ContainsFunc(t.current(), func(s stay) bool { return such(model.Status(w.platform.Finding(s.finding).Status)) })
}

// retestsOf returns the retest sessions that name a finding which the ticket has carried, oldest first.
func (w *world) retestsOf(t trackedTicket) []platformsim.Session {
	return slices.DeleteFunc(w.bought(), func(s platformsim.Session) bool {
		return !slices.ContainsFunc(w.platform.Retested(s.ID), t.everCarried)
	})
}

// currentRetest returns the newest session that names a finding on the ticket,
// or the repeat that is retested in its stead, since that finding became IN_RETEST.
func (w *world) currentRetest(t trackedTicket) (platformsim.Session, bool) {
	for _, session := range slices.Backward(w.bought()) {
		retested := w.platform.Retested(session.ID)
		for _, s := range t.current() {
			f := w.platform.Finding(s.finding)
			if f.Status != "IN_RETEST" {
				continue
			}
			last := f.History[len(f.History)-1]
			lead := w.standInFor(markerIn(last.Reason).Lead, last.At, retested)
			// A lead that left the ticket between the claim and the session is tested for a claim on its next one.
			// One that had left before was named by a claim on the bug's ticket in another destination.
			departed := t.leftWithin(lead, period{last.At.Add(-time.Second), session.Created.Add(-time.Second)})
			named := slices.Contains(retested, f.ID) || slices.Contains(retested, lead) && !departed && !w.leftRetest(lead, period{last.At, session.Created})
			// A wording from another target, or with no room in the scope, waits for the session that its claim has bought.
			leftOut := w.shortScopes || w.platform.Session(f.SessionID).Address != session.Address
			named = named || slices.ContainsFunc(markerIn(session.Scope).Refs, func(ref marker.RetestRef) bool {
				return leftOut && w.servesClaim(session, ref, markerIn(last.Reason).Cause())
			})
			if named && !session.Updated.Before(last.At) {
				return session, true
			}
		}
	}
	return platformsim.Session{}, false
}

// leftWithin reports whether a finding left the ticket within a period, and was not back by its end or now.
// A quiet repeat's stay also ends with the comment that names it, which is no departure.
// Nor is a stay of no length, which withQuietRepeats gives to any finding with a cover's title.
func (t trackedTicket) leftWithin(finding string, p period) bool {
	ended := func(s stay) bool {
		return s.finding == finding && s.until.After(s.since) && s.until.After(p.from) && s.until.Before(p.to)
	}
	outlasts := func(s stay) bool { return s.finding == finding && s.since.Before(p.to) && !s.until.Before(p.to) }
	return !t.carries(finding) && slices.ContainsFunc(t.stays, ended) && !slices.ContainsFunc(t.stays, outlasts)
}

// standInFor returns the finding that a session tests in place of a lead that was split off since a time, or else
// the lead. The split's transition names that stand-in, which may have been split off in turn.
func (w *world) standInFor(lead string, since time.Time, retested []string) string {
	if lead == "" || slices.Contains(retested, lead) {
		return lead
	}
	for _, item := range w.platform.Finding(lead).History {
		if m := markerIn(item.Reason); item.At.After(since) && m.Why == marker.Withdrawn && m.Lead != "" {
			return w.standInFor(m.Lead, item.At, retested)
		}
	}
	return lead
}

// servesClaim reports whether a session tests a finding for a claim. If the bug's tickets were
// both closed, one claim may have made the finding IN_RETEST, and the other have bought the session.
func (w *world) servesClaim(s platformsim.Session, ref marker.RetestRef, claim string) bool {
	var inForce string
	for _, item := range w.platform.Finding(ref.Finding).History {
		if !item.At.After(s.Created) {
			inForce = markerIn(item.Reason).Cause()
		}
	}
	return ref.Claim == claim || claim != "" && inForce == claim
}

// leftRetest reports whether a finding got a status other than IN_RETEST within a period. A session after that is for another claim.
func (w *world) leftRetest(finding string, within period) bool {
	return slices.ContainsFunc(w.platform.Finding(finding).History, func(item platformsim.HistoryItem) bool {
		return item.Status != "IN_RETEST" && within.contains(item.At)
	})
}

func (w *world) everStarted(s platformsim.Session) bool {
	return s.Starts > 0 || slices.Contains(w.startedByHand, s.ID)
}

// leftForAPersonToStart excuses a session that the config does not let findingsync start.
func (w *world) leftForAPersonToStart(s platformsim.Session) bool {
	mayStart := strings.Contains(w.retest, "mode: run") && inTargets(s)
	return s.Status == "halted" && !w.everStarted(s) && (!mayStart || w.startInDoubt(s))
}

// startInDoubt excuses a session that the platform changed by itself, seconds after a start that may have had no
// answer. Nothing that the platform shows tells that from a start and a person's halt.
func (w *world) startInDoubt(s platformsim.Session) bool {
	late := false
	w.platform.Set(func(o *platformsim.Options) { late = o.LateTouch > time.Second })
	return late && w.faultsMade > 0 && s.Updated.Sub(s.Created) > time.Second
}

// waitsForStart returns the ways in which explain says that a session waits to be started.
func waitsForStart(s platformsim.Session) []string {
	return []string{"its retest, held by retest_requested", "its retest, held by not_in_targets", "the start of retest session " + s.ID}
}

// brokeOff excuses a session that failed, or was halted part-way.
func (w *world) brokeOff(s platformsim.Session) bool {
	return s.Status == "failed" || s.Status == "halted" && w.everStarted(s)
}

// dismissedByAPerson excuses a ticket that a person closed as not planned or as a duplicate.
func dismissedByAPerson(t trackedTicket) bool {
	actor := t.lastStateChange().Actor
	return (t.Closed == sandbox.NotPlanned || t.Closed == sandbox.Duplicate) && actor != sandbox.Bot && actor != staleBot
}

// repeatsAWaivedFinding excuses an open repeat of a false positive or an accepted risk: it needs a decision of its own.
func (w *world) repeatsAWaivedFinding(t trackedTicket) bool {
	waived := false
	for _, s := range t.current() {
		status := model.Status(w.platform.Finding(s.finding).Status)
		if waived && s.how == marker.Join && status == model.Open {
			return true
		}
		waived = waived || status.Waived()
	}
	return false
}

// closedWithoutAClaim excuses a closed ticket whose close did not speak for its unsettled
// findings: the stale bot closed it, they came onto it later, or a tester overtook the claim. A regression must reopen it.
func (w *world) closedWithoutAClaim(t trackedTicket) bool {
	if t.Closed == "" || !w.hasFinding(t, model.Status.Unsettled) {
		return false
	}
	closing := t.lastStateChange()
	// A dismissal is no claim either. It waits for a decision only until a claim on another ticket puts the findings in retest.
	overtaken := dismissedByAPerson(t) && !w.hasFinding(t, func(s model.Status) bool { return s == model.Open })
	if closing.Actor == staleBot || overtaken {
		return true
	}
	allFixed := true
	for i, s := range t.current() {
		status := model.Status(w.platform.Finding(s.finding).Status)
		regression := i > 0 && allFixed && s.how == marker.Join && status == model.Open
		if regression || status.Unsettled() && !s.since.After(closing.At) && !w.claimCrossedATester(s.finding) {
			return false
		}
		allFixed = allFixed && status == model.Remediated
	}
	return true
}

// claimCrossedATester reports whether a finding is IN_RETEST by a write of ours that landed just after
// a tester's change. The platform offers no conditional write, and the tester's change voids the claim.
func (w *world) claimCrossedATester(finding string) bool {
	history := w.platform.Finding(finding).History
	if len(history) < 2 {
		return false
	}
	theirs, ours := history[len(history)-2], history[len(history)-1]
	return markerIn(ours.Reason).Why == marker.Claimed && theirs.Actor == "tester" && ours.At.Sub(theirs.At) < time.Second
}

// decisionReopenedByEngineer excuses a ticket that someone who is no approver
// reopened, against a false positive or an accepted risk.
func (w *world) decisionReopenedByEngineer(t trackedTicket) bool {
	return t.lastStateChange().Actor == sandbox.Engineer && w.hasFinding(t, model.Status.Waived)
}

// atRetestLimit excuses a ticket that has caused three retests or reversals, and
// on which someone who is no approver has asked for another.
func (w *world) atRetestLimit(t trackedTicket) bool {
	causes := map[string]bool{}
	for _, s := range t.stays {
		for _, item := range w.platform.Finding(s.finding).History {
			m := markerIn(item.Reason)
			if (m.Why == marker.Claimed || m.Why == marker.Reversed) && t.mentionedIn(item.Reason) {
				causes[m.Cause()] = true
			}
		}
	}
	// A claim on a finding that is IN_RETEST already shows only in the session that it buys.
	for _, session := range w.retestsOf(t) {
		for _, order := range markerIn(session.Scope).Refs {
			if t.everCarried(order.Finding) {
				causes[order.Claim] = true
			}
		}
	}
	labelled := slices.ContainsFunc(t.Changes, func(c sandbox.Change) bool {
		return c.Actor == sandbox.Engineer && c.Field == "label+" && c.Value == "retest"
	})
	return len(causes) >= 3 && (t.lastStateChange().Actor == sandbox.Engineer || labelled)
}

// mentionedIn reports whether a text has the ticket's URL, from before or after a move.
func (t trackedTicket) mentionedIn(text string) bool {
	return slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		_, number, _ := strings.Cut(t.Key, "#")
		return word == t.URL || strings.HasSuffix(word, "/_workitems/edit/"+number) || strings.HasSuffix(strings.Replace(word, "/-/", "/", 1), "/"+strings.Replace(t.id.key, "#", "/issues/", 1))
	})
}
