package jira

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

// imported is a site's tickets, and what the engine would know of them.
type imported struct {
	*site
	tickets []trackers.Ticket
	known   trackertest.Known
	began   time.Time
}

func (s *site) importMany(count int) *imported {
	in := &imported{site: s, known: trackertest.Known{}, began: time.Now()}
	for batch := range slices.Chunk(drafts(count), s.traits.Batch) {
		for _, result := range s.try(batch...) {
			s.must(result.Err)
			in.tickets, in.known[result.Ticket.ID] = append(in.tickets, result.Ticket), result.Ticket.Version
		}
	}
	s.gate.Take()
	return in
}

// wantNews polls from before the import, and checks the keys of the tickets whose versions are new.
func (in *imported) wantNews(when string, keys ...string) {
	in.Helper()
	results, err := in.Changes(in.Context(), []trackers.Feed{{Place: in.tickets[0].Place, Since: in.began.Add(-time.Minute), Known: in.known}})
	in.must(err)
	in.must(results[0].Err)
	var news []string
	for _, change := range results[0].Changes {
		if in.known[change.ID] != change.Version {
			news = append(news, change.Key)
		}
	}
	in.want(when, slices.Sorted(slices.Values(news)), slices.Sorted(slices.Values(keys)))
}

func TestAPollAfterAnImportOf1500FindsLateChangesCheaply(t *testing.T) {
	if testing.Short() {
		t.Skip("it files 1,500 tickets")
	}
	onVirtualClock(t, jirasim.Options{StaleBulkFetch: true, RoundEpoch: true}, func(s *site) {
		in := s.importMany(1500)
		s.sim.Set(func(o *jirasim.Options) { o.IndexLag = 5 * time.Minute })
		closed, commented, labelled := in.tickets[700].Key, in.tickets[1499].Key, in.tickets[3].Key
		s.sim.Close(engineer, closed, sandbox.Fixed) // in the millisecond of its creation
		time.Sleep(time.Millisecond)
		s.sim.Comment(engineer, commented, "/retest")
		s.sim.AddLabel(engineer, labelled, "retest")
		filed := s.sim.File(engineer, "SEC", "By hand", "")
		time.Sleep(2 * time.Minute)
		in.wantNews("while the index lags")
		s.wantAtMost(5, "a poll without news")
		time.Sleep(4 * time.Minute)
		in.wantNews("when it has caught up", closed, commented, labelled, filed)
		s.wantAtMost(6, "a poll with news")
	})
}

func TestAPollListsInFullWhereVersionsCannotBeHad(t *testing.T) {
	onVirtualClock(t, jirasim.Options{PageSize: 40}, func(s *site) {
		in := s.importMany(150)
		time.Sleep(time.Second)
		changed := in.tickets[140]
		s.sim.Comment(engineer, changed.Key, "/retest")
		for name, set := range map[string]func(*jirasim.Options){
			"a bulk fetch of 100":    func(o *jirasim.Options) { o.SmallBulkFetch = true },
			"a failing bulk fetch":   func(o *jirasim.Options) { o.BulkFetchFails = []string{changed.ID} },
			"empty, repeating pages": func(o *jirasim.Options) { o.EmptyPages, o.DuplicateRows = true, true },
			"a row without an id": func(o *jirasim.Options) {
				o.Garbled, o.GarbledInLists = map[string]map[string]string{changed.Key: {"id": "null"}}, true
			},
		} {
			s.sim.Set(func(o *jirasim.Options) { *o = s.opt; set(o) })
			in.wantNews("with "+name, changed.Key)
		}
		s.sim.Set(func(o *jirasim.Options) { *o = s.opt })
		s.gate.Take()
		in.wantNews("with no fault", changed.Key)
		requests := s.gate.Take().Requests
		// These list the versions, and read the changed ticket. The last request checks the credential.
		for _, failing := range []int{2, requests - 1} {
			for _, fault := range []sandbox.Fault{sandbox.Answer(http.StatusBadRequest, `{}`), sandbox.Answer(http.StatusOK, `{"issues":[]}`)} {
				n := 0
				s.gate.Inject(func(*http.Request) sandbox.Fault {
					if n++; n == failing {
						return fault
					}
					return nil
				})
				in.wantNews("with a failed request", changed.Key)
			}
		}
	})
}

func TestListVersionsIsOneSearchOnDataCenterAndLeavesOutWhatIsGone(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		in := s.importMany(20)
		var refs []trackers.Ref
		for _, ticket := range in.tickets {
			refs = append(refs, s.ref(ticket))
		}
		s.sim.Delete(in.tickets[1].Key)
		s.sim.Hide(in.tickets[2].Key, true)
		listed, err := s.Tracker.(trackers.VersionLister).ListVersions(s.Context(), refs)
		s.must(err)
		tickets, requests := 0, 0
		if s.opt.DataCenter {
			tickets, requests = 17, 1 // The first is left to Get.
		}
		s.want("tickets", len(listed), tickets)
		s.wantAtMost(requests, "ListVersions")
	})
}
