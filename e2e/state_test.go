package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	bolt "go.etcd.io/bbolt"
)

func TestStateFileAndBackupHaveMode0600(t *testing.T) {
	w := gitHubWorld(t)
	w.once()
	wantPrivate(t, w.statePath())
	w.run(0, "state", "backup", "copy.db")
	wantPrivate(t, filepath.Join(w.dir, "copy.db"))

	writeFile(t, filepath.Join(w.dir, "piped.db"), []byte(w.run(0, "state", "backup", "-")))
	if err := os.Chmod(filepath.Join(w.dir, "piped.db"), 0o644); err != nil {
		t.Fatal(err)
	}
	w.run(0, "state", "restore", "piped.db")
	wantPrivate(t, w.statePath())
	w.wantRefused(2, "the state file itself", "state", "backup", "state.db")
}

func openBolt(t *testing.T, path string) *bolt.DB {
	t.Helper()
	db, err := bolt.Open(path, 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestANewerOrDamagedStateFileIsRefusedAndLeftUntouched(t *testing.T) {
	w := gitHubWorld(t)
	w.addAndFile("Injection")
	sound := readFile(t, w.statePath())
	db := openBolt(t, w.statePath())
	if err := db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("\x00findingsync")).SetSequence(99) }); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	w.add("Not to be filed")
	w.writes()
	for said, content := range map[string][]byte{
		"upgrade findingsync":          readFile(t, w.statePath()),
		"damaged":                      sound[:3*4096],
		"not a findingsync state file": bytes.Repeat([]byte("notes of another program\n"), 2000),
	} {
		writeFile(t, w.statePath(), content)
		for _, args := range [][]string{{"run"}, {"once"}, {"plan"}, {"check"}, {"status"}, {"export"}, {"state", "verify"}} {
			w.wantRefused(1, said, args...)
		}
		if !bytes.Equal(content, readFile(t, w.statePath())) || w.writes() != 0 {
			t.Errorf("%s: the file or a remote was written to", said)
		}
	}

	writeFile(t, filepath.Join(w.dir, "bad.db"), sound[:3*4096])
	w.wantRefused(1, "damaged", "state", "verify", "bad.db")
	w.wantRefused(1, "damaged", "state", "restore", "bad.db")
	writeFile(t, filepath.Join(w.dir, "good.db"), sound)
	replaced := readFile(t, w.statePath())
	if kept := decode[map[string]string](w, 0, "state", "restore", "good.db")["kept"]; !bytes.Equal(readFile(t, kept), replaced) {
		t.Error("the replaced file was not kept")
	}
	w.once()
	w.wantTickets(2)
}

func TestRestoringAnyOlderBackupCausesNoSecondTicketCommentOrSession(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		backups := 0
		step := func() {
			w.once()
			backups++
			w.run(0, "state", "backup", fmt.Sprint(backups, ".db"))
		}
		step()
		id := w.add("Injection")
		step()
		key := w.ticketOf(t, id).Key
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		step()
		w.conclude(platformsim.StillOpen)
		w.add("Open redirect")
		step()
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()

		w.writes()
		for ; backups > 0; backups-- {
			w.run(0, "state", "restore", fmt.Sprint(backups, ".db"))
			out := w.run(0, "once") + w.run(0, "once", "--full")
			if w.writes() != 0 {
				t.Errorf("after restoring backup %d:\n%s", backups, out)
			}
		}
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantComments(key, "not fixed", "fixed")
		w.retests(2)
		w.wantTickets(2)
		w.run(0, "state", "verify")
	})
}

// limitFileSize stands in for a full disk: the process can write nothing past that offset of any file.
func (p *process) limitFileSize(limit string) {
	p.t.Helper()
	if out, err := exec.Command(needProgram(p.t, "prlimit"), "--pid", strconv.Itoa(p.cmd.Process.Pid), "--fsize="+limit+":").CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
}

func TestAFullDiskStopsRemoteWritesAndAllIsCaughtUpAfterwards(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = listening + seldom
	claimed, key := w.addAndFile("Injection")
	run := w.daemon()
	run.limitFileSize("0")
	w.Close(sandbox.Engineer, key, sandbox.Fixed)
	w.add("Open redirect")
	w.writes()
	wantContains(t, w.run(1, "once"), "the disk is full", "nothing is written to any remote")
	if n := w.writes(); n != 0 {
		t.Errorf("%d writes that could not be recorded", n)
	}
	run.get("/healthz") // a restart would not help
	if w.status().Healthy {
		t.Error("status says healthy")
	}
	w.wantAttention("state_failed")

	run.limitFileSize("unlimited")
	w.once()
	w.wantTickets(2)
	w.wantStatus("IN_RETEST", claimed)
	w.retests(1)
	w.wantAttention()
	run.terminate()
	w.wantNoMoreWrites()
}

func TestADiskThatFillsDuringAWriteCausesNoSecondTicket(t *testing.T) {
	w := gitHubWorld(t)
	for i := range 5 {
		w.add(fmt.Sprint("Injection ", i))
	}
	create := holdFirst(w.gate, isCreate)
	once := w.background("once")
	once.until("the create", create.holding)
	once.limitFileSize("0")
	create.release()
	once.wantExit(1)
	w.wantTickets(1)
	w.once()
	w.wantTickets(5)
	w.wantNoMoreWrites()
}
