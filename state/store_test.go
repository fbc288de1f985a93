package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string, options ...Option) *Store {
	t.Helper()
	s, err := Open(path, options...)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "var", "state.db") }

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// fill puts the records numbered from start up to end, of size bytes each, in table t.
func fill(s *Store, start, end, size int) error {
	return s.Update(func(tx *Tx) error {
		for i := start; i < end; i++ {
			if err := tx.Put("t", fmt.Appendf(nil, "%08d", i), bytes.Repeat([]byte{'v'}, size)); err != nil {
				return err
			}
		}
		return nil
	})
}

func count(s *Store) (n int, err error) {
	err = s.View(func(tx *Tx) error {
		tx.Scan("t", nil, nil, func(_, _ []byte) bool { n++; return true })
		return nil
	})
	return n, err
}

func wantCount(t *testing.T, s *Store, want int) {
	t.Helper()
	if got, err := count(s); got != want || err != nil {
		t.Fatalf("%d records, %v; want %d", got, err, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func TestRecordsSurviveReopening(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	must(t, s.Update(func(tx *Tx) error {
		buffer := []byte("first")
		must(t, tx.Put("t", []byte("a"), buffer))
		copy(buffer, "reuse")
		_, err := tx.Next("t")
		return errors.Join(err, tx.Put("t", []byte("empty"), nil), tx.Put("t", []byte("gone"), buffer), tx.Delete("t", []byte("gone")))
	}))
	must(t, s.Close())
	for name, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %o", name, info, err, want)
		}
	}
	must(t, open(t, path).Update(func(tx *Tx) error {
		if string(tx.Get("t", []byte("a"))) != "first" || tx.Get("t", []byte("empty")) == nil ||
			tx.Get("t", []byte("gone")) != nil || tx.Get("absent", []byte("a")) != nil {
			t.Error("the records did not come back as they were left")
		}
		n, err := tx.Next("t")
		if n != 2 {
			t.Errorf("the second number is %d", n)
		}
		return err
	}))
}

func TestScan(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, s.Update(func(tx *Tx) error {
		for _, key := range []string{"c", "b2", "a", "b1", "b3"} {
			must(t, tx.Put("t", []byte(key), []byte(key)))
		}
		for _, c := range [][3]string{{"", "", "a b1 b2 b3"}, {"b", "", "b1 b2 b3"}, {"b", "b2", "b2 b3"}, {"c", "a", "c"}, {"a", "b", ""}} {
			var got []string
			tx.Scan("t", []byte(c[0]), []byte(c[1]), func(_, value []byte) bool {
				got = append(got, string(value))
				return len(got) < 4
			})
			if !slices.Equal(got, strings.Fields(c[2])) {
				t.Errorf("prefix %q from %q: %v", c[0], c[1], got)
			}
		}
		return nil
	}))
}

func TestScanWhileDeleting(t *testing.T) {
	s := open(t, tempPath(t))
	must(t, fill(s, 0, 500, 100))
	must(t, s.Update(func(tx *Tx) error {
		must(t, tx.Put("t", []byte("00000000"), nil))
		tx.Scan("t", nil, nil, func(key, _ []byte) bool { return tx.Delete("t", key) == nil })
		return nil
	}))
	wantCount(t, s, 0)
	must(t, s.Verify())
}

func TestWithoutAChangeTheFileStaysAsItWas(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	must(t, fill(s, 0, 10, 10))
	must(t, s.Close())
	before := read(t, path)
	s = open(t, path, WithCommitHook(func() error { return errors.New("committed") }))
	must(t, fill(s, 0, 10, 10))
	must(t, s.Update(func(tx *Tx) error { return errors.Join(tx.Delete("t", []byte("x")), tx.Delete("u", []byte("x"))) }))
	wantError(t, s.View(func(tx *Tx) error { return tx.Put("t", []byte("x"), nil) }), "use Update")
	must(t, errors.Join(s.Verify(), s.Close()))
	if !bytes.Equal(before, read(t, path)) {
		t.Error("the file changed")
	}
}

func TestAnAbortedUpdateLeavesNothing(t *testing.T) {
	crash := errors.New("crash")
	verdict := crash
	s := open(t, tempPath(t), WithCommitHook(func() error { return verdict }))
	if err := fill(s, 0, 5, 1); !errors.Is(err, crash) {
		t.Fatalf("got %v", err)
	}
	verdict = nil
	wantError(t, s.Update(func(tx *Tx) error { return errors.Join(tx.Put("t", []byte("a"), nil), crash) }), "crash")
	func() {
		defer func() {
			if recover() != "bug" {
				t.Error("the caller's own panic was swallowed")
			}
		}()
		_ = s.Update(func(tx *Tx) error {
			must(t, tx.Put("t", []byte("a"), nil))
			tx.Scan("t", nil, nil, func(_, _ []byte) bool { panic("bug") })
			return nil
		})
	}()
	must(t, fill(s, 0, 1, 1))
	wantCount(t, s, 1)
}

func TestAppendedRecordsArePacked(t *testing.T) {
	path := tempPath(t)
	s := open(t, path)
	const records, size = 10000, 300
	for start := 0; start < records; start += 500 {
		must(t, fill(s, start, start+500, size))
	}
	if each := len(read(t, path)) / records; each > size*13/10 {
		t.Errorf("%d bytes for each record of %d", each, size)
	}
}

func TestRoomIsLeftForValuesToGrow(t *testing.T) {
	pages := func(leaveRoom bool) (n int) {
		s := open(t, tempPath(t))
		for _, size := range []int{300, 390} {
			must(t, s.Update(func(tx *Tx) error {
				for i := range 1000 {
					must(t, tx.Put("t", fmt.Appendf(nil, "%04d", i), make([]byte, size)))
					if leaveRoom {
						tx.LeaveRoom("t")
					}
				}
				return nil
			}))
		}
		must(t, s.View(func(tx *Tx) error {
			n = tx.table("t").bucket.Stats().LeafPageN
			return nil
		}))
		return n
	}
	if with, without := pages(true), pages(false); with > without*4/5 {
		t.Errorf("%d pages with room, and %d without", with, without)
	}
}

func BenchmarkOpen200MB(b *testing.B) {
	path := tempPath(b)
	s := open(b, path, WithCommitHook(func() error { return nil }))
	for start := 0; start < 50000; start += 500 {
		must(b, fill(s, start, start+500, 4000))
	}
	must(b, s.Close())
	for b.Loop() {
		must(b, open(b, path).Close())
	}
}
