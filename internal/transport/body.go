package transport

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
)

// spareBuffers holds the buffers of closed bodies for reuse. A cycle in which nothing
// changed does little but read and hash replies, and takes much more CPU with io.ReadAll.
var spareBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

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
		spareBuffers.Put(b.content)
		b.content = nil
	}
	return nil
}

// BorrowBody returns the unread part of a reply's body without copying it.
// The bytes are valid only until the body is closed.
func BorrowBody(resp *http.Response) ([]byte, error) {
	if body, ok := resp.Body.(*wholeBody); ok && body.content != nil {
		return body.content.Next(body.content.Len()), nil
	}
	return io.ReadAll(resp.Body)
}

// readBody reads the whole body into memory and puts it back in the reply, so
// that the time and size limits cover it. The size is counted after decompression.
func readBody(ctx context.Context, resp *http.Response) error {
	defer resp.Body.Close()
	if resp.ContentLength > maxReplyBytes {
		return ErrTooLarge
	}
	content := spareBuffers.Get().(*bytes.Buffer)
	content.Reset()
	content.Grow(int(max(resp.ContentLength, 0)) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(&contextReader{ctx, resp.Body}, maxReplyBytes+1)); err != nil {
		return err
	}
	if content.Len() > maxReplyBytes {
		return ErrTooLarge
	}
	resp.Body, resp.ContentLength = &wholeBody{content}, int64(content.Len())
	return nil
}

// contextReader stops reading when its context ends, since an Options.Base may ignore the context.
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
