package api

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
)

func TestOnlyAWholeBearerTokenIsAccepted(t *testing.T) {
	for header, want := range map[string]int{
		"Bearer " + deployer: 200, "bearer  " + deployer: 200,
		"": 401, "Bearer": 401, "Bearer ": 401, deployer: 401, "Basic " + deployer: 401,
		"Bearer " + deployer[:21]: 401, "Bearer " + deployer + "x": 401, "Bearer " + strings.ToUpper(deployer): 401,
	} {
		w := newSite(t).send(http.MethodPost, deployments+"?access_token="+deployer, header, goodBody)
		if challenge := w.Header().Get("WWW-Authenticate"); w.Code != want || strings.HasPrefix(challenge, "Bearer ") != (want == 401) {
			t.Errorf("%q: %d with the challenge %q, want %d", header, w.Code, challenge, want)
		}
	}
}

func TestWithNoTokensNobodyGetsIn(t *testing.T) {
	s := newSite(t)
	s.tokens = nil
	s.wantRefusal(s.post(deployer, goodBody), 401, "web.tokens")
}

func TestAnUnusableTokenShutsOutOnlyItselfAndIsLoggedOnce(t *testing.T) {
	s := newSite(t)
	s.tokens = append(s.tokens,
		config.Token{Name: "short", Can: []config.Right{config.RightDeploy}, Secret: func() (string, error) { return "abc", errors.New("too short") }},
		token("copy", idler, config.RightDeploy))
	for range 2 {
		s.wantRefusal(s.post("abc", goodBody), 401, "log")
		s.wantRefusal(s.post(idler, goodBody), 401, "log")
	}
	s.post(deployer, goodBody)
	s.wantCalls("app.example||ci")
	for _, name := range []string{"short", "idle", "copy"} {
		if n := strings.Count(s.log.String(), "name="+name); n != 1 {
			t.Errorf("%d warnings about %s:\n%s", n, name, &s.log)
		}
	}
}

// These two run on synctest's clock, so they take no time.

func TestAfterTwentyWrongTokensOneIsAnsweredEachSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t), time.Now()
		for i := 1; i <= 30; i++ {
			s.wantRefusal(s.post("canary", goodBody), 401, "not accepted")
			if took, want := time.Since(start), time.Duration(max(i-20, 0))*time.Second; took != want {
				t.Fatalf("%d guesses took %v, want %v", i, took, want)
			}
		}
	})
}

func TestManyWrongTokensHoldFewRequestsAndNeverDelayAValidOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t), time.Now()
		var guessers sync.WaitGroup
		var answered, turnedDown atomic.Int32
		for range 100 {
			guessers.Go(func() {
				if w := s.post("canary", goodBody); w.Code == 429 && w.Header().Get("Retry-After") == "5" {
					turnedDown.Add(1)
				}
				answered.Add(1)
			})
		}
		synctest.Wait()
		if held := 100 - answered.Load(); held != 5 || turnedDown.Load() != 75 {
			t.Errorf("%d are held and %d turned down, want 5 and 75", held, turnedDown.Load())
		}
		if code := s.post(deployer, goodBody).Code; code != 200 || time.Since(start) != 0 {
			t.Errorf("the valid token got %d after %v", code, time.Since(start))
		}
		guessers.Wait()
		time.Sleep(time.Minute)
		s.wantRefusal(s.post("canary", goodBody), 401, "not accepted")
	})
}
