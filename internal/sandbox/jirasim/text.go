package jirasim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// nodeRule is what the ADF schema allows of one type of node.
type nodeRule struct {
	children []string
	nonEmpty bool
	attr     string // an attribute that the node must have
}

var (
	inlineNodes = strings.Fields("text hardBreak mention emoji inlineCard status date")
	listNodes   = strings.Fields("paragraph bulletList orderedList codeBlock")
	cellNodes   = append(strings.Fields("heading blockquote panel rule nestedExpand"), listNodes...)
	markTypes   = strings.Fields("strong em strike underline subsup textColor backgroundColor link annotation code")
	panelTypes  = strings.Fields("info note tip warning error success custom")

	nodeRules = map[string]nodeRule{
		"doc":          {children: append(strings.Fields("heading blockquote panel rule table expand"), listNodes...)},
		"paragraph":    {children: inlineNodes},
		"heading":      {children: inlineNodes, attr: "level"},
		"codeBlock":    {children: []string{"text"}},
		"bulletList":   {children: []string{"listItem"}, nonEmpty: true},
		"orderedList":  {children: []string{"listItem"}, nonEmpty: true},
		"listItem":     {children: listNodes, nonEmpty: true},
		"blockquote":   {children: listNodes, nonEmpty: true},
		"panel":        {children: append(strings.Fields("heading rule"), listNodes...), nonEmpty: true, attr: "panelType"},
		"table":        {children: []string{"tableRow"}, nonEmpty: true},
		"tableRow":     {children: []string{"tableHeader", "tableCell"}},
		"tableHeader":  {children: cellNodes, nonEmpty: true},
		"tableCell":    {children: cellNodes, nonEmpty: true},
		"expand":       {children: append([]string{"table"}, cellNodes...), nonEmpty: true},
		"nestedExpand": {children: append(strings.Fields("heading blockquote panel rule"), listNodes...), nonEmpty: true},
		"mention":      {attr: "id"},
		"emoji":        {attr: "shortName"},
		"inlineCard":   {attr: "url"},
		"status":       {attr: "text"},
		"date":         {attr: "timestamp"},
	}
)

func validNode(node object, parent string) bool {
	kind, _ := node["type"].(string)
	rule := nodeRules[kind]
	content, hasContent := node["content"].([]any)
	attrs, hasAttrs := node["attrs"].(object)
	for member, value := range node {
		allowed := member == "type" ||
			member == "version" && kind == "doc" ||
			member == "content" && hasContent && rule.children != nil ||
			member == "attrs" && hasAttrs && kind != "text" && kind != "doc" ||
			member == "text" && kind == "text" ||
			member == "marks" && kind == "text" && validMarks(value, parent)
		if !allowed {
			return false
		}
	}
	if rule.nonEmpty && len(content) == 0 || rule.attr != "" && attrs[rule.attr] == nil {
		return false
	}
	for i, child := range content {
		child, _ := child.(object)
		childKind, _ := child["type"].(string)
		misplaced := kind == "listItem" && i == 0 && childKind != "paragraph" && childKind != "codeBlock"
		if misplaced || !slices.Contains(rule.children, childKind) || !validNode(child, kind) {
			return false
		}
	}
	switch kind {
	case "doc":
		return node["version"] == 1.0 && hasContent
	case "text":
		text, _ := node["text"].(string)
		return text != "" && !strings.ContainsAny(text, pick(parent == "codeBlock", "\x00", "\x00\r\n"))
	case "heading":
		level, _ := attrs["level"].(float64)
		return level >= 1 && level <= 6
	case "panel":
		panel, _ := attrs["panelType"].(string)
		return slices.Contains(panelTypes, panel)
	case "codeBlock":
		language, present := attrs["language"]
		_, isString := language.(string)
		return !present || isString
	}
	return true
}

func validMarks(value any, parent string) bool {
	marks, ok := value.([]any)
	var code, styled bool
	for _, mark := range marks {
		mark, _ := mark.(object)
		kind, _ := mark["type"].(string)
		attrs, _ := mark["attrs"].(object)
		_, hasHref := attrs["href"].(string)
		if parent == "codeBlock" || !slices.Contains(markTypes, kind) || kind == "link" && !hasHref || len(mark) > pick(attrs == nil, 1, 2) {
			return false
		}
		code = code || kind == "code"
		styled = styled || kind != "code" && kind != "link" && kind != "annotation"
	}
	return ok && (!code || !styled)
}

// appendBlockTexts appends the text of each paragraph, heading and code block in an ADF node.
func appendBlockTexts(lines []string, node object) []string {
	content, _ := node["content"].([]any)
	if kind := node["type"]; kind != "paragraph" && kind != "heading" && kind != "codeBlock" {
		for _, child := range content {
			lines = appendBlockTexts(lines, child.(object))
		}
		return lines
	}
	var line strings.Builder
	for _, child := range content {
		text, _ := child.(object)["text"].(string)
		if attrs, _ := child.(object)["attrs"].(object); child.(object)["type"] == "mention" {
			text, _ = attrs["text"].(string)
		}
		line.WriteString(pick(child.(object)["type"] == "hardBreak", "\n", text))
	}
	return append(lines, line.String())
}

// plainText is a stored value as a person reads it.
func plainText(raw json.RawMessage) string {
	if text, ok := asString(raw); ok {
		return text
	}
	var doc object
	if json.Unmarshal(raw, &doc) == nil && doc["type"] == "doc" {
		return strings.Join(appendBlockTexts(nil, doc), "\n")
	}
	return string(raw)
}

func paragraphs(text string) []any {
	return each(strings.Split(text, "\n"), func(line string) any {
		if line = strings.TrimSuffix(line, "\r"); line == "" {
			return object{"type": "paragraph"}
		}
		return object{"type": "paragraph", "content": []object{{"type": "text", "text": line}}}
	})
}

func document(text string) json.RawMessage {
	return encode(object{"type": "doc", "version": 1, "content": paragraphs(text)})
}

// richText returns stored text in the form of the request's API version: ADF in version 3, wiki markup
// in version 2. A conversion keeps the text and drops the formatting.
func richText(c *call, raw json.RawMessage) any {
	switch {
	case raw == nil:
		return nil
	case c.v3 == (raw[0] == '{'):
		return raw
	case c.v3:
		return document(plainText(raw))
	}
	return plainText(raw)
}

// javaLength counts UTF-16 code units, as Jira's length limits do.
func javaLength(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// acceptText validates rich text and returns what is stored of it.
func (f *form) acceptText(id string, raw json.RawMessage) json.RawMessage {
	var length int
	var doc object
	text, isString := asString(raw)
	switch {
	case !f.v3 && !isString:
		f.reject(id, "Operation value must be a string")
	case !f.v3:
		length = javaLength(text)
		if f.opt.NormalizeText {
			raw = encode(strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(strings.TrimSpace(text)))
		}
	case json.Unmarshal(raw, &doc) != nil:
		f.reject(id, "Operation value must be an Atlassian Document (see the Atlassian Document Format)")
	case doc["type"] != "doc" || !validNode(doc, ""):
		f.general = "INVALID_INPUT"
	default:
		length = javaLength(pick(f.opt.CountADFAsJSON, string(raw), strings.Join(appendBlockTexts(nil, doc), "\n\n")))
		if f.opt.NormalizeText {
			addLocalIDs(doc)
			eachMention(doc, func(attrs object) { attrs["accessLevel"], attrs["text"] = "", "@"+fmt.Sprint(attrs["id"]) })
			raw = encode(doc)
		}
	}
	switch {
	case length <= cmp.Or(f.opt.TextLimit, 32767):
	case f.opt.LengthErrorInMessages:
		f.general = "CONTENT_LIMIT_EXCEEDED"
	case f.creating || !f.v3:
		f.reject(id, tooLong)
	default:
		f.errors[id] = "CONTENT_LIMIT_EXCEEDED"
	}
	return raw
}

func addLocalIDs(doc object) {
	for i, block := range doc["content"].([]any) {
		attrs, ok := block.(object)["attrs"].(object)
		if !ok {
			attrs = object{}
			block.(object)["attrs"] = attrs
		}
		attrs["localId"] = "block-" + strconv.Itoa(i)
	}
}
