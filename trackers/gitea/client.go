package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	maxRedirects = 3
	accountPath  = "/user"
)

// client makes requests of the API. Each takes op, which names it in an error.
type client struct {
	rest.Client
	api   string
	token trackers.Secret
}

func (c *client) get(ctx context.Context, op, path string, out any) (http.Header, error) {
	return c.exchange(ctx, op, http.MethodGet, path, nil, out)
}

func (c *client) write(ctx context.Context, op, method, path string, in, out any) error {
	_, err := c.exchange(ctx, op, method, path, in, out)
	return err
}

func (c *client) exchange(ctx context.Context, op, method, path string, in, out any) (http.Header, error) {
	for redirects := 0; ; redirects++ {
		r, err := c.request(op, method, path, in)
		if err != nil {
			return nil, err
		}
		reply, err := c.Send(ctx, r)
		if err != nil {
			return nil, err
		}
		if moved, ok := c.renamed(r, reply); ok {
			if r.Writes() || redirects == maxRedirects {
				return nil, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "the repository has just been renamed"}
			}
			path = moved
			continue
		}
		if reply.Status >= http.StatusMultipleChoices {
			// A dead token stops the whole connection, so a 401 means that only if the account cannot be read either.
			tokenWorks := reply.Status == http.StatusUnauthorized && path != accountPath && c.hasAccount(ctx, op)
			return nil, c.rejection(r, reply, tokenWorks)
		}
		if out != nil && trackers.Decode(reply.Body, out) != nil {
			return nil, c.NotTheAPI(op, r.Writes())
		}
		return reply.Header, nil
	}
}

func (c *client) hasAccount(ctx context.Context, op string) bool {
	var self user
	_, err := c.get(ctx, op, accountPath, &self)
	return err == nil && self.ID != 0
}

func (c *client) request(op, method, path string, in any) (rest.Request, error) {
	token, err := rest.Token(op, c.token)
	if err != nil {
		return rest.Request{}, err
	}
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return rest.Request{}, rest.Refusal(op, "a value cannot be written as JSON", "report this as a bug")
		}
	}
	header := http.Header{"Authorization": {"token " + token}}
	return rest.Request{Op: op, Method: method, URL: c.api + path, Header: header, Body: escapeNonASCII(body)}, nil
}

// escapeNonASCII writes each non-ASCII character of JSON text as \uXXXX. Gitea reads
// a request in chunks, and garbles a character whose bytes fall into two of them.
func escapeNonASCII(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// renamed returns the new path if a reply redirects because a repository or its owner was renamed.
func (c *client) renamed(r rest.Request, reply rest.Reply) (string, bool) {
	location := reply.Header.Get("Location")
	if reply.Status/100 != 3 || location == "" {
		return "", false
	}
	target, err := url.Parse(r.URL)
	if err == nil {
		target, err = target.Parse(location)
	}
	if err != nil {
		return "", false
	}
	path, inside := strings.CutPrefix(target.String(), c.api)
	return path, inside && strings.HasPrefix(path, "/repos/")
}
