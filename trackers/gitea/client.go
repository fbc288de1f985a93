package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

const (
	maxRedirects = 3
	accountPath  = "/user"
)

// client makes requests of the API. Each takes op, which names it in an error.
type client struct {
	http  *http.Client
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

func (c *client) secret(op string) (string, error) {
	token, err := c.token()
	if err != nil {
		return "", &trackers.Error{Kind: trackers.Refused, Op: op, Detail: err.Error(), Remedy: "check token or token_file", Credential: true}
	}
	return token, nil
}

func (c *client) exchange(ctx context.Context, op, method, path string, in, out any) (http.Header, error) {
	writes := method != http.MethodGet
	for redirects := 0; ; redirects++ {
		req, err := c.request(ctx, op, method, path, in)
		if err != nil {
			return nil, err
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return nil, unanswered(op, writes, err)
		}
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if err != nil {
			return nil, unanswered(op, writes, err)
		}
		if moved, ok := c.renamed(resp); ok {
			if writes || redirects == maxRedirects {
				return nil, &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "the repository has just been renamed"}
			}
			path = moved
			continue
		}
		if resp.StatusCode >= http.StatusMultipleChoices {
			// A dead token stops the whole connection, so a 401 means that only if the account cannot be read either.
			tokenWorks := resp.StatusCode == http.StatusUnauthorized && path != accountPath && c.hasAccount(ctx, op)
			return nil, rejection(op, writes, tokenWorks, resp, body)
		}
		if out != nil && trackers.Decode(body, out) != nil {
			return nil, notGitea(op, writes)
		}
		return resp.Header, nil
	}
}

func (c *client) hasAccount(ctx context.Context, op string) bool {
	var self user
	_, err := c.get(ctx, op, accountPath, &self)
	return err == nil && self.ID != 0
}

func (c *client) request(ctx context.Context, op, method, path string, in any) (*http.Request, error) {
	token, err := c.secret(op)
	if err != nil {
		return nil, err
	}
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return nil, refusal(op, "a value cannot be written as JSON", "report this as a bug")
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.api+path, bytes.NewReader(escapeNonASCII(body)))
	if err != nil {
		return nil, refusal(op, "the request's address is not valid", "check url and into")
	}
	req.Header.Set("Authorization", "token "+token)
	req.Header.Set("Accept", "application/json")
	if in != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	return req, nil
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
func (c *client) renamed(resp *http.Response) (string, bool) {
	target, err := resp.Location()
	if err != nil || resp.StatusCode/100 != 3 {
		return "", false
	}
	path, inside := strings.CutPrefix(target.String(), c.api)
	return path, inside && strings.HasPrefix(path, "/repos/")
}
