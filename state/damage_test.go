package state

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// soundFile returns a state file of 300 records, without a byte to spare at its end.
func soundFile(t *testing.T) []byte {
	s := open(t, tempPath(t))
	must(t, fill(s, 0, 300, 200))
	var file bytes.Buffer
	must(t, s.Backup(&file))
	return file.Bytes()
}

func write(t *testing.T, data []byte) string {
	path := t.TempDir() + "/state.db"
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

func boltFile(t *testing.T, table string, sequence uint64) []byte {
	path := write(t, nil)
	db, err := bolt.Open(path, 0o600, &bolt.Options{PageSize: pageSize})
	must(t, err)
	must(t, db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte(table))
		must(t, err)
		return bucket.SetSequence(sequence)
	}))
	must(t, db.Close())
	return read(t, path)
}

func TestRefusalsLeaveTheFileAlone(t *testing.T) {
	sound := soundFile(t)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"newer":        {boltFile(t, formatTable, 2), "upgrade findingsync"},
		"other bbolt":  {boltFile(t, "keys", 0), "not a findingsync state file"},
		"text":         {[]byte("platform:\n"), "not a findingsync state file"},
		"empty":        {nil, "state restore"},
		"one page":     {sound[:pageSize], "cut short"},
		"no last page": {sound[:len(sound)-1], "cut short"},
		"first header": {slices.Concat(make([]byte, pageSize), sound[pageSize:]), "damaged"},
		"only headers": {slices.Concat(sound[:2*pageSize], make([]byte, len(sound))), "damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, c.data)
			_, err := Open(path)
			wantError(t, err, c.want)
			_, err = OpenCopy(path)
			wantError(t, err, c.want)
			if !bytes.Equal(read(t, path), c.data) {
				t.Error("the file changed")
			}
		})
	}
	_, err := Open(t.TempDir())
	wantError(t, err, "must name a file")
}

func TestOneOwnerAtATime(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	_, second := Open(path)
	_, copied := OpenCopy(path)
	_, restored := Restore(write(t, soundFile(t)), path)
	for _, err := range []error{second, copied, restored} {
		if !errors.Is(err, ErrLocked) {
			t.Errorf("got %v", err)
		}
	}
	must(t, s.Close())
	wantCount(t, open(t, path), 0)
}

func TestAChangedRecordIsAnError(t *testing.T) {
	data := soundFile(t)
	data[bytes.Index(data, []byte("00000150v"))+20] ^= 1
	s := open(t, write(t, data))
	get := func(tx *Tx) error { tx.Get("t", []byte("00000150")); return nil }
	_, scanned := count(s)
	for _, err := range []error{s.View(get), s.Update(get), scanned, s.Verify()} {
		wantError(t, err, "damaged")
	}
}

func TestTruncationWhileOpenIsAnError(t *testing.T) {
	path := write(t, soundFile(t))
	s := open(t, path)
	for _, size := range []int64{2 * pageSize, 0} {
		must(t, os.Truncate(path, size))
		_, err := count(s)
		for _, err := range []error{err, fill(s, 0, 1, 1), s.Verify()} {
			wantError(t, err, "damaged")
		}
	}
	must(t, s.Close())
}

func TestWhatVerifyPassesIsWhole(t *testing.T) {
	sound, random := soundFile(t), rand.New(rand.NewPCG(1, 2))
	path, found := write(t, nil), 0
	for range 1500 {
		data := bytes.Clone(sound)
		// The structure is at the start of each page.
		data[random.IntN(len(data)/pageSize)*pageSize+random.IntN(96)] ^= 1 << random.IntN(8)
		must(t, os.WriteFile(path, data, 0o600))
		s, err := Open(path, WithCommitHook(func() error { return nil }))
		if err != nil {
			continue
		}
		verdict := s.Verify()
		n, err := count(s)
		if verdict != nil {
			found++
		} else if err = errors.Join(err, fill(s, 0, 300, 1), s.Verify()); err != nil || n != 300 {
			t.Fatalf("Verify passed a file with %d records, and then: %v", n, err)
		}
		must(t, s.Close())
	}
	if found == 0 {
		t.Error("Verify found nothing")
	}
}

func TestAFullDiskIsNamedAndOutlived(t *testing.T) {
	// The limit holds for a whole process, so it is set in one of its own.
	if os.Getenv("STATE_TEST_CHILD") == "" {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "STATE_TEST_CHILD=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	s := open(t, tempPath(t))
	must(t, fill(s, 0, 10, 100))
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	for _, size := range []uint64{1 << 20, 3 * pageSize} {
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: limit.Max}))
		grown := fill(s, 10, 1000, 4000)
		must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
		wantError(t, grown, "the disk is full")
		wantCount(t, s, 10)
	}
	must(t, errors.Join(fill(s, 10, 1000, 4000), s.Verify()))
	wantCount(t, s, 1000)
}
