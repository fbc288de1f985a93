package github

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

// wantListedUnchanged checks the keys of the tickets that ListVersions shows as they were read.
func (w *world) wantListedUnchanged(when string, tickets []trackers.Ticket, want ...string) {
	w.Helper()
	var refs []trackers.Ref
	for _, ticket := range tickets {
		refs = append(refs, ref(ticket))
	}
	listed, err := w.tracker.(trackers.VersionLister).ListVersions(w.Context(), refs)
	w.must(err)
	var got []string
	for _, a := range listed {
		if slices.ContainsFunc(tickets, func(b trackers.Ticket) bool {
			return a.ID == b.ID && a.Key == b.Key && a.Place == b.Place && a.Version == b.Version && a.State == b.State
		}) {
			got = append(got, a.Key)
		}
	}
	if !slices.Equal(got, want) {
		w.Errorf("%s: ListVersions shows %q unchanged; want %q", when, got, want)
	}
}

func TestListVersionsShowsOnlyUnchangedIssuesAsTheyWere(t *testing.T) {
	simulate(t, githubsim.Options{CommentsKeepUpdatedAt: true, LabelsKeepUpdatedAt: true}, func(w *world) {
		var tickets []trackers.Ticket
		for n := range 6 {
			tickets = append(tickets, w.create(n))
		}
		w.sim.Close(person, tickets[1].Key, sandbox.Fixed)
		w.sim.Reopen(person, tickets[1].Key)
		tickets[1] = w.get(tickets[1])
		w.sim.Comment(person, tickets[2].Key, "/retest")
		w.sim.AddLabel(person, tickets[3].Key, "retest")
		w.sim.Delete(tickets[4].Key)
		w.sim.Move(person, tickets[5].Key, vault)
		w.gate.Take()
		w.wantListedUnchanged("after changes", tickets, tickets[0].Key, tickets[1].Key)
		w.wantRequests("ListVersions", 1)
		w.wantListedUnchanged("with none left", tickets[4:])
		w.wantListedUnchanged("after that", tickets[:1], tickets[0].Key)
		w.sim.Rename(shop, "acme/renamed")
		w.wantListedUnchanged("after a rename", tickets)
	})
}

func TestListVersionsLeavesAnIncompleteTimelineToBeReadAgain(t *testing.T) {
	simulate(t, githubsim.Options{HistoryLag: time.Hour}, func(w *world) {
		ticket := w.create(1)
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		time.Sleep(timelineLag)
		w.wantListedUnchanged("without the close's event", []trackers.Ticket{w.get(ticket)})
		time.Sleep(time.Hour)
		w.wantListedUnchanged("with it", []trackers.Ticket{w.get(ticket)}, ticket.Key)
	})
}

func TestListVersionsPausesAfterAFailure(t *testing.T) {
	for pause, fault := range map[time.Duration]sandbox.Fault{
		refusedPause: sandbox.Answer(http.StatusOK, `{"errors":[{"extensions":{"code":"undefinedField"}}]}`),
		failedPause:  githubsim.HTMLError(http.StatusBadGateway),
	} {
		simulate(t, githubsim.Options{}, func(w *world) {
			tickets := []trackers.Ticket{w.create(1)}
			w.always(fault)
			w.wantListedUnchanged("when it fails", tickets)
			w.always(nil)
			time.Sleep(pause - time.Minute)
			w.wantListedUnchanged("in the pause", tickets)
			time.Sleep(time.Minute)
			w.wantListedUnchanged("after it", tickets, tickets[0].Key)
		})
	}
}
