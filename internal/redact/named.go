package redact

import (
	"bytes"
	"strings"
)

// role is the kind of secret that a name suggests for its value.
type role int

const (
	ordinary role = iota
	password
	apiKey
	authorization
	cookies
	setCookie
)

type roleEnding struct {
	ending string
	role   role
}

// roles maps the ending of a name, in lower case and with letters only, to its role.
var roles = []roleEnding{
	{"password", password}, {"passwd", password}, {"passphrase", password}, {"pwd", password},
	{"passwordconfirmation", password}, {"passwordconfirm", password}, {"passwordhash", password}, {"secret", password},
	{"token", apiKey}, {"apikey", apiKey}, {"accesskey", apiKey}, {"secretkey", apiKey}, {"privatekey", apiKey},
	{"authkey", apiKey}, {"accountkey", apiKey}, {"subscriptionkey", apiKey}, {"functionskey", apiKey},
	{"amzsignature", apiKey}, {"googsignature", apiKey}, {"jsessionid", apiKey}, {"phpsessid", apiKey},
	{"authorization", authorization}, {"setcookie", setCookie}, {"cookie", cookies},
}

// rolesByLastLetter has the same entries, in the same order.
var rolesByLastLetter = func() (index [256][]roleEnding) {
	for _, r := range roles {
		last := r.ending[len(r.ending)-1]
		index[last] = append(index[last], r)
	}
	return index
}()

const longestName = 64

var inLastWord = setWithout("_-")

func roleOf(name string) role {
	if name == "PWD" || name == "OLDPWD" { // the shell's working directory
		return ordinary
	}
	folded := make([]byte, 0, longestName)
	for i := range min(len(name), longestName) {
		if letters[name[i]] {
			folded = append(folded, name[i]|0x20) // in lower case
		}
	}
	if len(folded) > 0 {
		for _, r := range rolesByLastLetter[folded[len(folded)-1]] {
			if bytes.HasSuffix(folded, []byte(r.ending)) {
				return r.role
			}
		}
	}
	// These are too short to count at the end of a longer word, such as "bypass".
	switch last := name[inLastWord.back(name, len(name)):]; {
	case strings.EqualFold(last, "pass"), strings.EqualFold(last, "cvv"), strings.EqualFold(last, "cvc"):
		return password
	case name == "sig":
		return apiKey
	}
	return ordinary
}

var nameClosers = setOf("\"'`\\]* \t")

// nameBefore returns the name that a colon or an equals sign follows.
func nameBefore(s string, sign int) (start, end int) {
	end = sign
	for sign-end < 8 && nameClosers.has(s, end-1) {
		end--
	}
	if end >= 3 && strings.EqualFold(s[end-3:end], "%5D") {
		end -= 3
	}
	start = end
	for end-start < longestName && nameChars.has(s, start-1) {
		start--
	}
	return start, end
}

// stringPrefixes may stand before a string in Python, as in b"text".
var stringPrefixes = setOf("bfru")

// assignment marks the value of a header, a form field, a JSON member or a
// setting, if its name suggests a secret.
func (sc *scanner) assignment(sign int) int {
	s := sc.text
	nameStart, nameEnd := nameBefore(s, sign)
	name, at := s[nameStart:nameEnd], sign+1
	if s[sign] == '=' && name == "name" {
		return sc.formField(at)
	}
	kind := sc.role(name)
	if kind == ordinary || strings.HasPrefix(s[at:], "=") || strings.HasPrefix(s[at:], ":") {
		return at
	}
	// In name=value with no space before the sign, as in a form or a URL, the value starts at once.
	unspaced := s[sign] == '=' && !blanks.has(s, sign-1) && !strings.HasPrefix(s[at:], ">")
	if !unspaced {
		for _, closer := range []string{">", "** "} {
			if strings.HasPrefix(s[at:], closer) {
				at += len(closer)
			}
		}
		at = blanks.skip(s, at)
	}
	if !sc.baseline && stringPrefixes.has(s, at) && quotes.has(s, at+1) && inWord.has(s, at+2) {
		at++
	}
	mark := openQuote(s, at)
	switch {
	case kind == authorization:
		return sc.authorization(at + len(mark))
	case kind == cookies || kind == setCookie:
		return sc.cookies(at+len(mark), kind == setCookie)
	case mark != "":
		// This quotation mark may not open a value: it may close a quotation such as "password=", or start a payload.
		start := at + len(mark)
		if end, closed := closeQuote(s, start, mark); start < len(s) && !blanks[s[start]] && (closed || alnums[s[start]]) {
			if unspaced && !alnums[s[start]] && payload.MatchString(s[at:min(end+1, at+payloadReach)]) {
				return at
			}
			return sc.quoted(at, mark)
		}
		return at
	case unspaced && !sc.baseline && strings.HasSuffix(s[:nameStart], ";"):
		// In a connection string, the value ends at the next semicolon.
		return sc.unquoted(at, trimTail(s, at, sc.unquotedEnd(at, inCookie)))
	case unspaced:
		return sc.unquoted(at, trimTail(s, at, sc.unquotedEnd(at, inField)))
	}
	end := trimTail(s, at, sc.unquotedEnd(at, inWord))
	if isSetting(s, nameStart, sign, at, end) || looksRandom(s[at:end]) {
		return sc.unquoted(at, end)
	}
	return end
}

// trimTail moves end back over punctuation that belongs to the surrounding sentence.
func trimTail(s string, start, end int) int {
	return start + len(strings.TrimRight(s[start:end], ".,;)}"))
}

// isSetting tells `password: swordfish` from prose and from source code.
func isSetting(s string, nameStart, sign, start, end int) bool {
	value := s[start:min(end, start+payloadReach)]
	if value == "" || strings.ContainsAny(value, "([{|") || proseWords[strings.ToLower(value)] {
		return false
	}
	if quotes.has(s, sign-1) && digits.skip(value, 0) == len(value) {
		return true // a number in JSON
	}
	lead := strings.TrimRight(s[max(0, nameStart-longestName):nameStart], " \t-*<>")
	after := blanks.skip(s, end)
	if quotes.has(s, nameStart-1) && quotes.has(s, end) && !quotes.has(s, sign-1) {
		return true // a header on a command line
	}
	return (lead == "" || strings.HasSuffix(lead, "\n")) && !inLine.has(s, after) && (s[sign] == ':' || !strings.Contains(value, "."))
}

var proseWords = map[string]bool{
	"required": true, "optional": true, "none": true, "empty": true, "missing": true, "invalid": true, "expired": true,
	"yes": true, "no": true, "string": true, "any": true, "anything": true, "unknown": true, "weak": true, "n/a": true,
	"token": true, "tokens": true, "header": true, "scheme": true, "auth": true, "authentication": true, "credentials": true,
}

// formField marks the value that follows name="password" in HTML or in a multipart body.
func (sc *scanner) formField(at int) int {
	s := sc.text
	mark := openQuote(s, at)
	start := at + len(mark)
	end := nameChars.skip(s, start)
	if kind := sc.role(s[start:end]); mark == "" || kind != password && kind != apiKey || !strings.HasPrefix(s[end:], mark) {
		return at
	}
	end += len(mark)
	for _, gap := range []string{"\r\n\r\n", "\n\n"} {
		if strings.HasPrefix(s[end:], gap) && strings.HasSuffix(s[:at], "form-data; name=") {
			stop := inLine.skip(s, end+len(gap))
			return sc.value(end+len(gap), stop, stop)
		}
	}
	tag, _, _ := strings.Cut(s[end:min(len(s), end+payloadReach)], ">")
	if i := strings.Index(tag, " value="+mark); i >= 0 {
		return sc.quoted(end+i+len(" value="), mark)
	}
	return at
}

var inElement = setWithout("<\r\n")

// element marks the text of an XML element such as <password>.
func (sc *scanner) element(at int) {
	s := sc.text
	nameEnd := nameChars.skip(s, at+1)
	if strings.HasPrefix(s[nameEnd:], ":") {
		nameEnd = nameChars.skip(s, nameEnd+1)
	}
	name := s[at+1 : nameEnd]
	if kind := sc.role(name); kind != password && kind != apiKey {
		return
	}
	start := inElement.skip(s, nameEnd)
	if n := strings.IndexByte(s[nameEnd:start], '>'); n >= 0 && strings.HasPrefix(s[start:], "</"+name) {
		sc.value(nameEnd+n+1, start, start)
	}
}
