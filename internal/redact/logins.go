package redact

import (
	"regexp"
	"strings"
)

var (
	separators = setOf(":/|")
	inLogin    = setOf(alnumChars + "_-.@+")
	inPassword = setWithout(" \t\r\n\"'`|:\\<")
	// betweenPairs matches what separates two logins in a list or a dump, with a row's number.
	betweenPairs = regexp.MustCompile(`^(?:[\s,;|*"'\x60-]|and |\d+:)+$`)

	commonLogins = wordSet(`admin administrator root guest sa`)
	// fieldNames stand before a colon as a login does, but what follows them is no password.
	fieldNames = wordSet(`user username login email name id account role host type alg algorithm version uuid mailto file line ref commit`)
)

// logins marks the password in pairs such as ann:Winter24 and `ann` / `Winter24`.
func (r *reader) logins() {
	s, lastEnd := r.text, 0
	for at := range len(s) {
		if !separators[s[at]] {
			continue
		}
		userEnd, start := at, at+1
		if s[at] != ':' && blanks.has(s, at-1) && blanks.has(s, at+1) {
			userEnd, start = at-1, at+2
		} else if s[at] == '|' {
			continue
		}
		quoted := quotes.has(s, userEnd-1) && quotes.has(s, start) && s[at] == '/'
		if quoted {
			userEnd, start = userEnd-1, start+1
		}
		userStart := inLogin.back(s, userEnd)
		if userStart == userEnd || !letters[s[userStart]] || userStart < lastEnd || strings.HasSuffix(s[:userStart], "/") {
			continue
		}
		end := inPassword.skip(s[:min(len(s), start+longestSecret)], start)
		secret := strings.TrimRight(s[start:end], ".,;)}*")
		if host := strings.LastIndexByte(secret, '@'); host > 0 && strings.HasPrefix(s[end:], ":") && digits.has(s, end+1) {
			secret = secret[:host] // user:password@host:port
		}
		listed := lastEnd > 0 && s[at] == ':' && userStart-lastEnd <= 16 && betweenPairs.MatchString(s[lastEnd:userStart])
		if len(secret) >= 2 && secret[0] != '/' && r.isLogin(userStart, s[userStart:userEnd], s[at], secret, listed, quoted) {
			lastEnd = start + len(secret)
			r.loginEnds = append(r.loginEnds, lastEnd)
			r.unquoted(start, lastEnd)
		}
	}
}

// isLogin reports whether two words with a separator between them are a user and a password. The less
// they look like it, the closer the text before them must have spoken of logins.
func (r *reader) isLogin(at int, user string, separator byte, secret string, listed, quoted bool) bool {
	words := wordsOf(user)
	known := commonLogins[strings.ToLower(user)] || strings.Contains(user, "@") && strings.Contains(user, ".")
	field := fieldNames[words[len(words)-1]] && (len(words) == 1 || words[len(words)-1] != "user" && !listed)
	if !known && (field || roleOfAnyForm(user) != ordinary && !listed || strings.Contains(user, ".") && !looksStrong(secret)) || separator != ':' && strings.Contains(secret, "/") {
		return false
	}
	plain := len(secret) >= 4 && strings.ContainsAny(secret, letterChars) && !strings.ContainsAny(secret, "/([{=") && !proseWords[secret]
	var likely bool
	switch {
	case listed:
		likely = plain || looksSecret(secret)
	case !looksSecret(secret) && (!known || !plain || !strings.HasSuffix(secret, "!")):
		announced := r.follows(at, 24, "credential", "creds")
		same := user == secret || known && secret == "password"
		likely = same && r.follows(at, 80, loginWords...) || announced && (known && separator != '|' || plain && separator == ':') && !strings.Contains(secret, "/")
	case known && separator == ':', quoted && looksStrong(secret):
		likely = true
	default: // Capitals and digits alone are more often an id.
		likely = (known || separator == ':' && strings.ToUpper(secret) != secret || looksStrong(secret)) && r.follows(at, contextReach, loginWords...)
	}
	return likely && !technical.MatchString(secret) && (known || !technical.MatchString(user)) // This is the slow part.
}

var loginWords = []string{"passw", "credential", "creds", "login", "log in", "logged in", "logging in", "sign in", "signed in", "cracked", "dump"}

var signInStems = stemsOf("in as ", "in with ", "authenticated as ", "authenticate as ")

// signIns marks the password in "log in as ann with Winter24!" and "logged in with ann and Winter24!".
func (r *reader) signIns() {
	for at, stem := range signInStems.in(r.lower) {
		user := r.wordAt(at + len(stem))
		if user.text == "" || user.last {
			continue
		}
		if link := r.wordAt(user.next); !link.last && (link.text == "with" || link.text == "using" || link.text == "and") {
			if w := r.wordAt(link.next); looksStrong(w.text) && r.isValue(nameCue, w, "") {
				r.mark(w)
			}
		}
	}
}
