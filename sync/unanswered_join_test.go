package sync

// These tests hold that a repeat gets no second ticket if its first goes out of reach while the join's comment is unanswered.

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

// hideDuringJoin has a repeat join SEC-1 with a comment that meets a fault, and hides that ticket before it is read again.
func (w *world) hideDuringJoin(fault sandbox.Fault) (repeat string) {
	r := w.remotes[0]
	r.setDefaultLevel()
	w.reports(searchBug)
	r.gate.Inject(when(carries("Found again"), func(out http.ResponseWriter, request *http.Request, next http.Handler) {
		defer r.setDefaultLevel(sandbox.Approver)
		fault(out, request, next)
	}))
	repeat = w.reports(searchBug)
	r.gate.Inject(nil)
	w.pass(time.Hour, 20*time.Minute)
	w.wantTickets(r, 1)
	w.wantListed("SEC-1", "refile")
	return repeat
}

func TestRepeatStaysOnAHiddenTicketThatMayShowIt(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"the comment arrived": sandbox.AfterEffect(sandbox.Drop), "it did not": sandbox.Drop} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				repeat := w.hideDuringJoin(fault)
				w.remotes[0].setDefaultLevel()
				w.fullCycle()
				w.minutes(10)
				w.wantTickets(w.remotes[0], 1)
				w.wantOn(repeat, "SEC-1")
				w.wantAttention()
			}, "dc")
		})
	}
}

func TestRepeatThatIsTakenOffSuchATicketStaysOffWhenItComesBack(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		repeat := w.hideDuringJoin(sandbox.AfterEffect(sandbox.Drop))
		w.unlink(repeat, "")
		w.minutes(2)
		w.remotes[0].setDefaultLevel()
		w.fullCycle()
		w.minutes(10)
		w.wantOn(repeat, "SEC-2")
	}, "dc")
}

func TestRepeatIsListedWithADeletedTicketThatMayHaveShownIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		r.gate.Inject(when(carries("Found again"), sandbox.Drop))
		repeat := w.reports(searchBug)
		r.gate.Inject(nil)
		ticket := r.Tickets()[0]
		r.deleted, r.departures[ticket.Key] = append(r.deleted, ticket), departure{ticket.Key, ticket.Place, time.Now()}
		r.Delete(ticket.Key)
		w.platform.SetStatus(first, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		w.minutes(10)
		w.wantTickets(r, 0)
		w.wantListed(ticket.Key, "refile")
		w.checkNotLost(r, w.platform.Finding(repeat))
		w.checkAttention()
		w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
			return w.engine.Refile(ctx, repeat, "", dry)
		})
		w.minutes(2)
		w.wantTickets(r, 1)
		w.wantAttention()
	}, "cloud", "dc", "github", "gitlab", "azure")
}
