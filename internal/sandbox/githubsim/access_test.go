package githubsim

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func signJWT(t testing.TB, key *rsa.PrivateKey, issued, life time.Duration) string {
	b64 := base64.RawURLEncoding.EncodeToString
	at := time.Now().Add(issued)
	text := b64([]byte(`{"alg":"RS256"}`)) + "." + b64(fmt.Appendf(nil, `{"iss":"7","iat":%d,"exp":%d}`, at.Unix(), at.Add(life).Unix()))
	digest := sha256.Sum256([]byte(text))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	if err != nil {
		t.Fatal(err)
	}
	return "Bearer " + text + "." + b64(signature)
}

func TestApp(t *testing.T) {
	var keys [2]*rsa.PrivateKey
	for i := range keys {
		var err error
		if keys[i], err = rsa.GenerateKey(rand.Reader, 1024); err != nil {
			t.Fatal(err)
		}
	}
	simulate(t, Options{}, func(c caller) {
		const auth, buy = "Authorization", "POST /app/installations/9/access_tokens"
		c.RegisterApp(App{ID: 7, InstallationID: 9, Slug: "sync", Key: &keys[0].PublicKey})
		c.want(401, buy, "")
		c.want(401, buy, "", auth, signJWT(c.t, keys[1], 0, time.Minute))
		c.want(401, buy, "", auth, signJWT(c.t, keys[0], time.Minute, time.Minute))
		c.want(401, buy, "", auth, signJWT(c.t, keys[0], -time.Minute, time.Minute))
		c.want(401, buy, "", auth, signJWT(c.t, keys[0], 0, time.Hour))
		jwt := signJWT(c.t, keys[0], 0, time.Minute)
		c.want(401, "GET "+issues, "", auth, jwt)
		c.equal(c.want(200, "GET /app", "", auth, jwt).at("slug"), "sync")
		c.equal(c.want(200, "GET /repos/acme/shop/installation", "", auth, jwt).at("id"), "9")
		token := fmt.Sprint("token ", c.want(201, buy, "", auth, jwt).at("token"))
		c.want(403, "GET /user", "", auth, token)
		c.equal(c.want(201, "POST "+issues, `{"title":"t"}`, auth, token).at("user.login"), "sync[bot]")
		c.equal(c.get("/users/sync%5Bbot%5D").at("type"), "Bot")
		time.Sleep(time.Hour)
		c.want(401, "GET "+issues, "", auth, token)
	})
}

func TestHeaders(t *testing.T) {
	simulate(t, Options{Prefix: "/api/v3"}, func(c caller) {
		c.Set(func(o *Options) { o.TokenExpiry = time.Now().Add(time.Hour) })
		c.want(404, "GET /user", "")
		c.want(404, "GET /api/v3/rate_limit", "")
		c.want(400, "GET /api/v3/user", "", "X-GitHub-Api-Version", "2020-01-01")
		c.want(415, "GET /api/v3/user", "", "Accept", "text/html")
		r := c.want(200, "GET /api/v3/user", "", "Accept", "application/vnd.github.squirrel-girl-preview")
		c.equal(r.header.Get("X-RateLimit-Limit"), "")
		c.equal(r.header.Get("GitHub-Authentication-Token-Expiration"), "2000-01-01 01:00:00 UTC")
		time.Sleep(time.Hour)
		c.want(401, "GET /api/v3/user", "")
	})
}

func TestETagsArePerTokenAndFree(t *testing.T) {
	simulate(t, Options{EnforceLimits: true}, func(c caller) {
		tag := c.get(issues).header.Get("ETag")
		c.equal(c.want(304, "GET "+issues, "", "If-None-Match", tag).header.Get("X-RateLimit-Used"), "1")
		c.want(200, "GET "+issues, "", "If-None-Match", tag, "Authorization", "token "+sandbox.Token(sandbox.Engineer))
		c.SetTitle(sandbox.Engineer, first, "Changed")
		c.want(200, "GET "+issues, "", "If-None-Match", tag)
	})
}

func TestContentLimits(t *testing.T) {
	simulate(t, Options{EnforceLimits: true}, func(c caller) {
		create := func(n int, gap time.Duration) {
			for range n {
				c.want(201, "POST "+issues, `{"title":"t"}`)
				time.Sleep(gap)
			}
		}
		create(80, 0)
		c.equal(c.want(403, "POST "+issues, `{"title":"t"}`).header.Get("Retry-After"), "60")
		time.Sleep(time.Minute)
		create(420, time.Second)
		c.equal(c.want(403, "POST "+issues, `{"title":"t"}`).header.Get("Retry-After"), "3120")
		time.Sleep(time.Hour)
		create(600, 7200*time.Millisecond)
		c.equal(c.Limited(), "2")
	})
}

func TestReadLimits(t *testing.T) {
	simulate(t, Options{EnforceLimits: true, LimitsAnswer429: true}, func(c caller) {
		for n := range 5000 {
			if n > 0 && n%900 == 0 {
				c.want(429, "GET /user", "")
				time.Sleep(time.Minute)
			}
			c.get("/user")
		}
		c.equal(c.want(429, "GET "+issues, "").header.Get("X-RateLimit-Remaining"), "0")
		c.equal(c.get("/rate_limit").at("resources.core.used"), "5000")
		time.Sleep(55 * time.Minute)
		c.get(issues)
	})
}

func TestFaults(t *testing.T) {
	for _, tc := range []struct {
		fault sandbox.Fault
		want  string // status, remaining, Retry-After, secondary URL, tickets
	}{
		{PrimaryLimit(403, time.Hour), "403,0,,false,1"},
		{PrimaryLimit(429, time.Hour), "429,0,,false,1"},
		{SecondaryLimit(403, time.Minute), "403,,60,true,1"},
		{SecondaryLimit(429, time.Minute), "429,,60,true,1"},
		{SecondaryLimitWithQuota(time.Hour), "403,4900,,true,1"},
		{SecondaryLimitBare(), "403,,,true,1"},
		{RetryAfterOnly(time.Minute), "403,,60,false,1"},
		{LastOfQuota(time.Hour), "201,0,,false,2"},
		{SubmittedTooQuickly(), "422,,,false,1"},
		{LabelRace(), "422,,,false,1"},
		{SSORequired(), "403,,,false,1"},
		{sandbox.AfterEffect(HTMLError(502)), "502,,,false,2"},
	} {
		simulate(t, Options{}, func(c caller) {
			c.gate.Inject(func(*http.Request) sandbox.Fault { return tc.fault })
			r := c.send("POST "+issues, `{"title":"t"}`)
			c.equal(fmt.Sprintf("%d,%s,%s,%t,%d", r.status, r.header.Get("X-RateLimit-Remaining"), r.header.Get("Retry-After"),
				strings.Contains(r.body, `secondary-rate-limits"`), len(c.Tickets())), tc.want)
		})
	}
}

func TestConcurrentCallersOverASocketNeedAUserAgent(t *testing.T) {
	c := newCaller(t, Options{})
	server := httptest.NewServer(c.Server)
	defer server.Close()
	var callers sync.WaitGroup
	for n := range 20 {
		callers.Go(func() {
			req, _ := http.NewRequest(http.MethodPost, server.URL+issues, strings.NewReader(`{"title":"t"}`))
			req.Header.Set("Authorization", "token "+sandbox.Token(sandbox.Bot))
			req.Header.Set("User-Agent", []string{"", "test"}[n%2])
			resp, err := server.Client().Do(req)
			if err != nil {
				t.Error(err)
				return
			}
			defer resp.Body.Close()
			c.equal(resp.StatusCode, []string{"403", "201"}[n%2])
		})
	}
	callers.Wait()
	c.equal(c.walk(issues), "[10 9 8 7 6 5 4 3 2 1]")
}
