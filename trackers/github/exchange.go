package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v62/github"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	maxRedirects = 5
	maxPages     = 5000
	rootRemedy   = "set url to the API's root: https://api.github.com, https://api.NAME.ghe.com or https://HOST/api/v3"
)

var nextLink = regexp.MustCompile(`<([^>]*)>\s*;\s*rel="?next\b`)

// api sends a connection's requests, with its credential and within its quota.
type api struct {
	root     *url.URL // with a trailing slash
	client   *http.Client
	settings *settings
	memory   trackers.Memory

	credential credential
	sunset     time.Time // when GitHub retires the API version, from its Sunset header
}

// exchange is one API request with its redirects, and the last reply. Every failure
// is classified and kept here before go-github sees it.
type exchange struct {
	op         string
	asApp      bool   // sign as the App, not as its installation
	graphQL    bool   // a query, which is a read although it is a POST
	ownAccount bool   // the request reads the credential's account, so a 401 is about the credential
	noRedirect bool   // the request holds a finding's text, so it follows no redirect
	etag       string // makes the request conditional

	write   bool
	url     *url.URL // the address that gave the last reply
	status  int
	header  http.Header
	size    int // of the body, in bytes
	failure error
}

// request sends a request, and decodes the reply unless into is nil. It uses a new go-github client each time: a
// reused one remembers a rate limit and refuses requests by itself, sometimes for an hour longer than GitHub does.
func (a *api) request(ctx context.Context, x *exchange, method, path string, body, into any) error {
	sender := gh.NewClient(&http.Client{Transport: roundTripper(func(req *http.Request) (resp *http.Response, err error) {
		resp, x.failure = a.follow(x, req)
		return resp, x.failure
	})})
	sender.BaseURL = a.root
	var reply bytes.Buffer
	req, err := sender.NewRequest(method, path, body)
	if err == nil {
		_, err = sender.Do(ctx, req, &reply)
	}
	x.size = reply.Len()
	switch {
	case x.failure != nil:
		return x.failure
	case x.status == 0:
		return rest.Refusal(x.op, "the request cannot be built", rootRemedy)
	case x.status == http.StatusNotModified:
		return nil
	case err != nil || into != nil && trackers.Decode(reply.Bytes(), into) != nil:
		return x.notGitHub()
	}
	return nil
}

// follow sends a request until it gets a final answer. It keeps method and body
// through a 301, which net/http would turn into a GET that reports success.
func (a *api) follow(x *exchange, req *http.Request) (*http.Response, error) {
	x.url, x.write = req.URL, req.Method != http.MethodGet && !x.asApp && !x.graphQL
	if !x.asApp { // for a request as the App, the caller has loaded the key already
		if err := a.loadCredential(x.op); err != nil {
			return nil, err
		}
	}
	for redirects, renewed := 0, false; ; {
		resp, err := a.send(x, req)
		if err != nil {
			return nil, err
		}
		if x.status/100 == 2 || x.status == http.StatusNotModified && x.etag != "" {
			return resp, nil
		}
		failure := x.classify(resp)
		_ = resp.Body.Close()
		switch x.status {
		case http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
			location := x.header.Get("Location")
			redirects++
			if location == "" || x.noRedirect || redirects > maxRedirects {
				return nil, failure
			}
			if x.url, err = x.resolve(location); err != nil {
				return nil, err
			}
		case http.StatusUnauthorized:
			if a.credential.app == nil || x.asApp || renewed {
				return nil, a.unlessCredentialWorks(req.Context(), x, failure)
			}
			a.credential.renewAt, renewed = time.Time{}, true
		case http.StatusForbidden:
			if failure.Kind == trackers.Refused {
				a.credential.renewSoon()
			}
			return nil, failure
		default:
			return nil, failure
		}
	}
}

// send makes one attempt, at x.url.
func (a *api) send(x *exchange, original *http.Request) (resp *http.Response, err error) {
	ctx := original.Context()
	req := original.Clone(ctx)
	req.URL, req.Host = x.url, ""
	if original.GetBody != nil {
		if req.Body, err = original.GetBody(); err != nil {
			return nil, fmt.Errorf("%s: %w", x.op, err)
		}
	}
	if x.etag != "" {
		req.Header.Set("If-None-Match", x.etag)
	}
	sender := a.credential.app
	if x.asApp || x.graphQL {
		trackers.MarkRead(req)
	}
	if !x.asApp {
		if err := a.checkQuota(x.op); err != nil {
			return nil, err
		}
		token, err := a.token(ctx)
		if err != nil {
			return nil, err
		}
		req.Header.Set("Authorization", "Bearer "+token)
		sender = roundTripper(a.client.Do)
	}
	if resp, err = sender.RoundTrip(req); err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return nil, fmt.Errorf("%s: %w", x.op, err)
	}
	x.status, x.header = resp.StatusCode, resp.Header
	if !x.asApp && !x.graphQL { // these have quotas of their own
		a.noteHeaders(resp.Header)
	}
	return resp, nil
}

// resolve parses a link in the last reply. It refuses another origin, which would be sent the credential.
func (x *exchange) resolve(link string) (*url.URL, error) {
	target, err := x.url.Parse(link)
	if err != nil || origin(target) != origin(x.url) || target.User != nil {
		return nil, &trackers.Error{
			Kind: trackers.Refused, Op: x.op, Detail: "the reply points away from " + origin(x.url) + ", and was not followed",
			Remedy: "set url to the address that the server itself gives in its links",
		}
	}
	return target, nil
}

func origin(u *url.URL) string {
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort)
}

// notGitHub is the error for a successful reply that is not from the API, such as a login page.
func (x *exchange) notGitHub() error {
	return &trackers.Error{Kind: rest.KindWhenUnanswered(x.write), Op: x.op, Detail: "the reply is not that of GitHub's API", Remedy: rootRemedy}
}

// page reads one page of a list, and the address of the next if there is one.
// That address keeps its cursor, since GitHub refuses deep page numbers.
func page[T any](ctx context.Context, a *api, x *exchange, address string) (items []T, next string, err error) {
	size := pageSize(address)
	err = a.request(ctx, x, http.MethodGet, address, nil, &items)
	if rest.IsTooLarge(err) {
		if smaller, ok := resize(address, size/pageFactor); ok {
			return page[T](ctx, a, x, smaller)
		}
	}
	if err != nil || x.status == http.StatusNotModified {
		return nil, "", err
	}
	if items == nil {
		return nil, "", x.notGitHub()
	}
	link := nextLink.FindStringSubmatch(strings.Join(x.header.Values("Link"), ","))
	if link == nil {
		return items, "", nil
	}
	target, err := x.resolve(link[1])
	if err != nil {
		return nil, "", err
	}
	if larger, ok := resize(target.String(), size*pageFactor); ok && x.size < smallReply {
		return items, larger, nil
	}
	return items, target.String(), nil
}

// walk reads a list page by page. visit gets each page and the next page's address,
// and returns the address to read next, or "" to stop.
func walk[T any](ctx context.Context, a *api, op, address string, visit func(items []T, next string) string) error {
	for seen := map[string]bool{}; address != ""; {
		if seen[address] {
			return &trackers.Error{Kind: trackers.Transient, Op: op, Detail: "the list's pages run in a circle"}
		}
		seen[address] = true
		if len(seen) > maxPages {
			return &trackers.Error{
				Kind: trackers.Refused, Op: op, Detail: fmt.Sprintf("the list has more than %d pages", maxPages),
				Remedy: "file findings in a repository of their own",
			}
		}
		items, next, err := page[T](ctx, a, &exchange{op: op}, address)
		if err != nil {
			return err
		}
		address = visit(items, next)
	}
	return nil
}

// list reads a whole list.
func list[T any](ctx context.Context, a *api, op, address string) (all []T, err error) {
	err = walk(ctx, a, op, address, func(items []T, next string) string {
		all = append(all, items...)
		return next
	})
	return all, err
}
