package redact

import "strings"

// tokenFormat is a kind of credential that is recognised by its prefix.
type tokenFormat struct {
	prefixes string
	chars    *charset
	least    int // characters after the prefix
}

var (
	dotted      = setOf(alnumChars + "_-.")
	base64Chars = setOf(alnumChars + "_-+/=")
	bearerChars = setOf(alnumChars + "_-+/=.~")
)

var tokenFormats = []tokenFormat{
	{"ghp_ gho_ ghu_ ghr_ github_pat_", nameChars, 20},
	{"ghs_", dotted, 20}, // newer installation tokens hold a whole JWT
	{"glpat- gldt- glrt- glptt- glcbt-", dotted, 20},
	{"ATATT ATCTT ATBB", base64Chars, 24},
	{"AKIA ASIA", setOf(upperChars + digitChars), 16},
	{"AIza GOCSPX-", nameChars, 24},
	{"ya29. SG. hvs. xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", dotted, 20},
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", alnums, 16},
	{"sk-ant- sk-proj- dckr_pat_ pypi-AgE", nameChars, 24},
	{"sk- npm_ hf_ dop_v1_ shpat_", alnums, 30},
}

type tokenPrefix struct {
	prefix string
	tokenFormat
}

// tokensByStart indexes the prefixes by startHash, so that most words need only one look-up.
var tokensByStart = func() (index [startHashes][]tokenPrefix) {
	for _, format := range tokenFormats {
		for prefix := range strings.FieldsSeq(format.prefixes) {
			index[startHash(prefix, 0)] = append(index[startHash(prefix, 0)], tokenPrefix{prefix, format})
		}
	}
	return index
}()

const jwtPrefix = "eyJ"

// token marks a credential that is recognised by how it starts.
func (sc *scanner) token(at int) int {
	s := sc.text
	if at+2 > len(s) {
		return at
	}
	if strings.HasPrefix(s[at:], jwtPrefix) {
		return sc.jwt(at)
	}
	// After these two, the prefix stays and only the rest is secret.
	for _, prefix := range []string{"Bearer ", "hooks.slack.com/services/"} {
		if s[at] == prefix[0] && strings.HasPrefix(s[at:], prefix) {
			body := at + len(prefix)
			end := trimDots(s, bearerChars.skip(s, body))
			if end-body >= 16 && (prefix != "Bearer " || looksRandom(s[body:end])) {
				sc.add(body, end)
				return end
			}
		}
	}
	for _, t := range tokensByStart[startHash(s, at)] {
		if strings.HasPrefix(s[at:], t.prefix) {
			body := at + len(t.prefix)
			if end := trimDots(s, t.chars.skip(s, body)); end-body >= t.least {
				sc.add(at, end)
				return end
			}
		}
	}
	return at
}

// trimDots moves end back over any dots, so that a sentence keeps its full stop.
func trimDots(s string, end int) int { return len(strings.TrimRight(s[:end], ".")) }

// jwt marks signed, unsigned and encrypted tokens, but not plain base64 of JSON.
func (sc *scanner) jwt(at int) int {
	s := sc.text
	dot := nameChars.skip(s, at)
	if dot-at < 10 || !strings.HasPrefix(s[dot:], ".") {
		return dot
	}
	end := dotted.skip(s, dot)
	if rest := s[dot+1 : end]; len(rest) >= 4 && (strings.Contains(rest, ".") || strings.HasPrefix(rest, jwtPrefix)) {
		sc.add(at, trimDots(s, end))
		return end
	}
	return dot
}

var (
	pemLabel    = setOf(upperChars + digitChars + " ")
	keyMaterial = setOf(alnumChars + "+/=")
	keySpacing  = setOf(" \t\r\n>")
)

// privateKey marks what is between the BEGIN and END lines of a private key.
func (sc *scanner) privateKey(at int) int {
	const begin, dashes = "-----BEGIN ", "-----"
	s := sc.text
	if !strings.HasPrefix(s[at:], begin) {
		return at
	}
	body := pemLabel.skip(s, at+len(begin))
	if !strings.Contains(s[at:body], "PRIVATE KEY") || !strings.HasPrefix(s[body:], dashes) {
		return at
	}
	body = keySpacing.skip(s, body+len(dashes))
	if n := strings.Index(s[body:], dashes); n >= 0 && strings.HasPrefix(s[body+n:], dashes+"END") {
		if inner := strings.TrimRight(s[body:body+n], " \t\r\n>"); hasKeyMaterial(inner) {
			sc.add(body, body+len(inner))
		}
		return body + n
	}
	// Evidence is often cut short, and then the key ends where its base64 does.
	end := body
	for next := body; ; {
		if strings.HasPrefix(s[next:], `\n`) || strings.HasPrefix(s[next:], `\r`) {
			next += 2
			continue
		}
		stop := keyMaterial.skip(s, next)
		switch {
		case strings.HasPrefix(s[next:], "Proc-Type:"), strings.HasPrefix(s[next:], "DEK-Info:"):
			stop = inLine.skip(s, next)
		case stop-next < 16:
			sc.add(body, end)
			return end
		}
		end, next = stop, keySpacing.skip(s, stop)
	}
}

// hasKeyMaterial tells a key from prose that only mentions the BEGIN and END lines.
func hasKeyMaterial(s string) bool {
	for at := 0; at < len(s); at++ {
		start := at
		if at = keyMaterial.skip(s, at); at-start >= 16 || at-start == len(s) {
			return true
		}
	}
	return false
}

// cardRanges has the leading digits and the lengths that card networks issue.
// Nothing shorter than 14 digits, or that starts with 1, is listed: such numbers are usually timestamps.
var cardRanges = []struct {
	low, high         string
	shortest, longest int
}{
	{"4", "4", 16, 16}, {"51", "55", 16, 16}, {"2221", "2720", 16, 16},
	{"34", "34", 15, 15}, {"37", "37", 15, 15}, {"300", "305", 14, 14}, {"36", "36", 14, 14}, {"38", "38", 14, 14},
	{"3528", "3589", 16, 16}, {"6011", "6011", 16, 19}, {"644", "659", 16, 16}, {"62", "62", 16, 19},
}

// card marks a card number: one run of digits, or groups as they are printed.
func (sc *scanner) card(at int) int {
	s := sc.text
	if s[at] < '2' || s[at] > '6' || joined(s, at-1, at-2) {
		return at
	}
	end := digits.skip(s, at)
	number := s[at:end]
	if len(number) == 4 && end < len(s) && (s[end] == ' ' || s[end] == '-') {
		for separator := s[end]; len(number) < 14 && end < len(s) && s[end] == separator; {
			stop := digits.skip(s, end+1)
			if size := stop - end - 1; size < 3 || size > 6 {
				return at
			}
			number, end = number+s[end+1:stop], stop
		}
	}
	if alnums.has(s, end) || joined(s, end, end+1) || !isCard(number) {
		return at
	}
	sc.add(at, end)
	return end
}

// joined reports whether a number continues past the hyphen or dot at mark, as in a UUID or a fraction.
func joined(s string, mark, beyond int) bool {
	return alnums.has(s, beyond) && s[mark] == '-' || digits.has(s, beyond) && s[mark] == '.'
}

func isCard(number string) bool {
	for _, r := range cardRanges {
		if len(number) < r.shortest || len(number) > r.longest {
			continue
		}
		if lead := number[:len(r.low)]; r.low <= lead && lead <= r.high {
			return luhn(number)
		}
	}
	return false
}

func luhn(number string) bool {
	sum := 0
	for i := range len(number) {
		digit := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}
