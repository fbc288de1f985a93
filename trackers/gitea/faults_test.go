package gitea

import (
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

// proxy stands between the adapter and the real server. It may change a
// request, or answer in the server's place.
type proxy func(*http.Request) *http.Response

func (p proxy) RoundTrip(req *http.Request) (*http.Response, error) {
	if resp := p(req); resp != nil {
		return resp, nil
	}
	return http.DefaultTransport.RoundTrip(req)
}

func (s *site) through(p proxy) { s.tracker, _ = connect(s.T, s.URL, s.Token(sandbox.Bot), p) }

// answering replaces the reply to each request that has this method and whose path ends in suffix.
func (s *site) answering(method, suffix string, status int, body string) {
	s.through(func(req *http.Request) *http.Response {
		if req.Method != method || !strings.HasSuffix(req.URL.Path, suffix) {
			return nil
		}
		header := http.Header{"Retry-After": {"90"}, "Location": {"/login"}}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}
	})
}

func failuresAreClassified(s *site) {
	const secret = "<html>canary"
	for _, c := range []struct {
		method, suffix string
		status         int
		body           string
		want           trackers.ErrorKind
	}{
		{"POST", "/labels", 502, secret, trackers.Transient},
		{"GET", "/labels", 200, secret, trackers.Transient},
		{"POST", "/issues", 502, secret, trackers.Unknown},
		{"POST", "/issues", 200, secret, trackers.Unknown},
		{"POST", "/issues", 201, "{}", trackers.Unknown},
		{"POST", "/issues", 302, secret, trackers.Refused},
		{"POST", "/issues", 422, secret, trackers.Refused},
		{"POST", "/issues", 429, secret, trackers.Wait},
	} {
		s.answering(c.method, c.suffix, c.status, c.body)
		failure := s.failure(s.tryCreate(draft("security")).Err)
		waits := time.Until(failure.Until) > time.Minute
		if failure.Kind != c.want || waits != (c.want == trackers.Wait) || strings.Contains(failure.Error(), "canary") {
			s.Errorf("%+v: got %#v", c, failure)
		}
	}

	s.through(func(*http.Request) *http.Response { return nil })
	ref := s.create(draft())
	s.answering("PATCH", "/issues/1", 201, "{}")
	if _, err := s.tracker.SetState(s.Context(), ref, trackers.Done); err == nil {
		s.Error("a close that had no effect succeeded")
	}
	s.answering("GET", "/issues", 200, secret)
	if got := s.feed(ref.Place); got.Err == nil {
		s.Errorf("a sign-in page was read as %+v", got)
	}

	s.through(func(req *http.Request) *http.Response {
		req.Header.Del("Authorization")
		return nil
	})
	if got := s.tryGet(ref); got.Gone || !s.failure(got.Err).Credential {
		s.Errorf("an anonymous read gave %+v", got)
	}
}

func listsAreWholeOrFail(s *site) {
	var refs []trackers.Ref
	for range 5 {
		refs = append(refs, s.create(draft()))
		s.Comment(person, refs[0].Key, "Hello")
	}
	var onSecondPage func()
	s.through(func(req *http.Request) *http.Response {
		query := req.URL.Query()
		if query.Get("page") == "2" && onSecondPage != nil {
			onSecondPage()
			onSecondPage = nil
		}
		// Imitate a server that always pages, and allows only small pages.
		query.Set("limit", "2")
		query.Add("page", "1")
		req.URL.RawQuery = query.Encode()
		return nil
	})
	if got := s.get(refs[0]).Events; len(got) != 5 {
		s.Errorf("got %d comments of 5", len(got))
	}
	onSecondPage = func() { s.File(person, s.repo, "Pushes the others down", "") }
	if got := s.feed(refs[0].Place); got.Err != nil || len(got.Changes) != 5 {
		s.Errorf("with an issue filed between pages: %+v", got)
	}
	onSecondPage = func() { s.Delete(refs[4].Key) }
	if got := s.feed(refs[0].Place); s.failure(got.Err).Kind != trackers.Transient || len(got.Changes) != 0 {
		s.Errorf("with an issue deleted between pages: %+v", got)
	}
}
