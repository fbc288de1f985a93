package sync

// This file is what an operator does in the simulation: link, unlink, refile,
// reload and plan. Requests fail and the process dies during these as in a cycle.

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// operatorRequest is an operator's wish that a finding be on a ticket, or off it.
// The command may have failed, or have been carried out only in part.
type operatorRequest struct {
	ticket  ticketID
	finding string
	at      time.Time
	// everywhere is set on an unlink that named no ticket.
	everywhere bool
}

// operate has an operator do something.
func (w *world) operate() {
	pick(w, w.linkNewFinding, w.relink, w.unlinkAny, w.refileAny, w.changeRoute, w.changeHold, w.reload, w.planCycle)()
	time.Sleep(5 * time.Millisecond)
}

// anyFinding picks a finding, mostly one that is unsettled and on a ticket: commands refuse many of the others.
func (w *world) anyFinding() string {
	all := w.platform.Findings()
	inWork := slices.DeleteFunc(slices.Clone(all), func(f platformsim.Finding) bool {
		return !model.Status(f.Status).Unsettled() || len(w.ticketsOf(f.ID)) == 0
	})
	if len(inWork) > 0 && w.chance(0.8) {
		return pick(w, inWork...).ID
	}
	return pick(w, all...).ID
}

// linkNewFinding links the newest finding, which usually has no ticket yet.
func (w *world) linkNewFinding() {
	w.report()
	time.Sleep(5 * time.Second) // until the platform lists it
	findings := w.platform.Findings()
	w.link(findings[len(findings)-1].ID)
}

// relink takes a finding off its tickets, and puts it on another before a cycle can file it again.
func (w *world) relink() {
	finding := w.anyFinding()
	w.unlink(finding, "")
	w.link(finding)
}

// link puts a finding on a ticket that findingsync tracks, or on one that an engineer files for it.
func (w *world) link(finding string) {
	r := pick(w, w.remotes...)
	var key string
	if tickets := slices.DeleteFunc(r.tracked(), trackedTicket.away); len(tickets) > 0 && w.chance(0.4) {
		key = pick(w, tickets...).Key
	} else {
		key = r.File(sandbox.Engineer, r.into, w.token("Mine"), "Filed by hand.")
	}
	id := ticketID{r.name, key}
	w.linked = append(w.linked, operatorRequest{ticket: id, finding: finding, at: time.Now()})
	w.tell("an operator links %.8s to %s", finding, key)
	change, ok := w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
		return w.engine.Link(ctx, []linkfile.Row{{Finding: finding, Ticket: key}}, dry)
	})
	shown := slices.ContainsFunc(r.tracked(), func(t trackedTicket) bool { return t.id == id && t.carries(finding) })
	if ok && change.Note == "" && !shown {
		w.t.Errorf("link reported success, and %s does not show finding %.8s", key, finding)
	}
}

// unlinkAny takes a finding off all of its tickets, or off one.
func (w *world) unlinkAny() {
	finding, key := w.anyFinding(), ""
	if tickets := w.ticketsOf(finding); len(tickets) > 0 && w.chance(0.5) {
		key = pick(w, tickets...).Key
	}
	w.unlink(finding, key)
}

func (w *world) unlink(finding, key string) {
	for _, ticket := range w.ticketsThatMayCarry(finding) {
		if key == "" || key == ticket.Key {
			w.released = append(w.released, operatorRequest{ticket: ticket.id, finding: finding, at: time.Now(), everywhere: key == ""})
		}
	}
	w.tell("an operator unlinks %.8s %s", finding, key)
	w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
		return w.engine.Unlink(ctx, finding, key, dry)
	})
}

// unlinkDeletedTrial follows the remedy that status gives if a new ticket was hidden from findingsync, and deleted
// before it could be read. No tracker tells that from one which is still hidden, so filing waits for an operator.
func (w *world) unlinkDeletedTrial() {
	for _, t := range w.tracked() {
		if !t.deleted || !t.hiddenAt(t.Created) {
			continue
		}
		if finding := t.stays[0].finding; slices.ContainsFunc(w.status().Attention, func(a report.Attention) bool {
			return !t.named(a.Subject) && strings.Contains(a.Remedy, "findingsync unlink "+finding)
		}) {
			w.unlink(finding, t.Key)
		}
	}
}

func (w *world) refileAny() {
	finding := w.anyFinding()
	for _, ticket := range w.ticketsThatMayCarry(finding) {
		if ticket.deleted || ticket.remote.shutOut || ticket.Place != ticket.remote.into {
			w.released = append(w.released, operatorRequest{ticket: ticket.id, finding: finding, at: time.Now()})
		}
	}
	w.tell("an operator refiles %.8s", finding)
	w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
		return w.engine.Refile(ctx, finding, "", dry)
	})
}

// changeRoute leads one tracker's route to its other project or repository. Often a refile follows.
func (w *world) changeRoute() {
	r := pick(w, w.remotes...)
	r.former, r.into = r.into, r.second
	if r.former == r.second {
		r.into = r.place
	}
	w.tell("the route to %s is changed to %s", r.former, r.into)
	w.reload()
	if w.chance(0.7) {
		w.refileAny()
	}
}

// changeHold puts all routes on hold, or takes the hold off.
func (w *world) changeHold() {
	w.onHold = !w.onHold
	w.tell("hold is set to %v", w.onHold)
	w.reload()
}

// routing is what the routes say from a time on.
type routing struct {
	since  time.Time
	onHold bool
	// into has each tracker's destination.
	into map[string]string
}

func (w *world) reload() {
	w.tell("an operator reloads the config")
	routes := routing{since: time.Now(), onHold: w.onHold, into: map[string]string{}}
	for _, r := range w.remotes {
		routes.into[r.name] = r.into
	}
	w.reloads = append(w.reloads, routes)
	w.inProcess(func(context.Context) { w.must(w.engine.Reload(w.config())) })
}

func (w *world) planCycle() {
	w.tell("an operator runs plan")
	w.dryRun(func(ctx context.Context) error {
		_, err := w.engine.Plan(ctx)
		return err
	})
}

// commandTimeout is the operator's --timeout.
const commandTimeout = 5 * time.Minute

// command runs link, unlink or refile for one finding, at times after a dry run.
// It reports whether the operator was told of a success.
func (w *world) command(run func(ctx context.Context, dry bool) (report.Changes, error)) (change report.Change, ok bool) {
	if w.chance(0.4) {
		w.tell("  as a dry run first")
		w.dryRun(func(ctx context.Context) error {
			_, err := run(ctx, true)
			return err
		})
	}
	w.inProcess(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		result, err := run(ctx, false)
		if w.dead {
			return
		}
		if err != nil {
			w.tell("  the command fails: %v", err)
			return
		}
		change = result.Changes[0]
		ok = change.Error == ""
		w.tell("  the command says: from %q to %q %s%s", change.From, change.To, change.Note, change.Error)
	})
	return change, ok
}

// dryRun runs a plan or a dry run, and holds that it sends no write and leaves the state file as it is.
func (w *world) dryRun(run func(context.Context) error) {
	w.inProcess(func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		defer cancel()
		sentBefore, stateBefore := w.writesSent.Load(), w.stateBytes()
		if err := run(ctx); err != nil {
			w.tell("  the dry run fails: %v", err)
		}
		if sent := w.writesSent.Load() - sentBefore; sent > 0 {
			w.t.Errorf("a dry run sent %d writes", sent)
		}
		if !bytes.Equal(stateBefore, w.stateBytes()) {
			w.t.Error("a dry run changed the state file")
		}
	})
}
