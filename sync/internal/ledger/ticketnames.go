package ledger

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file has the index in which tickets are found by what people call them: a key or a URL.

// nameKey hashes a name up to its final number. That keeps entries short, and those of one place's tickets side by side.
func nameKey(name string) string {
	start := strings.TrimRight(name, "0123456789")
	sum := binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(strings.ToLower(start))))
	return string(sum) + name[len(start):] + "\x00"
}

func (k *indexKeys) names(t *record.Ticket) {
	for _, name := range []string{t.Key, t.URL} {
		if name != "" {
			k.listOnce(ticketsByName, nameKey(name))
		}
	}
}

// TicketsNamed returns the tickets, of any tracker, that have a name as their key, in any case, or as their URL.
func TicketsNamed(tx *Tx, name string) []*record.Ticket {
	listed := Tickets.All(tx, ticketsByName.List(tx, nameKey(name), NoLimit))
	return slices.DeleteFunc(listed, func(t *record.Ticket) bool { return !strings.EqualFold(t.Key, name) && t.URL != name })
}
