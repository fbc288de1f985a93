package plan

// This file keeps a duplicate in use until a claim that was accepted on it needs it no more.

import "slices"

// finishClaimFirst plans a duplicate as an ordinary ticket, and reports whether to use that plan. That is so while a
// retest is still to be bought, started or called off: the older ticket does not have the claim, and would wait for ever.
func finishClaimFirst(c Case) (out Outcome, holds bool) {
	if len(c.OlderTickets) == 0 {
		return Outcome{}, false
	}
	c.OlderTickets = nil
	out = Ticket(c)
	if slices.ContainsFunc(out.Transitions, func(a Action) bool { return a.Reason == ClaimWithdrawn }) {
		return out, true
	}
	order := out.Order
	if order == nil || !order.Ready {
		return out, false
	}
	wait := waitReason(&planner{Case: c}, order)
	leftToAPerson := wait == WaitPerson || wait == WaitTarget || wait == WaitControl
	return out, !leftToAPerson
}
