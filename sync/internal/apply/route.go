package apply

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Routes plans the findings that are due: which tickets they are to get, and whether their accepted risks have expired.
func Routes(c *cycle.Cycle) {
	var expired []uint64
	for chunk := range c.Chunks("routing findings", c.ListUntil(ledger.FindingsDue, time.Now()), cycle.Page) {
		if c.Over() {
			break
		}
		c.Update(func(tx *ledger.Tx) {
			for _, f := range ledger.Findings.All(tx, chunk) {
				if _, out := routeFinding(c, tx, f); len(out.Transitions) > 0 && f.Transitioning == nil {
					expired = append(expired, f.Seq)
				}
			}
		})
	}
	if c.Focus == nil && !c.Over() {
		closeGap(c)
	}
	for _, seq := range expired {
		if c.Platform.Stopped() || !observe.ReadFinding(c, seq) {
			continue
		}
		var out plan.FindingOutcome
		c.Update(func(tx *ledger.Tx) { _, out = routeFinding(c, tx, ledger.Findings.At(tx, seq)) })
		for _, a := range out.Transitions {
			transition(c, a, nil)
		}
	}
}

// routeFinding plans a finding, and stores the result in it.
func routeFinding(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding) (plan.FindingCase, plan.FindingOutcome) {
	copyWaits := plan.JoinsOriginal(f) && joinCopy(c, tx, f)
	if f.Repeat != "" {
		wakeCovering(tx, f)
	}
	// An unanswered create cannot be looked for in a tracker that has left the config.
	f.Wants = slices.DeleteFunc(f.Wants, func(w record.Want) bool { return c.Connection(w.Remote, "") == nil })
	input := c.FindingCase(tx, f)
	for _, matched := range input.MatchedRoutes {
		// This includes a settled finding, which may have a ticket there that a lost state file knew.
		if matched.Err == nil && input.PlaceKeys[matched.Want.Destination()] == "" {
			observe.Register(c, tx, matched.Route, matched.Want.Into)
		}
	}
	out := plan.Finding(input)
	f.Wants, f.Unrouted, f.Due = out.Wants, string(out.Unrouted), out.Wake
	f.Deadline = input.Deadline(c.Config.Defaults)
	f.Attention = plan.KeepSince(out.Attention, f.Attention, cycle.Now())
	if len(out.Transitions) > 0 || copyWaits {
		f.MarkDue()
	}
	ledger.Findings.Put(tx, f)
	return input, out
}
