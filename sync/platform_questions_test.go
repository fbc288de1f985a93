package sync

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const strangersKey = "key-of-another-account"

// withTwoAccounts has the platform's key read from a file, and gives strangersKey an account with one finding.
func (w *world) withTwoAccounts() (setKey func(string)) {
	other := platformsim.New(platformsim.Options{APIKey: strangersKey, AccountID: "another-account"})
	other.AddFinding(other.AddSession(platformsim.Session{Address: "https://other.example"}), platformsim.Finding{Title: "Theirs"})
	w.platformGate = w.serve("127.0.0.1:1", http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-API-Key") == strangersKey {
			other.ServeHTTP(out, r)
		} else {
			w.platform.ServeHTTP(out, r)
		}
	}))
	path := filepath.Join(w.dir, "key")
	setKey = func(key string) { w.must(os.WriteFile(path, []byte(key), 0o600)) }
	setKey(platformsim.Key)
	w.amend = strings.NewReplacer("api_key: "+platformsim.Key, "api_key_file: key", "index_lag:", "writes_per_hour: 0, index_lag:").Replace
	return setKey
}

func (w *world) deletionsTold() int {
	return strings.Count(w.comments(), "no longer on the pentest platform")
}

func (w *world) attentionFor(reason string) report.Attention {
	w.t.Helper()
	all := w.status().Attention
	i := slices.IndexFunc(all, func(a report.Attention) bool { return a.Reason == reason })
	if i < 0 {
		w.t.Fatalf("nothing needs attention for %s: %+v", reason, all)
	}
	return all[i]
}

// wantQuestion holds that for an hour nothing is written, and that status and check say why.
func (w *world) wantQuestion(reason string) {
	w.t.Helper()
	w.writes()
	w.pass(time.Hour, 10*time.Minute)
	asked, status, check := w.attentionFor(reason), w.status(), w.engine.Check(w.t.Context(), false)
	if n := w.writes(); n > 0 || status.Healthy || status.Platform.Remedy != asked.Remedy || status.Trackers[0].State != report.Working {
		w.t.Fatalf("%d writes; status %+v", n, status)
	}
	if !slices.ContainsFunc(check.Results, func(r report.CheckResult) bool { return r.Level == report.Fail && r.Remedy == asked.Remedy }) {
		w.t.Fatalf("check: %+v", check)
	}
}

// confirm runs the command that the remedy for a reason names.
func (w *world) confirm(reason string) {
	w.t.Helper()
	command := regexp.MustCompile("`findingsync confirm (\\w+)`").FindStringSubmatch(w.attentionFor(reason).Remedy)
	_, err := w.engine.Confirm(w.t.Context(), command[1])
	w.must(err)
}

func (w *world) wantWorking(deletions int) {
	w.t.Helper()
	status := w.status()
	if !status.Healthy || w.deletionsTold() != deletions || report.Sum(status.AttentionBy) != deletions || !w.engine.Check(w.t.Context(), false).OK {
		w.t.Fatalf("%d deletions told, want %d; status %+v", w.deletionsTold(), deletions, status)
	}
}

func (w *world) forgetAccount() {
	w.must(ledger.Update(w.store, func(tx *ledger.Tx) { tx.ChangeTrust(func(t *record.Trust) { *t = record.Trust{} }) }))
	w.stop()
}

func TestKeyOfAnotherAccountStopsAllWrites(t *testing.T) {
	swaps := map[string]func(w *world, swap func()){
		"between cycles":         func(_ *world, swap func()) { swap() },
		"at a restart":           func(w *world, swap func()) { w.stop(); swap() },
		"with an old state file": func(w *world, swap func()) { w.forgetAccount(); swap() },
		"within a cycle": func(w *world, swap func()) {
			time.Sleep(5 * time.Minute)
			w.intercept("GET .*/sessions$", 1, func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				swap()
				next.ServeHTTP(out, r)
			})
		},
	}
	for when, replace := range swaps {
		for _, meant := range []bool{false, true} {
			t.Run(when+map[bool]string{false: ", put back", true: ", confirmed"}[meant], func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					setKey := w.withTwoAccounts()
					w.file(12)
					replace(w, func() { setKey(strangersKey) })
					if !meant {
						w.closeFirst()
					}
					w.wantQuestion("account_changed")
					if meant {
						w.confirm("account_changed")
						w.wantTickets(w.remotes[0], 13)
						w.wantWorking(12)
						return
					}
					setKey(platformsim.Key)
					w.minutes(1)
					w.wantStarted(1)
					w.wantWorking(0)
				}, "github")
			})
		}
	}
}

func TestSameKeyGivenToAnotherAccountDeletesNothing(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.platform.HideFindings(w.file(2)...)
		w.platform.Set(func(o *platformsim.Options) { o.AccountID = "another-account" })
		w.wantQuestion("account_changed")
		w.platform.HideFindings()
		w.platform.Set(func(o *platformsim.Options) { o.AccountID = "" })
		w.minutes(1)
		w.wantWorking(0)
	}, "github")
}

func TestNewKeyOfTheSameAccountAndAnOldStateFileRaiseNoQuestion(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		setKey := w.withTwoAccounts()
		w.file(1)
		w.forgetAccount()
		w.minutes(1)
		setKey("rotated")
		w.platform.Set(func(o *platformsim.Options) { o.APIKey = "rotated" })
		if w.file(1); strings.Contains(w.logs.String(), "failed") {
			t.Errorf("the log has %s", &w.logs)
		}
		w.wantTickets(w.remotes[0], 2)
		if _, err := w.engine.Confirm(t.Context(), "account_changed"); err == nil {
			t.Error("a change that did not happen was confirmed")
		}
		setKey(strangersKey)
		w.wantQuestion("account_changed")
	}, "github")
}

// fileSpread files findings in so many sessions each, and has only two sessions rechecked in a cycle.
func (w *world) fileSpread(sessions, each int) (ids []string) {
	w.amend = strings.NewReplacer("concurrency:", "recheck_limit: 2, concurrency:", "index_lag:", "writes_per_hour: 0, index_lag:").Replace
	w.instant = true
	for range sessions {
		session := w.session()
		for range each {
			ids = append(ids, w.add(session, w.token("Issue")))
		}
	}
	time.Sleep(1500 * time.Millisecond)
	w.pass(12*time.Minute, 6*time.Minute)
	w.wantTickets(w.remotes[0], len(ids))
	return ids
}

func TestFindingsThatVanishAtOnceRaiseAQuestionOnlyIfTenAndOverHalf(t *testing.T) {
	for name, c := range map[string]struct {
		sessions, each, vanish int
		asks                   bool
	}{
		"nine of nine": {3, 3, 9, false}, "ten of twenty": {10, 2, 10, false}, "ten of nineteen": {19, 1, 10, true},
		"all in one session": {1, 12, 12, true}, "more sessions than a sample": {90, 1, 50, true},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				for _, id := range w.fileSpread(c.sessions, c.each)[:c.vanish] {
					w.platform.DeleteFinding(id)
				}
				if c.asks {
					w.wantQuestion("findings_vanished")
					w.confirm("findings_vanished")
				}
				w.pass(time.Hour, 10*time.Minute)
				w.wantWorking(c.vanish)
			}, "github")
		})
	}
}

func TestDeletedSessionsRaiseTheQuestionToo(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.fileSpread(6, 2)
		for _, s := range w.platform.Sessions() {
			w.platform.DeleteSession(s.ID)
		}
		w.wantQuestion("findings_vanished")
	}, "github")
}

func TestFindingsThatComeBackEndTheQuestion(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids := w.fileSpread(15, 2)
		w.platform.HideFindings(ids...)
		w.closeFirst()
		w.wantQuestion("findings_vanished")
		if w.cycle(); w.platformGate.Take().Requests > 15 {
			t.Error("a cycle asks for every missing finding again")
		}
		time.Sleep(time.Minute)
		w.platform.HideFindings(markerIn(w.remotes[0].Tickets()[1].Body).Finding)
		w.minutes(1)
		w.wantStarted(1)
		w.wantWorking(1)
	}, "github")
}

func TestOneDeletionDoesNotReadEverySession(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", hold: true"
		w.amend = strings.NewReplacer("concurrency:", "recheck_limit: 2, concurrency:").Replace
		w.instant = true
		var id string
		for range 200 {
			id = w.add(w.session(), "Injection")
		}
		time.Sleep(1500 * time.Millisecond)
		w.pass(12*time.Minute, 6*time.Minute)
		w.platform.Set(func(o *platformsim.Options) { o.FindingsTouchSession = true })
		w.platform.DeleteFinding(id)
		w.platformGate.Take()
		w.minutes(1)
		if requests, held := w.platformGate.Take().Requests, w.status().Findings["OPEN"]; requests > 75 || report.Sum(held) != 199 {
			t.Errorf("%d requests; findings %v", requests, held)
		}
	}, "github")
}

func TestRenamedProjectIsFollowed(t *testing.T) {
	for where, edit := range map[string][2]string{
		"platform.projects": {"concurrency:", "projects: [NAME], concurrency:"},
		"route":             {"continue: true", "match: {project: NAME}"},
		"route with a glob": {"continue: true", `match: {project: "NAME*"}`},
	} {
		begin := func(w *world) (configure func(name string)) {
			configure = func(name string) {
				w.amend = strings.NewReplacer(edit[0], strings.Replace(edit[1], "NAME", name, 1)).Replace
				w.stop()
			}
			configure("storefront")
			w.file(1)
			for _, name := range []string{"Web", "Webshop"} {
				w.platform.RenameProject(w.project, name)
				w.file(1)
			}
			w.wantTickets(w.remotes[0], 3)
			if got := w.attentionFor("project_renamed"); !strings.Contains(got.Detail, `"Storefront" is now called "Webshop"`) || !w.engine.Check(w.t.Context(), false).OK {
				w.t.Fatalf("attention %+v", got)
			}
			return configure
		}
		t.Run(where+", config corrected", func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				configure := begin(w)
				w.remotes[0].Close(sandbox.Engineer, w.remotes[0].Tickets()[0].Key, sandbox.Fixed)
				w.minutes(1)
				w.wantStarted(1)
				configure("Webshop")
				w.file(1)
				w.wantWorking(0)
				w.platform.AddProject("Storefront", nil)
				configure("Storefront") // It now means the new project.
				w.file(1)
				w.wantTickets(w.remotes[0], 4)
			}, "github")
		})
		t.Run(where+", confirmed", func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				begin(w)
				w.confirm("project_renamed")
				w.file(1)
				if w.wantTickets(w.remotes[0], 3); w.status().AttentionBy["project_renamed"] > 0 {
					t.Errorf("attention %+v", w.status().Attention)
				}
			}, "github")
		})
	}
}

func TestProjectRenamedWithoutOurSeeingItIsListed(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.amend = strings.NewReplacer("concurrency:", "projects: [Shop], concurrency:").Replace
		w.file(1)
		w.attentionFor("project_unknown")
		w.stop()
		w.amend = strings.NewReplacer("concurrency:", "projects: [Storefront], concurrency:").Replace
		w.minutes(1)
		w.wantTickets(w.remotes[0], 1)
		w.wantWorking(0)
	}, "github")
}
