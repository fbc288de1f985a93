package redact

import (
	"regexp"
	"strings"
)

// cue is what a word says about a value that follows it in the same sentence.
type cue int

const (
	noCue cue = iota
	// passwordCue is a word such as "password". Even a plain word after it is a secret, if it is quoted.
	passwordCue
	// nameCue is a password's name in a program. The value must look like a secret.
	nameCue
	// doubtfulCue is a name that may be a secret's. The value must look like one, and be assigned to it.
	doubtfulCue
	// keyCue is a word with other meanings too, such as "key". The value must be long as well.
	keyCue
	// pinCue is followed by digits.
	pinCue
)

// cueStems has a part of every cue.
var cueStems = stemsOf(strings.Fields(`pass pw secret cred key token jwt session sid auth pin otp cvv code answer new old current repeat confirm`)...)

var (
	passwordWords = wordSet(`password passwords passphrase passphrases passcode secret secrets`)
	keyWords      = wordSet(`key keys token tokens jwt session sid auth credential credentials creds`)
	keyKinds      = wordSet(`signing hmac jwt encryption api master`)
	pinWords      = wordSet(`pin otp totp cvv`)
	codeKinds     = wordSet(`verification reset recovery backup security access mfa fa sms time`)
	// formFields hold passwords in a form that changes one.
	formFields = wordSet(`new old current repeat confirm answer`)

	// links may stand between a cue and its value, as in "the secret key is set to the string".
	links = wordSet(`is was are were be been being now still set reset changed to the a an value values literal string str key hash id
		weak default hardcoded hard-coded simply just namely specifically such as like including e.g i.e equals remains reads found observed confirmed revealed`)
)

// cueReach is how many words after a cue are looked at.
const cueReach = 10

// prose marks the secrets that a sentence or a line of code introduces by a cue.
func (r *reader) prose() {
	done := 0
	for at := range cueStems.in(r.lower) {
		if at < done {
			continue
		}
		start, end := nameChars.back(r.text, at), nameChars.skip(r.text, at)
		done = end
		if kind := r.cueAt(start, end); kind != noCue {
			r.beforeCue(kind, start)
			done = r.afterCue(kind, span{start, end})
		}
	}
}

func (r *reader) cueAt(start, end int) cue {
	s, name := r.text, r.lower[start:end]
	words := wordsOf(s[start:end])
	if len(words) == 0 || len(name) > longestName || strings.HasSuffix(s[:start], "/") {
		return noCue
	}
	last, previous := words[len(words)-1], ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	} else if blanks.has(s, start-1) {
		previous = r.lower[letters.back(s, start-1) : start-1]
	}
	switch kind := roleOfAnyForm(s[start:end]); {
	case passwordWords[name], name == "key" && keyKinds[previous], name == "answer" && previous == "security":
		return passwordCue
	case pinWords[last], last == "code" && (codeKinds[previous] || pinWords[previous]):
		return pinCue
	case kind == password && (name != "pass" || previous == "with" || previous == "and"):
		return nameCue
	case kind == apiKey, keyWords[name]:
		return keyCue
	case mayNameSecret(words), passwordWords[last], formFields[name] && r.follows(start, contextReach, "passw"):
		return doubtfulCue
	}
	return noCue
}

var cueClosers = setOf("\"'`\\]*")

// afterCue marks the value or the list of values after a cue, and returns where the next cue may start.
func (r *reader) afterCue(kind cue, name span) int {
	s := r.text
	w := r.wordAt(cueClosers.skip(s[:min(len(s), name.end+4)], name.end))
	if openQuote(s, name.end) != "" {
		// A quoted cue is a name. After a comma comes the next name, except in a call such as getenv("PASSWORD", "default").
		if strings.Contains(w.gap, ",") && !strings.HasSuffix(s[:max(0, name.start-1)], "(") {
			return name.end
		}
		kind = max(kind, nameCue)
	}
	if kind == doubtfulCue && !strings.ContainsAny(w.gap, ":=") {
		return name.end
	}
	linked, previous := true, ""
	for n := 0; n < cueReach && w.text != "" && w.gap != ""; n++ {
		if strings.Contains(w.text, redacted) || linked && r.isValue(kind, w, previous) || kind == passwordCue && r.isDistantValue(w, previous) {
			return r.list(kind, w)
		}
		word := strings.ToLower(w.text)
		// In "change the password as tester7" and "send the token to host01", neither is the value.
		linked = linked && w.quote == "" && links[word] && (word != "as" || previous != "") && (word != "to" || kind != keyCue)
		if w.last || !linked && kind != passwordCue {
			break
		}
		w, previous = r.wordAt(w.next), word
	}
	return name.end
}

// list marks a value and those listed after it, and returns where they end.
func (r *reader) list(kind cue, w word) int {
	for {
		if r.mark(w); w.last {
			return w.next
		}
		next := r.wordAt(w.next)
		listed := strings.TrimSpace(next.gap) == "," || strings.Contains(next.gap, "\n")
		if (next.text == "and" || next.text == "or") && !next.last {
			next = r.wordAt(next.next)
			listed = next.gap == " "
		}
		// A word before a colon or an equals sign is the next setting's name.
		assigns := assigners.has(r.text, blanks.skip(r.text, next.next))
		next.gap = " "
		if !listed || assigns || next.quote != w.quote || next.text != redacted && !r.isValue(kind, next, "") {
			return w.next
		}
		w = next
	}
}

var assigners = setOf(":=")

var valueFirst = regexp.MustCompile(`(?:^|[\s(])["'\x60]?([^\s"'\x60]+)["'\x60]? (?:as |(?:is|was|as) (?:the|a|an|its|his|her|their) (?:[\w'-]+ ){0,2})$`)

// beforeCue marks a value that comes first, as in "with Winter24! as the new password".
func (r *reader) beforeCue(kind cue, cueStart int) {
	if kind != passwordCue || !r.follows(cueStart, 48, " is ", "as ") {
		return
	}
	from := max(0, cueStart-longestSecret)
	if m := valueFirst.FindStringSubmatchIndex(r.text[from:cueStart]); m != nil && looksSecret(r.text[from+m[2]:from+m[3]]) {
		r.value(from+m[2], from+m[3], from+m[3])
	}
}
