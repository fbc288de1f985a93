package gitea

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	pageSize = 50 // Gitea's default maximum; a server may allow fewer
	maxPages = 100_000
)

// row is an item of a list. Its identity is zero if it could not be read.
type row interface{ identity() int64 }

// rows is one reply to a request for a page. For a row that is too large to read, it has a zero item and no header.
type rows[T row] struct {
	items  []T
	header http.Header
}

// readPage reads one page of a list. Gitea puts no limit on the length of an issue or a comment, so
// a page can be over the client's limit for a reply. Its rows are then read one by one.
func readPage[T row](ctx context.Context, c *client, op, path string, query url.Values, number int) ([]rows[T], error) {
	read := func(number, size int) (reply rows[T], err error) {
		query.Set("page", strconv.Itoa(number))
		query.Set("limit", strconv.Itoa(size))
		reply.header, err = c.get(ctx, op, path+"?"+query.Encode(), &reply.items)
		return reply, err
	}
	if whole, err := read(number, pageSize); !rest.IsTooLarge(err) {
		return []rows[T]{whole}, err
	}
	var server struct {
		MaxItems int `json:"max_response_items"`
	}
	if _, err := c.get(ctx, op, "/settings/api", &server); err != nil {
		return nil, err
	}
	if server.MaxItems < 1 {
		return nil, c.NotTheAPI(op, false)
	}
	size := min(pageSize, server.MaxItems)
	var replies []rows[T]
	for n := range size {
		reply, err := read((number-1)*size+n+1, 1)
		if rest.IsTooLarge(err) {
			reply.items = make([]T, 1)
		} else if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

// walk visits each row of a list once, those without an identity too, or fails. Gitea pages by offset, and
// only X-Total-Count shows where the list ends: an earlier page may be short, and the Link header may be absent.
func walk[T row](ctx context.Context, c *client, op, path string, query url.Values, visit func(T)) error {
	changed := &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "the list changed while it was being read"}
	seen := map[int64]bool{}
	read, total := 0, -1
	for number := 1; number <= maxPages; number++ {
		replies, err := readPage[T](ctx, c, op, path, query, number)
		if err != nil {
			return err
		}
		advanced := false
		for _, reply := range replies {
			if reply.header != nil {
				now, err := strconv.Atoi(reply.header.Get("X-Total-Count"))
				if err != nil {
					return rest.Refusal(op, "the reply has no X-Total-Count header", "let the proxy in front of Gitea pass it on")
				}
				if now < total { // A deletion moves an unread item onto a page that was read already.
					return changed
				}
				total = now
			}
			for _, item := range reply.items {
				if id := item.identity(); id == 0 || !seen[id] {
					seen[id], advanced = true, true
					visit(item)
				}
			}
			read += len(reply.items)
		}
		if total >= 0 && read >= total {
			return nil
		}
		if !advanced {
			return changed
		}
	}
	return tooManyPages(op)
}

// list returns the rows of a list that have an identity.
func list[T row](ctx context.Context, c *client, op, path string, query url.Values) (items []T, err error) {
	err = walk(ctx, c, op, path, query, func(item T) {
		if item.identity() != 0 {
			items = append(items, item)
		}
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

func tooManyPages(op string) error {
	return rest.Refusal(op, fmt.Sprintf("the list has more than %d pages", maxPages), "raise MAX_RESPONSE_ITEMS in Gitea's [api] settings")
}
