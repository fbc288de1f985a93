package redact

import (
	"regexp"
	"strings"
)

// longestSecret bounds the search for a secret that has no fixed form.
const longestSecret = 160

// technical matches terms, measures, addresses and file names, which mix letters, digits and signs as passwords do.
var technical = regexp.MustCompile(`^(?:(?i:(?:hmac-?)?(?:sha|md|[hrep]s|aes|rsa|ed|utf|base|argon|pbkdf|oauth|http|tls|ssl|ipv|ntlm|pkcs|uuid|cwe|cve|rfc|iso|v|x)` +
	`[-_/v#]?\d+(?:id|i|d|url)?(?:[-./_+][a-z\d]+)*)` +
	`|\d[\d.,]*\+?(?:(?:-[A-Za-z]+)+|st|nd|rd|th|bits?|ms|[smhdx]|[KMG]i?B)|\d{4}-\d\d-\d\dT.*` +
	`|[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}|[\w./-]+\.[a-z]{2,4}(?::[\d-]+)?|(?:\d*|\.+|~)/.*|.*://.*|[a-z][a-z\d_-]*(?:/[a-z\d_{}-]+){2,})$`)

// looksSecret reports whether a word is unlike any in a sentence or a program: it has letters, and digits or signs.
func looksSecret(v string) bool {
	v = v[:min(len(v), longestSecret)]
	return len(v) >= 6 && strings.ContainsAny(v, letterChars) && strings.ContainsAny(strings.TrimRight(v, "!"), digitChars+"!@#$%^&") &&
		!strings.ContainsAny(v, " \t([{<\"") && !strings.Contains(strings.TrimRight(v, "="), "=") && !technical.MatchString(v)
}

// looksStrong is for places where a user's name or an id, such as tester7, is as likely as a password.
func looksStrong(v string) bool {
	return looksSecret(v) && (strings.ContainsAny(v, "!@#$%^&") || strings.ToLower(v) != v && strings.ToUpper(v) != v)
}

var (
	// nouns show that the word before them is a name.
	nouns = wordSet(`field fields parameter param column table header variable property attribute claim endpoint cookie function
		method form page button link option flag feature flow`)
	// terms say how a password is kept.
	terms = wordSet(`bcrypt scrypt argon2 md5 sha1 plaintext hashed text hidden null httponly`)
	// commonPasswords are plain words that are taken for a password even without quotation marks.
	commonPasswords = wordSet(`admin administrator root toor guest password letmein changeme qwerty welcome iloveyou postgres`)
	// introducers announce a value that is further from its cue, as in "passwords in clear text, such as".
	introducers = wordSet(`to as of like e.g i.e namely`)
	verbs       = wordSet(`is was be`)

	pinDigits  = regexp.MustCompile(`^(?:\d{4,10}|\d{3}(?:-\d{3}){1,3})$`)
	identifier = regexp.MustCompile(`^(?:[A-Za-z]+(?:[_.][A-Za-z]+)+|[a-z]+(?:[A-Z][a-z]+)+)$`)
)

// isValue reports whether a word that is linked to a cue is the secret. previous is the last link, if there is one.
func (r *reader) isValue(kind cue, w word, previous string) bool {
	after := r.lower[w.next:min(len(r.text), w.next+longestName)]
	next := ""
	if strings.HasPrefix(after, " ") {
		next = after[1:letters.skip(after, 1)]
	}
	// A number before a plural counts something, as in "tried the PIN 1000 times", and a search starts with zeros.
	counts := strings.HasSuffix(next, "s") && !links[next] || strings.HasPrefix(w.text, "000") || strings.HasPrefix(after, "–")
	switch {
	case nouns[next]:
		return false
	case kind == pinCue:
		return pinDigits.MatchString(w.text) && !counts
	case kind == keyCue:
		return len(w.text) >= 12 && looksSecret(w.text)
	case looksSecret(w.text):
		return true
	case kind != passwordCue || strings.Contains(w.gap, ",") || len(w.text) < 4:
		return false // a password such as "a" only shows how little a policy asks
	case w.quote != "":
		return isQuotedValue(w, previous)
	case pinDigits.MatchString(w.text):
		return len(w.text) > 4 && !counts
	case strings.HasPrefix(after, " ") && next != "and":
		return false // the sentence goes on, as in "Password: must be longer"
	}
	// A login that is spelled out, as in "User: ann, Password: swordfish", can have any word.
	spelledOut := w.gap == ": " && letters.skip(w.text, 0) == len(w.text) && r.follows(w.start, longestName, "user", "login", "log in", "email")
	return verbs[previous] && commonPasswords[w.text] || spelledOut && !isTerm(w.text) && roleOfAnyForm(w.text) == ordinary && !identifier.MatchString(w.text)
}

// isQuotedValue tells a quoted password from a quoted name, message or piece of code.
func isQuotedValue(w word, previous string) bool {
	switch {
	case isTerm(w.text) || technical.MatchString(w.text) || strings.ContainsAny(w.text, "(/={<") || !strings.ContainsAny(w.text, alnumChars):
		return false
	case strings.Contains(w.text, " "):
		return w.gap == " " && w.quote != "`" && !strings.Contains(strings.ToLower(w.text), "passw")
	case identifier.MatchString(w.text):
		// Names are mostly in backticks, and those of settings in capitals.
		return strings.ToUpper(w.text) != w.text && (w.quote != "`" || verbs[previous] && !strings.Contains(w.text, "."))
	}
	return true
}

func isTerm(text string) bool {
	text = strings.ToLower(text)
	return proseWords[text] || terms[text] || links[text] && text != "default"
}

// isDistantValue reports whether a word is the password that was spoken of some words earlier, as in "the password of ann is".
func (r *reader) isDistantValue(w word, previous string) bool {
	switch {
	case verbs[previous]:
		return (looksSecret(w.text) || w.quote != "" && w.quote != "`") && r.isValue(passwordCue, w, previous)
	case strings.HasSuffix(w.gap, ": "):
		return looksStrong(w.text) || looksSecret(w.text) && !fieldNames[previous] && !strings.Contains(w.text, "_")
	}
	return (introducers[previous] || strings.Contains(w.gap, " (")) && looksStrong(w.text)
}
