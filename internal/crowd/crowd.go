// Package crowd keeps a server open to new callers, however many others hold a connection and do nothing with it.
// Time limits alone cannot: within any limit, enough callers use up the process's file descriptors.
package crowd

import (
	"net"
	"sync"
	"syscall"
	"time"
)

const (
	maxConns = 256
	// grace is how long a caller may keep the server waiting before its place can go to a newcomer.
	grace = 50 * time.Millisecond
)

// Limit returns a listener that keeps at most 256 connections open, or a quarter of the process's file descriptors
// if that is less. It makes room for a new one by closing the one that has kept the server waiting the longest.
func Limit(inner net.Listener) net.Listener {
	var files syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) != nil {
		files.Cur = 4 * maxConns
	}
	return &listener{Listener: inner, limit: int(min(files.Cur/4, maxConns)), open: map[*conn]bool{}}
}

// Work says that the server works on a request of this connection until done is called. Meanwhile the connection
// keeps its place, unless the caller stops reading. It must come from a listener that [Limit] returned.
func Work(accepted net.Conn) (done func()) {
	c := accepted.(*conn)
	c.owner.locked(func() { c.working = true })
	return func() { c.owner.locked(func() { c.working = false }) }
}

// Await says that work on a request waits for its caller, as for a body, until resume is called.
func Await(accepted net.Conn) (resume func()) {
	c := accepted.(*conn)
	c.owner.locked(func() { c.working = false })
	return func() { c.owner.locked(func() { c.working = true }) }
}

type listener struct {
	net.Listener
	limit int

	mu     sync.Mutex // also guards the state of each conn
	open   map[*conn]bool
	closed bool
}

func (l *listener) locked(do func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	for {
		full, idlest := l.survey()
		if !full {
			break
		}
		if idlest != nil {
			_ = idlest.Close()
		} else {
			time.Sleep(grace / 10)
		}
	}
	c := &conn{Conn: inner, owner: l, accepted: time.Now()}
	l.locked(func() { l.open[c] = true })
	return c, nil
}

func (l *listener) Close() error {
	l.locked(func() { l.closed = true })
	return l.Listener.Close()
}

// survey reports whether a newcomer has to wait, and the connection to close for it, if any has used up its grace.
func (l *listener) survey() (full bool, idlest *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.open) < l.limit || l.closed {
		return false, nil
	}
	earliest := time.Now().Add(-grace)
	for c := range l.open {
		if since := c.waitingSince(); !since.IsZero() && since.Before(earliest) {
			idlest, earliest = c, since
		}
	}
	return true, idlest
}

type conn struct {
	net.Conn
	owner    *listener
	accepted time.Time

	working bool
	writing time.Time // when the write under way began
}

// waitingSince is zero while it is the caller who waits. Between requests it goes by the connection's
// age, so that callers cannot hold every place with a trickle of bytes or of small requests.
func (c *conn) waitingSince() time.Time {
	if c.working {
		return c.writing
	}
	return c.accepted
}

func (c *conn) Write(p []byte) (int, error) {
	c.owner.locked(func() { c.writing = time.Now() })
	defer c.owner.locked(func() { c.writing = time.Time{} })
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.owner.locked(func() { delete(c.owner.open, c) })
	return c.Conn.Close()
}
