package githubsim

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

var graphQLToken = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|\.\.\.|\w+|[^\s,]`)

// selection is a field, or else a fragment: one that is spread by name, or one with a type and children.
type selection struct {
	alias, field string
	arguments    object
	spread, on   string
	children     []selection
}

// document is one query and its fragments.
type document struct {
	query     []selection
	fragments map[string]selection
}

// queryParser reads as much of GraphQL as a query without directives, lists or block strings needs.
type queryParser struct {
	tokens    []string
	variables object
	failed    bool
}

func parseQuery(text string, variables object) (document, error) {
	p := &queryParser{tokens: graphQLToken.FindAllString(text, -1), variables: variables}
	doc := document{fragments: map[string]selection{}}
	for len(p.tokens) > 0 && !p.failed {
		if p.accept("fragment") {
			name := p.next()
			p.expect("on")
			doc.fragments[name] = selection{on: p.next(), children: p.selections()}
			continue
		}
		if p.accept("query") && p.accept("(") {
			for !p.failed && p.next() != ")" { // The variables' types are not checked.
			}
		}
		doc.query = p.selections()
	}
	if p.failed || doc.query == nil {
		return doc, errors.New("not a query")
	}
	return doc, nil
}

func (p *queryParser) next() (token string) {
	if len(p.tokens) == 0 {
		p.failed = true
		return ""
	}
	token, p.tokens = p.tokens[0], p.tokens[1:]
	return token
}

func (p *queryParser) sees(token string) bool { return len(p.tokens) > 0 && p.tokens[0] == token }

func (p *queryParser) accept(token string) bool { return p.sees(token) && p.next() == token }

func (p *queryParser) expect(token string) { p.failed = p.next() != token || p.failed }

func (p *queryParser) selections() (all []selection) {
	for p.expect("{"); !p.failed && !p.accept("}"); {
		all = append(all, p.selection())
	}
	return all
}

func (p *queryParser) selection() selection {
	if p.accept("...") {
		if p.accept("on") {
			return selection{on: p.next(), children: p.selections()}
		}
		return selection{spread: p.next()}
	}
	s := selection{alias: p.next()}
	if s.field = s.alias; p.accept(":") {
		s.field = p.next()
	}
	if p.accept("(") {
		s.arguments = p.pairs(")")
	}
	if p.sees("{") {
		s.children = p.selections()
	}
	return s
}

func (p *queryParser) pairs(end string) object {
	pairs := object{}
	for !p.failed && !p.accept(end) {
		name := p.next()
		p.expect(":")
		pairs[name] = p.value()
	}
	return pairs
}

// value returns a value as encoding/json would, and an enum's as a string.
func (p *queryParser) value() any {
	switch token := p.next(); {
	case token == "{":
		return p.pairs("}")
	case token == "$":
		return p.variables[p.next()]
	case strings.HasPrefix(token, `"`):
		text, err := strconv.Unquote(token)
		p.failed = p.failed || err != nil
		return text
	default:
		if number, err := strconv.Atoi(token); err == nil {
			return float64(number)
		}
		return token
	}
}
