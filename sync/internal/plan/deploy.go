package plan

// This file holds a claim back until its fix is deployed. What ends that wait is the claim's release.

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

// ReleasedClaim is a claim's key with its release.
type ReleasedClaim struct {
	Claim string
	record.Release
}

// Reason returns the code for the release.
func (r ReleasedClaim) Reason() Reason {
	if r.TimedOut {
		return DeployTimeout
	}
	return Deployed
}

func needsDeployment(order *RetestOrder) bool {
	return order.Policy.After == config.AfterDeploy && !order.Urgent
}

// recallRelease times an order by its claim's release, if that is stored or named in a comment of ours.
func recallRelease(p *planner, claim entry, order *RetestOrder) {
	if !needsDeployment(order) {
		return
	}
	if claim.Release != nil {
		goAhead(p, claim, order, *claim.Release)
	} else if i := commentWith(p, releasedCause(claim.Key)); i >= 0 {
		goAhead(p, claim, order, record.Release{At: p.log[i].mark.Released, TimedOut: p.log[i].mark.Why == marker.TimedOut})
	}
}

// commentWith returns the position in the log of our comment with a cause, or -1.
func commentWith(p *planner, cause string) int {
	return slices.IndexFunc(p.log, func(e entry) bool { return slices.Contains(e.mark.Causes, cause) })
}

// goAhead has an order's delay count from its deployment. After a timeout there is no deployment to wait out.
func goAhead(p *planner, claim entry, order *RetestOrder, r record.Release) {
	order.released, order.Claimed = true, r.At
	if r.TimedOut {
		order.Due = record.Latest(order.Due, r.At)
	} else {
		order.Due = r.At.Add(order.Policy.Delay)
	}
	p.release = cmp.Or(p.release, &ReleasedClaim{claim.Key, r})
}

// waitsForDeployment reports whether a claim that has not been accepted yet is held back. If its release has just come, it goes ahead.
func waitsForDeployment(p *planner, claim entry, order *RetestOrder) bool {
	if !needsDeployment(order) || order.released {
		return false
	}
	if p.out.Order != nil { // An earlier claim has gone ahead, and its retest will answer this one too.
		return true
	}
	wait := record.DeployWait{Claim: claim.Key, Host: config.ASCIIHost(order.Origin.Address), Since: claim.localTime()}
	wait.Until = wait.Since.Add(order.Policy.DeployTimeout)
	r, isNew := findRelease(p, claim, wait)
	switch pending := p.Ticket.PendingRetest; {
	case r != nil:
		goAhead(p, claim, order, *r)
		if isNew {
			p.out.Released = &ReleasedClaim{claim.Key, *r}
		}
		return false
	case pending != nil && pending.Claim == claim.Key && pending.Wait != "":
		return false // Its retest was due before the route was switched to deploy.
	}
	p.out.DeployWait = cmp.Or(p.out.DeployWait, &wait)
	return true
}

// findRelease returns what ends a claim's wait, or nil: the first report or /deployed since the claim, or else
// the timeout. isNew is false if we acted on it before the state file was lost.
func findRelease(p *planner, claim entry, wait record.DeployWait) (r *record.Release, isNew bool) {
	consider := func(other record.Release, otherIsNew bool) {
		if r == nil || other.At.Before(r.At) {
			r, isNew = &other, otherIsNew
		}
	}
	if d := FirstDeploymentAfter(p.Deployments[wait.Host], wait.Since); d != nil && !d.At.After(p.Now) {
		consider(record.Release{At: d.At, Host: wait.Host, Number: d.Number, Version: d.Version, By: d.By}, true)
	}
	if e := deployedCommandAfter(p, claim); e != nil {
		consider(record.Release{At: record.Earliest(e.At, e.Seen), Command: e.Key, By: e.Login}, true)
	}
	if e := labelTakenOff(p, claim); e != nil {
		consider(record.Release{At: record.Earliest(e.At, e.Seen)}, false)
	}
	if r == nil && !p.Now.Before(wait.Until) {
		consider(record.Release{At: wait.Until, TimedOut: true}, true)
	}
	return r, isNew
}

// deployedCommandAfter returns the first /deployed since a claim that counts, or nil. For one that has its reply, the reply says whether it counted.
func deployedCommandAfter(p *planner, claim entry) *entry {
	for _, e := range p.log[claim.index+1:] {
		if e.Kind != trackers.Commented || !e.byPerson() {
			continue
		}
		c, _ := ParseCommand(e.Text)
		if p.commented[deployedCause(e.Key)] || c.Verb == VerbDeployed && !p.commented[replyCause(e.Key)] && isValid(p, e, c) {
			return &e
		}
	}
	return nil
}

// EndsDeployWait reports whether an event of our own takes the label awaiting-deploy off. The log keeps those for labelTakenOff.
func EndsDeployWait(event trackers.Event) bool {
	return event.Kind == trackers.Unlabeled && strings.EqualFold(event.Text, LabelDeploy)
}

// labelTakenOff returns the event with which we ended a claim's wait, if the state file that knew why has been lost, or nil.
// Most releases get no comment, so the label is their only trace on the ticket.
func labelTakenOff(p *planner, claim entry) *entry {
	said := commentWith(p, deployWaitCause(claim.Key))
	if said < 0 || p.Ticket.DeployWait != nil || slices.Contains(p.Ticket.OurLabels, LabelDeploy) {
		return nil
	}
	// The label also comes off for the length of each retest that another claim has bought, such as one on another ticket.
	pauses := 0
	for _, s := range p.retests {
		if s.Created.After(claim.At) || s.Retest.Ended.After(claim.At) {
			pauses++
		}
	}
	removals := slices.DeleteFunc(slices.Clone(p.log[said:]), func(e entry) bool { return !e.Own || e.Kind != trackers.Unlabeled })
	if len(removals) <= pauses {
		return nil
	}
	return &removals[pauses]
}

// deployedCommand handles /deployed. The claims that it releases come before it in the log, and have been answered.
func deployedCommand(p *planner, e entry, c Command) {
	switch {
	case p.release != nil && p.release.Command == e.Key:
		p.comment(Action{
			Reason: CommandReply, Marker: marker.Marker{Causes: []string{replyCause(e.Key), deployedCause(e.Key)}},
			Say: []trackers.Block{compose.Say("**Done:** the fix counts as deployed, as %s says. %s", e.actorName(), whenRetested(p))},
		})
	case p.out.Order != nil || p.retest.live():
		decline(p, e, c, "the retest is not waiting for a deployment")
	default:
		decline(p, e, c, "no earlier close of this ticket waits for a deployment; write it after closing the ticket, in a comment of its own")
	}
}

func whenRetested(p *planner) string {
	if order := p.out.Order; order != nil && !order.Ready {
		return "The retest goes ahead at " + formatTime(order.Due) + "."
	}
	return "The retest goes ahead."
}

// reportDeployment tells the ticket that its claim waits for a deployment, or why it no longer does.
func reportDeployment(p *planner) {
	if wait := p.out.DeployWait; wait != nil {
		target := shownHost(p, wait.Host)
		p.wakeAt(wait.Until)
		p.waitFor("a deployment of " + target + " or /deployed, until " + formatTime(wait.Until))
		p.note(WaitDeploy, deployWaitCause(wait.Claim),
			compose.Say("**The retest waits for the next deployment** of `%s`, until %s at the latest.", target, formatTime(wait.Until)),
			compose.Say("If the fix is live already, a team member can comment `/deployed`, or an approver `/retest`."))
	} else if p.release != nil {
		announceRelease(p, *p.release)
	}
}

func shownHost(p *planner, host string) string {
	if host == "" || p.MovedAway {
		return "the target"
	}
	return host
}

// announceRelease comments only if there is a timeout or a version to tell of. Otherwise the labels say enough.
func announceRelease(p *planner, r ReleasedClaim) {
	a := Action{Reason: r.Reason(), Marker: marker.Marker{Causes: []string{releasedCause(r.Claim)}, Released: r.At}}
	switch {
	case r.TimedOut:
		a.Marker.Why = marker.TimedOut
		a.Say = append(a.Say, compose.Say("**No deployment was reported** by %s (`deploy_timeout`), so the retest goes ahead anyway.", formatTime(r.At)))
	case r.Version != "" && !p.MovedAway:
		a.Say = append(a.Say, compose.Say("**Deployed:** version `%s` of `%s`. %s", r.Version, r.Host, whenRetested(p)))
	default:
		return
	}
	// If the retest must wait for something else, one comment says both.
	if order := p.out.Order; order != nil && order.Ready && waitReason(p, order) != "" {
		if next := waitComment(p, order, waitReason(p, order)); !p.commented[next.Marker.Cause()] {
			a.Marker.Causes, a.Marker.At, a.Say = append(a.Marker.Causes, next.Marker.Causes...), next.Marker.At, append(a.Say, next.Say...)
		}
	}
	p.comment(a)
}
