package sync

// These tests hold that a state file which has forgotten tickets files no more than it must, and finds them again.

import (
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// loseRepliesToWrites lets writes take effect, and drops their replies.
func (r *remote) loseRepliesToWrites() {
	r.gate.Inject(func(request *http.Request) sandbox.Fault {
		if sandbox.IsWrite(request) {
			return sandbox.AfterEffect(sandbox.Drop)
		}
		return nil
	})
}

func TestTicketThatAFindingHasLeftIsNoAnswerToItsCreate(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		finding := w.file(1)[0]
		time.Sleep(time.Minute)
		w.unlink(finding, "")
		w.loseState()
		r.loseRepliesToWrites()
		w.cycle()
		w.wantTickets(r, 2)
		r.gate.Inject(nil)
		w.pass(6*time.Minute, 20*time.Second) // Search shows the old ticket a minute before the new one.
		w.wantTickets(r, 2)
		w.wantOn(finding, "SEC-2")
	}, "cloud", "dc")
}

func TestOlderTicketOfAFindingIsNoAnswerToItsCreate(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		finding := w.file(1)[0]
		time.Sleep(90 * time.Second)
		w.loseState()
		r.loseRepliesToWrites()
		w.cycle()
		r.gate.Inject(nil)
		time.Sleep(time.Minute) // Search now shows the first ticket, and not the second.
		w.cycle()
		w.unlink(finding, "SEC-1")
		w.minutes(6)
		w.wantTickets(r, 2)
		w.wantOn(finding, "SEC-2")
	}, "cloud")
}

func TestJoinThatSearchDoesNotShowYetOutlastsTheStateFile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		w.add(w.session(), "Injection")
		w.minutes(5)
		w.backUp()
		repeat := w.add(w.session(), "Injection")
		w.cycle()
		w.platform.EditFinding(repeat, func(f *platformsim.Finding) { f.Title = "Another title" })
		w.restoreState()
		w.minutes(5)
		w.wantTickets(r, 1)
	}, "cloud")
}

func TestLinkThatSearchDoesNotShowYetOutlastsTheStateFile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		session := w.session()
		linked, other := w.add(session, "First"), w.add(session, "Second")
		w.linkTo(linked, r.File(sandbox.Engineer, r.place, "Mine", "Filed by hand."))
		w.loseState()
		w.cycle()
		w.wantOn(other, "SEC-2")
		w.minutes(5)
		w.wantOn(linked, "SEC-1")
		w.wantTickets(r, 2)
	}, "cloud")
}

func TestForgottenTicketsAreFoundOnceAHiddenOneCanBeRead(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel()
		findings := w.file(3)
		time.Sleep(time.Hour)
		r.setDefaultLevel(sandbox.Approver, sandbox.Engineer)
		w.loseState()
		w.minutes(2)
		w.wantTickets(r, 4)
		r.setDefaultLevel() // The new ticket is recent enough for a poll to list it. The others are not.
		w.minutes(3)
		w.wantTickets(r, 4)
		for _, finding := range findings {
			w.checkOnOneTicket(r, finding)
		}
		if r.Ticket("SEC-4").Closed == "" {
			t.Error("the duplicate is still open")
		}
	}, "cloud", "dc")
}

func TestTicketsThatWereHiddenDuringTheFirstScanAreFoundThoughNothingIsFiled(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel()
		finding := w.file(1)[0]
		time.Sleep(time.Hour)
		r.setDefaultLevel(sandbox.Approver, sandbox.Engineer)
		w.platform.SetStatus(finding, "REMEDIATED", "tester", "Verified.")
		w.loseState()
		w.pass(3*24*time.Hour, 12*time.Hour)
		r.setDefaultLevel()
		w.pass(2*24*time.Hour, 12*time.Hour)
		if w.wantTickets(r, 1); r.Ticket("SEC-1").Closed == "" {
			t.Error("the ticket is still open")
		}
	}, "cloud", "dc")
}

func TestDuplicateSeesItsClaimThroughBeforeItIsRetired(t *testing.T) {
	for name, request := range map[string]string{"purchase": "^POST .*/sessions$", "start": "^PATCH .*/status$"} {
		t.Run("the "+name+" fails at first", func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				finding := w.file(1)[0]
				moved, duplicate := w.fileTwice(finding)
				fail(w.platformGate, request)
				r.Close(sandbox.Engineer, duplicate, sandbox.Fixed)
				w.minutes(5)
				older := r.Move(sandbox.Engineer, moved, r.place)
				w.minutes(3)
				w.platformGate.Inject(nil)
				w.pass(time.Hour, 5*time.Minute)
				w.wantStarted(1)
				w.wantOn(finding, older)
			}, "github")
		})
	}
}

func TestEmptiedTicketLeadsToAForgottenOneThatWasMovedWithIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		findings := w.file(2)
		emptied := w.ticketsOf(findings[1])[0].Key
		older := r.Move(sandbox.Engineer, w.ticketsOf(findings[0])[0].Key, r.other)
		w.loseState()
		w.minutes(2)
		w.unlink(findings[1], "")
		w.minutes(2)
		r.Move(sandbox.Engineer, emptied, r.other)
		w.pass(30*time.Hour, 5*time.Hour)
		w.wantOn(findings[0], older)
		w.checkQuiet()
	}, "github")
}

func TestLinkToAnEmptiedTicketOfOursLeavesItsPastAlone(t *testing.T) {
	for name, c := range map[string]struct{ before, after func(*world) }{
		"with a lost state file": {after: (*world).loseState},
		"after an import": {before: func(w *world) {
			w.remotes[0].imported(sandbox.Import{Tickets: sandbox.Reversed})
			w.fullCycle()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r := w.remotes[0]
				w.unlink(w.file(1)[0], "")
				w.minutes(2)
				if c.before != nil {
					c.before(w)
				}
				r.Comment(sandbox.Engineer, "SEC-1", "/retest")
				w.linkTo(w.add(w.session(), "Another"), "SEC-1")
				w.minutes(5)
				if c.after != nil {
					c.after(w)
				}
				w.checkQuiet()
			}, "cloud")
		})
	}
}

func TestTicketThatIsTransferredBeforeItsFirstReadKeepsOneRecord(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		finding := w.file(1)[0]
		w.loseState()
		fail(r.gate, `GET .*/issues/1$`)
		w.cycle()
		r.gate.Inject(nil)
		moved := r.Move(sandbox.Engineer, r.Tickets()[0].Key, r.other)
		w.platform.SetStatus(finding, "REMEDIATED", "tester", "Verified.")
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(finding, moved)
		w.wantAttention()
		w.checkQuiet()
	}, "github")
}

func TestRepeatThatLeavesADuplicateQuietlyCanBeGivenATicketOfItsOwn(t *testing.T) {
	for name, takeOff := range map[string]func(w *world, repeat string){
		"by a split":   func(w *world, repeat string) { w.says(sandbox.Approver, repeat, "/split %s", repeat) },
		"by an unlink": func(w *world, repeat string) { w.unlink(repeat, "") },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				w.lag = maxLag
				r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
				w.reports(searchBug)
				w.reports(searchBug)
				w.loseState()
				repeat := w.reports(searchBug)
				w.wantOn(repeat, "SEC-2")
				w.minutes(6)
				w.wantOn(repeat) // It is a quiet repeat on SEC-1 now.
				takeOff(w, repeat)
				w.minutes(5)
				w.wantOn(repeat, "SEC-3")
				r.final = w.withQuietRepeats(r, w.rows())
				w.checkFiledOnce(r, repeat)
			}, "cloud")
		})
	}
}
