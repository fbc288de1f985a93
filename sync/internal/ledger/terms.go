package ledger

import (
	"crypto/sha256"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file has the index in which the matcher's candidates are found.

// targetDigits is how much of a finding's Target starts its keys. Readers compare the rest.
const targetDigits = 6

// Terms returns the matcher's terms as a finding's record keeps them.
func Terms(terms []string) (packed []byte) {
	for _, term := range terms {
		sum := sha256.Sum256([]byte(term))
		packed = append(packed, sum[:record.TermSize]...)
	}
	return packed
}

func termKey(target string, term []byte) string {
	return target[:min(len(target), targetDigits)] + string(term)
}

// rankKey sorts against the sequence number.
func rankKey(seq uint64) string { return string(seqKey(^seq)[4:]) }

// terms lists a finding that has started a ticket, or is doing so, or that a person has put on one.
func (k *indexKeys) terms(f *record.Finding) {
	started := slices.ContainsFunc(f.Links, func(l record.Link) bool { return !l.Joined })
	if started || slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil }) {
		for term := range slices.Chunk(f.Terms, record.TermSize) {
			k.listOnce(findingsByTerm, termKey(f.Target, term)+rankKey(f.Seq))
		}
	}
}

// WithTerm returns up to limit of the listed findings that have a term, the newest first.
// Unless below is zero, they all have a lower sequence number than that.
func WithTerm(tx *Tx, target string, term []byte, below uint64, limit int) []uint64 {
	key := termKey(target, term)
	return findingsByTerm.scan(tx, key, key+rankKey(below-1), "", limit)
}
