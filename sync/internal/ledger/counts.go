package ledger

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// countTable returns the table that stores the count with a key. The key must start with one in countTables.
func countTable(key string) string {
	for prefix, table := range countTables {
		if strings.HasPrefix(key, prefix) {
			return table
		}
	}
	panic("ledger: a count is missing from countTables")
}

// Count returns how many records are counted under a key.
func (tx *Tx) Count(key string) int {
	n, _ := strconv.Atoi(string(tx.tx.Get(countTable(key), []byte(key))))
	return n + tx.counts[key]
}

// Counts returns the committed counts whose keys have a prefix, by the rest of the key.
func (tx *Tx) Counts(prefix string) map[string]int {
	counts := map[string]int{}
	tx.tx.Scan(countTable(prefix), []byte(prefix), nil, func(key, value []byte) bool {
		counts[string(key[len(prefix):])], _ = strconv.Atoi(string(value))
		return true
	})
	return counts
}

// Total returns the sum of the committed counts whose keys have a prefix.
func (tx *Tx) Total(prefix string) (total int) {
	for _, n := range tx.Counts(prefix) {
		total += n
	}
	return total
}

// allCounts returns every committed count, by its whole key.
func (tx *Tx) allCounts() map[string]int {
	all := map[string]int{}
	for prefix := range countTables {
		for rest, n := range tx.Counts(prefix) {
			all[prefix+rest] = n
		}
	}
	return all
}

func (tx *Tx) flushCounts() {
	for _, key := range slices.Sorted(maps.Keys(tx.counts)) {
		if tx.counts[key] == 0 {
			continue
		}
		if n := tx.Count(key); n == 0 {
			tx.delete(countTable(key), []byte(key))
		} else {
			tx.put(countTable(key), []byte(key), []byte(strconv.Itoa(n)))
		}
	}
}
