package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers/rest"
)

const maxPages = 100_000

// pageSizes are tried in turn while a page is over the client's limit for a reply. Each divides those before it.
var pageSizes = []int{100, 20, 4, 1}

// pager reads a list page by page. GitLab takes out what the account may not read after it has cut
// the pages, so a short or empty page is not the end: only the Link header tells.
type pager[T any] struct {
	client   *client
	op, path string
	query    url.Values
	// offset is where the next page starts.
	offset int
	// read counts the pages so far, and shrunk how often their size was lowered.
	read, shrunk int
	done         bool
}

// next returns a page's rows, and the server's time.
func (p *pager[T]) next(ctx context.Context) (rows []T, now time.Time, err error) {
	if p.read++; p.read > maxPages {
		return nil, now, rest.Refusal(p.op, fmt.Sprintf("the list has more than %d pages", maxPages), "file findings in a project of their own")
	}
	size := pageSizes[p.shrunk]
	p.query.Set("per_page", strconv.Itoa(size))
	p.query.Set("page", strconv.Itoa(p.offset/size+1))
	header, err := p.client.get(ctx, p.op, p.path+"?"+p.query.Encode(), &rows)
	links := strings.Join(header.Values("Link"), ",")
	switch {
	case rest.IsTooLarge(err) && p.shrunk+1 < len(pageSizes):
		p.shrunk++
		return p.next(ctx)
	case err != nil:
		return nil, now, err
	case links == "":
		return nil, now, missingHeader(p.op, "Link")
	}
	p.offset, p.done = p.offset+size, !strings.Contains(links, `rel="next"`)
	return rows, dateOf(header), nil
}

func missingHeader(op, name string) error {
	return rest.Refusal(op, "the reply has no "+name+" header", "let the proxy in front of GitLab pass it on")
}

// dateOf returns the time of a reply on the server's clock, or zero.
func dateOf(header http.Header) time.Time {
	date, _ := http.ParseTime(header.Get("Date"))
	return date
}

// list returns a whole list. It has each row once, and none that lacks an id.
func list[T interface{ identity() int64 }](ctx context.Context, c *client, op, path string, query url.Values) (all []T, err error) {
	seen := map[int64]bool{0: true}
	for p := (pager[T]{client: c, op: op, path: path, query: query}); !p.done; {
		rows, _, err := p.next(ctx)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !seen[row.identity()] {
				seen[row.identity()], all = true, append(all, row)
			}
		}
	}
	return all, nil
}
