package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	auditTable = "audit"
	// blockLines is how many consecutive lines form a block. The time index lists
	// blocks, not lines, which keeps it to a small part of the trail's size.
	blockLines = 64
)

// dayKey is the key of a time's day in trailByDay.
func dayKey(t time.Time) string { return timeKey(t.Truncate(24 * time.Hour)) }

// Audit appends a line to the audit trail. A line without a time gets the present, and one about
// a finding or a retest gets the tickets that it does not name yet.
func (tx *Tx) Audit(line record.Audit) {
	tx.nameTickets(&line)
	if line.At.IsZero() {
		line.At = time.Now()
	}
	line.At = line.At.UTC().Truncate(time.Millisecond)
	seq, err := tx.tx.Next(auditTable)
	tx.fail(err)
	tx.save(auditTable, seqKey(seq), line)
	tx.addEntry(entry{trailByDay, dayKey(line.At)}, seq/blockLines)
}

// nameTickets keeps an event on one line, however many tickets it concerns, so that counting lines counts events.
func (tx *Tx) nameTickets(line *record.Audit) {
	if line.Ticket != "" && !line.Event.OnPlatform() {
		return
	}
	tickets := tx.ticketsAbout(line)
	if line.Ticket != "" && len(tickets) == 1 {
		return // Decoding a ticket with a thousand repeats, for each of them, would be slow.
	}
	for _, t := range Tickets.All(tx, tickets) {
		if line.Ticket == "" {
			line.Ticket = t.Key
		} else if t.Key != line.Ticket {
			line.OtherTickets = append(line.OtherTickets, t.Key)
		}
	}
}

// ticketsAbout returns the tickets of a line's finding or, if it has none, those of all the findings in its retest. The oldest is first.
func (tx *Tx) ticketsAbout(line *record.Audit) (tickets []uint64) {
	add := func(finding string) {
		for _, link := range tx.Finding(finding).Links {
			tickets = append(tickets, link.Ticket)
		}
	}
	if line.Finding != "" {
		add(line.Finding)
	} else if s := Sessions.Get(tx, line.Session); s != nil && s.Retest != nil {
		for _, ref := range s.Retest.Refs {
			add(ref.Finding)
		}
	}
	slices.Sort(tickets)
	return slices.Compact(tickets)
}

// Trail visits the audit trail after a sequence number, in the order written,
// until visit returns false. With mentions, only lines that contain one of them are visited.
func (tx *Tx) Trail(after uint64, mentions []string, visit func(seq uint64, line record.Audit) bool) {
	tx.tx.Scan(auditTable, nil, seqKey(after+1), func(key, data []byte) bool {
		mentioned := func(text string) bool { return bytes.Contains(expandNames(data), []byte(text)) }
		if len(mentions) > 0 && !slices.ContainsFunc(mentions, mentioned) {
			return true
		}
		var line record.Audit
		tx.decode(auditTable, data, &line)
		return visit(binary.BigEndian.Uint64(key), line)
	})
}

// TrailBetween visits the lines dated at or after from and earlier than before, in
// the order written, and stops at visit's first error. A zero before is no end.
// No transaction is open during a visit, so a slow reader cannot hold up a cycle.
func TrailBetween(store *state.Store, from, before time.Time, visit func(record.Audit) error) error {
	var blocks []uint64
	if err := View(store, func(tx *Tx) { blocks = tx.blocksBetween(from, before) }); err != nil {
		return err
	}
	for _, block := range blocks {
		var lines []record.Audit
		if err := View(store, func(tx *Tx) { lines = tx.block(block) }); err != nil {
			return err
		}
		for _, line := range lines {
			if line.At.Before(from) || !before.IsZero() && !line.At.Before(before) {
				continue
			}
			if err := visit(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// blocksBetween returns, in order, the blocks that may have lines in a range of time.
// Lines are not written in the order of their times, since some carry a remote's.
func (tx *Tx) blocksBetween(from, before time.Time) (blocks []uint64) {
	if !tx.indexesCurrent() {
		for block := range tx.lastBlock() + 1 {
			blocks = append(blocks, block)
		}
		return blocks
	}
	var end string
	if !before.IsZero() {
		end = dayKey(before) + "\xff" // after every block of that day
	}
	blocks = trailByDay.scan(tx, "", dayKey(from), end, NoLimit)
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

func (tx *Tx) lastBlock() uint64 { return tx.tx.Sequence(auditTable) / blockLines }

// block returns the lines of a block.
func (tx *Tx) block(block uint64) (lines []record.Audit) {
	tx.tx.Scan(auditTable, nil, seqKey(block*blockLines), func(key, data []byte) bool {
		if binary.BigEndian.Uint64(key)/blockLines != block {
			return false
		}
		var line record.Audit
		tx.decode(auditTable, data, &line)
		lines = append(lines, line)
		return true
	})
	return lines
}

// blockKeys returns the entries that a block has in the time index.
func (tx *Tx) blockKeys(block uint64) (keys indexKeys) {
	for _, line := range tx.block(block) {
		keys.listOnce(trailByDay, dayKey(line.At))
	}
	return keys
}
