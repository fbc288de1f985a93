package sync

// This file gives the world channels, and holds that no event is lost and none has two ids.
// It draws from a source of its own.

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	receiverHost = "127.0.0.1:99"
	siem         = `{name: siem, type: webhook, url: "http://` + receiverHost + `/siem", secret: whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw`
	chat         = `{name: chat, type: slack, url: "http://` + receiverHost + `/chat"`
)

// heard is a request to a channel.
type heard struct {
	id, body  string
	Type      string
	Timestamp time.Time
	Data      report.Bug
}

// receiver is the far end of every channel.
type receiver struct {
	gate *sandbox.Gate
	// channels is the value of notify in the config.
	channels string

	mu sync.Mutex
	// got has, by channel, the requests that it has accepted.
	got map[string][]heard
}

func (r *receiver) ServeHTTP(_ http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	h := heard{id: req.Header.Get("Webhook-Id"), body: string(body)}
	if err := json.Unmarshal(body, &h); err != nil {
		panic(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got[req.URL.Path[1:]] = append(r.got[req.URL.Path[1:]], h)
}

// take returns what a channel has accepted since the last call.
func (r *receiver) take(channel string) []heard {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.got, channel)
	return r.got[channel]
}

// notify gives the config some channels, each a mapping that lacks its last brace.
func (w *world) notify(channels ...string) {
	if w.receiver == nil {
		r, amend := &receiver{got: map[string][]heard{}}, w.amend
		r.gate = sandbox.NewGate(r)
		w.receiver, w.network[receiverHost] = r, r.gate
		w.amend = func(text string) string {
			if amend != nil {
				text = amend(text)
			}
			return text + "notify: [" + r.channels + "]\n"
		}
	}
	w.receiver.channels = strings.Join(append(channels, ""), "}, ")
	if w.engine != nil {
		w.must(w.engine.Reload(w.config()))
	}
}

// drawReceiver gives a quarter of the seeds a webhook, which fails, loses its replies and sees the process die.
func (w *world) drawReceiver(seed uint64) {
	draws := rand.New(rand.NewPCG(seed, 15))
	if draws.IntN(4) > 0 {
		return
	}
	w.tell("events go to a webhook")
	w.notify(siem)
	w.receiver.gate.Inject(func(*http.Request) sandbox.Fault {
		switch n := draws.IntN(20); {
		case w.dead:
			return sandbox.Drop
		case n == 0:
			w.tell("  the process dies while it delivers")
			w.die()
		case n < 3:
			return sandbox.AfterEffect(sandbox.Drop)
		case n < 6:
			return sandbox.Answer([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusServiceUnavailable}[n-3], "")
		}
		return nil
	})
}

// deliver does what `once` does after its cycle.
func (w *world) deliver(full bool) (summary report.Summary) {
	if w.receiver != nil {
		w.inProcess(func(ctx context.Context) { w.engine.courier.Deliver(ctx, full, &summary) })
	}
	return summary
}

func (w *world) deliverTheRest() {
	if w.receiver != nil {
		w.receiver.gate.Inject(nil)
		w.deliver(true)
	}
}

// newsFrom returns the time after which nothing is old news to the state file that was in use at a time: the end of
// its first clean cycle that listed the sessions. One that falls within the platform's Retry-After does not.
func (w *world) newsFrom(at time.Time) time.Time {
	var last stateLoss
	for _, loss := range w.losses {
		if loss.at.Before(at) {
			last = loss
		}
	}
	if !last.backedUpAt.IsZero() && last.backedUpAt.Before(last.at) {
		if from := w.newsFrom(last.backedUpAt); from.Before(last.backedUpAt) {
			return from
		}
	}
	return w.cleanCycles[slices.IndexFunc(w.cleanCycles, func(p period) bool {
		return !p.from.Before(last.at) && slices.ContainsFunc(w.polls[sessionsPath], p.contains)
	})].to
}

func (w *world) checkEvents() {
	if w.receiver == nil {
		return
	}
	got, from := w.receiver.take("siem"), w.newsFrom(time.Now())
	for i, h := range got {
		w.tell("the webhook has got %s %s of %.8s at %s", h.id, h.Type, h.Data.ID, h.Timestamp.Format("02 15:04:05.000"))
		if strings.Contains(h.body, exploit) || h.Data.Title != "" {
			w.t.Errorf("%s has a finding's text", h.id)
		}
		ids := map[string]bool{h.id: true}
		for _, other := range got[:i] {
			same := h.Type == other.Type && h.Data.ID == other.Data.ID && h.Data.ID != "" && (h.Timestamp.Equal(other.Timestamp) || h.Type == "new_bug")
			if h.Type == "due_soon" || h.Type == "overdue" { // Each deadline has its own.
				same = h.Type == other.Type && h.Data.ID == other.Data.ID && *h.Data.Due == *other.Data.Due
			}
			if same {
				ids[other.id] = true
			}
			if same && len(ids) > max(w.retestsBehind(h), w.repeatsBehind(h)+w.deedsBehind(h), 1) || h.id == other.id && h.Type != other.Type {
				w.t.Errorf("%s (%s) and %s (%s) of bug %.8s are one event with two ids, or two with one", other.id, other.Type, h.id, h.Type, h.Data.ID)
			}
		}
	}
	if channel := w.status().Channels[0]; channel.Pending+channel.Dropped > 0 {
		w.t.Errorf("with the faults over, messages are undelivered: %+v", channel)
	}
	w.checkNewBugsHeard(got, from)
	w.checkTurnsHeard(got, from.Add(5*time.Minute)) // That close to the start, the clocks cannot say what is old.
}

// retestsBehind counts the retests of an event's tickets that were bought, or that ended, in the second of the event.
// A bug on two hosts has a session for each, and each has its own events.
func (w *world) retestsBehind(h heard) (n int) {
	onItsTickets := func(finding string) bool {
		return slices.ContainsFunc(w.tracked(), func(t trackedTicket) bool { return t.everCarried(finding) && h.names(t) })
	}
	for _, s := range w.bought() {
		at := map[string]time.Time{"retest_waiting": s.Created, "needs_verification": s.Updated, "retest_failed": s.Updated}[h.Type]
		if at.Truncate(time.Second).Equal(h.Timestamp.Truncate(time.Second)) && slices.ContainsFunc(w.platform.Retested(s.ID), onItsTickets) {
			n++
		}
	}
	return n
}

// repeatsBehind counts the repeats on the tickets of a needs_decision that were found in the second of the event.
// A decision covers only those that the ticket showed by then, so one that joins later needs its own.
func (w *world) repeatsBehind(h heard) int {
	repeats := map[string]bool{}
	for _, t := range w.tracked() {
		for _, s := range t.stays {
			found := w.platform.Finding(s.finding).Created
			if h.Type == "needs_decision" && h.names(t) && s.how == marker.Join && found.Truncate(time.Second).Equal(h.Timestamp.Truncate(time.Second)) {
				repeats[s.finding] = true
			}
		}
	}
	return len(repeats)
}

// deedsBehind counts people's closes, reopenings and requests on the tickets of a needs_decision in the second of the event.
func (w *world) deedsBehind(h heard) (n int) {
	count := func(actor string, at time.Time) {
		if actor != sandbox.Bot && at.Truncate(time.Second).Equal(h.Timestamp.Truncate(time.Second)) {
			n++
		}
	}
	for _, t := range w.tracked() {
		if h.Type != "needs_decision" || !h.names(t) {
			continue
		}
		for _, c := range t.Changes {
			if c.Field == "state" {
				count(c.Actor, c.At)
			}
		}
		for _, c := range t.Comments {
			if verb, _, _ := strings.Cut(c.Body, " "); slices.Contains([]string{"/accept-risk", "/false-positive", "/extend"}, verb) {
				count(c.Author, c.Created)
			}
		}
	}
	return n
}

// names reports whether a ticket is among those of an event's bug.
func (h heard) names(t trackedTicket) bool {
	return slices.ContainsFunc(h.Data.Tickets, func(p report.Placed) bool { return p.Tracker == t.id.tracker && t.named(p.Key) })
}

// checkNewBugsHeard holds that each finding which has only ever had tickets of its own was told of.
func (w *world) checkNewBugsHeard(got []heard, from time.Time) {
	own, shared := map[string][]string{}, map[string]bool{}
	for _, ticket := range w.tracked() {
		for _, s := range ticket.stays {
			own[s.finding], shared[s.finding] = append(own[s.finding], ticket.Key), shared[s.finding] || s.how != marker.Ticket || s.merged || ticket.away()
		}
	}
	for _, f := range w.platform.Findings() {
		about := func(h heard) bool {
			return (h.Type == "new_bug" || h.Type == "regression") &&
				(h.Data.ID == f.ID || slices.ContainsFunc(h.Data.Tickets, func(t report.Placed) bool { return slices.Contains(own[f.ID], t.Key) }))
		}
		if len(own[f.ID]) > 0 && !shared[f.ID] && f.Created.After(from) && !slices.ContainsFunc(got, about) {
			w.t.Errorf("no event says that %.8s on %s is a new bug", f.ID, own[f.ID])
		}
	}
}

// checkTurnsHeard holds that the fixes, failed retests and waits which the bugs' pages show were told of.
// A merge or a split can have moved one to another bug since, so they are known by their times.
func (w *world) checkTurnsHeard(got []heard, from time.Time) {
	want := func(b report.Bug, kind string, at time.Time) {
		if at.After(from) && !slices.ContainsFunc(got, func(h heard) bool { return h.Type == kind && h.Timestamp.Sub(at).Abs() < 5*time.Second }) {
			w.t.Errorf("the event %s of bug %.8s at %s is lost", kind, b.ID, at.Format("02 15:04:05.000"))
		}
	}
	_, err := w.engine.Bugs(report.BugQuery{All: true}, func(b report.Bug) error {
		detail, err := w.engine.Bug(b.ID)
		if n := len(detail.Settlements); b.Status == "REMEDIATED" {
			want(b, "fixed", detail.Settlements[n-1].At)
		}
		for _, retest := range detail.Retests {
			if retest.Verdict == report.RetestFailed && !slices.ContainsFunc(detail.Settlements, func(s report.Settlement) bool { return s.Ended.Equal(retest.Requested) }) {
				want(b, "retest_failed", retest.At)
			}
		}
		waits := b.Waiting == report.WaitsDecision || b.Waiting == report.WaitsVerification
		if waits && b.Found.After(from) && !slices.ContainsFunc(got, func(h heard) bool { return h.Type == "needs_"+b.Waiting && h.Data.ID == b.ID }) {
			w.t.Errorf("nobody was told that bug %.8s waits for a %s", b.ID, b.Waiting)
		}
		return err
	})
	w.must(err)
}
