package web

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/crowd"
)

type connKey struct{}

// Serve answers requests until stop is called. Slow and silent callers can neither keep others out,
// nor take the file descriptors that the rest of the process needs. With secure not nil, it serves only HTTPS.
func Serve(listener net.Listener, secure *tls.Config, handler http.Handler, log *slog.Logger) (stop func()) {
	listener = crowd.Limit(listener)
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		// WriteTimeout covers a handler's work, such as the engine's wait after a deployment.
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if wrapped, ok := conn.(*tls.Conn); ok {
				conn = wrapped.NetConn()
			}
			return context.WithValue(ctx, connKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer crowd.Work(r.Context().Value(connKey{}).(net.Conn))()
			if r.ContentLength != 0 {
				// Few replies need the body. To use the connection again, net/http would wait for it before it sends the reply.
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
	}
	go func() { _ = server.Serve(listener) }() // returns when the server is closed
	return func() { _ = server.Close() }
}
