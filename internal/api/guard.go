package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"golang.org/x/time/rate"
)

// After freeGuesses, one wrong token is answered in each guessInterval. Those whose turn is more than
// longestHold away are turned down at once, so that guessers hold only a few connections.
const (
	freeGuesses   = 20
	guessInterval = time.Second
	longestHold   = 5 * time.Second
)

// guard finds out whose token a request has.
type guard struct {
	tokens func() []config.Token
	log    *slog.Logger
	// guesses is shared by all callers: behind a proxy they have one address, and a table of addresses could grow.
	guesses *rate.Limiter
	// warnings has a *rate.Sometimes for each token's name, so that callers cannot fill the log.
	warnings sync.Map
}

func newGuard(tokens func() []config.Token, log *slog.Logger) *guard {
	return &guard{tokens: tokens, log: log, guesses: rate.NewLimiter(rate.Every(guessInterval), freeGuesses)}
}

// tokenHandler answers a request whose token is valid.
type tokenHandler func(http.ResponseWriter, *http.Request, config.Token)

// admit passes on only requests with a valid token.
func (g *guard) admit(next tokenHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if token, refused := g.identify(r); refused != nil {
			refused.ServeHTTP(w, r)
		} else {
			next(w, r, token)
		}
	}
}

// refuse tells only a caller with a valid token why its request has no route.
func (g *guard) refuse(why *refusal) http.HandlerFunc {
	return g.admit(func(w http.ResponseWriter, r *http.Request, _ config.Token) { why.ServeHTTP(w, r) })
}

// identify never delays or refuses a valid token, so that a guesser cannot lock a pipeline out.
func (g *guard) identify(r *http.Request) (config.Token, *refusal) {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given = strings.TrimSpace(given); given == "" || !strings.EqualFold(scheme, "Bearer") {
		return config.Token{}, noToken
	}
	if token, ok := g.match(given); ok {
		return token, nil
	}
	if !g.awaitTurn(r.Context()) {
		return config.Token{}, guessing
	}
	g.log.Warn("the API was sent a wrong token", "from", r.RemoteAddr)
	return config.Token{}, wrongToken
}

// match compares digests, and always all of them, so that its time tells neither a token's text nor its length.
func (g *guard) match(given string) (match config.Token, ok bool) {
	givenSum := sha256.Sum256([]byte(given))
	for _, token := range config.ReadTokens(g.tokens()) {
		if token.Err != nil {
			g.warnUnusable(token.Name, token.Err.Error())
		} else if sum := sha256.Sum256([]byte(token.Value)); subtle.ConstantTimeCompare(givenSum[:], sum[:]) == 1 {
			match, ok = token.Token, true
		}
	}
	return match, ok
}

func (g *guard) warnUnusable(name, why string) {
	sometimes, _ := g.warnings.LoadOrStore(name, &rate.Sometimes{Interval: time.Minute})
	sometimes.(*rate.Sometimes).Do(func() { g.log.Warn("an entry of web.tokens lets nobody in", "name", name, "error", why) })
}

// awaitTurn reports false at once if the turn is too far away. A guesser who hangs up does not get the turn back.
func (g *guard) awaitTurn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestHold)
	defer cancel()
	return g.guesses.Wait(ctx) == nil
}
