package redact

import (
	"regexp"
	"strings"
)

const (
	// reWords is a name or a phrase. A word has digits only at its end, so that a password in brackets is none.
	reWords = `[A-Za-z]+\d?(?:[ _.'/-]+(?:[A-Za-z]+\d?|\d))*`
	reName  = `[A-Za-z_$][\w$]*`
	reChain = reName + `(?:(?:\??\.|->|::)` + reName + `)*`
	// reEnd follows something that is the whole value, and not only its start.
	reEnd = `(?:$|[\s"'\x60\\&<]|[,;.:)\]}]+(?:$|[\s"'\x60\\]))`
)

var (
	// template matches a gap that a reader, a shell or a template engine is to fill.
	template = regexp.MustCompile(`^(?:(?:\[` + reWords + `\]|<+` + reWords + `>+|#?\{(?:` + reWords + `|\d?)\}|\(` + reWords + `\)|%[A-Z_]+%|%\(\w+\)s|%[svdq]` +
		`|\$(?:env:)?(?:[A-Z][A-Z_]*\d?[A-Z_]*|[a-z]+(?:[A-Z_][a-z]+)+))` + reEnd +
		`|\$\{` + reChain + `[}(\[ :]|\$\([a-z]+[ )]|#?\{` + reChain + `[(\[]["':\w)]|eyJ\w{0,40}(?:\.\.\.|…)` + reEnd + `|\$?\{\{ ?[.\w]|base64\(|<%=|<\?=)`)
	// concatenation matches what stands between two strings, where the quotation mark before it closed the first.
	concatenation = regexp.MustCompile(`^(?:\s*\+\s*\(*` + reChain + `(?:\s*\+\s*["'\\]|\s+\+|[(\[]|[),;]+(?:$|[\s"'.;]))|\.\$\w+|\s*\|\|\s*\w+\s*\|\||, |\)[.,;) ]| % )`)
	keyword       = regexp.MustCompile(`^(?:None|True|False|NULL|null|nil|undefined|true|false|await|new|str|String|bytes|bool|int)` + reEnd)
	call          = regexp.MustCompile(`^\(*(?:[a-z_$][A-Za-z_]*|(?:[A-Z][a-z]+)+|` + reName + `(?:\??\.|->|::)` + reChain + `)[(\[](?:["'\\)]|` + reChain + `[,()\[\]])`)
	libraryCall   = regexp.MustCompile(`^[a-z]+[._][a-z_.]+\(\d`)
	variable      = regexp.MustCompile(`^(` + reChain + `)` + reEnd)
	// standIn matches a description of a value or a message about it, written in its place.
	standIn = regexp.MustCompile(`^(?:(?i:(?:your|insert|replace|paste)(?:[_ -][a-z]+)+|(?:[a-z]+[_ -])+here|anything|redacted|n/a|string|required` +
		`|(?:\w+ )*(?:must|should|cannot) (?:be|not|have|contain|match) .*|(?:\w+ )+is (?:required|incorrect|invalid|too \w+)\.?` +
		`|(?:any|wrong|invalid|incorrect)[_ -]?(?:value|password|token)?)` +
		`|(?:[A-Z]+\d?_)*(?:TOKEN|JWT|COOKIE|SESSION|SESSION_?ID|API_?KEY|PIN)(?:_[A-Z]+|_?\d)*|(?:[A-Z]+\d?_)+PASSWORD|CLIENT_SECRET|['"]+)$`)

	// objects are what a program commonly reads a credential from.
	objects = wordSet(`self this req request params args config settings env os process document window location localStorage sessionStorage`)
)

// harmless reports whether what stands where a secret would is a placeholder or source code. It reads
// on past end, since a value is taken to end at a space or a quotation mark, and these do not.
func (sc *scanner) harmless(start, end int) bool {
	s := sc.text
	rest := s[start:inLine.skip(s[:min(len(s), start+longestSecret)], start)]
	if template.MatchString(rest) || end-start <= longestName && standIn.MatchString(s[start:end]) {
		return true
	}
	if quotes.has(s, start-1) {
		return concatenation.MatchString(rest)
	}
	if keyword.MatchString(rest) || call.MatchString(rest) && strings.ContainsAny(rest, ")]") || libraryCall.MatchString(rest) {
		return true
	}
	m := variable.FindStringSubmatch(rest)
	return m != nil && isVariable(m[1], s[max(0, start-2):start], rest[len(m[1]):])
}

// isVariable tells a variable that holds a secret from a secret that reads like a name.
func isVariable(name, before, after string) bool {
	dot := strings.LastIndexAny(name, ".>")
	object, _, _ := strings.Cut(name, ".")
	switch last := name[dot+1:]; {
	case dot >= 0 && objects[object]:
		return true
	case roleOfAnyForm(last) == ordinary || strings.ContainsAny(name, digitChars):
		return false
	case dot >= 0, strings.HasPrefix(after, ")"), strings.HasPrefix(after, ", "):
		return true
	}
	return before == "= " && len(wordsOf(name)) > 1 && !strings.HasSuffix(strings.ToLower(name), "secret")
}
