package plan

// This file tells the ticket why its retest has not started.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// reportWait says why a ready order has no running session yet.
func reportWait(p *planner, order *RetestOrder) {
	wait := waitReason(p, order)
	if wait == "" {
		p.waitFor("its retest session")
		return
	}
	p.waitFor("its retest, held by " + string(wait))
	p.comment(waitComment(p, order, wait))
	switch wait {
	case WaitBalance:
		p.needAttention(wait, "the retest waits for balance on the platform", "add balance; the retest is tried again every hour")
	case WaitRefused:
		why := record.Trouble{}
		if order.Session != nil {
			why = order.Session.Retest.Blocked.Trouble
		} else if retry := p.Ticket.PendingRetest.Retry; retry != nil {
			why = retry.Trouble
		}
		p.needAttention(wait, cmp.Or(why.Detail, "the platform refuses the retest session"), cmp.Or(why.Remedy, "run `findingsync check`")+"; the retest is tried again every hour")
	}
}

// WaitInWords replaces the reason code in what a ticket waits for, for readers who do not have the manual.
func WaitInWords(what string) string { return waitWords.Replace(what) }

var waitWords = strings.NewReplacer(
	string(WaitTurn), "another retest on the same host",
	string(WaitBudget), "the daily limit on retests",
	string(WaitWindow), "the hours set for retests",
	string(WaitBalance), "a lack of balance on the platform",
	string(WaitControl), "an API key that may not start it",
	string(WaitRefused), "a refusal from the platform",
	string(WaitTarget), "the list of hosts that may be retested unattended",
	string(WaitPerson), "the rule that a person starts it",
)

// waitReason returns why a ready order has no running session, or nothing if it is about to have one.
func waitReason(p *planner, order *RetestOrder) Reason {
	s := order.Session
	switch {
	case s == nil && p.Ticket.PendingRetest != nil:
		return Reason(p.Ticket.PendingRetest.Wait)
	case s == nil || s.Retest.Starting != nil:
		return ""
	case order.Ask != "" && order.Policy.Targets.Allow(s.Address): // After an approver's /retest, only the window or another retest of the host can hold it up.
	case stillBlocked(order):
		return Reason(s.Retest.Blocked.Reason)
	case order.Policy.Mode != config.RetestRun:
		return WaitPerson
	case !order.Policy.Targets.Allow(s.Address):
		return WaitTarget
	case !s.Retest.Run || order.LeftToPerson:
		return WaitPerson
	}
	switch {
	case !mayStart(order, p.Now):
		return WaitWindow
	case order.Behind != "":
		return WaitTurn
	}
	return ""
}

// waitComment returns the comment about a wait. If the ticket has had one, for the session or for any of the findings
// to be tested, this gets the same cause and is not posted again. The finding that stands for an order can change while it waits.
func waitComment(p *planner, order *RetestOrder, wait Reason) Action {
	mark, refs := marker.Marker{Causes: []string{waitCause(order.RetestRef, wait)}}, order.Refs()
	if s := order.Session; s != nil {
		mark.At, mark.Causes, refs = s.Created, slices.Insert(mark.Causes, 0, sessionWaitCause(s, wait)), s.Retest.Refs
		if wait == WaitPerson && order.Policy.Mode == config.RetestRun {
			mark.Causes = append(mark.Causes, leftToPersonCause(s))
		}
	}
	if i := slices.IndexFunc(refs, func(ref marker.RetestRef) bool { return p.commented[waitCause(ref, wait)] }); i >= 0 {
		mark.Causes = []string{waitCause(refs[i], wait)}
	}
	return Action{Reason: wait, Marker: mark, Say: []trackers.Block{waitText(order, wait)}}
}

func waitText(order *RetestOrder, wait Reason) trackers.Block {
	switch wait {
	case WaitBudget:
		return compose.Say("**The retest is waiting** because the daily limit of retest sessions (`max_per_day`) is spent. It goes ahead by itself.")
	case WaitWindow:
		return compose.Say("**The retest is waiting** for the allowed hours (%s). It goes ahead by itself.", order.Policy.Window.String())
	case WaitTurn:
		return compose.Say("**The retest is waiting** for its turn, because another retest is running against the same host. It starts by itself when that one ends.")
	case WaitBalance:
		return compose.Say("**The retest is waiting** because the pentest platform's account has no balance. It goes ahead once there is.")
	case WaitRefused:
		return compose.Say("**The retest is waiting** because the pentest platform refuses it. It is tried again every hour; the security team can see why.")
	}
	why := "retests here are started by a person"
	switch wait {
	case WaitControl:
		why = "this integration has no lifecycle control over sessions"
	case WaitTarget:
		why = "its address is not among the targets that may be tested unattended"
	}
	return compose.Say("**The retest is waiting** to be started on the pentest platform, because %s. Its session is %s.", why, order.Session.ID)
}
