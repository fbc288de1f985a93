package redact

import "strings"

// authorization marks the credential of an Authorization header, and leaves its scheme.
func (sc *scanner) authorization(at int) int {
	s := sc.text
	first := sc.unquotedEnd(at, inWord)
	start := blanks.skip(s, first)
	end := trimTail(s, start, sc.unquotedEnd(start, inWord))
	switch strings.ToLower(s[at:first]) {
	case "bearer", "basic", "token", "ntlm", "negotiate", "apikey":
		if proseWords[strings.ToLower(s[start:end])] {
			return start
		}
		return sc.unquoted(start, end)
	case "digest", "oauth", "hawk", "signature", "aws4-hmac-sha256":
		if strings.Contains(s[start:end], "=") {
			end = inLine.skip(s, start)
			end = start + len(strings.TrimRight(s[start:end], `' \`))
			sc.add(start, end)
			return end
		}
	}
	if stop := trimTail(s, at, first); looksRandom(s[at:stop]) && !looksRandom(s[start:end]) {
		return sc.unquoted(at, stop)
	}
	if start > first && looksRandom(s[start:end]) {
		if looksRandom(s[at:first]) && !strings.Contains(s[at:first], "-") {
			sc.add(at, first)
		}
		return sc.unquoted(start, end)
	}
	return first
}

var cookieName = setOf(alnumChars + "_-.%[]$!~|:@")

// cookies marks the values in a Cookie header. With firstOnly, for Set-Cookie, it leaves the attributes
// after the first value, which are often what the finding is about.
func (sc *scanner) cookies(at int, firstOnly bool) int {
	s := sc.text
	for {
		sign := cookieName.skip(s, at)
		if sign == at || !strings.HasPrefix(s[sign:], "=") {
			return sign
		}
		start := sign + 1
		end := sc.unquotedEnd(start, inCookie)
		if mark := openQuote(s, start); strings.HasSuffix(mark, `"`) && inWord.has(s, start+len(mark)) {
			sc.quoted(start, mark)
			end, _ = closeQuote(s, start+len(mark), mark)
			end = min(len(s), end+len(mark))
		} else if kept := sc.unquoted(start, end); kept < end || strings.HasPrefix(s[end:], "' ") {
			// This value holds an attack payload. Skip to the next cookie, which is still a secret.
			rest := s[end:inLine.skip(s[:min(len(s), end+payloadReach)], end)]
			end += max(0, strings.IndexByte(rest, ';'))
		}
		if firstOnly || !strings.HasPrefix(s[end:], ";") {
			return start
		}
		at = blanks.skip(s, end+1)
	}
}

var inAuthority = setWithout(" \t\r\n/?\"`<>\\")

// userinfo marks the password in a URL whose authority starts at an offset.
func (sc *scanner) userinfo(at int) {
	authority := sc.text[at:inAuthority.skip(sc.text, at)]
	sign := strings.LastIndexByte(authority, '@')
	if colon := strings.IndexByte(authority, ':'); colon >= 0 && colon < sign {
		// A host and port before the @ is no password, but an attack on a URL parser that the reader needs to see.
		if strings.Contains(authority[:colon], ".") && digits.skip(authority, colon+1) >= sign-1 && sign-colon <= len(":65535") {
			return
		}
		sc.value(at+colon+1, at+sign, at+sign)
	}
}

// option marks a credential that is the argument of a command's option.
func (sc *scanner) option(at int) int {
	s := sc.text
	if !blanks.has(s, at-1) {
		return at
	}
	nameEnd := nameChars.skip(s, at)
	name, argument := s[at:nameEnd], blanks.skip(s, nameEnd)
	if argument == nameEnd {
		return at
	}
	mark := openQuote(s, argument)
	start := argument + len(mark)
	kind := sc.role(name)
	if name == "-b" || kind == cookies {
		return sc.cookies(start, false)
	}
	login := name == "-u" || name == "--user" || name == "--proxy-user" || name == "--auth"
	if !login && (!strings.HasPrefix(name, "--") || kind != password && kind != apiKey) {
		return at
	}
	end := sc.unquotedEnd(start, inWord)
	if mark != "" {
		end, _ = closeQuote(s, start, mark)
	}
	if login {
		// For sqlmap and others, -u is a URL.
		if user, secret, ok := strings.Cut(s[start:end], ":"); ok && !strings.HasPrefix(secret, "//") {
			return sc.value(start+len(user)+1, end, end)
		}
	} else if mark != "" || looksRandom(s[start:end]) {
		return sc.value(start, end, end)
	}
	return at
}
