package platform

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/findingsync/findingsync/internal/transport"
)

// The limits of one pass through a list.
const (
	maxPages     = 10_000
	maxRows      = 1_000_000
	maxListBytes = 512 << 20
	// maxStalePages is how many pages may hold only rows already seen, as happens when new rows are inserted before them.
	maxStalePages = 2
)

// pageSizes are asked for in turn until the platform accepts one. Zero sends no limit.
var pageSizes = []int{500, 200, 100, 50, 20, 10, 5, 1, 0}

// smallPage is asked for after a reply that was too large.
const smallPage = 10

// paging is what earlier replies have shown about how the platform pages one kind of list.
type paging struct {
	sizeIndex   atomic.Int64 // of the first of pageSizes that was not refused
	skipIgnored atomic.Bool  // the platform ignores skip, so there is never a second page

	mu      sync.Mutex
	longest int // the most rows seen on a page; the platform's own page limit is at least this
}

// pageInfo is what decides whether another page follows.
type pageInfo struct {
	rows  int
	limit int // as the reply states it, or zero
}

// isLast reports whether a page that was asked for with size is certainly the last, and remembers its length.
func (p *paging) isLast(info pageInfo, size int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.longest = max(p.longest, info.rows)
	switch {
	case info.rows == 0, p.skipIgnored.Load():
		return true
	case info.limit > 0:
		return info.rows < info.limit
	}
	return info.rows < p.longest && (size == 0 || info.rows < size)
}

// walk is one pass through a list.
type walk struct {
	client *Client
	paging *paging
	call   call
	// overlap makes each page start a little before the end of the previous one, in case rows move.
	overlap   bool
	sizeIndex int // into pageSizes
}

func (c *Client) newWalk(list List, parent string, query url.Values) *walk {
	w := &walk{client: c, paging: &c.paging[list], call: list.call(parent, query), overlap: lists[list].parent == ""}
	w.sizeIndex = int(w.paging.sizeIndex.Load())
	return w
}

// run passes each page to visit, until one is certainly the last or visit keeps finding no new rows. It
// reports whether the platform ignores skip on this list.
func (w *walk) run(ctx context.Context, visit func(body []byte) (e pageInfo, hasNewRows bool, err error)) (skipIgnored bool, err error) {
	var skip, size, stale int
	for range maxPages {
		body, err := w.fetch(ctx, skip)
		if skip > 0 && pageSizes[w.sizeIndex] == 0 && rejectsParameter(err, "skip") {
			w.paging.skipIgnored.Store(true) // the list takes no parameters at all
			return true, nil
		}
		if err != nil {
			return false, err
		}
		e, hasNewRows, err := visit(body)
		if err != nil {
			return false, err
		}
		if w.paging.isLast(e, pageSizes[w.sizeIndex]) {
			return w.paging.skipIgnored.Load(), nil
		}
		if !hasNewRows {
			stale++
			if stale > maxStalePages {
				return false, nil
			}
			if ignored, err := w.probeSkip(ctx); ignored || err != nil {
				return ignored, err
			}
		}
		skip, size = skip+e.rows, size+len(body)
		if w.overlap && e.rows > 1 {
			skip -= max(e.rows/10, 1)
		}
		if skip > maxRows || size > maxListBytes {
			break
		}
	}
	return false, refusal(w.call.op,
		fmt.Sprintf("the list goes on past %d pages, %d rows or %d MiB", maxPages, maxRows, maxListBytes>>20),
		"tell the platform's operator", ErrServer)
}

// fetch gets one page. It asks for fewer rows if the platform refuses the page size, or the reply is too large.
func (w *walk) fetch(ctx context.Context, skip int) ([]byte, error) {
	refused := false
	for {
		size := pageSizes[w.sizeIndex]
		body, err := w.client.do(ctx, w.paged(skip, size))
		switch {
		case size > 0 && rejectsParameter(err, "limit"):
			w.sizeIndex, refused = w.sizeIndex+1, true
		case size > smallPage && errors.Is(err, transport.ErrTooLarge):
			w.sizeIndex, refused = slices.Index(pageSizes, smallPage), false
		default:
			if err == nil && refused {
				w.paging.sizeIndex.Store(int64(w.sizeIndex))
			}
			return body, err
		}
	}
}

func (w *walk) paged(skip, size int) call {
	k := w.call
	k.query = url.Values{}
	maps.Copy(k.query, w.call.query)
	if skip > 0 {
		k.query.Set("skip", strconv.Itoa(skip))
	}
	if size > 0 {
		k.query.Set("limit", strconv.Itoa(size))
	}
	return k
}

// probeSkip finds out whether the platform ignores skip, after a page that only repeated rows. New rows
// can cause such a page too, so it asks for a page far past the end: only a platform that ignores skip has
// rows there.
func (w *walk) probeSkip(ctx context.Context) (skipIgnored bool, err error) {
	body, err := w.client.do(ctx, w.paged(maxRows, pageSizes[w.sizeIndex]))
	if errors.Is(err, ErrValidation) || rejectsParameter(err, "skip") {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	p, ok := readPage(body)
	if !ok {
		return false, w.call.unexpected(body)
	}
	if len(p.rows) == 0 {
		return false, nil
	}
	w.paging.skipIgnored.Store(true)
	return true, nil
}
