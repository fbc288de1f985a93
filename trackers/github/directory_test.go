package github

import (
	"fmt"
	"net/http"
	"strings"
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

func TestAnInvitationIsNoMembership(t *testing.T) {
	w := newWorld(t, githubsim.Options{})
	team := w.sim.SetGroup(shop, "security")
	w.sim.Invite(team, person)
	if in, err := w.tracker.(trackers.Groups).InGroup(w.Context(), team, trackers.Actor{Login: person}); in || err != nil {
		t.Errorf("InGroup = %t, %v", in, err)
	}
}

func TestMembersAreReadAcrossPages(t *testing.T) {
	w := newWorld(t, githubsim.Options{})
	var logins []string
	for n := range 130 {
		logins = append(logins, fmt.Sprint("dev", n))
	}
	members, err := w.tracker.(trackers.Groups).Members(w.Context(), w.sim.SetGroup(shop, "all", logins...), 120)
	if err != nil || len(members) != 120 || members[119].Login != "dev119" {
		t.Errorf("got %d members, %v", len(members), err)
	}
}

func TestCheckNamesWhatATeamNeeds(t *testing.T) {
	for _, test := range []struct {
		opts          githubsim.Options
		entry, remedy string
	}{
		{githubsim.Options{NoMembersPermission: true}, "@acme/security", "Members: read"},
		{githubsim.Options{ClassicScopes: []string{"repo"}}, "@acme/security", "read:org"},
		{githubsim.Options{}, "@acme/../../user", "@org/team"},
	} {
		w := newWorld(t, test.opts)
		w.sim.SetGroup(shop, "security", person)
		problems, err := w.tracker.(trackers.Groups).CheckGroup(w.Context(), test.entry)
		if err != nil || len(problems) != 1 || !strings.Contains(problems[0].Remedy, test.remedy) {
			t.Errorf("%+v: got %+v, %v", test.remedy, problems, err)
		}
	}
}

func TestATeamPassesCheckWithoutItsList(t *testing.T) {
	w := newWorld(t, githubsim.Options{})
	w.gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.URL.Path == "/orgs/acme/teams/security" {
			return sandbox.Answer(200, `{"slug":"security"}`)
		}
		return sandbox.Answer(405, "")
	})
	if problems, err := w.tracker.(trackers.Groups).CheckGroup(w.Context(), "@Acme/Security"); len(problems) > 0 || err != nil {
		t.Errorf("got %+v, %v", problems, err)
	}
}
