package adf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers/argument"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

// Parse returns the marker on a stored document's first line, if there is one,
// and the blocks without that line. Null is an empty document.
func Parse(raw json.RawMessage) (marker string, rest []Node) {
	doc, err := decode(raw)
	if len(raw) > 0 && err != nil {
		return "", []Node{{Type: "unreadable", Text: string(raw)}}
	}
	at := slices.IndexFunc(doc.Content, func(n Node) bool { return !blank(n) })
	if at < 0 {
		return "", nil
	}
	marker, tail := cutMarker(doc.Content[at])
	if marker == "" {
		return "", doc.Content
	}
	return marker, append(appendParagraph(nil, tail), doc.Content[at+1:]...)
}

// Marker returns the same marker as [Parse], but stops reading after the first block that is not blank.
// A poll calls it for every ticket that it lists.
func Marker(raw json.RawMessage) string {
	if !bytes.Contains(raw, []byte("findingsync")) {
		return ""
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	// The only array among a document's members is its content.
	for token, err := decoder.Token(); token != json.Delim('['); token, err = decoder.Token() {
		if err != nil {
			return ""
		}
	}
	for {
		var block Node
		if decoder.Decode(&block) != nil || !blank(block) {
			marker, _ := cutMarker(block)
			return marker
		}
	}
}

// ReplaceMarker replaces the marker of a document that has one. All other blocks
// are kept as they are, with whatever a person put in them.
func ReplaceMarker(raw json.RawMessage, marker string) json.RawMessage {
	var doc struct{ Content []json.RawMessage }
	if json.Unmarshal(raw, &doc) != nil {
		return raw
	}
	var first Node
	at := slices.IndexFunc(doc.Content, func(block json.RawMessage) bool {
		first = Node{}
		return json.Unmarshal(block, &first) != nil || !blank(first)
	})
	old, tail := cutMarker(first)
	if old == "" {
		return raw
	}
	first.Content = []Node{markerText(marker)}
	if len(tail) > 0 {
		first.Content = append(append(first.Content, Node{Type: "hardBreak"}), tail...)
	}
	doc.Content[at], _ = json.Marshal(first) // what was decoded encodes again
	raw, _ = json.Marshal(map[string]any{"type": "doc", "version": 1, "content": doc.Content})
	return raw
}

func cutMarker(block Node) (marker string, tail []Node) {
	if block.Type != "paragraph" {
		return "", nil
	}
	line, tail := cutLine(block.Content)
	return plain.Marker(text(line)), tail
}

// cutLine splits inline nodes after their first line that is not blank.
func cutLine(nodes []Node) (line, tail []Node) {
	start := 0
	for i, node := range nodes {
		if node.Type != "hardBreak" {
			continue
		}
		if strings.TrimSpace(text(nodes[start:i])) != "" {
			return nodes[start:i], nodes[i+1:]
		}
		start = i + 1
	}
	return nodes[start:], nil
}

func blank(n Node) bool {
	return n.Type == "paragraph" && !slices.ContainsFunc(n.Content, func(c Node) bool {
		return c.Type != "hardBreak" && (c.Type != "text" || strings.TrimSpace(c.Text) != "")
	})
}

// FirstLine returns the first line that is not blank as plain text. It is empty
// if that line is code or lies in a quote or any other container.
func FirstLine(nodes []Node) string {
	at := slices.IndexFunc(nodes, func(n Node) bool { return !blank(n) })
	if at < 0 || nodes[at].Type != "paragraph" && nodes[at].Type != "heading" {
		return ""
	}
	line, tail := cutLine(nodes[at].Content)
	start := slices.IndexFunc(line, func(n Node) bool { return n.Type != "text" || strings.TrimSpace(n.Text) != "" })
	if start < 0 || slices.ContainsFunc(line[start].Marks, func(m Node) bool { return m.Type == "code" }) {
		return ""
	}
	// The editor moves a link that is shown as a large card into a block of its own.
	if next := at + 1; next < len(nodes) && len(tail) == 0 && strings.HasSuffix(nodes[next].Type, "Card") && argument.IsNext(text(line)) {
		line = append(slices.Clip(line), nodes[next])
	}
	first, _, _ := strings.Cut(strings.TrimSpace(commandText(line)), "\n")
	if strings.HasPrefix(first, ">") {
		return ""
	}
	return argument.WithoutMarkdown(strings.TrimSpace(first))
}

// commandText is text, with a link or a card that follows a command read as its argument.
func commandText(line []Node) string {
	start := slices.IndexFunc(line, func(n Node) bool { return address(n) != "" })
	if start < 0 || !argument.IsNext(text(line[:start])) {
		return text(line)
	}
	end := start + 1
	for end < len(line) && address(line[end]) == address(line[start]) { // a label in several styles is several nodes
		end++
	}
	return strings.TrimSpace(text(line[:start])) + " " + argument.Link(text(line[start:end]), address(line[start])) + text(line[end:])
}

// address returns where a card or a piece of linked text leads.
func address(n Node) string {
	found, _ := n.Attrs["url"].(string)
	if data, ok := n.Attrs["data"].(map[string]any); ok && found == "" {
		found, _ = data["url"].(string)
	}
	for _, mark := range n.Marks {
		if mark.Type == "link" {
			found, _ = mark.Attrs["href"].(string)
		}
	}
	return found
}

// text returns inline nodes as plain text, including the dates, mentions and link
// cards that Jira's editor makes out of what people type.
func text(nodes []Node) string {
	var out strings.Builder
	for _, n := range nodes {
		out.WriteString(n.Text)
		for _, key := range []string{"text", "url", "shortName"} {
			if value, _ := n.Attrs[key].(string); value != "" {
				out.WriteString(value)
				break
			}
		}
		if stamp, ok := n.Attrs["timestamp"].(string); ok {
			if ms, err := strconv.ParseInt(stamp, 10, 64); err == nil {
				out.WriteString(time.UnixMilli(ms).UTC().Format(time.DateOnly))
			}
		}
	}
	return out.String()
}

// Canonical returns a form of blocks that is the same before and after Jira has
// stored them, and differs after any change of text, style or structure.
func Canonical(nodes []Node) string {
	for len(nodes) > 0 && blank(nodes[len(nodes)-1]) {
		nodes = nodes[:len(nodes)-1]
	}
	var out strings.Builder
	out.Grow(roughSize(nodes))
	canonical(&out, nodes)
	return out.String()
}

// roughSize is a little more than the usual length of the canonical form.
func roughSize(nodes []Node) (size int) {
	for i := range nodes {
		size += len("<paragraph></>") + len(nodes[i].Text) + roughSize(nodes[i].Content)
	}
	return size
}

// canonicalText escapes text so that it cannot be mistaken for the tags that canonical writes for other nodes.
// Three searches that find nothing take a fraction of a Replacer's one pass.
func canonicalText(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return strings.ReplaceAll(strings.ReplaceAll(text, "&", "&amp;"), "<", "&lt;")
}

func writeTag(out *strings.Builder, opening, name string) {
	out.WriteString(opening)
	out.WriteString(name)
	out.WriteByte('>')
}

func canonical(out *strings.Builder, nodes []Node) {
	style := ""
	for i := range nodes {
		n := &nodes[i]
		if next := describeMarks(n.Marks); next != style {
			style = next
			writeTag(out, "<:", style)
		}
		if n.Type != "text" {
			writeTag(out, "<", describe(*n))
		}
		out.WriteString(canonicalText(n.Text))
		if n.Type != "text" {
			canonical(out, n.Content)
			out.WriteString("</>")
		}
	}
}

func describeMarks(marks []Node) string {
	if len(marks) == 1 {
		return describe(marks[0])
	}
	names := make([]string, len(marks))
	for i, mark := range marks {
		names[i] = describe(mark)
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// defaults are attribute values that Jira may add to a stored document without changing its meaning.
var defaults = map[string]string{
	"order": "1", "colspan": "1", "rowspan": "1", "isNumberColumnEnabled": "false",
	"layout": "default", "displayMode": "default", "wrap": "false", "hideLineNumbers": "false",
}

func describe(n Node) string {
	name := n.Type
	if len(n.Attrs) == 0 || name == "hardBreak" {
		return name
	}
	if id, ok := n.Attrs["id"].(string); ok && name == "mention" { // Jira fills in the rest, such as the person's present name
		return name + " id=" + strconv.Quote(id)
	}
	for _, key := range slices.Sorted(maps.Keys(n.Attrs)) {
		if n.Attrs[key] == nil || key == "localId" || key == "uniqueId" || strings.HasPrefix(key, "__") {
			continue
		}
		value, isText := n.Attrs[key].(string)
		if number, ok := n.Attrs[key].(float64); ok {
			value = strconv.FormatFloat(number, 'f', -1, 64)
		} else if !isText {
			value = fmt.Sprint(n.Attrs[key])
		}
		if value != "" && value != defaults[key] {
			name += " " + key + "=" + strconv.Quote(value)
		}
	}
	return name
}
