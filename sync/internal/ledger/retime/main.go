// Command retime is for the benchmark, which cannot wait a day. It changes when
// a state file's periodic reads are due, and nothing else:
//
//	retime STATE later    no session, history or ticket is due for hours
//	retime STATE overdue  every session, history and ticket is due
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const day = 24 * time.Hour

func main() {
	if len(os.Args) != 3 || os.Args[2] != "later" && os.Args[2] != "overdue" {
		fmt.Fprintln(os.Stderr, "usage: retime STATE later|overdue")
		os.Exit(2)
	}
	if err := retime(os.Args[1], os.Args[2] == "overdue"); err != nil {
		fmt.Fprintln(os.Stderr, "retime:", err)
		os.Exit(1)
	}
}

func retime(path string, overdue bool) error {
	store, err := state.Open(path)
	if err != nil {
		return err
	}
	defer store.Close()
	due, read := time.Now().UTC().Add(day), time.Now().UTC()
	if overdue {
		due, read = read.Add(-2*day), read.Add(-2*day)
	}
	return errors.Join(
		changeAll(store, ledger.Sessions, func(s *record.Session) { s.Due = due }),
		changeAll(store, ledger.Findings, func(f *record.Finding) { f.Checked = read }),
		changeAll(store, ledger.Tickets, func(t *record.Ticket) { t.Read = read }),
	)
}

func changeAll[T any](store *state.Store, table ledger.Table[T], change func(*T)) error {
	var seqs []uint64
	err := ledger.View(store, func(tx *ledger.Tx) { seqs = table.Seqs(tx) })
	for chunk := range slices.Chunk(seqs, 1000) {
		if err != nil {
			break
		}
		err = ledger.Update(store, func(tx *ledger.Tx) {
			for _, seq := range chunk {
				table.Change(tx, seq, change)
			}
		})
	}
	return err
}
