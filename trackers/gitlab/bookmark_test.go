package gitlab

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

// poller polls as the engine does, and keeps the version in which it last saw each issue.
type poller struct {
	*world
	overlap  time.Duration
	last     trackers.FeedResult
	versions map[string]string
}

func newPoller(w *world, overlap time.Duration) *poller {
	return &poller{world: w, overlap: overlap, last: w.tryChanges(time.Time{}), versions: map[string]string{}}
}

func (p *poller) poll() (requests int) {
	p.Helper()
	p.gate.Take()
	results, err := p.tracker.Changes(p.Context(), []trackers.Feed{{Place: p.place, Since: p.last.AsOf.Add(-p.overlap), Token: p.last.Token}})
	p.must(err)
	p.last = results[0]
	p.must(p.last.Err)
	for _, change := range p.last.Changes {
		p.versions[change.Key] = change.Version
	}
	return p.gate.Take().Requests
}

func (w *world) fileMany(count int) (keys []string) {
	for range count {
		keys = append(keys, w.sim.File(person, shop, "Filed by hand", ""))
		time.Sleep(10 * time.Millisecond)
	}
	return keys
}

func TestAnImportIsListedTwice(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		p := newPoller(w, 11*time.Minute)
		w.fileMany(250)
		var got []int
		for range 6 {
			time.Sleep(time.Minute)
			got = append(got, p.poll())
		}
		if want := []int{3, 1, 3, 1, 1, 1}; !slices.Equal(got, want) {
			w.Errorf("the polls took %v requests, want %v", got, want)
		}
		p.overlap, p.versions = time.Hour, map[string]string{}
		if p.poll(); len(p.versions) != 250 {
			w.Errorf("a feed that reaches further back has %d issues of 250", len(p.versions))
		}
	})
}

// A change that moves updated_at is in the next poll, and any other in the first after the burst has settled.
func TestNoChangeIsMissedAmongMany(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, gitlabsim.Options{ThrottleLabels: true, ExclusiveAfter: seed%2 == 0}, func(w *world) {
				random := rand.New(rand.NewPCG(seed, 0))
				p := newPoller(w, []time.Duration{time.Minute, 11 * time.Minute}[seed/2%2])
				keys := w.fileMany(110)
				type change struct {
					key, before string
					due         time.Time
				}
				var unseen []change
				for step := range 16 {
					time.Sleep(time.Duration(1+random.IntN(40_000)) * time.Millisecond)
					p.poll()
					unseen = slices.DeleteFunc(unseen, func(c change) bool { return p.versions[c.key] != c.before })
					for _, c := range unseen {
						if !time.Now().Before(c.due) {
							w.Fatalf("step %d: the change to %s is overdue since %v", step, c.key, c.due)
						}
					}
					time.Sleep(time.Duration(5+random.IntN(5000)) * time.Millisecond)
					labeled, renamed := keys[len(keys)-1-step], keys[step]
					w.sim.AddLabel(person, labeled, "retest")
					w.sim.SetTitle(person, renamed, "Renamed")
					unseen = append(unseen, change{labeled, p.versions[labeled], time.Now().Add(settleTime)}, change{renamed, p.versions[renamed], time.Now()})
					if step == 7 {
						keys = append(keys, w.fileMany(110)...)
					}
				}
			})
		})
	}
}

func TestALabelThatIsPutBackWithinTheThrottleIsSeen(t *testing.T) {
	simulate(t, gitlabsim.Options{ThrottleLabels: true}, func(w *world) {
		p, ticket := newPoller(w, time.Minute), w.create(draft(1))
		w.sim.AddLabel(person, ticket.Key, "retest")
		w.comment(ticket, words("Not fixed"))
		p.poll()
		read := p.versions[ticket.Key]
		w.sim.RemoveLabel(person, ticket.Key, "retest")
		w.sim.AddLabel(person, ticket.Key, "retest")
		time.Sleep(settleTime)
		if p.poll(); p.versions[ticket.Key] == read {
			w.Errorf("the version is still %q", read)
		}
	})
}
