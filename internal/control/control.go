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
)

// ErrNobody says that no process listens beside the state file.
var ErrNobody = errors.New("no running process has the state file")

// ErrCutOff says that the process ended, or began to stop, before its answer was whole.
var ErrCutOff = errors.New("the running findingsync broke off its answer")

// Handler answers a request by calling emit for each result.
type Handler[R any] func(ctx context.Context, request R, emit func(any) error) error

type line struct {
	Result json.RawMessage `json:"result,omitempty"`
	End    bool            `json:"end,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// Serve answers requests until stop is called, which waits for those under
// way. The caller holds the state file's lock, so a socket that is there is a leftover.
func Serve[R any](ctx context.Context, state string, handle Handler[R]) (stop func(), err error) {
	_ = os.Remove(path(state)) // Listen reports what matters
	mask := syscall.Umask(0o177)
	listener, err := at(state, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	})
	syscall.Umask(mask)
	if err != nil {
		return nil, fmt.Errorf("open the control socket %s: %w", path(state), err)
	}
	listener.SetUnlinkOnClose(false)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			switch conn, err := listener.Accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors, for now
				time.Sleep(100 * time.Millisecond)
			default:
				running.Go(func() { answer(ctx, conn, handle) })
			}
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		_ = os.Remove(path(state))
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
		go func() { // the caller has hung up
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		}()
		err = handle(ctx, request, func(result any) error {
			return out.Encode(struct {
				Result any `json:"result"`
			}{result})
		})
	}
	if ctx.Err() != nil {
		return // what was emitted may be only a part
	}
	last := line{End: true}
	if err != nil {
		last.Error = err.Error()
	}
	_ = out.Encode(last) // nobody is left to tell
}

// Call sends a request, and passes each result to visit.
func Call[T any](ctx context.Context, state string, request any, visit func(T) error) error {
	conn, err := at(state, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("open %s: permission denied; run this as the daemon's user, or as root", path(state))
	} else if err != nil {
		return ErrNobody
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	in := json.NewDecoder(conn)
	for err = json.NewEncoder(conn).Encode(request); err == nil; {
		var next line
		var result T
		switch err = in.Decode(&next); {
		case err != nil:
		case next.Error != "":
			return errors.New(next.Error)
		case next.End:
			return nil
		default:
			if err = json.Unmarshal(next.Result, &result); err == nil {
				if err := visit(result); err != nil {
					return err
				}
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w on %s (%w); try again", ErrCutOff, path(state), err)
}
