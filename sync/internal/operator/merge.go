package operator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// byOperator is how tickets and the audit trail name whoever runs a command.
const byOperator = "an operator"

// Merge starts to merge one bug into another. The comments and the close follow when plans are next applied.
func Merge(c *cycle.Cycle, pair linkfile.Pair) report.Change {
	change := report.Change{Finding: pair.From}
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		if from, into, err := ticketsToMerge(c, tx, pair); err == nil {
			seqs = []uint64{from.Seq, setup.Survivor(tx, into).Seq}
		}
	})
	for _, seq := range seqs { // Polling may not have noticed a deletion yet.
		var run *cycle.TrackerRun
		c.View(func(tx *ledger.Tx) { run = c.RunFor(tx, ledger.Tickets.At(tx, seq)) })
		if run != nil && !run.WasRead(seq) {
			observe.ReadTickets(run, seq)
		}
	}
	err := cycle.ErrHalted
	c.Update(func(tx *ledger.Tx) { err = merge(c, tx, pair, &change) })
	if err != nil && pair.Line > 0 {
		change.Error = fmt.Sprintf("line %d: %v", pair.Line, err)
	} else if err != nil {
		change.Error = err.Error()
	}
	return change
}

func merge(c *cycle.Cycle, tx *ledger.Tx, pair linkfile.Pair, change *report.Change) error {
	from, named, err := ticketsToMerge(c, tx, pair)
	if err != nil {
		return err
	}
	switch now := setup.Survivor(tx, from); {
	case now.Seq == from.Seq:
	case now.Seq == setup.Survivor(tx, named).Seq && from.Seq != named.Seq:
		change.Note = from.Key + " is merged into " + now.Key + " already"
		return nil
	default:
		return fmt.Errorf("%s has been merged into %s; name that ticket instead", from.Key, now.Key)
	}
	if len(from.Members) == 0 {
		return fmt.Errorf("%s is not a ticket on which findingsync tracks a finding", from.Key)
	}
	m := setup.Merging(c.Setup, tx, from, pair.Into, named)
	if why := m.WhyNot(true); why != "" {
		return errors.New(why)
	}
	if plan.Regrouping(from) {
		return fmt.Errorf("findings are still coming onto %s or leaving it; see `findingsync explain %s`", from.Key, from.Key)
	}
	change.Finding = from.Members[0].Finding
	for _, merged := range apply.Merge(c, tx, from, m.Into.Ticket, byOperator) {
		change.From, change.To = append(change.From, merged.From.Key), append(change.To, merged.Into.Key)
	}
	return nil
}

// ticketsToMerge returns the two tickets that a pair names. Of findings' several tickets, it takes two in one place.
func ticketsToMerge(c *cycle.Cycle, tx *ledger.Tx, pair linkfile.Pair) (from, into *record.Ticket, err error) {
	froms, err := ticketsNamed(c, tx, pair.From)
	if err != nil {
		return nil, nil, err
	}
	intos, err := ticketsNamed(c, tx, pair.Into)
	if err != nil {
		return nil, nil, err
	}
	for _, from := range froms {
		if i := slices.IndexFunc(intos, func(into *record.Ticket) bool { return into.Home().SamePlace(from.Home()) }); i >= 0 {
			return from, intos[i], nil
		}
	}
	if len(froms)+len(intos) > 2 {
		return nil, nil, fmt.Errorf("%s and %s have several tickets, and none in the same place; name the two tickets", pair.From, pair.Into)
	}
	return froms[0], intos[0], nil
}

// ticketsNamed returns the ticket with a key or URL, or the tickets of a finding.
func ticketsNamed(c *cycle.Cycle, tx *ledger.Tx, name string) ([]*record.Ticket, error) {
	switch tickets := c.FindTickets(tx, name); {
	case len(tickets) == 1:
		return tickets, nil
	case len(tickets) > 1:
		return nil, fmt.Errorf("several trackers have a ticket %s; give its URL", name)
	}
	f, err := setup.FindFinding(tx, name)
	switch {
	case err != nil && c.MayBeTicket(name):
		return nil, fmt.Errorf("%s is not a ticket on which findingsync tracks a finding; `findingsync link` puts one on it", name)
	case err != nil && isTicketNumber(name):
		return nil, fmt.Errorf("%s does not say which repository or project; give the whole key, as `findingsync list` shows it", name)
	case err != nil:
		return nil, cmp.Or(c.ForeignURL(name), err)
	case len(f.Links) == 0:
		return nil, fmt.Errorf("finding %s has no ticket; `findingsync link` puts it on one", f.ID)
	}
	return tx.TicketsOf(f), nil
}

// isTicketNumber reports whether a name is like "#7" or "7", which only a comment on a ticket can resolve.
func isTicketNumber(name string) bool {
	_, err := strconv.ParseUint(strings.TrimPrefix(name, "#"), 10, 16)
	return err == nil || strings.HasPrefix(name, "#")
}

// Split starts to give a finding a ticket of its own. The comment and the new ticket follow when plans are next applied.
func Split(c *cycle.Cycle, finding string) report.Change {
	change := report.Change{Finding: finding}
	err := cycle.ErrHalted
	c.Update(func(tx *ledger.Tx) { err = split(c, tx, &change) })
	if err != nil {
		change.Error = err.Error()
	}
	return change
}

// NameOwnTickets adds to a split's result the tickets that the finding now has to itself, if they have been filed.
func NameOwnTickets(c *cycle.Cycle, change *report.Change) {
	c.View(func(tx *ledger.Tx) {
		for _, t := range tx.TicketsOf(tx.Finding(change.Finding)) {
			if first := tx.Finding(t.Members[0].Finding); first.Split == change.Finding && !slices.Contains(change.From, t.Key) {
				change.To = append(change.To, t.Key)
				change.Note = "it now has " + strings.Join(change.To, ", ")
			}
		}
	})
}

func split(c *cycle.Cycle, tx *ledger.Tx, change *report.Change) error {
	f, err := setup.FindFinding(tx, change.Finding)
	if err != nil && len(c.FindTickets(tx, change.Finding)) > 0 {
		return fmt.Errorf("that is a ticket; name one of its findings, which `findingsync explain %s` lists", change.Finding)
	} else if err != nil {
		return err
	}
	change.Finding = f.ID
	for _, t := range apply.Split(c, tx, f, byOperator) {
		change.From = append(change.From, t.Key)
	}
	switch {
	case len(f.Links) == 0:
		return errors.New("the finding has no ticket to be split off")
	case len(change.From) == 0:
		return errors.New(plan.WhyNoSplit(tx.TicketsOf(f)[0], f.ID))
	case f.Status.Unsettled():
		change.Note = "it gets a ticket of its own"
	default:
		change.Note = "it is settled, so it gets a ticket only if it is opened again"
	}
	return nil
}
