package cmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/control"
	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
)

// request is a command that needs the state file. It is answered by the
// process that has the file: a running one if there is one, or else this one.
type request struct {
	Op      string          `json:"op"`
	Full    bool            `json:"full,omitempty"`
	DryRun  bool            `json:"dry_run,omitempty"`
	Timeout time.Duration   `json:"timeout,omitempty"`
	Name    string          `json:"name,omitempty"`
	Ticket  string          `json:"ticket,omitempty"`
	Route   string          `json:"route,omitempty"`
	Version string          `json:"version,omitempty"`
	Rows    []linkfile.Row  `json:"rows,omitempty"`
	Pairs   []linkfile.Pair `json:"pairs,omitempty"`
	From    time.Time       `json:"from,omitzero"`
	Before  time.Time       `json:"before,omitzero"`
	// Query has the flags of a query about bugs.
	Query url.Values `json:"query,omitempty"`
	// Page is a query from the demo's pages.
	Page pageQuery `json:"page,omitzero"`
}

const (
	opOnce       = "once"
	opLink       = "link"
	opUnlink     = "unlink"
	opRefile     = "refile"
	opMerge      = "merge"
	opSplit      = "split"
	opDuplicates = "duplicates"
	opConfirm    = "confirm"
	opDeployed   = "deployed"
	opStatus     = "status"
	opExplain    = "explain"
	opList       = "list"
	opReport     = "report"
	opGate       = "gate"
	opPage       = "page"
	opEvidence   = "evidence"
	opFindings   = "findings"
	opEvents     = "events"
	opBackup     = "backup"
	opVerify     = "verify"
)

func (r request) writes() bool {
	return !r.DryRun && slices.Contains([]string{opOnce, opLink, opUnlink, opRefile, opMerge, opSplit, opConfirm, opDeployed}, r.Op)
}

// needsEngine is false for backup and verify, which must work even if the rest of the config is broken.
func (r request) needsEngine() bool { return r.Op != opBackup && r.Op != opVerify }

// stateOwner answers requests in the process that has the state file open.
type stateOwner struct {
	store  *state.Store
	engine *sync.Engine
}

func (o stateOwner) answer(ctx context.Context, r request, emit func(any) error) error {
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
		return one(o.engine.Once(ctx, r.Full))
	case opLink:
		return one(o.engine.Link(ctx, r.Rows, r.DryRun))
	case opUnlink:
		return one(o.engine.Unlink(ctx, r.Name, r.Ticket, r.DryRun))
	case opRefile:
		return one(o.engine.Refile(ctx, r.Name, r.Route, r.DryRun))
	case opMerge:
		return one(o.engine.Merge(ctx, r.Pairs, r.DryRun))
	case opSplit:
		return one(o.engine.Split(ctx, r.Name, r.DryRun))
	case opDuplicates:
		return one(o.engine.Duplicates())
	case opConfirm:
		return one(o.engine.Confirm(ctx, r.Name))
	case opDeployed:
		return one(o.engine.Deployed(ctx, r.Name, r.Version, byOperator))
	case opStatus:
		return one(o.engine.Status())
	case opExplain:
		return one(o.engine.Explain(r.Name))
	case opList:
		return one(answerQuery(r, params.Bugs, o.listBugs))
	case opReport:
		return one(answerQuery(r, params.Report, o.engine.Report))
	case opGate:
		return one(answerQuery(r, params.Gate, o.engine.Gate))
	case opPage:
		return one(o.answerPage(r.Page))
	case opEvidence:
		return answerEvidence(o.engine, r, emit)
	case opFindings:
		return o.engine.Findings(func(f report.Finding) error { return emit(f) })
	case opEvents:
		return o.engine.Events(r.From, r.Before, func(e report.Event) error { return emit(e) })
	case opVerify:
		return one(sync.Verify(o.store))
	case opBackup:
		// A copy of a damaged file must not take the place of a sound backup.
		if err := o.store.Verify(); err != nil {
			return err
		}
		chunks := bufio.NewWriterSize(emitWriter(emit), 1<<20)
		return errors.Join(o.store.Backup(chunks), chunks.Flush())
	}
	return fmt.Errorf("the running findingsync, version %s, has no command %q; restart it", currentVersion(), r.Op)
}

// emitWriter sends each chunk written to it as one result.
type emitWriter func(any) error

func (emit emitWriter) Write(chunk []byte) (int, error) { return len(chunk), emit(chunk) }

// ask sends a request to the process that has the state file open, or else answers it here. It passes each result to visit.
func ask[T any](ctx context.Context, a *app, r request, visit func(T) error) error {
	path, err := a.statePath()
	if err != nil {
		_, configErr := a.configFor(r) // a full load reports all of the config's errors at once
		return cmp.Or(configErr, err)
	}
	gotResult := false
	for tries := 1; ; tries++ {
		err = tryAsk(ctx, a, path, r, func(result T) error {
			gotResult = true
			return visit(result)
		})
		// Another command may have the file for a moment, or `run` may be starting or stopping.
		temporary := errors.Is(err, state.ErrLocked) || errors.Is(err, control.ErrCutOff) && !r.writes()
		if !temporary || gotResult || tries == lockTries {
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

func tryAsk[T any](ctx context.Context, a *app, path string, r request, visit func(T) error) (err error) {
	if err := control.Call(ctx, path, r, visit); !errors.Is(err, control.ErrNobody) {
		return err
	}
	var cfg *config.Config
	var o stateOwner
	if r.needsEngine() {
		if cfg, err = a.configFor(r); err != nil {
			return err
		}
	}
	if o.store, err = openFor(r, path); err != nil {
		return err
	}
	defer o.store.Close()
	if cfg != nil {
		if o.engine, err = a.engineWithProgress(cfg, o.store); err != nil {
			return err
		}
	}
	if r.writes() {
		// Let `status` work during a long first import. If the socket cannot be opened, the command runs without it.
		if stop, err := control.Serve(ctx, path, o.answerReads); err == nil {
			defer stop()
		}
	}
	return o.answer(ctx, r, func(result any) error { return visit(result.(T)) })
}

// configFor loads the config. It leaves the secrets unread for a request that contacts no platform or tracker.
func (a *app) configFor(r request) (*config.Config, error) {
	if r.writes() || r.DryRun {
		return a.config()
	}
	return load(a, func(path string) (*config.Config, error) { return config.LoadWithoutSecrets(path, a.adapters) })
}

func (o stateOwner) answerReads(ctx context.Context, r request, emit func(any) error) error {
	if r.Op == opDeployed { // A pipeline cannot wait for this process to end, and its report must not be lost.
		d, err := o.engine.RecordDeployment(r.Name, r.Version, byOperator)
		if err != nil {
			return err
		}
		return emit(d)
	}
	if r.writes() || r.DryRun {
		return fmt.Errorf("the state file is %w, which is not `run`; wait for it to end", state.ErrLocked)
	}
	return o.answer(ctx, r, emit)
}

func askOne[T any](ctx context.Context, a *app, r request) (result T, err error) {
	err = ask(ctx, a, r, func(got T) error {
		result = got
		return nil
	})
	return result, err
}

// openFor opens the state file. Only a request that writes may create it, and not confirm, which would have nothing to answer.
func openFor(r request, path string) (*state.Store, error) {
	_, err := os.Stat(path)
	switch exists := !errors.Is(err, os.ErrNotExist); {
	case exists && (r.Op == opFindings || r.Op == opEvents || r.Op == opEvidence):
		return state.OpenCopy(path) // a copy, so that an export piped to a pager does not lock `run` out
	case exists:
		return state.Open(path)
	case r.writes() && r.Op != opConfirm:
		return createState(path)
	case r.DryRun, r.Op == opStatus, r.Op == opPage:
		return state.OpenCopy(path) // an empty one
	}
	return nil, fmt.Errorf("there is no state file at %s; %s", path, noStateRemedy)
}

const noStateRemedy = "the first `once` or `run` makes it; if one has run, check `state` in the config"

func createState(path string) (*state.Store, error) {
	store, err := state.Open(path)
	if err == nil {
		chownToFolderOwner(path)
	}
	return store, err
}

// chownToFolderOwner gives a file that root made to the owner of its folder, so that the service's user can open it.
func chownToFolderOwner(path string) {
	if folder, err := os.Stat(filepath.Dir(path)); err == nil && os.Geteuid() == 0 {
		if owner, ok := folder.Sys().(*syscall.Stat_t); ok {
			_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // the service says so if it cannot open the file
		}
	}
}
