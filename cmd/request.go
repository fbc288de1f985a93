package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/control"
	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
)

// request is a command that needs the state file. It is answered by the
// process that has the file: a running one if there is one, or else this one.
type request struct {
	Op      string         `json:"op"`
	Full    bool           `json:"full,omitempty"`
	DryRun  bool           `json:"dry_run,omitempty"`
	Timeout time.Duration  `json:"timeout,omitempty"`
	Name    string         `json:"name,omitempty"`
	Ticket  string         `json:"ticket,omitempty"`
	Route   string         `json:"route,omitempty"`
	Rows    []linkfile.Row `json:"rows,omitempty"`
	From    time.Time      `json:"from,omitzero"`
	Before  time.Time      `json:"before,omitzero"`
}

const (
	opOnce     = "once"
	opLink     = "link"
	opUnlink   = "unlink"
	opRefile   = "refile"
	opStatus   = "status"
	opExplain  = "explain"
	opFindings = "findings"
	opEvents   = "events"
	opBackup   = "backup"
	opVerify   = "verify"
)

func (r request) writes() bool {
	return !r.DryRun && (r.Op == opOnce || r.Op == opLink || r.Op == opUnlink || r.Op == opRefile)
}

// needsEngine is false for what works on the file alone, whatever is wrong with the rest of the config.
func (r request) needsEngine() bool { return r.Op != opBackup && r.Op != opVerify }

// holder is the state file in the process that has it.
type holder struct {
	store  *state.Store
	engine *sync.Engine
}

func (h holder) answer(ctx context.Context, r request, emit func(any) error) error {
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, r.Timeout)
		defer cancel()
	}
	one := func(result any, err error) error {
		if err != nil {
			return err
		}
		return emit(result)
	}
	switch r.Op {
	case opOnce:
		return one(h.engine.Once(ctx, r.Full))
	case opLink:
		return one(h.engine.Link(ctx, r.Rows, r.DryRun))
	case opUnlink:
		return one(h.engine.Unlink(ctx, r.Name, r.Ticket, r.DryRun))
	case opRefile:
		return one(h.engine.Refile(ctx, r.Name, r.Route, r.DryRun))
	case opStatus:
		return one(h.engine.Status())
	case opExplain:
		return one(h.engine.Explain(r.Name))
	case opFindings:
		return h.engine.Findings(func(f report.Finding) error { return emit(f) })
	case opEvents:
		return h.engine.Events(r.From, r.Before, func(e report.Event) error { return emit(e) })
	case opVerify:
		return one(sync.Verify(h.store))
	case opBackup:
		chunks := bufio.NewWriterSize(emitter(emit), 1<<20)
		return errors.Join(h.store.Backup(chunks), chunks.Flush())
	}
	return fmt.Errorf("the running findingsync, version %s, has no command %q; restart it", currentVersion(), r.Op)
}

type emitter func(any) error

func (emit emitter) Write(chunk []byte) (int, error) { return len(chunk), emit(chunk) }

// ask has a request answered, and passes each result to visit.
func ask[T any](ctx context.Context, a *app, r request, visit func(T) error) error {
	path, err := a.statePath()
	if err != nil {
		_, all := a.configFor(r) // which has all the file's errors at once
		return cmp.Or(all, err)
	}
	begun := false
	for tries := 1; ; tries++ {
		err = askOnce(ctx, a, path, r, func(result T) error {
			begun = true
			return visit(result)
		})
		// Another short command may have the file for a moment, or `run` may be starting or stopping.
		passing := errors.Is(err, state.ErrLocked) || errors.Is(err, control.ErrCutOff) && !r.writes()
		if !passing || begun || tries == lockTries {
			return err
		}
		select {
		case <-time.After(lockPause):
		case <-ctx.Done():
			return err
		}
	}
}

const (
	lockTries = 60
	lockPause = 50 * time.Millisecond
)

func askOnce[T any](ctx context.Context, a *app, path string, r request, visit func(T) error) (err error) {
	if err := control.Call(ctx, path, r, visit); !errors.Is(err, control.ErrNobody) {
		return err
	}
	var cfg *config.Config
	var h holder
	if r.needsEngine() {
		if cfg, err = a.configFor(r); err != nil {
			return err
		}
	}
	if h.store, err = openFor(r, path); err != nil {
		return err
	}
	defer h.store.Close()
	if cfg != nil {
		if h.engine, err = a.shortEngine(cfg, h.store); err != nil {
			return err
		}
	}
	if r.writes() {
		// A first import can take long, and status is how to watch it. Without a socket it works all the same.
		if stop, err := control.Serve(ctx, path, h.answerReads); err == nil {
			defer stop()
		}
	}
	return h.answer(ctx, r, func(result any) error { return visit(result.(T)) })
}

// configFor does without the secrets for a request that reaches no remote.
func (a *app) configFor(r request) (*config.Config, error) {
	if r.writes() || r.DryRun {
		return a.config()
	}
	return load(a, func(path string) (*config.Config, error) { return config.LoadWithoutSecrets(path, a.adapters) })
}

func (h holder) answerReads(ctx context.Context, r request, emit func(any) error) error {
	if r.writes() || r.DryRun {
		return fmt.Errorf("the state file is %w, which is not `run`; wait for it to end", state.ErrLocked)
	}
	return h.answer(ctx, r, emit)
}

func askOne[T any](ctx context.Context, a *app, r request) (result T, err error) {
	err = ask(ctx, a, r, func(got T) error {
		result = got
		return nil
	})
	return result, err
}

// openFor opens the state file. Only a request that writes may create it.
func openFor(r request, path string) (*state.Store, error) {
	_, err := os.Stat(path)
	switch {
	case r.Op == opFindings || r.Op == opEvents:
		return state.OpenCopy(path) // a pager on the output must not keep `run` from starting
	case !errors.Is(err, os.ErrNotExist):
		return state.Open(path)
	case r.writes():
		return createState(path)
	case r.needsEngine():
		return state.OpenCopy(path)
	}
	return nil, fmt.Errorf("there is no state file at %s; the first `once` or `run` makes it", path)
}

func createState(path string) (*state.Store, error) {
	store, err := state.Open(path)
	if err == nil {
		handOver(path)
	}
	return store, err
}

// handOver gives a file that root has made to the owner of its folder, who is the service's user.
func handOver(path string) {
	if folder, err := os.Stat(filepath.Dir(path)); err == nil && os.Geteuid() == 0 {
		if owner, ok := folder.Sys().(*syscall.Stat_t); ok {
			_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // the service says so if it cannot open the file
		}
	}
}
