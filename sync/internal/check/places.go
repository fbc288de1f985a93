package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// previousPlaces tests that a connection's previous places can be read.
func (k *checker) previousPlaces(conn *setup.Connection) {
	for _, name := range conn.PreviousPlaces {
		subject := conn.Name + " " + name
		switch got, err := conn.Client.Check(k.ctx, trackers.Probe{Destination: &trackers.Destination{Name: name}}); {
		case k.failed(subject, err):
		case got.Place.ID == "":
			k.add(report.Fail, subject, name+" was not found", setup.PreviousPlaceRemedy)
		default:
			k.add(report.Pass, subject, "its tickets are kept in step, and it gets no new ones", "")
		}
	}
}

// strandedTickets warns of the places whose tickets a new state file would not find.
func (k *checker) strandedTickets() {
	_ = ledger.View(k.store, func(tx *ledger.Tx) { // a damaged state file is reported by whoever opened it
		stranded, reached := map[string]int{}, map[string]bool{}
		ledger.Tickets.Each(tx, 0, func(t *record.Ticket) bool {
			key := record.FeedKey(t.Remote, t.Place.ID)
			if !t.Gone && !reached[key] && tx.CarriesOurs(t) {
				stranded[key]++
				reached[key] = k.Placement(tx, t).Reached()
			}
			return true
		})
		for key, feed := range ledger.Feeds.All(tx, "") {
			conn := k.Connection(feed.Remote, feed.Connection)
			if conn == nil || stranded[key] == 0 || reached[key] {
				continue
			}
			places := strings.Join(append(slices.Clone(conn.PreviousPlaces), feed.Place.Name), ", ")
			k.add(report.Warn, conn.Name, fmt.Sprintf("%d ticket(s) are in %s, where no route leads, so a lost state file may mean duplicates", stranded[key], feed.Place.Name),
				fmt.Sprintf("set trackers.%s.previous_places to [%s]", conn.Name, places))
		}
	})
}
