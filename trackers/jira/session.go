package jira

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	gojira "github.com/andygrunwald/go-jira"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	// The dialect is which Jira this is, Cloud or Data Center. It is detected once, and remembered.
	dialectKey        = "dialect"
	dialectCloud      = "cloud"
	dialectDataCenter = "datacenter"
)

// session is one call of a Tracker's method. It reads the credential once, so that
// a successful check of the credential holds for all of the call's requests.
type session struct {
	*tracker
	client        *gojira.Client
	ctx           context.Context
	authorization string
	// renewal is nil unless authorization is an access token.
	renewal *renewal
	// tryLogin reads the account, once in a call, to tell what a 401 means. It is safe for concurrent use.
	tryLogin func() error
	// dialect is as remembered when the call began.
	dialect string
	// catalogues has the lists of statuses and resolutions that this call has already read.
	catalogues map[string][]named
}

// failedLogin is a password that Data Center rejected. A few more tries would
// lock the account behind a CAPTCHA, so it is not sent again for loginPause.
type failedLogin struct {
	credentialHash [sha256.Size]byte
	at             time.Time
}

const loginPause = time.Hour

// as returns a copy of the session that sends the given authorization, and no other. With none it is anonymous.
func (s *session) as(authorization string) *session {
	other := *s
	other.authorization, other.renewal = authorization, nil
	other.tryLogin = sync.OnceValue(func() error {
		_, err := other.readAccount()
		return err
	})
	return &other
}

// checkCredential reads the account. Jira treats most requests with an expired token as anonymous, so an empty reply
// or a refusal can be trusted only after this check. The reply also tells the dialect: only Cloud has account ids.
func (s *session) checkCredential() error {
	s.credentialHash = [sha256.Size]byte{}
	me, err := s.readAccount()
	if err != nil {
		return err
	}
	s.account, s.credentialHash, s.cloud = me.actor(), sha256.Sum256([]byte(s.authorization)), me.AccountID != ""
	if s.cloud {
		s.remember(dialectKey, dialectCloud)
	} else {
		s.remember(dialectKey, dialectDataCenter)
	}
	return nil
}

func (s *session) readAccount() (me user, err error) {
	const op = "read the Jira account"
	_, err = s.send(request{op: op, method: http.MethodGet, path: accountPath, into: &me})
	switch {
	case statusOf(err) == http.StatusForbidden:
		err = s.badCredential(op)
	case err == nil && me.actor().ID == "":
		err = notJira(request{op: op})
	case statusOf(err) == http.StatusNotFound:
		err = rest.Refusal(op, "there is no Jira API at this address", "check url, with Data Center's context path if it has one, and cloud_id")
	}
	return me, err
}

// identify reads the connection's own account, unless it is already known for this credential.
func (s *session) identify() error {
	if s.credentialHash == sha256.Sum256([]byte(s.authorization)) {
		return nil
	}
	return s.checkCredential()
}

// orBadCredential returns err or, if err is a refusal and the credential turns out not to work, that error instead.
func (s *session) orBadCredential(err error) error {
	if rest.IsDeclined(err) {
		return cmp.Or(s.checkCredential(), err)
	}
	return err
}

func (s *session) api(path string) string {
	if s.cloud {
		return "rest/api/3/" + path
	}
	return "rest/api/2/" + path
}

type request struct {
	op, method, path string
	body, into       any
	write            bool
}

func (s *session) get(op, path string, into any) error {
	_, err := s.send(request{op: op, method: http.MethodGet, path: s.api(path), into: into})
	return err
}

// query sends a POST that changes nothing, such as a search.
func (s *session) query(op, path string, body, into any) (asOf time.Time, err error) {
	return s.send(request{op: op, method: http.MethodPost, path: s.api(path), body: body, into: into})
}

func (s *session) write(op, method, path string, body, into any) error {
	_, err := s.send(request{op: op, method: method, path: s.api(path), body: body, into: into, write: true})
	return err
}

// send returns the second on Jira's clock in which the request was made, or zero if the reply has no date.
func (s *session) send(r request) (asOf time.Time, err error) {
	send := s.attempt
	if s.renewal != nil {
		send = s.renewal.send
	}
	got, err := send(r)
	return got.asOf, err
}

// answer is what is known of a reply beside its body. It is zero if there was none.
type answer struct {
	asOf     time.Time
	status   int
	signedIn bool
}

// attempt uses go-jira's request builder: the typed calls know neither version 3 nor bulk operations, and lose Jira's errors.
func (s *session) attempt(r request) (got answer, err error) {
	req, err := s.client.NewRequestWithContext(s.ctx, r.method, r.path, r.body)
	if err != nil {
		return got, rest.Refusal(r.op, "the request cannot be built", "check the route's values")
	}
	req.Header.Set("Accept", "application/json")
	if s.authorization != "" {
		req.Header.Set("Authorization", s.authorization)
	}
	if !r.write {
		trackers.MarkRead(req)
	}
	start := time.Now()
	resp, err := s.client.Do(req, nil)
	if resp == nil {
		return got, rest.Unanswered(r.op, r.write, err)
	}
	defer resp.Body.Close()
	// The connection's client has already read and measured the reply, so one allocation is enough.
	content := bytes.NewBuffer(make([]byte, 0, max(resp.ContentLength, 0)+bytes.MinRead))
	if _, err := content.ReadFrom(resp.Body); err != nil {
		return got, rest.Unanswered(r.op, r.write, err)
	}
	body := content.Bytes()
	got.status, got.signedIn = resp.StatusCode, namesAccount(resp.Header)
	if err := s.classify(r, resp.Response, body); err != nil {
		return got, err
	}
	if r.into == nil && len(body) > 0 && !json.Valid(body) || r.into != nil && decode(body, r.into) != nil {
		return got, notJira(r)
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		got.asOf = date.Add(-time.Since(start).Truncate(time.Second))
	}
	return got, nil
}

// inParallel calls do for 0 to n-1, at most width at a time, and returns when all calls have ended.
func inParallel(n, width int, do func(i int)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, width)
	for i := range n {
		if n == 1 || width == 1 {
			do(i)
			continue
		}
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			do(i)
		})
	}
	group.Wait()
}
