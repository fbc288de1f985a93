package sync

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that a finding that a firewall refuses, a write that a ticket refuses and a remote that hangs delay nothing else.

// addWithOneAttack adds 50 findings, of which one has /etc/shadow in its proof.
func (w *world) addWithOneAttack() {
	session := w.session()
	for i := range 50 {
		f := platformsim.Finding{Title: w.token("Issue"), Vector: vectors[0]}
		if i == 31 {
			f.PoC = "`cat /etc/shadow`"
		}
		w.platform.AddFinding(session, f)
	}
}

func TestAFindingThatAFirewallRefusesIsAloneInThat(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.amend = strings.NewReplacer("index_lag:", "writes_per_hour: 0, index_lag:").Replace
		r.gate.Inject(when(carries("/etc/shadow"), blockPage))
		w.addWithOneAttack()
		w.cycle()
		w.wantTickets(r, 49)
		if got := w.status().Attention; len(got) != 1 || !strings.Contains(got[0].Remedy, "firewall or proxy") {
			t.Fatalf("attention: %+v", got)
		}
		r.gate.Inject(nil) // the remedy
		w.minutes(2)
		w.wantTickets(r, 50)
	})
}

func TestAFindingThatMakesABulkCreateFailIsSoonAloneInThat(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"500": sandbox.Answer(http.StatusInternalServerError, "{}"), "dropped": sandbox.Drop} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.remotes[0].gate.Inject(when(carries("/etc/shadow"), fault))
				w.addWithOneAttack()
				w.pass(90*time.Minute, 2*time.Minute)
				w.wantTickets(w.remotes[0], 49)
			}, "cloud")
		})
	}
}

func TestAProxysNotFoundPageDoesNotMakeATicketUnreachable(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(1)
		w.remotes[0].gate.Inject(func(r *http.Request) sandbox.Fault {
			if strings.Contains(r.URL.Path, "/issue/") || strings.Contains(r.URL.Path, "/issues/1") {
				return sandbox.Answer(http.StatusNotFound, "<html>No such route</html>")
			}
			return nil
		})
		w.cycleOf(everything)
		if got := w.status().AttentionBy; got["ticket_unreachable"] > 0 || len(got) == 0 {
			t.Errorf("attention: %v", got)
		}
	})
}

// failRetest ends the only retest with the verdict that the finding is still there.
func (w *world) failRetest(id string) {
	session := w.bought()[0].ID
	w.platform.AddEvent(session, platformsim.Event{ValidateFindingID: id, Command: "cat /etc/shadow", Output: "root:*"})
	w.platform.SetStatus(id, "OPEN", "pentest-agent", "still there")
	w.platform.SetSessionStatus(session, "complete")
}

func TestAVerdictIsShownWithoutTheEvidenceThatAFirewallRefuses(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		key := w.closeFirst()
		w.minutes(2)
		r.gate.Inject(when(carries("/etc/shadow"), blockPage))
		w.failRetest(id)
		w.minutes(1)
		if text := r.tracked()[0].text; r.Ticket(key).Closed != "" || !strings.Contains(text, "still there") || !strings.Contains(text, "firewall") {
			t.Errorf("closed as %q, and it says %s", r.Ticket(key).Closed, text)
		}
	})
}

func TestARegressionsProofThatAFirewallRefusesSilencesNoLaterComment(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		r.gate.Inject(when(carries("/etc/shadow"), blockPage))
		again := w.platform.AddFinding(w.session(), platformsim.Finding{Title: w.platform.Finding(id).Title, Vector: vectors[0], PoC: "`cat /etc/shadow`"})
		w.minutes(3)
		key := w.closeFirst()
		if w.minutes(3); len(w.bought()) != 1 {
			t.Fatal("the claim bought no retest")
		}
		w.failRetest(again)
		w.minutes(2)
		text := r.tracked()[0].text
		if r.Ticket(key).Closed != "" || !strings.Contains(text, "refused the finding's text") || !strings.Contains(text, "still there") {
			t.Errorf("closed as %q, and it says %s", r.Ticket(key).Closed, text)
		}
		w.wantTickets(r, 1)
		w.wantAttention()
	})
}

// refuseWhileClosed refuses some writes for as long as the first ticket is closed.
func refuseWhileClosed(r *remote, refused func(*http.Request) bool) {
	r.gate.Inject(func(request *http.Request) sandbox.Fault {
		if sandbox.IsWrite(request) && r.Tickets()[0].Closed != "" && refused(request) {
			return readOnly
		}
		return nil
	})
}

func editsTicket(r *http.Request) bool {
	return r.Method == http.MethodPut || strings.Contains(r.URL.Path, "/labels")
}

func TestAWriteThatAClosedTicketRefusesDelaysNeitherVerdictNorReopening(t *testing.T) {
	for name, refused := range map[string]func(*http.Request) bool{
		"edits":              editsTicket,
		"edits and comments": func(r *http.Request) bool { return editsTicket(r) || strings.Contains(r.URL.Path, "/comment") },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				id, r := w.file(1)[0], w.remotes[0]
				refuseWhileClosed(r, refused)
				key := w.closeFirst()
				w.minutes(40)
				w.failRetest(id)
				w.minutes(1)
				got, text := r.Ticket(key), r.tracked()[0].text
				if got.Closed != "" || !strings.Contains(text, "still there") || slices.Contains(got.Labels, "awaiting-retest") {
					t.Errorf("closed as %q, with the labels %v and the text %s", got.Closed, got.Labels, text)
				}
				if attention := w.status().Attention; len(attention) > 0 {
					t.Errorf("attention: %+v", attention)
				}
			})
		})
	}
}

func TestARefusedEditOfAFinishedTicketIsDropped(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "IN_RETEST", "tester", "looking again")
		w.cycleOf(everything)
		refuseWhileClosed(r, editsTicket)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.minutes(10)
		w.writes()
		w.pass(3*time.Hour, time.Hour)
		if writes, attention := w.writes(), w.status().Attention; r.Tickets()[0].Closed != sandbox.Fixed || writes > 0 || len(attention) > 0 {
			t.Errorf("closed as %q; %d more writes; attention: %+v", r.Tickets()[0].Closed, writes, attention)
		}
	})
}

// hang makes the matching requests hang until the returned function is called.
func hang(gate *sandbox.Gate, hangs func(*http.Request) bool) (end func()) {
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if hangs(r) {
			return sandbox.Delay(time.Hour)
		}
		return nil
	})
	return func() {
		gate.Inject(nil)
		time.Sleep(time.Minute) // The requests under way run into their time limit.
	}
}

// wantPace files a finding every minute, and wants each cycle but a few to be quick.
func (w *world) wantPace(r *remote, cycles, slowAllowed int, restart bool) {
	w.t.Helper()
	before, slow := len(r.Tickets()), 0
	for i := range cycles {
		if restart {
			w.stop()
		}
		began := time.Now()
		w.file(1)
		w.wantTickets(r, before+i+1)
		if time.Since(began) > 10*time.Second {
			slow++
		}
		time.Sleep(time.Minute)
	}
	if slow > slowAllowed {
		w.t.Errorf("%d of %d cycles were slow, want at most %d", slow, cycles, slowAllowed)
	}
}

func TestATrackerThatHangsSlowsTheOtherOnce(t *testing.T) {
	for name, restart := range map[string]bool{"run": false, "once": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				healthy, hung := w.remotes[0], w.remotes[1]
				w.file(1)
				end := hang(hung.gate, func(*http.Request) bool { return true })
				w.wantPace(healthy, 8, 1, restart)
				if w.status().Healthy {
					t.Error("the hung tracker counts as healthy")
				}
				end()
				w.minutes(3)
				w.wantTickets(hung, 9)
			}, "cloud+github", "github+dc", "github+cloud")
		})
	}
}

func TestATrackerThatHungAndIsNowSlowRecovers(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.file(1)
		end := hang(r.gate, func(*http.Request) bool { return true })
		w.file(1)
		end()
		r.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(4 * time.Second) })
		w.minutes(4)
		w.wantTickets(r, 2)
	})
}

func TestASessionThatHangsSlowsTheOthersOnce(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		odd := w.session()
		defer hang(w.platformGate, func(r *http.Request) bool { return strings.Contains(r.URL.Path, odd) })()
		w.minutes(1)
		w.wantPace(w.remotes[0], 25, 1, false)
	}, "cloud")
}

func TestATrackerWhoseWritesHangIsWrittenToLessOften(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.file(1)
		defer hang(w.remotes[1].gate, sandbox.IsWrite)()
		w.wantPace(w.remotes[0], 20, 6, false)
	}, "cloud+github")
}

func TestARefusedLabelDoesNotHoldUpTheText(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		r.gate.Inject(when(carries("awaiting-retest"), readOnly))
		w.platform.SetStatus(id, "IN_RETEST", "tester", "looking again")
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Description = "Worse than we thought." })
		w.minutes(6)
		if body := r.Tickets()[0].Body; !strings.Contains(body, "Worse than we thought") {
			t.Errorf("the ticket says %s", body)
		}
	})
}

func TestAFailedStartIsNoLongerListedOnceNobodyWantsIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id := w.file(1)[0]
		fail(w.platformGate, "^PATCH .*/status$")
		w.closeFirst()
		w.minutes(1)
		w.platformGate.Inject(nil)
		w.unlink(id, "")
		w.minutes(10)
		w.wantAttention()
	}, "github")
}
