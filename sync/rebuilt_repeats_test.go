package sync

// These tests hold that a new state file finds the quiet repeats again, and judges them as the lost one did.

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// routeElsewhere has the first tracker's route lead to its second place, or back.
func (w *world) routeElsewhere() {
	r := w.remotes[0]
	if r.former == "" {
		r.AddPlace(r.second)
		r.former = r.second
	}
	r.former, r.into = r.into, r.former
	w.reload()
}

// leaveUncounted returns a quiet repeat on a ticket that the route has left. An older, settled finding, which
// the ticket has never counted, has since got the title of the ticket's first finding.
func (w *world) leaveUncounted(beforeLeaving func(key string)) (quiet string) {
	older := w.platform.AddFinding(w.session(), finding(cookieBug))
	w.platform.SetStatus(older, "FALSE_POSITIVE", "tester", "Harmless.")
	for _, title := range []string{searchBug, searchBug, reworded, reworded} {
		quiet = w.reports(title)
	}
	beforeLeaving(w.ticket(quiet).Key)
	w.routeElsewhere()
	w.step()
	w.platform.EditFinding(older, func(f *platformsim.Finding) { f.Title = searchBug })
	w.fullCycle()
	return quiet
}

func TestFindingThatWasNeverCountedDoesNotTakeAQuietRepeatsPlace(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		quiet := w.leaveUncounted(func(string) {})
		key := w.ticket(quiet).Key
		w.loseState()
		w.minutes(5)
		if got := w.ticket(quiet).Key; got != key {
			t.Errorf("the repeat is on %s, want %s", got, key)
		}
	}, "dc")
}

func TestFindingThatWasNeverCountedGetsTheCountNoSecondComment(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		quiet := w.leaveUncounted(func(key string) { w.remotes[0].AppendBody(sandbox.Engineer, key, "My notes.") })
		before := len(w.ticket(quiet).Comments)
		w.loseState()
		w.minutes(5)
		if got := w.ticket(quiet).Comments; len(got) != before {
			t.Errorf("want %d comments: %+v", before, got)
		}
	}, "dc")
}

func TestQuietRepeatsOfOneCommentInheritAlikeInWhateverOrderTheyAreRead(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.routeKeys = ", inherit_decisions: true"
		first := w.reports(searchBug)
		w.platform.SetStatus(first, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		w.changeHold()
		w.reports(reworded)
		accepted := w.reports(reworded)
		last := w.reports(reworded)
		w.platform.SetStatus(accepted, "ACCEPTED_RISK", "tester", "Agreed.")
		w.fullCycle()
		w.changeHold()
		w.minutes(3)
		w.wantStatus("ACCEPTED_RISK", last)
		w.wantRebuilt()
	}, "dc")
}

func TestQuietRepeatsKeepTheirPlacesOnATicketThatHasTheirTitleForTwo(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		into := w.reports(searchBug)
		w.reports(searchBug)
		w.reports(searchBug)
		w.routeElsewhere()
		w.mustMerge(w.reports(searchBug), into)
		w.step()
		quiet := w.reports(searchBug)
		w.minutes(2)
		w.wantRebuilt()
		// Its wording shows which place it is there for: it leaves with the finding that it was merged with.
		w.says(sandbox.Engineer, into, "/split %s", quiet)
		w.wantSaid(w.ticket(into), "The 2 findings")
	}, "dc")
}

func TestQuietRepeatStaysWhereTheRouteHasLeftThoughAnotherTicketCountsItsTitleToo(t *testing.T) {
	for name, routeBack := range map[string]bool{"left for good": false, "left for the older place": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				thrice := func() { w.reports(searchBug); w.reports(searchBug); w.reports(searchBug) }
				if routeBack {
					w.reports(searchBug)
					w.routeElsewhere()
				}
				thrice()
				w.routeElsewhere()
				thrice()
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestQuietRepeatIsFoundAgainThoughAnotherFindingLeftAsItCame(t *testing.T) {
	for name, countInComment := range map[string]bool{"the text has the old count": false, "a comment has the old count": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, first := w.remotes[0], w.reports(searchBug)
				w.reports(searchBug)
				w.reports(searchBug)
				wrong, key := w.reports(reworded), w.ticket(first).Key
				r.AppendBody(sandbox.Engineer, key, "My notes.")
				if countInComment {
					w.routeElsewhere()
					w.step()
					w.routeElsewhere()
				}
				w.says(sandbox.Engineer, first, "/split %s", wrong)
				w.reports(searchBug)
				w.routeElsewhere()
				w.minutes(2)
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestQuietRepeatIsFoundAgainThoughTheTicketThatRecordedASplitIsDeleted(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, split := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		old := w.ticket(first).Key
		w.changeHold()
		w.says(sandbox.Engineer, first, "/split %s", split)
		r.Delete(old)
		w.fullCycle()
		key := r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
		w.linkTo(first, key)
		w.changeHold()
		w.minutes(5)
		w.reports(searchBug)
		w.unlink(split, "")
		w.minutes(5)
		quiet := w.reports(searchBug)
		w.minutes(5)
		before := w.ticket(quiet).Key
		w.loseState()
		w.minutes(5)
		if got := w.ticket(quiet).Key; got != before {
			w.t.Errorf("the repeat is on %s, want %s", got, before)
		}
	}, "dc")
}
