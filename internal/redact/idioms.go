package redact

import (
	"maps"
	"regexp"
	"slices"
)

const reLiteral = `b?["']([^"'\s/][^"'\n]*)["']`

var (
	secondArgument = regexp.MustCompile(`^[\w.]+=?\((?:\{[^{}]*\}|[^,(){}]+), *(?:key=)?` + reLiteral + ` *[,)]`)
	nameAndValue   = regexp.MustCompile(`^"?(?:name|key)"?: ?"?[\w-]*(?i:password|secret|token|key)"?,?\s*"?value"?: ?["']?([^\s"']+)`)
	cracked        = regexp.MustCompile(`^cracked (?:to|as):? ["'\x60]([^\s"'\x60]+)`)
	sqlPassword    = regexp.MustCompile(`^IDENTIFIED BY ` + reLiteral)
	optionValue    = regexp.MustCompile(`^(?:-hmac|sshpass -p) ["']?([^\s"']+)`)
	mysqlOption    = regexp.MustCompile(`^mysql\w*(?: [^\s|;]+)*? -p["']?([^\s"'\x60]+)`)
	cryptHash      = regexp.MustCompile(`^\$\w+\$([\w./$=,+]{19,}[\w/])`)
)

// idioms are the ways in which programs and their output give a secret with no name before it. Each
// pattern is tried where the text has its key, and its group is the secret.
var idioms = map[string]*regexp.Regexp{
	"login(": secondArgument, "signin(": secondArgument, "authenticate(": secondArgument, "auth(": secondArgument,
	"auth=(": secondArgument, "credential(": secondArgument, "hmac(": secondArgument, "jwt.": secondArgument,
	`"name"`: nameAndValue, `"key"`: nameAndValue, "name:": nameAndValue,
	"cracked": cracked, "identified": sqlPassword, "-hmac": optionValue, "sshpass": optionValue, "mysql": mysqlOption,
	"$1$": cryptHash, "$2": cryptHash, "$5$": cryptHash, "$6$": cryptHash, "$y$": cryptHash, "$apr1$": cryptHash, "$argon2": cryptHash,
}

var idiomStems = stemsOf(slices.Collect(maps.Keys(idioms))...)

func (r *reader) idioms() {
	done := 0
	for at, stem := range idiomStems.in(r.lower) {
		if at < done {
			continue
		}
		if m := idioms[stem].FindStringSubmatchIndex(r.text[at:min(len(r.text), at+longestSecret)]); m != nil {
			r.value(at+m[2], at+m[3], at+m[3])
			done = at + m[3]
		}
	}
}
