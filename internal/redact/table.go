package redact

import "strings"

// tables marks the cells under a heading such as "password", in a table of Markdown, an SQL client or CSV.
func (r *reader) tables() {
	var (
		separator string
		secret    []bool // for each column of the table being read
		at        int
	)
	for line := range strings.Lines(r.text) {
		switch {
		case secret != nil && strings.Contains(line, "-") && strings.Trim(line, "|+-: \r\n") == "":
		case secret != nil && strings.Count(line, separator) == len(secret)-1:
			r.row(at, strings.Split(line, separator), secret)
		default:
			separator, secret = heading(line)
		}
		at += len(line)
	}
}

// heading returns which columns hold secrets, or nil if the line is not the heading of a table that has one.
func heading(line string) (separator string, secret []bool) {
	i := inCell.skip(line, 0)
	if i == len(line) {
		return "", nil
	}
	separator = line[i : i+1]
	found, named := false, false
	for cell := range strings.SplitSeq(line, separator) {
		name := strings.Trim(cell, " *`\"\r\n")
		if inHeading.skip(name, 0) < len(name) || strings.Count(name, " ") > 2 || separator != "|" && (name == "" || cell[0] == ' ') {
			return "", nil
		}
		kind, words := roleOfAnyForm(name), wordsOf(name)
		secret = append(secret, kind == password || kind == apiKey)
		found = found || secret[len(secret)-1]
		named = named || len(words) > 0 && fieldNames[words[len(words)-1]]
	}
	// Without a column that says whose secret it is, this is more likely a row about passwords.
	if !found || !named {
		return "", nil
	}
	return separator, secret
}

var inHeading, inCell = setOf(alnumChars + "_- "), setWithout("|,\t")

func (r *reader) row(at int, cells []string, secret []bool) {
	for i, cell := range cells {
		if value := strings.Trim(cell, " `\"\r\n"); secret[i] && value != "-" && !proseWords[strings.ToLower(value)] {
			start := at + strings.Index(cell, value)
			r.value(start, start+len(value), start+len(value))
		}
		at += len(cell) + 1
	}
}
