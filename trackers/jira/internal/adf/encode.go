package adf

import (
	"encoding/json"
	"strconv"
)

// Encode returns the Document as JSON.
func Encode(marker string, content []Node) json.RawMessage {
	return Document(marker, content).AppendJSON(nil)
}

// AppendJSON appends what json.Marshal gives for a node, in a fraction of its time.
func (n Node) AppendJSON(out []byte) []byte {
	out = appendText(append(out, `{"type":`...), n.Type)
	if n.Version != 0 {
		out = strconv.AppendInt(append(out, `,"version":`...), int64(n.Version), 10)
	}
	if len(n.Attrs) > 0 {
		out = appendValue(append(out, `,"attrs":`...), n.Attrs)
	}
	out = appendNodes(out, `,"content":[`, n.Content)
	if n.Text != "" {
		out = appendText(append(out, `,"text":`...), n.Text)
	}
	return append(appendNodes(out, `,"marks":[`, n.Marks), '}')
}

func appendNodes(out []byte, opening string, nodes []Node) []byte {
	if len(nodes) == 0 {
		return out
	}
	out = append(out, opening...)
	for i := range nodes {
		out = append(nodes[i].AppendJSON(out), ',')
	}
	return append(out[:len(out)-1], ']')
}

// unescaped has the bytes that json.Marshal writes as they are, wherever they stand.
var unescaped = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\' && c != '<' && c != '>' && c != '&'
	}
	return table
}()

// plainLength counts the unescaped bytes that a text starts with.
func plainLength(text string) (n int) {
	for n < len(text) && unescaped[text[n]] {
		n++
	}
	return n
}

func appendText(out []byte, text string) []byte {
	if plainLength(text) < len(text) {
		return appendValue(out, text)
	}
	return append(append(append(out, '"'), text...), '"')
}

func appendValue(out []byte, value any) []byte {
	data, _ := json.Marshal(value) // A node holds only what JSON can.
	return append(out, data...)
}
