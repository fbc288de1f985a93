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
func (g *guard) match(given string) (config.Token, bool) {
	givenSum := sha256.Sum256([]byte(given))
	var matches []config.Token
	for _, token := range g.tokens() {
		value, err := token.Secret()
		if err != nil {
			g.warnUnusable(token.Name, err.Error())
			continue
		}
		if sum := sha256.Sum256([]byte(value)); subtle.ConstantTimeCompare(givenSum[:], sum[:]) == 1 {
			matches = append(matches, token)
		}
	}
	if len(matches) == 1 {
		return matches[0], true
	}
	// Files can come to hold the same token after the load. Its name and rights are then in doubt.
	for _, token := range matches {
		g.warnUnusable(token.Name, "another entry has the same token; give each its own")
	}
	return config.Token{}, false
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
