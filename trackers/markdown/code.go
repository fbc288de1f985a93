package markdown

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// GitHub's parser treats any longer fence as maxFence characters long, and does not
// recognise a code span between more than maxDelimiter backticks.
const (
	maxFence     = 255
	maxDelimiter = 80
)

// languages are those that are only highlighted. Others, such as mermaid and math, might be rendered as pictures.
var languages = strings.Fields(`bash c cpp csharp console css diff dockerfile go graphql hcl html http ini
	java javascript js json jsx kotlin nginx perl php powershell py python rb ruby rust scala sh shell
	sql swift toml ts tsx typescript xml yaml yml`)

// codeBlock returns a fenced code block. If the code's own lines would close even the longest
// fence of backticks and the longest of tildes, it is split into several blocks.
func codeBlock(code, language string) string {
	if language = strings.ToLower(language); !slices.Contains(languages, language) {
		language = "text"
	}
	code = strings.ReplaceAll(strings.ToValidUTF8(unixLines(code), "\uFFFD"), "\x00", "\uFFFD")
	if !strings.HasSuffix(code, "\n") {
		code += "\n"
	}
	var blocks []string
	for code != "" {
		fence, size := fenceFor(code)
		blocks = append(blocks, fence+language+"\n"+code[:size]+fence)
		code = code[size:]
	}
	return strings.Join(blocks, "\n\n")
}

// fenceFor returns a fence that none of the lines in code[:size] closes.
func fenceFor(code string) (fence string, size int) {
	ticks, tildes := 2, 2
	for line := range strings.Lines(code) {
		start := strings.TrimLeft(line, " \t")
		moreTicks, moreTildes := max(ticks, leading(start, "`")), max(tildes, leading(start, "~"))
		if moreTicks >= maxFence && moreTildes >= maxFence {
			break
		}
		ticks, tildes = moreTicks, moreTildes
		size += len(line)
	}
	if ticks < maxFence {
		return strings.Repeat("`", ticks+1), size
	}
	return strings.Repeat("~", tildes+1), size
}

// leading counts how often char repeats at the start of s.
func leading(s, char string) int { return len(s) - len(strings.TrimLeft(s, char)) }

// codeSpan puts backticks around code, which must be one line and not empty.
func codeSpan(code string) string {
	var taken [maxDelimiter + 1]bool
	for i := 0; i < len(code); i++ {
		run := leading(code[i:], "`")
		if run <= maxDelimiter {
			taken[run] = true
		}
		i += run
	}
	length := slices.Index(taken[1:], false) + 1
	if length == 0 {
		half := len(code) / 2
		for !utf8.RuneStart(code[half]) {
			half--
		}
		return codeSpan(code[:half]) + zeroWidthSpace + codeSpan(code[half:])
	}
	first, last := code[0], code[len(code)-1]
	if first == '`' || last == '`' || first == ' ' && last == ' ' && strings.Trim(code, " ") != "" {
		code = " " + code + " " // The parser takes one space off each end.
	}
	delimiter := strings.Repeat("`", length)
	return delimiter + code + delimiter
}
