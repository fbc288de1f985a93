// Package state is the file in which findingsync remembers what it has seen and
// done: tables of ordered keys in one bbolt database, which one process owns.
// It knows nothing of the records in it.
package state

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

// Store is an open state file. It is safe for concurrent use.
type Store struct {
	db   *bolt.DB
	file *os.File
	path string // for errors; of a copy, the original's
	memo string // the memo's path; a copy has none
	hook func() error
	// owner is nil for a copy.
	owner *ownership

	writing sync.Mutex
	// commitPanic is set when damage stopped a commit half-way. bbolt's state in
	// memory may then be wrong, and it may still hold its lock.
	commitPanic error
	// beginPanic is set when damage came between the check of the headers and bbolt's own. bbolt then keeps its locks.
	beginPanic atomic.Bool
}

// Option changes how [Open] works.
type Option func(*Store)

// WithCommitHook is for simulating crashes. The hook is called before each commit
// that wrote something, and its error aborts that commit. Such a store skips fsync.
func WithCommitHook(hook func() error) Option {
	return func(s *Store) { s.hook = hook }
}

// Open opens the state file, and makes it and its folder if they are absent. It
// refuses at once, changing nothing, a file that is in use ([ErrLocked]), of a
// newer format, foreign, or plainly damaged. Damage that lies deeper comes back
// from the transaction that meets it, or from [Store.Verify].
func Open(path string, options ...Option) (*Store, error) {
	s := &Store{path: path, memo: path + ".memo"}
	for _, option := range options {
		option(s)
	}
	durable := s.hook == nil
	file, err := openLocked(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(path, durable); err == nil {
			file, err = openLocked(path, os.O_RDWR)
		}
	}
	if err != nil {
		return nil, explain(path, err)
	}
	if s.owner, err = own(path); err != nil {
		release(file)
		return nil, explain(path, err)
	}
	if err := s.attach(file, durable); err != nil {
		s.owner.end()
		return nil, explain(path, err)
	}
	s.owner.noteHeader(file)
	// Some volumes have no modes, or another owner; the file works all the same.
	_ = file.Chmod(0o600)
	return s, nil
}

// create makes the file appear whole or not at all, so that a short file is always a damaged one.
func create(path string, durable bool) error {
	draft, err := tempFileBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	db, err := initialize(draft, durable)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	// If another process made the file first, use that one: whoever locks it owns it.
	if err := publish(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if !durable {
		return nil
	}
	return syncFolder(filepath.Dir(path))
}

// initialize writes an empty store into an empty file, which the result then owns.
func initialize(file *os.File, durable bool) (*bolt.DB, error) {
	db, err := openBolt(file, durable)
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte(formatTable))
		if err != nil {
			return err
		}
		return bucket.SetSequence(formatVersion)
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// attach checks a file, since bbolt crashes on a damaged one, and opens it with bbolt. The store then owns the file.
func (s *Store) attach(file *os.File, durable bool) error {
	_, err := inspect(file)
	if err != nil {
		release(file)
		return err
	}
	s.file = file
	s.db, err = openBolt(file, durable)
	return err
}

const (
	// initialMap reserves address space, not memory. It is large because a commit that must map
	// more waits for every reader, which takes long during a backup.
	initialMap              = 1 << 30
	leastGrowth, mostGrowth = 64 << 10, 2 << 20
	growthDivisor           = 16
)

// openBolt keeps the list of free pages in the file, since rebuilding it would read every page at each start.
func openBolt(file *os.File, durable bool) (*bolt.DB, error) {
	db, err := bolt.Open(file.Name(), 0o600, &bolt.Options{
		OpenFile:        func(string, int, os.FileMode) (*os.File, error) { return file, nil },
		Timeout:         1, // never wait for a lock
		PageSize:        pageSize,
		InitialMmapSize: initialMap,
		FreelistType:    bolt.FreelistMapType,
		NoSync:          !durable,
		NoGrowSync:      !durable,
		NoStatistics:    true,
	})
	if err != nil {
		return nil, err
	}
	db.AllocSize = leastGrowth
	return db, nil
}

// Close waits for running transactions, and lets go of the file.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	defer s.owner.end()
	if s.commitPanic != nil || s.beginPanic.Load() {
		release(s.file)
		return nil
	}
	return explain(s.path, s.db.Close())
}

// View calls read with a snapshot of the store, and returns its error as it is.
func (s *Store) View(read func(*Tx) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	inner, err := s.begin(false)
	if err != nil {
		return explain(s.path, err)
	}
	defer inner.Rollback() //nolint:errcheck // It fails only on a transaction that has ended.
	return s.run(&Tx{inner: inner}, read)
}

// Update calls write, and stores all of its changes or, if it fails, none. Its
// error is returned as it is. Updates run one at a time, so they cannot be
// nested. One that changed nothing does not touch the disk.
func (s *Store) Update(write func(*Tx) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := cmp.Or(s.stillInPlace(), s.commitPanic); err != nil {
		return err
	}
	inner, err := s.begin(true)
	if err != nil {
		return explain(s.path, err)
	}
	defer func() {
		if s.commitPanic == nil {
			_ = inner.Rollback() // after a commit there is nothing to undo
		}
	}()
	tx := &Tx{inner: inner}
	if err := s.run(tx, write); err != nil || !tx.Changed() {
		return err
	}
	if s.hook != nil {
		if err := s.hook(); err != nil {
			return err
		}
	}
	defer s.owner.noteHeader(s.file)
	return s.commit(inner)
}

// begin starts a transaction. It first checks the headers with a plain read: without
// them, bbolt would panic or hit a memory fault while it holds its locks.
func (s *Store) begin(writable bool) (tx *bolt.Tx, err error) {
	const lost = damage("its headers were lost as a transaction began")
	if s.beginPanic.Load() {
		return nil, lost
	}
	if err := checkHeaders(s.file, writable); err != nil {
		return nil, err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			s.beginPanic.Store(true)
			err = lost
		}
	}()
	return s.db.Begin(writable)
}

// run turns damage that a Tx meets into an error. The caller's own panics go on.
func (s *Store) run(tx *Tx, use func(*Tx) error) (err error) {
	defer func() {
		if tx.damage != nil {
			_ = recover()
			err = explain(s.path, tx.damage)
		}
	}()
	return use(tx)
}

func (s *Store) commit(inner *bolt.Tx) (err error) {
	defer func() {
		if recover() != nil {
			s.commitPanic = explain(s.path, damage("a commit met a page that makes no sense"))
			err = s.commitPanic
		}
	}()
	// Grow in proportion to the file: small steps cost an fsync each, and large ones waste space.
	s.db.AllocSize = int(min(max(inner.Size()/growthDivisor, leastGrowth), mostGrowth))
	if err := inner.Commit(); err != nil {
		return explain(s.path, fmt.Errorf("commit: %w", err))
	}
	return nil
}
