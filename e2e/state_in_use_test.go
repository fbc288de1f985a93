package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestRunExitsOneWhenItsStateFileIsDeletedOrReplaced(t *testing.T) {
	for name, mishap := range map[string]func(w *world, backup string){
		"deleted":     func(w *world, _ string) { w.loseState() },
		"overwritten": func(w *world, backup string) { writeFile(w.t, w.statePath(), readFile(w.t, backup)) },
		"replaced": func(w *world, backup string) {
			if err := os.Rename(backup, w.statePath()); err != nil {
				w.t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := gitHubWorld(t)
			w.extra = seldom
			w.once()
			backup := filepath.Join(w.dir, "backup.db")
			w.run(0, "state", "backup", backup)
			w.add("Injection")
			run := w.daemon()
			mishap(w, backup)
			run.wantExit(1)
			wantContains(t, run.stderr.String(), "deleted or replaced", "start findingsync again")
			w.once()
			w.wantTickets(1)
		})
	}
}

func TestSecondRunDoesNotFileBesideOneWhoseStateFileWasDeleted(t *testing.T) {
	w := gitHubWorld(t)
	for i := range 10 {
		w.add(fmt.Sprint("Injection ", i))
	}
	create := holdFirst(w.gate, isCreate)
	first := w.background("run")
	first.until("the create", create.holding)
	w.loseState()
	second := w.background("run", "--log-level", "debug")
	first.logged("stopping", 1)
	create.release()
	first.wantExit(1)
	second.logged("cycle", 1)
	w.wantTickets(10)
	w.status()
	second.terminate()
}
