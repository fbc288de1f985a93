package transport

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
)

// scratch has buffers to read replies into. Few replies say how long they are,
// and a new buffer that doubles its way there allocates three times their size.
var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// wholeBody is the body of a reply that has been read to its end.
type wholeBody struct{ *bytes.Buffer }

func (wholeBody) Close() error { return nil }

// ReadBody returns what is left of a reply's body, without a copy if the reply came through a client from New.
func ReadBody(resp *http.Response) ([]byte, error) {
	if body, ok := resp.Body.(wholeBody); ok {
		return body.Next(body.Len()), nil
	}
	return io.ReadAll(resp.Body)
}

// buffer replaces the reply's body with its whole, decompressed content.
func buffer(ctx context.Context, resp *http.Response) error {
	wire := resp.Body
	defer wire.Close()
	if resp.ContentLength > maxReplyBytes {
		return ErrTooLarge
	}
	body := io.Reader(&contextReader{ctx, wire})
	// net/http decompresses only where it asked for compression itself.
	if strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") && resp.ContentLength != 0 {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body, resp.Uncompressed = unzipped, true
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
	content := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(content)
	content.Reset()
	content.Grow(int(max(resp.ContentLength, 0)) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(body, maxReplyBytes+1)); err != nil {
		return err
	}
	if content.Len() > maxReplyBytes {
		return ErrTooLarge
	}
	resp.Body, resp.ContentLength = wholeBody{bytes.NewBuffer(bytes.Clone(content.Bytes()))}, int64(content.Len())
	return nil
}

// contextReader ends a dripping body whose RoundTripper does not watch the context.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c *contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
