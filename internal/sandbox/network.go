package sandbox

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"
)

// Network carries requests to handlers by host:port, in the caller's goroutine
// and with no socket. A request for any other host fails.
type Network map[string]http.Handler

// RoundTrip implements http.RoundTripper. A handler that panics with
// http.ErrAbortHandler drops the connection, as it does on a real server.
func (n Network) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	var body []byte
	if req.Body != nil {
		body, err = io.ReadAll(req.Body)
		_ = req.Body.Close()
		if err != nil {
			return nil, err
		}
	}
	handler, ok := n[req.URL.Host]
	if !ok {
		return nil, fmt.Errorf("sandbox: no server at %s", req.URL.Host)
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	defer func() {
		if r := recover(); r == http.ErrAbortHandler { //nolint:errorlint // net/http compares the same way
			resp, err = nil, io.ErrUnexpectedEOF
		} else if r != nil {
			panic(r)
		}
	}()
	inbound := req.Clone(req.Context())
	inbound.Body = io.NopCloser(bytes.NewReader(body))
	inbound.Host, inbound.RequestURI = req.URL.Host, req.URL.RequestURI()
	inbound.URL.Scheme, inbound.URL.Host = "", ""
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Date", time.Now().UTC().Format(http.TimeFormat))
	handler.ServeHTTP(recorder, inbound)
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	resp = recorder.Result()
	resp.Request = req
	return resp, nil
}
