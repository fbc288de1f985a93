package github

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

func (w *world) isMember(login string) (bool, error) {
	return w.tracker.(trackers.Directory).IsTeamMember(w.Context(), w.place, trackers.Actor{Login: login})
}

func TestATeamMemberHasTriageOrBetter(t *testing.T) {
	for _, custom := range []bool{false, true} {
		w := newWorld(t, githubsim.Options{CustomRoles: custom})
		for role := githubsim.None; role <= githubsim.Admin; role++ {
			w.sim.SetPermission(shop, person, role)
			if got, err := w.isMember(person); got != (role >= githubsim.Triage) || err != nil {
				t.Errorf("role %d, custom %t: %t, %v", role, custom, got, err)
			}
		}
	}
}

func TestOnlyNotFoundMeansNoMember(t *testing.T) {
	w := newWorld(t, githubsim.Options{})
	if got, err := w.isMember("nobody"); got || err != nil {
		t.Errorf("an unknown login: %t, %v", got, err)
	}
	w.once(sandbox.Answer(502, ""))
	_, err := w.isMember(person)
	w.wantError(err, trackers.Transient, "502")
	w.sim.SetPermission(shop, sandbox.Bot, githubsim.Triage)
	_, err = w.isMember(person)
	w.wantError(err, trackers.Refused, "Write role")
}

func TestAnOriginalIsFoundByItsKey(t *testing.T) {
	w := newWorld(t, githubsim.Options{})
	original, _ := w.traits.Locate(w.sim.File(person, vault, "First", ""))
	copied := w.create(1)
	_, err := w.tracker.(trackers.DuplicateCloser).CloseAsDuplicate(w.Context(), ref(copied), original)
	w.must(err)
	if got := w.sim.Ticket(copied.Key).DuplicateOf; got != original.Key {
		t.Errorf("it duplicates %q; want %s", got, original.Key)
	}
}
