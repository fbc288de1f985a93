package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

// Right is something that a token of the API may do.
type Right string

const (
	// RightDeploy allows reporting a deployment.
	RightDeploy Right = "deploy"
	// RightGate allows asking the gate, whose answer has no text of a finding.
	RightGate Right = "gate"
	// RightRead allows reading bugs and reports, and asking the gate.
	RightRead Right = "read"
)

var rights = []Right{RightDeploy, RightGate, RightRead}

func (r *Right) set(text string) error {
	*r = Right(strings.ToLower(text))
	if !slices.Contains(rights, *r) {
		return errors.New("is not a right; " + suggest(text, asStrings(rights)))
	}
	return nil
}

// Token lets a caller use the API.
type Token struct {
	// Name stands for the caller in the audit trail and the log.
	Name string
	// Secret fails while the token's file is missing, or holds something that is unfit to be a token.
	Secret trackers.Secret
	Can    []Right
}

// TokenValue is a token as it is now.
type TokenValue struct {
	Token
	Value string
	// Err says why the token lets nobody in. Value is then empty.
	Err error
}

// ReadTokens reads each token. Files can come to hold the same one after the load. Its name
// and rights are then in doubt, so all of its entries fail.
func ReadTokens(tokens []Token) []TokenValue {
	read, first := make([]TokenValue, len(tokens)), map[string]int{}
	for i, token := range tokens {
		value, err := token.Secret()
		switch other, twice := first[value]; {
		case err != nil:
			read[i] = TokenValue{Token: token, Err: err}
		case twice:
			read[i], read[other] = sameAs(token, tokens[other]), sameAs(tokens[other], token)
		default:
			read[i], first[value] = TokenValue{Token: token, Value: value}, i
		}
	}
	return read
}

func sameAs(token, other Token) TokenValue {
	return TokenValue{Token: token, Err: errors.New("it is the same token as " + other.Name)}
}

type tokenKeys struct {
	Name  tokenName       `yaml:"name"`
	Token trackers.Secret `yaml:"token"`
	Can   []Right         `yaml:"can"`
}

type tokenName string

var tokenNamePattern = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@/:-]*$`)

func (n *tokenName) set(text string) error {
	if !tokenNamePattern.MatchString(text) || utf8.RuneCountInString(text) > 64 {
		return errors.New("is not a usable name; write up to 64 letters, digits, spaces and ._@/:- with a letter or digit first, like shop-pipeline")
	}
	*n = tokenName(text)
	return nil
}

const (
	tokensPath     = "web.tokens"
	minTokenLength = 20
	tokenRemedy    = "make one with `openssl rand -hex 32`"
)

// checkToken says why a value cannot be a token, without showing it or its length.
func checkToken(value string) error {
	switch {
	case utf8.RuneCountInString(value) < minTokenLength:
		return fmt.Errorf("the token has under %d characters; %s", minTokenLength, tokenRemedy)
	case strings.ContainsFunc(value, unicode.IsControl):
		return errors.New("the token has a line break or a control character, so no header can carry it; give each token an entry of its own")
	}
	return nil
}

func (d *decoder) tokens(n *node) (tokens []Token) {
	// Tokens stay out of the digest. A new digest ends the running cycle and has every finding read again,
	// which a new pipeline is no reason for.
	defer func(digest hash.Hash) { d.digest = digest }(d.digest)
	d.digest = sha256.New()

	nameLines, valueLines := map[string]int{}, map[string]int{}
	for _, item := range d.items(n, tokensPath) {
		if item.kind != mapping {
			if item.kind != broken {
				d.fail(item.line, tokensPath, "an entry needs keys; write it like {name: ci, token_file: ./ci-token, can: deploy}")
			}
			continue
		}
		var keys tokenKeys
		d.block(item, tokensPath, &keys)
		d.require(item, tokensPath, "name", "say who uses the token, like shop-pipeline")
		d.require(item, tokensPath, "can", "list what the token may do, like [deploy]")
		if name, line := strings.ToLower(string(keys.Name)), item.get("name").line; name != "" {
			if first, twice := nameLines[name]; twice {
				d.fail(line, tokensPath+".name", "is on line %d too; give each token its own name, since the audit trail goes by it", first)
			}
			nameLines[name] = line
		}
		if keys.Token == nil {
			d.require(item, tokensPath, "token", "set it to ${NAME}, or name a file with token_file; "+tokenRemedy)
			continue
		}
		d.checkFirstValue(item, keys.Token, valueLines)
		tokens = append(tokens, Token{Name: string(keys.Name), Secret: checked(keys.Token, checkToken), Can: keys.Can})
	}
	return tokens
}

// checkFirstValue checks what a token is at load. lines has the values of the earlier entries, and gains this one.
func (d *decoder) checkFirstValue(item *node, secret trackers.Secret, lines map[string]int) {
	value, path, line := d.firstValue(item, tokensPath, "token", secret)
	if value == "" {
		return
	}
	if err := checkToken(value); err != nil {
		d.fail(line, path, "%v", err)
	} else if first, twice := lines[value]; twice {
		d.fail(line, path, "is the same token as on line %d; give each entry its own, or keep one entry with all the rights", first)
	}
	lines[value] = line
}
