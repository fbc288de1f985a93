package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	maxNesting  = 64
	maxExpanded = 4 << 20
	quoteRemedy = "check the indentation, and put quotes around a value that starts with one of * @ & ! % { [ or holds \": \""
)

// The braces of ${NAME} are hidden from the parser as two Unicode noncharacters, so
// that {password: ${NAME}} needs no quotes.
var (
	variable      = regexp.MustCompile(`\$\{(\w+)\}`)
	restoreBraces = strings.NewReplacer("\uFDD0", "{", "\uFDD1", "}")
	quotedText    = regexp.MustCompile(` ?".*"`)
)

// document is a parsed file.
type document struct {
	root *node
	// problems are by top-level key, so that a command can ignore the blocks that it does not use.
	problems map[string][]problem
	block    string // the top-level key that is being built
	anchors  map[string]*node
	expanded int // the total size of all aliases so far
}

// parseYAML returns fatal if the text cannot be parsed at all. Lesser problems are in the document.
func parseYAML(text string) (doc *document, fatal *problem) {
	defer func() {
		// The library panics on some malformed input, and a reload must survive that.
		if recover() != nil {
			doc, fatal = nil, &problem{1, "not valid YAML; " + quoteRemedy}
		}
	}()
	text = plainIndentation(text)
	tokens := lexer.Tokenize(variable.ReplaceAllString(text, "$$\uFDD0${1}\uFDD1") + "\n")
	if line := tooDeep(tokens); line > 0 {
		return nil, &problem{line, fmt.Sprintf("nested more than %d deep; close the brackets", maxNesting)}
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxProblem(err)
	}
	doc = &document{problems: map[string][]problem{}, anchors: map[string]*node{}}
	for _, part := range file.Docs {
		if _, directive := part.Body.(*ast.DirectiveNode); directive || part.Body == nil {
			continue
		}
		if doc.root != nil {
			return nil, &problem{lineOf(part.Body), "a second YAML document starts here; remove the --- above it"}
		}
		doc.root = doc.build(part.Body, 0)
	}
	if doc.root == nil || doc.root.kind != mapping {
		return nil, &problem{1, "the file holds no settings; start from config.example.yaml, or run findingsync init"}
	}
	return doc, nil
}

// syntaxProblem leaves out the library's excerpt of the source, which may show a secret.
func syntaxProblem(err error) *problem {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		return &problem{1, "not valid YAML; " + quoteRemedy}
	}
	message, remedy := quotedText.ReplaceAllString(syntax.GetMessage(), ""), quoteRemedy
	switch {
	case strings.Contains(message, "tab") || strings.Contains(message, "\t") || strings.Contains(message, `\t`):
		message, remedy = "a tab", "indent with spaces"
	case strings.Contains(message, "`"):
		message, remedy = "a backtick", "remove a Markdown fence, or put the value in quotes"
	case strings.Contains(message, "escape"):
		message, remedy = "a backslash in double quotes", "use single quotes"
	}
	return &problem{syntax.GetToken().Position.Line, fmt.Sprintf("not valid YAML (%s); %s", message, remedy)}
}

// tooDeep returns the first line that is nested too deeply, or 0. The parser would spend quadratic time and memory on it.
func tooDeep(tokens token.Tokens) (line int) {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			line, dashes = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		}
		if brackets+dashes > maxNesting {
			return line
		}
	}
	return 0
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (d *document) fail(line int, text string) *node {
	d.problems[d.block] = append(d.problems[d.block], problem{line, text})
	return &node{kind: broken, line: line}
}

func (d *document) build(source ast.Node, depth int) *node {
	line := lineOf(source)
	switch source := source.(type) {
	case *ast.NullNode:
		return &node{line: line}
	case *ast.AnchorNode:
		n := d.build(source.Value, depth)
		d.anchors[source.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		n := d.anchors[source.Value.GetToken().Value]
		if n == nil {
			return d.fail(line, `a value that starts with * is a YAML alias, and no such anchor stands above; put a pattern in quotes, as in "*.shop.example"`)
		}
		if d.expanded += n.size + 1; d.expanded > maxExpanded {
			return d.fail(line, fmt.Sprintf("aliases expand to more than %d MiB; use defaults: for what routes share", maxExpanded>>20))
		}
		return n
	case *ast.TagNode:
		if !strings.HasPrefix(source.Start.Value, "!!") || source.Start.Value == "!!binary" {
			return d.fail(line, "a value that starts with ! is a YAML tag, which is not supported; put it in quotes")
		}
		n := *d.build(source.Value, depth)
		n.quoted = n.quoted || source.Start.Value == "!!str"
		return &n
	case *ast.MappingKeyNode:
		return d.build(source.Value, depth)
	case *ast.SequenceNode:
		n := &node{kind: list, line: line}
		for _, value := range source.Values {
			item := d.build(value, depth+1)
			n.items = append(n.items, item)
			n.size += item.size + 1
		}
		return n
	case *ast.MappingNode:
		return d.mapping(line, source.Values, depth)
	case *ast.MappingValueNode:
		return d.mapping(line, []*ast.MappingValueNode{source}, depth)
	case *ast.LiteralNode:
		return d.scalar(line, source.Value.Value, true)
	case *ast.StringNode:
		return d.scalar(line, source.Value, source.Token.Type == token.SingleQuoteType || source.Token.Type == token.DoubleQuoteType)
	default:
		return d.scalar(line, source.GetToken().Value, false)
	}
}

func (d *document) scalar(line int, text string, quoted bool) *node {
	if strings.ContainsRune(text, '\uFFFD') {
		return d.fail(line, "has characters in an encoding that cannot be told; save the file as UTF-8")
	}
	if !quoted && (strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") || strings.HasPrefix(text, "„")) {
		return d.fail(line, `starts with a typographic quote; use a straight one (")`)
	}
	return &node{kind: scalar, line: line, text: restoreBraces.Replace(text), quoted: quoted, size: len(text)}
}

func (d *document) mapping(line int, pairs []*ast.MappingValueNode, depth int) *node {
	n := &node{kind: mapping, line: line}
	seen := map[string]int{}
	add := func(e entry) {
		seen[e.key] = e.line
		n.entries = append(n.entries, e)
		n.size += len(e.key) + e.value.size + 1
	}
	var merged []*node
	for _, pair := range pairs {
		line := lineOf(pair.Key)
		if pair.Key.IsMergeKey() {
			if value := d.build(pair.Value, depth+1); value.kind == list {
				merged = append(merged, value.items...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		key := d.build(pair.Key, depth+1)
		if depth == 0 {
			d.block = key.text
		}
		value := d.build(pair.Value, depth+1)
		if first, twice := seen[key.text]; twice {
			d.fail(line, fmt.Sprintf("the key%s is on line %d already; keep one of the two", shownKey(key.text), first))
		} else if key.kind == scalar {
			add(entry{key.text, line, value})
		} else if key.kind != broken {
			d.fail(line, "a key must be a name; "+quoteRemedy)
		}
	}
	// A mapping's own keys win over merged ones, and an earlier merge over a later.
	for _, from := range merged {
		if from.kind != mapping && from.kind != broken {
			d.fail(from.line, "only keys and values can be merged with <<; point it at an anchor on such a block")
		}
		for _, e := range from.entries {
			if _, ok := seen[e.key]; !ok {
				add(e)
			}
		}
	}
	return n
}

var keyLike = regexp.MustCompile(`^[A-Za-z][A-Za-z_. -]{0,24}$`)

// shownKey quotes a key unless it may be a secret, as "token:abc123" with no space is.
func shownKey(key string) string {
	if !keyLike.MatchString(key) {
		return ""
	}
	return fmt.Sprintf(" %q", key)
}
