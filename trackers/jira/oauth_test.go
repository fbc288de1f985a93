package jira

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

const tokenHost = "127.0.0.1:8003"

// oauthSite is a site with a tracker that has client credentials, and no cloud id.
type oauthSite struct {
	*site
	tokens    *sandbox.Gate
	client    jirasim.Client
	keys      *settings
	secret    string
	secretErr error
	writes    atomic.Int32
}

func withServiceAccount(t *testing.T, opt jirasim.Options, test func(*oauthSite)) {
	t.Helper()
	opt.CloudID = "c-1"
	onVirtualClock(t, opt, func(plain *site) {
		s := &oauthSite{site: plain, tokens: sandbox.NewGate(plain.sim), secret: "canary-secret"}
		s.client = jirasim.Client{ID: "client-1", Secret: s.secret, Account: sandbox.Bot}
		s.sim.SetClient(s.client)
		s.keys = &settings{
			ClientID: s.client.ID, ClientSecret: func() (string, error) { return s.secret, s.secretErr },
			GatewayURL: "http://" + gatewayHost, TokenURL: "http://" + tokenHost + "/oauth/token",
		}
		if s.opt.DataCenter {
			s.keys.TokenURL = "http://" + tokenHost + s.opt.ContextPath + "/rest/oauth2/latest/token"
		}
		s.reopen()
		test(s)
	})
}

func (s *oauthSite) reopen() {
	s.want("problems of the settings", s.keys.Validate(), "[]")
	var err error
	s.Tracker, _, err = Adapter().Open(trackers.Connection{
		URL: "http://" + siteHost + s.opt.ContextPath, Settings: s.keys, Memory: s.memory,
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{
				Root: root, Base: sandbox.Network{siteHost: s.gate, gatewayHost: s.gate, tokenHost: s.tokens},
				Observe: func(write bool, _ int, _ time.Duration) {
					if write {
						s.writes.Add(1)
					}
				},
			})
		},
	})
	s.must(err)
}

func (s *oauthSite) wantTokenRequests(when string, want int) {
	s.Helper()
	s.want("requests for a token "+when, s.tokens.Take().Requests, want)
}

func (s *oauthSite) answerTokens(fault sandbox.Fault) {
	s.tokens.Inject(func(*http.Request) sandbox.Fault { return fault })
}

func (s *oauthSite) account() error {
	_, err := s.Check(s.Context(), trackers.Probe{})
	return err
}

// revokeAt ends the access tokens just before the nth request from now.
func (s *oauthSite) revokeAt(n int32) {
	var seen atomic.Int32
	s.gate.Inject(func(*http.Request) sandbox.Fault {
		if seen.Add(1) == n {
			s.sim.RevokeAccessTokens()
		}
		return nil
	})
}

func TestServiceAccountFindsItsWayAndLinksToTheSite(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		s.gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Header.Get("Authorization") != "" && (r.Host == gatewayHost) == s.opt.DataCenter {
				s.Errorf("the access token went to %s%s", r.Host, r.URL.Path)
			}
			return nil
		})
		s.want("problems", s.problems(), "")
		s.want("writes of a check", s.writes.Load(), 0)
		ticket := s.create(draft(1))
		s.want("link", ticket.URL, "http://"+siteHost+s.opt.ContextPath+"/browse/"+ticket.Key)
		s.want("author", ticket.Author.Login, sandbox.Bot)
		s.wantTokenRequests("in all", 1)
		for key, value := range s.memory {
			if strings.Contains(value, "sandbox-access") || strings.Contains(value, s.secret) {
				s.Errorf("the state holds a secret under %s", key)
			}
		}
	})
}

func TestAccessTokenIsRenewedEarlyAndOutlivesAnOutage(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		ticket := s.create(draft(1))
		time.Sleep(49 * time.Minute)
		s.get(ticket)
		s.wantTokenRequests("in 49 minutes", 1)
		time.Sleep(2 * time.Minute)
		s.get(ticket)
		s.wantTokenRequests("near the end", 1)

		s.answerTokens(sandbox.Answer(503, "down"))
		time.Sleep(51 * time.Minute)
		s.get(ticket)
		s.get(ticket)
		s.wantTokenRequests("in an outage", 1)
		time.Sleep(10 * time.Minute)
		s.want("credential", s.wantError(s.try(draft(2))[0].Err, trackers.Transient, tokenHost, "503").Credential, false)
		s.answerTokens(nil)
		s.create(draft(2))
	})
}

func TestRotatedClientSecretIsUsedAtOnce(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		s.must(s.account())
		s.secret = "rotated"
		s.wantCredential(s.account())
		s.wantError(s.account(), trackers.Refused, "check client_id and client_secret")
		s.client.Secret = s.secret
		s.sim.SetClient(s.client)
		s.create(draft(1))
		s.secretErr = errors.New("it is empty")
		s.wantCredential(s.account())
		s.wantError(s.account(), trackers.Refused, "it is empty", "client_secret_file")
	})
}

func TestRevokedAccessTokenIsReplacedWithinTheCall(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {NoLoginReason: true, GatewayNeedsLogin: true}, {RejectBadTokens: true, NoLoginReason: true}} {
		withServiceAccount(t, opt, func(s *oauthSite) {
			ticket := s.create(draft(1))
			s.tokens.Take()
			s.revokeAt(1)
			s.create(drafts(3 * bulkCreateLimit)...)
			s.want("tickets", len(s.sim.Tickets()), 1+3*bulkCreateLimit)
			s.wantTokenRequests("for three parallel writes", 1)
			s.revokeAt(2)
			s.must(s.setState(ticket, trackers.Done))
			s.wantHistory(ticket, trackers.Done, "closed_fixed "+sandbox.Bot)
		})
	}
}

func TestNewTokenDoesNotVouchForTheRepliesToADeadOne(t *testing.T) {
	for _, opt := range []jirasim.Options{{NoLoginReason: true}, {NoLoginReason: true, NoAccountHeader: true}} {
		withServiceAccount(t, opt, func(s *oauthSite) {
			ticket := s.create(draft(1))
			for n := range int32(4) {
				s.revokeAt(n + 1)
				polled := s.poll(ticket.Place, recently())
				if polled.Err != nil {
					s.want("credential", s.wantError(polled.Err, trackers.Transient, "ended early").Credential, false)
					polled = s.poll(ticket.Place, recently())
				}
				s.want("changes", len(polled.Changes), 1)

				s.revokeAt(n + 1)
				results, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket)})
				if err == nil && results[0].Gone {
					s.Errorf("the ticket counts as gone when the token ends at request %d", n+1)
				}
			}
		})
	}
}

func TestWriteTakenFromAStrangerIsNotSentAgain(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		ticket := s.create(draft(1))
		s.fail("POST", "/comment", sandbox.Answer(201, `{"id":"7"}`, "X-Seraph-LoginReason", "AUTHENTICATED_FAILED"))
		s.writes.Store(0)
		_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "")
		s.wantError(err, trackers.Unknown, "anonymous")
		s.want("writes", s.writes.Load(), 1)
	})
}

func TestMissingPermissionOrScopeGetsNoNewToken(t *testing.T) {
	withServiceAccount(t, jirasim.Options{Permission401: true, NoLoginReason: true, NoAccountHeader: true}, func(s *oauthSite) {
		ticket := s.create(draft(1))
		s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = []string{"ADD_COMMENTS"} })
		_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "")
		s.wantRefusalWithGoodLogin(err, "permission")
		if !s.opt.DataCenter {
			s.sim.Set(func(o *jirasim.Options) { o.MissingScopes = []string{"write:jira-work"} })
			s.wantText(s.problems(), "error [client_id] the token lacks the scope write:jira-work")
		}
		s.wantTokenRequests("in all", 1)
		if s.opt.DataCenter {
			s.client.ReadOnly = true
			s.sim.SetClient(s.client)
			s.reopen()
			s.wantCredential(s.account())
			s.wantError(s.account(), trackers.Refused, "lacks the scope WRITE")
		}
	})
}

func TestServiceAccountThatJiraTurnsDownIsARejectedCredential(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		ticket := s.create(draft(1))
		s.tokens.Take()
		s.sim.Revoke(sandbox.Bot)
		s.wantCredential(s.poll(ticket.Place, recently()).Err)
		s.wantTokenRequests("before giving up", 1)
		s.wantError(s.poll(ticket.Place, recently()).Err, trackers.Refused, "service account")
		s.sim.Restore(sandbox.Bot)
		s.get(ticket)
	})
}

func TestTokenEndpointsFailuresAreToldApartAndNeverQuoted(t *testing.T) {
	const json = "application/json"
	cases := []struct {
		status      int
		media, body string
		kind        trackers.ErrorKind
	}{
		{401, json, `{"error":"access_denied","error_description":"canary"}`, trackers.Refused},
		{400, json, `{"error":"invalid_client","error_uri":"canary"}`, trackers.Refused},
		{200, json, `{"error":"unauthorized_client","access_token":"canary"}`, trackers.Refused},
		{429, json, `{"error":"access_denied"}`, trackers.Wait},
		{500, json, `{"error":"invalid_client"}`, trackers.Transient},
		{502, "text/html", "<html>canary", trackers.Transient},
		{403, "text/html", "<html>canary", trackers.Transient},
		{404, json, `{"error":"canary"}`, trackers.Transient},
		{307, "text/html", "canary", trackers.Transient},
		{200, "text/html", "<html>canary", trackers.Transient},
		{200, "text/plain", "%canary", trackers.Transient},
		{200, json, `{"access_token":"canary","expires_in":"canary"}`, trackers.Transient},
		{200, json, `{"access_token":"canary\n"}`, trackers.Transient},
		{200, json, `{}`, trackers.Transient},
	}
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		for _, c := range cases {
			s.answerTokens(sandbox.Answer(c.status, c.body, "Content-Type", c.media, "Retry-After", "90", "Location", "http://"+tokenHost+"/elsewhere"))
			err := s.try(draft(1))[0].Err
			failure := s.wantError(err, c.kind, "get an access token")
			if failure.Credential != (c.kind == trackers.Refused) || strings.Contains(err.Error(), "canary") || c.kind == trackers.Wait && time.Until(failure.Until) != 90*time.Second {
				s.Errorf("%d %s gave %#v", c.status, c.body, failure)
			}
			s.wantTokenRequests("for "+c.body, 1)
		}
	})
}

func TestSecretIsSentNowhereUntilTheSiteHasSaidWhatItIs(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		s.fail("GET", "/_edge/tenant_info", sandbox.Answer(503, ""))
		s.wantError(s.account(), trackers.Transient, "cloud id")
		s.wantTokenRequests("while the site is down", 0)
		s.fail("GET", "/_edge/tenant_info", sandbox.Answer(200, `{"cloudId":"../x"}`))
		if err := s.account(); !s.opt.DataCenter {
			s.wantError(err, trackers.Refused, "set cloud_id")
		}
		s.gate.Inject(nil)
		s.must(s.account())
	})
}

func TestDataCenterGrantsTokensUnderItsOwnURL(t *testing.T) {
	withServiceAccount(t, jirasim.Options{}, func(s *oauthSite) {
		if s.opt.DataCenter { // Only here is the default a loopback address.
			s.keys.TokenURL = ""
			s.reopen()
			s.create(draft(1))
			s.wantTokenRequests("elsewhere", 0)
		}
	})
}

func TestDeepCheckNamesTheCloudID(t *testing.T) {
	s := newSite(t, jirasim.Options{CloudID: "c-1", ScopedTokens: true})
	_, err := s.Check(t.Context(), trackers.Probe{Deep: true})
	s.wantError(err, trackers.Refused, "if the token is scoped", "`cloud_id: c-1`")
	s.opt.CloudID = "mistyped"
	s.throughGateway()
	_, err = s.Check(t.Context(), trackers.Probe{Deep: true})
	s.wantError(err, trackers.Refused, "`cloud_id: c-1`, which is this site's")
}

func TestClientCredentialsAreValidated(t *testing.T) {
	secret := func() (string, error) { return "x", nil }
	for want, keys := range map[string]settings{
		"client_secret":        {ClientID: "a"},
		"client_id":            {ClientSecret: secret},
		"token_url":            {Token: secret, TokenURL: "http://127.0.0.1/token"},
		"token user token_url": {ClientID: "a", ClientSecret: secret, Token: secret, User: "b", TokenURL: "http://a:b@127.0.0.1/token"},
	} {
		var got []string
		for _, problem := range keys.Validate() {
			got = append(got, problem.Key)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("problems with %q; want %s", got, want)
		}
	}
}
