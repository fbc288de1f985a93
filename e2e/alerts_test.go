package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	bolt "go.etcd.io/bbolt"
)

// alertCase brings about a real fault, and then follows its remedy.
type alertCase struct {
	alert, fault string
	// play calls fires once the fault has been scraped, and returns the process as it is after the remedy.
	play func(w *world, pr *prometheus, fires func(after time.Duration)) *process
}

func (w *world) reload(run *process) {
	w.t.Helper()
	before := len(run.records("config reloaded"))
	w.writeConfig()
	run.signal(syscall.SIGHUP)
	run.logged("config reloaded", before+1)
}

// overwrite changes some bytes of the state file in place.
func (w *world) overwrite(at int64, data []byte) {
	w.t.Helper()
	file, err := os.OpenFile(w.statePath(), os.O_WRONLY, 0)
	if err != nil {
		w.t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteAt(data, at); err != nil {
		w.t.Fatal(err)
	}
}

// stuckBy is the case of a tracker whose answers keep a finding from being filed.
func stuckBy(fault string, answer sandbox.Fault) alertCase {
	return alertCase{"FindingsyncConnectionStuck", fault, func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		w.extra += "stuck_after: 1s\n"
		w.keys += ", index_lag: 1s"
		w.gate.Inject(func(r *http.Request) sandbox.Fault {
			if sandbox.IsWrite(r) {
				return answer
			}
			return nil
		})
		w.add("Injection")
		run := w.daemon()
		pr.watch(run)
		fires(5 * time.Minute)
		wantContains(w.t, w.run(0, "status")+run.get("/"), "create has been due since", "Cannot sync with github")
		w.gate.Inject(nil)
		run.until("the ticket", func() bool { return w.try("once", "--full").code == 0 && len(w.Tickets()) == 1 })
		return run
	}}
}

// unreadableBy is the case of a state file that is ruined under the daemon.
func unreadableBy(fault string, ruin func(*world)) alertCase {
	return alertCase{"FindingsyncStateUnreadable", fault, func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		w.addAndFile("Injection")
		run := w.daemon()
		w.run(0, "state", "backup", "copy.db")
		ruin(w)
		pr.watch(run)
		fires(5 * time.Minute)
		w.wantRefused(1, "state restore", "status")
		run.terminate()
		w.run(0, "state", "restore", "copy.db")
		return w.daemon()
	}}
}

var alertCases = []alertCase{
	{"FindingsyncDown", "killed", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		run := w.daemon()
		run.kill()
		pr.scrape(run)
		fires(10 * time.Minute)
		return w.daemon()
	}},
	{"FindingsyncRestarting", "killed again and again", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		for range 6 {
			run := w.daemon()
			pr.scrape(run)
			run.kill()
		}
		fires(0)
		return w.daemon()
	}},
	{"FindingsyncStalled", "a cycle does not end", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		run := w.daemon()
		held := holdFirst(w.platformGate, func(*http.Request) bool { return true })
		run.until("a request", held.holding)
		pr.scrape(run)
		pr.scrape(run)
		held.release()
		fires(35 * time.Minute)
		return run
	}},
	unreadableBy("zeroed", func(w *world) { w.overwrite(0, make([]byte, len(readFile(w.t, w.statePath())))) }),
	unreadableBy("truncated", func(w *world) {
		if err := os.Truncate(w.statePath(), 0); err != nil {
			w.t.Fatal(err)
		}
	}),
	{"FindingsyncStateFailing", "a full disk", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		run := w.daemon()
		run.limitFileSize("0")
		pr.watch(run)
		fires(5 * time.Minute)
		wantContains(w.t, w.run(0, "status")+run.get("/"), "make room", "Stopped, because the state file")
		run.limitFileSize("unlimited")
		return run
	}},
	{"FindingsyncStateFailing", "a damaged page", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		w.routeKeys = ", hold: true"
		for i := range 10 {
			w.add(fmt.Sprint("Injection ", i))
		}
		w.once()
		var page int64
		db := openBolt(w.t, w.statePath())
		if err := db.View(func(tx *bolt.Tx) error { page = int64(tx.Bucket([]byte("findings")).Root()); return nil }); err != nil || db.Close() != nil {
			w.t.Fatal(err)
		}
		w.overwrite(page*4096, make([]byte, 4096))
		w.routeKeys = ""
		run := w.daemon()
		pr.watch(run)
		fires(5 * time.Minute)
		wantContains(w.t, w.run(0, "status"), "move the file away")
		w.wantRefused(1, "damaged", "state", "backup", "copy.db")
		run.terminate()
		w.loseState()
		run = w.daemon()
		run.until("the tickets", func() bool { return len(w.Tickets()) == 10 })
		return run
	}},
	{"FindingsyncReloadRefused", "not YAML", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		w.extra += "state: elsewhere.db\n"
		run := w.daemon()
		status := w.command("status")
		path := filepath.Join(w.dir, "config.yaml")
		writeFile(w.t, path, append(readFile(w.t, path), "defaults: {hold: true\n"...))
		run.signal(syscall.SIGHUP)
		run.logged("the config was not reloaded", 1)
		pr.watch(run)
		fires(5 * time.Minute)
		asked := startProcess(w.t, status)
		asked.wantExit(0)
		for _, text := range []string{asked.stdout.String(), run.get("/")} {
			wantContains(w.t, text, "reload_refused", "config.yaml:", "reload again")
		}
		w.reload(run)
		return run
	}},
	stuckBy("endless 429", sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "6")),
	stuckBy("a read-only token", sandbox.Answer(http.StatusForbidden, `{"message": "Resource not accessible by personal access token"}`)),
	stuckBy("503 on every write", sandbox.Answer(http.StatusServiceUnavailable, "{}")),
	{"FindingsyncConnectionFailing", "an outage", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		always(w.platformGate, sandbox.Drop)
		run := w.daemon()
		pr.watch(run)
		fires(30 * time.Minute)
		w.platformGate.Inject(nil)
		return run
	}},
	{"FindingsyncCredentialRejected", "a wrong token", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		good := w.keys
		w.keys = strings.Replace(good, sandbox.Token(sandbox.Bot), "revoked", 1)
		run := w.daemon()
		pr.watch(run)
		fires(time.Hour)
		w.keys = good
		w.reload(run)
		return run
	}},
	{"FindingsyncCredentialExpiring", "three days left", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		keys := w.keys + ", token_expires: "
		w.keys = keys + time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
		run := w.daemon()
		pr.watch(run)
		fires(15 * time.Minute)
		w.keys = keys + time.Now().AddDate(1, 0, 0).Format(time.DateOnly)
		w.reload(run)
		return run
	}},
	{"FindingsyncChannelFailing", "a revoked address", playRevokedChannel},
	{"FindingsyncAttentionOld", "a deleted ticket", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		id, key := w.addAndFile("Injection")
		w.Delete(key)
		w.fullCycle()
		run := w.daemon()
		pr.watch(run)
		fires(25 * time.Hour)
		w.run(0, "refile", id)
		return run
	}},
	{"FindingsyncRetestBudgetSpent", "two claims for one session", func(w *world, pr *prometheus, fires func(time.Duration)) *process {
		w.retest = strings.Replace(attack, "{", "{max_per_day: 1, ", 1)
		w.fileAndClaim("Injection")
		w.fileAndClaim("Open redirect")
		run := w.daemon()
		pr.watch(run)
		fires(time.Hour)
		w.retest = attack
		w.reload(run)
		return run
	}},
}

func TestEachAlertFiresOnItsRealFaultAndEndsWithItsRemedy(t *testing.T) {
	t.Parallel()
	needProgram(t, "promtool")
	for _, name := range regexp.MustCompile(`- alert: (\w+)`).FindAllSubmatch(readFile(t, "../deploy/helm/findingsync/alerts.yaml"), -1) {
		if !slices.ContainsFunc(alertCases, func(c alertCase) bool { return c.alert == string(name[1]) }) {
			t.Errorf("%s has no case", name[1])
		}
	}
	// The cases mostly wait for the schedule, so all run at once, however few processors there are.
	var all sync.WaitGroup
	for _, c := range alertCases {
		all.Go(func() {
			t.Run(c.alert+"/"+c.fault, func(t *testing.T) {
				w, pr := newWorld(t, gitHub), &prometheus{t: t}
				w.extra = listening + everySecond
				pr.watch(c.play(w, pr, func(after time.Duration) { pr.wantFiring(after, c.alert) }))
				pr.wantFiring(25 * time.Hour)
			})
		})
	}
	all.Wait()
}

func TestReadingCommandsSayThatThereIsNoStateFile(t *testing.T) {
	w := gitHubWorld(t)
	for _, args := range [][]string{{"export"}, {"export", "--json"}, {"export", "--events"}, {"explain", "SEC-1"}, {"confirm", "account_changed"}, {"state", "verify"}} {
		w.wantRefused(1, "there is no state file at "+w.statePath(), args...)
	}
	if w.wantAttention("no_state_file"); w.status().Healthy {
		t.Error("status says healthy")
	}
	w.once()
	w.wantAttention()
	wantContains(t, w.run(0, "export", "--json"), "[]")
}
