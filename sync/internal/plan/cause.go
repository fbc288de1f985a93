package plan

// Each write that must happen only once has a cause: a short key, which goes into the write's marker.
// A write is not planned again once a marker names its cause. Markers stay in users' tickets for good,
// so no key here may ever change. A transition that answers a ticket event has that event's key as its
// cause, and a comment about a history item has the item's key.

import (
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// replyCause names the one reply to a command.
func replyCause(entryKey string) string { return marker.Key("reply", entryKey) }

// confirmedCause is added to the reply when a command repeated the decision that was already in force.
func confirmedCause(entryKey string) string { return marker.Key("confirmed", entryKey) }

// groupCause is added to the reply when the command's author was an approver through a group.
func groupCause(entryKey string) string { return marker.Key("group", entryKey) }

// lapseCause names the comment that says a request was edited or deleted.
func lapseCause(requestKey string) string { return marker.Key("lapse", requestKey) }

// needsDecisionCause names the comment that says a ticket event needs an approver.
func needsDecisionCause(entryKey string) string { return marker.Key("decision", entryKey) }

// mergedAwayCause names the comment that answers the reopening of a ticket which was merged into another.
func mergedAwayCause(entryKey string) string { return marker.Key("merged-away", entryKey) }

// refusedCause names the comment that says the platform refused the transition with this cause.
func refusedCause(cause string) string { return marker.Key("refused", cause) }

// goneCause names the comment that says a finding was deleted.
func goneCause(finding string) string { return marker.Key("gone", finding) }

// stuckCause names the comment that asks people to change the ticket's state by hand.
func stuckCause(state trackers.State, findingsChanged time.Time) string {
	return marker.Key("stuck", string(state), formatTime(findingsChanged))
}

// editCause names a comment about an edited finding, by how many the ticket has had before.
func editCause(earlier int) string { return marker.Key("edit", strconv.Itoa(earlier)) }

// joinCause names the comment that puts a finding on a ticket. It can be taken off and put on again.
func joinCause(finding string, timesLeft int) string {
	return marker.Key("member", finding, strconv.Itoa(timesLeft))
}

// leaveCause names the comment that takes a finding off a ticket.
func leaveCause(finding string, timesLeft int) string {
	return marker.Key("leave", finding, strconv.Itoa(timesLeft))
}

// seenCause names the comment that says a bug has been seen at least so many times.
func seenCause(times int) string { return marker.Key("times", strconv.Itoa(times)) }

// seenAgainCause names the comment that records a count which an earlier one has had for other findings.
func seenAgainCause(times int, last time.Time) string {
	return marker.Key("times", strconv.Itoa(times), strconv.FormatInt(last.UnixMicro(), 10))
}

// notDuplicateCause is added to the reply to /not-duplicate.
var notDuplicateCause = marker.Key("not-duplicate")

// calledOffCause names the transition that undoes a claim's, because the finding changes tickets.
func calledOffCause(itemKey string) string { return marker.Key("call-off", itemKey) }

// waitCause names the comment that says why a retest waits.
func waitCause(ref marker.RetestRef, wait Reason) string {
	return marker.Key("wait", ref.Item, ref.Claim, string(wait))
}

// sessionWaitCause names the comment that says why a retest waits, once that has its session.
func sessionWaitCause(s *record.Session, wait Reason) string {
	return marker.Key("wait", s.ID, string(wait))
}

// leftToPersonCause is added to that comment if the session is a person's to start in spite of the mode.
// The session itself may not show that to a new state file: see StartInDoubt.
func leftToPersonCause(s *record.Session) string { return marker.Key("person", s.ID) }

// turnAskedCause is added to the reply to a /retest that is to start a session when its turn comes.
func turnAskedCause(entryKey string) string { return marker.Key("turn", entryKey) }

// deployWaitCause names the comment that says a claim waits for its deployment.
func deployWaitCause(claim string) string { return marker.Key("deploy-wait", claim) }

// releasedCause names the comment that says a claim has stopped waiting for its deployment.
func releasedCause(claim string) string { return marker.Key("released", claim) }

// deployedCause is added to the reply to a /deployed that has released a claim.
func deployedCause(entryKey string) string { return marker.Key("deployed", entryKey) }

// retestEndedCause names the comment that says a retest ended without a verdict.
func retestEndedCause(s *record.Session) string { return marker.Key("ended", s.ID, string(s.Status)) }

// reportedAgainCause names the transition to OPEN of a finding that its retest reported again.
func reportedAgainCause(session, finding string) string { return marker.Key("copy", session, finding) }

// followCause names the transition that passes the retested finding's verdict on to another finding.
func followCause(lead, verdictKey string) string { return marker.Key("follow", lead, verdictKey) }

// inheritCause names the transition that gives a repeat the decision on the finding before it.
func inheritCause(finding string) string { return marker.Key("inherit", finding) }

// expiryCause names the transition to OPEN at the end of the accepted risk in a history item.
func expiryCause(itemKey string) string { return marker.Key("expire", itemKey) }

// unrecordedKey stands in for the key of a history item that the platform never wrote.
func unrecordedKey(finding, previousKey string) string {
	return marker.Key("seen", finding, previousKey)
}

// budgetKey names a route's own retest budget in a session's marker.
func budgetKey(route string) string { return marker.Key("budget", route) }

// AnsweredBy reports whether the causes in our markers include the reply to
// the comment whose key in the ticket's log is entryKey.
func AnsweredBy(entryKey string, causes []string) bool {
	return slices.Contains(causes, replyCause(entryKey))
}
