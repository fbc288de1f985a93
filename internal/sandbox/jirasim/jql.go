package jirasim

import (
	"fmt"
	"slices"
	"strings"
)

// query is parsed JQL.
type query struct {
	where *clause // nil if it has no restriction
	order []ordering
}

type ordering struct {
	field      string
	descending bool
}

// clause is a comparison, or "and", "or" or "not" over its parts.
type clause struct {
	op     string
	field  string
	values []token
	parts  []*clause
}

type tokenKind int

const (
	end tokenKind = iota
	word
	quoted
	symbol
	function
)

type token struct {
	kind tokenKind
	text string
}

func (t token) is(text string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text)
}

func (t token) empty() bool { return t.is("empty") || t.is("null") }

var reservedWords = strings.Fields(`a an abort access add after alias all alter and any are as asc audit avg before
	begin between boolean break by byte catch cf char character check checkpoint collate collation column commit connect
	continue count create current date decimal declare decrement default defaults define delete delimiter desc difference
	distinct divide do double drop else encoding end equals escape exclusive exec execute exists explain false fetch file
	field first float for from function go goto grant greater group having identified if immediate in increment index
	initial inner inout input insert int integer intersect intersection into is isempty isnull join last left less like
	limit lock long max min minus mode modify modulo more multiply next noaudit not notin nowait number object of on
	option or order outer output power previous prior privileges public raise raw remainder rename resource return
	returns revoke right row rowid rownum rows select session set share size sqrt start strict string subtract sum
	synonym table then to trans transaction trigger true uid union unique update user validate values view when whenever
	where while with`)

// parser parses JQL. On the first error it records the error and drops the remaining tokens, which ends the parse.
type parser struct {
	tokens []token
	err    error
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.tokens = nil
}

func (p *parser) scan(text string) {
	const spaces = " \t\r\n"
	for p.err == nil {
		if text = strings.TrimLeft(text, spaces); text == "" {
			return
		}
		kind, size := symbol, 1
		switch first := text[0]; {
		case first == '"' || first == '\'':
			text = p.scanString(text)
			continue
		case slices.Contains([]string{"!=", ">=", "<=", "!~", "&&", "||"}, text[:min(2, len(text))]):
			size = 2
		case !strings.ContainsRune("(),=<>~!", rune(first)):
			kind, size = word, strings.IndexAny(text+" ", spaces+`(),=<>~!"'`)
			if at := strings.IndexAny(text[:size], `{}*/%+^$#@?;\&|`); at >= 0 {
				p.fail("the character '%c' is a reserved JQL character", text[at])
				return
			}
		}
		p.tokens = append(p.tokens, token{kind, text[:size]})
		text = text[size:]
	}
}

func (p *parser) scanString(text string) (rest string) {
	var value strings.Builder
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == text[0]:
			p.tokens = append(p.tokens, token{quoted, value.String()})
			return text[i+1:]
		case b == '\\' && i+1 < len(text):
			i++
			at := strings.IndexByte(`"'\ tnr`, text[i])
			if at < 0 {
				p.fail(`'\%c' is an illegal JQL escape sequence`, text[i])
				return ""
			}
			value.WriteByte("\"'\\ \t\n\r"[at])
		default:
			value.WriteByte(b)
		}
	}
	p.fail("the quoted string has not been completed")
	return ""
}

func (p *parser) peek() token {
	if len(p.tokens) == 0 {
		return token{}
	}
	return p.tokens[0]
}

func (p *parser) next() token {
	t := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return t
}

func (p *parser) take(texts ...string) bool {
	found := slices.ContainsFunc(texts, p.peek().is)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.take(text) {
		p.fail("expecting '%s' but got '%s'", text, p.peek().text)
	}
}

func parseJQL(text string) (query, error) {
	var p parser
	var q query
	p.scan(text)
	if p.peek().kind != end && !p.peek().is("order") {
		q.where = p.disjunction()
	}
	if p.take("order") {
		p.expect("by")
		for more := true; more; more = p.take(",") {
			o := ordering{field: p.fieldName()}
			// Without a direction, dates sort newest first.
			o.descending = !p.take("asc") && (p.take("desc") || o.field == "created" || o.field == "updated")
			q.order = append(q.order, o)
		}
	}
	if p.peek().kind != end {
		p.fail("expecting either 'OR' or 'AND' but got '%s'", p.peek().text)
	}
	return q, p.err
}

func (p *parser) disjunction() *clause { return p.chain("or", "||", p.conjunction) }

func (p *parser) conjunction() *clause { return p.chain("and", "&&", p.term) }

func (p *parser) chain(op, sign string, operand func() *clause) *clause {
	parts := []*clause{operand()}
	for p.take(op, sign) {
		parts = append(parts, operand())
	}
	return pick(len(parts) == 1, parts[0], &clause{op: op, parts: parts})
}

func (p *parser) term() *clause {
	if p.take("not", "!") {
		return &clause{op: "not", parts: []*clause{p.term()}}
	}
	if p.take("(") {
		defer p.expect(")")
		return p.disjunction()
	}
	cl := &clause{field: p.fieldName()}
	operator := p.next()
	cl.op = strings.ToLower(operator.text)
	switch {
	case operator.is("in"), operator.is("not") && p.take("in"):
		cl.op = pick(cl.op == "in", "in", "not in")
		p.expect("(")
		for more := true; more; more = p.take(",") {
			cl.values = append(cl.values, p.value())
		}
		p.expect(")")
		return cl
	case operator.is("is"):
		cl.op = pick(p.take("not"), "is not", "is")
	case !slices.ContainsFunc([]string{"=", "!=", ">", ">=", "<", "<=", "~", "!~"}, operator.is):
		p.fail("expecting an operator but got '%s'", operator.text)
	}
	cl.values = []token{p.value()}
	return cl
}

var fieldAliases = map[string]string{
	"issuekey": "key", "issue": "key", "type": "issuetype", "createddate": "created", "updateddate": "updated",
}

func (p *parser) fieldName() string {
	name := strings.ToLower(p.value().text)
	if alias, ok := fieldAliases[name]; ok {
		return alias
	}
	return name
}

func (p *parser) value() token {
	t := p.next()
	switch {
	case t.kind != word && t.kind != quoted:
		p.fail("expecting a field name or a value but got '%s'", t.text)
	case t.kind == word && slices.Contains(reservedWords, strings.ToLower(t.text)):
		p.fail("'%s' is a reserved JQL word; you must surround it in quotation marks", t.text)
	case t.kind == word && p.take("("):
		p.expect(")")
		return token{function, strings.ToLower(t.text)}
	}
	return t
}

// conjuncts lists the clauses that must all hold.
func (cl *clause) conjuncts() []*clause {
	if cl == nil {
		return nil
	}
	if cl.op != "and" {
		return []*clause{cl}
	}
	return slices.Concat(each(cl.parts, (*clause).conjuncts)...)
}
