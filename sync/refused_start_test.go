package sync

// These tests hold that a start which met no balance is tried again for just as long as status says so.

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

func (w *world) asksForBalance() bool {
	return slices.ContainsFunc(w.status().Attention, func(a report.Attention) bool { return a.Reason == "no_balance" })
}

func TestStartThatAnApproverAskedForWaitsForBalance(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*world)
		starts    int
	}{
		"untouched": {func(*world) {}, 1},
		"edited by a person": {func(w *world) {
			w.onPlatform("PATCH", "/sessions/"+w.bought()[0].ID, `{"session_time_limit_seconds":60}`)
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.retest = "mode: request, delay: 0s"
				w.file(1)
				w.setBalance(false)
				key := w.closeFirst()
				w.minutes(2)
				w.remotes[0].Comment(sandbox.Approver, key, "/retest")
				w.pass(2*time.Hour, 30*time.Minute) // The start is refused twice.
				if !w.asksForBalance() {
					t.Error("status does not ask for balance")
				}
				c.meanwhile(w)
				w.setBalance(true)
				w.pass(90*time.Minute, 30*time.Minute)
				if got := w.bought(); len(got) != 1 || got[0].Starts != c.starts || w.asksForBalance() {
					t.Errorf("want one session with %d starts: %+v\n%+v", c.starts, got, w.status().Attention)
				}
			}, "dc")
		})
	}
}

func TestBalanceIsNotAskedForOnceTheConfigLeavesStartsToPeople(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(1)
		w.setBalance(false)
		w.closeFirst()
		w.minutes(2)
		before := w.asksForBalance()
		w.retest = "mode: request, delay: 0s"
		w.reload()
		w.minutes(1)
		if after := w.asksForBalance(); !before || after {
			t.Errorf("status asks for balance: %t before the change, %t after it", before, after)
		}
	}, "dc")
}
