package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

const auditTable = "audit"

// Audit appends a line to the audit trail. A line without a time gets the present.
func (tx *Tx) Audit(line record.Audit) {
	if line.At.IsZero() {
		line.At = time.Now()
	}
	line.At = line.At.UTC().Truncate(time.Millisecond)
	seq, err := tx.tx.Next(auditTable)
	tx.fail(err)
	tx.save(auditTable, seqKey(seq), line)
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
