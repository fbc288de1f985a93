package state

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestBackupAndVerifyWhileInUse(t *testing.T) {
	s := open(t, tempPath(t), WithCommitHook(func() error { return nil }))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i := range 200 {
			if err := fill(s, 0, 10*i, 50+i); err != nil {
				t.Error(err)
			}
		}
	})
	for range 10 {
		var backup bytes.Buffer
		must(t, errors.Join(s.Verify(), s.Backup(&backup)))
		restored := open(t, write(t, backup.Bytes()))
		if n, err := count(restored); n%10 != 0 || errors.Join(err, restored.Verify()) != nil {
			t.Fatalf("the backup has %d records, %v, %v", n, err, restored.Verify())
		}
	}
}

func TestRestoreKeepsWhatItReplaces(t *testing.T) {
	sound := soundFile(t)
	backup, path := write(t, sound), write(t, []byte("ruined"))
	first, err := Restore(backup, path)
	must(t, err)
	second, err := Restore(backup, path)
	must(t, err)
	if string(read(t, first)) != "ruined" || !bytes.Equal(read(t, second), sound) {
		t.Error("a replaced file was lost")
	}
	wantCount(t, open(t, path), 300)

	fresh := tempPath(t)
	if kept, err := Restore(backup, fresh); kept != "" || err != nil {
		t.Fatalf("kept %q, %v", kept, err)
	}
	wantCount(t, open(t, fresh), 300)
	if files, _ := os.ReadDir(filepath.Dir(fresh)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

func TestRestoreRefusesADamagedBackup(t *testing.T) {
	path := write(t, []byte("present"))
	_, err := Restore(write(t, bytes.Replace(soundFile(t), []byte("150vv"), []byte("150vw"), 1)), path)
	wantError(t, err, "try another backup")
	if string(read(t, path)) != "present" {
		t.Error("the file changed")
	}
}

func TestCopiesArePrivateAndLeaveNothing(t *testing.T) {
	sound := soundFile(t)
	path, absent, scratch := write(t, sound), tempPath(t), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ofFile, err := OpenCopy(path)
	must(t, err)
	ofStore, err := open(t, path).Copy()
	must(t, err)
	ofNothing, err := OpenCopy(absent)
	must(t, err)
	for s, want := range map[*Store]int{ofFile: 305, ofStore: 305, ofNothing: 5} {
		must(t, fill(s, 300, 305, 1))
		wantCount(t, s, want)
		if files, _ := os.ReadDir(scratch); len(files) != 0 {
			t.Errorf("a kill would leave %v", files)
		}
		must(t, errors.Join(s.Verify(), s.Close()))
	}
	if _, err := os.Stat(filepath.Dir(absent)); err == nil || !bytes.Equal(read(t, path), sound) {
		t.Error("a copy touched the original's place")
	}
}
