// Package control carries a command to the process that holds the state file,
// over a Unix socket beside that file which only its owner can open.
//
// A connection has one JSON request, then a JSON line per result, then a last
// line that says how it ended. A reply without that line was cut off.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/crowd"
	"github.com/findingsync/findingsync/internal/report"
)

// ErrNobody says that no process listens beside the state file.
var ErrNobody = errors.New("no running process has the state file")

// ErrCutOff says that the process ended, or began to stop, before its answer was complete.
var ErrCutOff = errors.New("the running findingsync broke off its answer")

// Handler answers a request by calling emit for each result.
type Handler[R any] func(ctx context.Context, request R, emit func(any) error) error

// replyLine is one line of an answer: a result, or the last line.
type replyLine[T any] struct {
	Result T      `json:"result,omitempty"`
	End    bool   `json:"end,omitempty"`
	Error  string `json:"error,omitempty"`
	// Mistake says that Error is a [report.BadQuery], which has an exit code of its own.
	Mistake bool `json:"mistake,omitempty"`
}

// Serve answers requests until stop is called, which waits for those under way. The caller must hold the
// state file's lock, so an existing socket is stale and is removed.
func Serve[R any](ctx context.Context, state string, handle Handler[R]) (stop func(), err error) {
	_ = os.Remove(socketPath(state)) // if this fails for a socket that exists, so does ListenUnix
	mask := syscall.Umask(0o177)
	socket, err := withAddress(state, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	syscall.Umask(mask)
	if err != nil {
		return nil, fmt.Errorf("open the control socket %s: %w", socketPath(state), err)
	}
	ours, _ := os.Stat(socketPath(state))
	socket.SetUnlinkOnClose(false)
	listener := crowd.Limit(socket)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			switch conn, err := listener.Accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // usually a passing lack of file descriptors
				time.Sleep(100 * time.Millisecond)
			default:
				running.Go(func() { answer(ctx, conn, handle) })
			}
		}
	})
	return func() {
		cancel()
		// If the folder was deleted and made again, the socket there is another process's.
		if present, _ := os.Stat(socketPath(state)); os.SameFile(ours, present) {
			_ = os.Remove(socketPath(state))
		}
		_ = listener.Close()
		running.Wait()
	}, nil
}

func answer[R any](ctx context.Context, conn net.Conn, handle Handler[R]) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	var request R
	err := json.NewDecoder(conn).Decode(&request)
	out := json.NewEncoder(conn)
	if err == nil {
		defer crowd.Work(conn)()
		go func() { // cancel the work when the caller disconnects
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		}()
		err = handle(ctx, request, func(result any) error { return out.Encode(replyLine[any]{Result: result}) })
	}
	if ctx.Err() != nil {
		return // with no last line, the caller knows that the results are incomplete
	}
	last := replyLine[any]{End: true}
	if err != nil {
		last.Error = err.Error()
		_, last.Mistake = errors.AsType[report.BadQuery](err)
	}
	_ = out.Encode(last) // this fails only if the caller has gone
}

// Call sends a request, and passes each result to visit.
func Call[T any](ctx context.Context, state string, request any, visit func(T) error) error {
	conn, err := withAddress(state, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("open %s: permission denied; run this as the daemon's user, or as root", socketPath(state))
	} else if err != nil {
		return ErrNobody
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	cutOff := func(err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("%w on %s (%w); try again", ErrCutOff, socketPath(state), err)
	}
	if err := json.NewEncoder(conn).Encode(request); err != nil {
		return cutOff(err)
	}
	for in := json.NewDecoder(conn); ; {
		var next replyLine[T]
		switch err := in.Decode(&next); {
		case err != nil:
			return cutOff(err)
		case next.Mistake:
			return report.BadQuery(next.Error)
		case next.Error != "":
			return errors.New(next.Error)
		case next.End:
			return nil
		}
		if err := visit(next.Result); err != nil {
			return err
		}
	}
}
