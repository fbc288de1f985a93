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

	"github.com/findingsync/findingsync/internal/transport"
)

// The bounds of one walk through a list.
const (
	maxPages     = 10_000
	maxRows      = 1_000_000
	maxListBytes = 512 << 20
	// maxStalePages is how many pages may only repeat rows, because new ones pushed them along.
	maxStalePages = 2
)

// pageSizes are asked for in turn until the platform accepts one. Zero sends no limit.
var pageSizes = []int{500, 200, 100, 50, 20, 10, 5, 1, 0}

// smallPage is asked for after a reply that was too large.
const smallPage = 10

// shape is what replies have proved about one kind of list.
type shape struct {
	mu          sync.Mutex
	rung        int  // the first of pageSizes that was not refused
	longest     int  // the most rows of any page: a bound that the server keeps silent is no lower
	skipIgnored bool // there is never a second page
}

// extent is what a walk must know of a page.
type extent struct {
	rows  int
	limit int // as echoed, or zero
}

// ends records a page that was asked for with size, and reports whether it is provably the last.
func (s *shape) ends(e extent, size int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longest = max(s.longest, e.rows)
	switch {
	case e.rows == 0, s.skipIgnored:
		return true
	case e.limit > 0:
		return e.rows < e.limit
	}
	return e.rows < s.longest && (size == 0 || e.rows < size)
}

// walk is one pass through a list.
type walk struct {
	client *Client
	shape  *shape
	call   call
	// overlap starts each page a little before the end of the last.
	overlap bool
	rung    int
}

func (c *Client) newWalk(list List, parent string, query url.Values) *walk {
	w := &walk{client: c, shape: &c.shapes[list], call: list.call(parent, query), overlap: lists[list].parent == ""}
	w.shape.mu.Lock()
	defer w.shape.mu.Unlock()
	w.rung = w.shape.rung
	return w
}

// run gives visit each page, until one is provably the last or visit keeps
// finding nothing fresh. It reports whether the platform ignores skip on this list.
func (w *walk) run(ctx context.Context, visit func(body []byte) (e extent, fresh bool, err error)) (skipIgnored bool, err error) {
	var skip, size, stale int
	for range maxPages {
		body, err := w.fetch(ctx, skip)
		if skip > 0 && pageSizes[w.rung] == 0 && objectsTo(err, "skip") {
			return w.learnSkipIgnored(), nil // the list takes no parameters at all
		}
		if err != nil {
			return false, err
		}
		e, fresh, err := visit(body)
		if err != nil {
			return false, err
		}
		if w.shape.ends(e, pageSizes[w.rung]) {
			return w.skipIgnored(), nil
		}
		if !fresh {
			if stale++; stale > maxStalePages {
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

// fetch gets one page, and asks for fewer rows if that is what it takes.
func (w *walk) fetch(ctx context.Context, skip int) ([]byte, error) {
	refused := false
	for {
		size := pageSizes[w.rung]
		body, err := w.client.do(ctx, w.paged(skip, size))
		switch {
		case size > 0 && objectsTo(err, "limit"):
			w.rung, refused = w.rung+1, true
		case size > smallPage && errors.Is(err, transport.ErrTooLarge):
			w.rung, refused = slices.Index(pageSizes, smallPage), false
		default:
			if err == nil && refused {
				w.shape.mu.Lock()
				w.shape.rung = w.rung
				w.shape.mu.Unlock()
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

// probeSkip follows a page that only repeated rows. That is no proof that skip
// is ignored, for new rows may have pushed the old ones along. Rows from far
// past the end are.
func (w *walk) probeSkip(ctx context.Context) (skipIgnored bool, err error) {
	body, err := w.client.do(ctx, w.paged(maxRows, pageSizes[w.rung]))
	if errors.Is(err, ErrValidation) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	p, ok := readPage(body)
	if !ok {
		return false, w.call.unexpected(body)
	}
	return len(p.rows) > 0 && w.learnSkipIgnored(), nil
}

func (w *walk) learnSkipIgnored() bool {
	w.shape.mu.Lock()
	defer w.shape.mu.Unlock()
	w.shape.skipIgnored = true
	return true
}

func (w *walk) skipIgnored() bool {
	w.shape.mu.Lock()
	defer w.shape.mu.Unlock()
	return w.shape.skipIgnored
}
