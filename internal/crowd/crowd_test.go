package crowd

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener that always has a caller waiting. Its callers neither send nor read.
type pipes struct{ net.Listener }

func (pipes) Close() error { return nil }

func (pipes) Accept() (net.Conn, error) {
	server, _ := net.Pipe()
	return server, nil
}

func isOpen(c net.Conn) bool { return c.SetDeadline(time.Time{}) == nil }

func TestANewcomerTakesThePlaceOfWhoeverKeepsTheServerWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := Limit(pipes{}).(*listener)
		l.limit = 3
		accept := func() net.Conn {
			c, err := l.Accept()
			if err != nil {
				t.Error(err)
			}
			time.Sleep(time.Millisecond)
			return c
		}
		start := time.Now()
		served, silent, deaf := accept(), accept(), accept()
		done := Work(served)
		Work(deaf)
		written := make(chan error)
		go func() {
			_, err := deaf.Write([]byte("reply"))
			written <- err
		}()

		Work(accept())
		if isOpen(silent) || !isOpen(deaf) || time.Since(start) < grace {
			t.Errorf("after %v, the silent caller is open: %t, and the deaf one: %t", time.Since(start), isOpen(silent), isOpen(deaf))
		}
		Work(accept())
		if err := <-written; !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("the write to a caller who never reads gave %v", err)
		}

		next := make(chan net.Conn)
		go func() { next <- accept() }()
		time.Sleep(time.Minute)
		if !isOpen(served) {
			t.Error("a request under way lost its connection")
		}
		done()
		Work(<-next)
		if isOpen(served) {
			t.Error("a connection keeps its place after its request")
		}

		go func() { next <- accept() }()
		synctest.Wait()
		_ = l.Close()
		<-next // a server can stop while every place is taken
	})
}
