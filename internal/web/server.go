package web

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/crowd"
)

type connKey struct{}

// Serve answers requests until stop is called. Slow and silent callers can neither keep others out,
// nor take the file descriptors that the rest of the process needs.
func Serve(listener net.Listener, handler http.Handler, log *slog.Logger) (stop func()) {
	server := &http.Server{
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer crowd.Work(r.Context().Value(connKey{}).(net.Conn))()
			if r.ContentLength != 0 {
				// No route reads a body. To use the connection again, net/http would wait for it before it sends the reply.
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
	}
	go func() { _ = server.Serve(crowd.Limit(listener)) }() // returns when the server is closed
	return func() { _ = server.Close() }
}
