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

// spare has the buffers of closed bodies. Few replies say how long they are, and
// a new buffer that doubles its way there allocates three times their size.
var spare = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// wholeBody is the body of a reply that has been read to its end. Its content is nil once it is closed.
type wholeBody struct{ content *bytes.Buffer }

func (b *wholeBody) Read(p []byte) (int, error) {
	if b.content == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	return b.content.Read(p)
}

func (b *wholeBody) Close() error {
	if b.content != nil {
		spare.Put(b.content)
		b.content = nil
	}
	return nil
}

// BorrowBody returns what is left of a reply's body. The bytes are valid only until the body is closed.
func BorrowBody(resp *http.Response) ([]byte, error) {
	if body, ok := resp.Body.(*wholeBody); ok && body.content != nil {
		return body.content.Next(body.content.Len()), nil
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
	content := spare.Get().(*bytes.Buffer)
	content.Reset()
	content.Grow(int(max(resp.ContentLength, 0)) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(body, maxReplyBytes+1)); err != nil {
		return err
	}
	if content.Len() > maxReplyBytes {
		return ErrTooLarge
	}
	resp.Body, resp.ContentLength = &wholeBody{content}, int64(content.Len())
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
