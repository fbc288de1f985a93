package adf

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

const stored = `{"type":"doc","version":1,"content":[{"type":"heading","attrs":{"level":2},"content":[` +
	`{"text":"a \"b\"\n\u003cé","type":"text","marks":[{"type":"em"},{"type":"link","attrs":{"href":"x}"}}]}]},{"type":"paragraph","content":[]}]}`

func TestJirasOwnFormIsReadDirectly(t *testing.T) {
	if s := (scanner{rest: stored}); !s.node(new(Node), 0) || s.rest != "" {
		t.Errorf("the scanner gave up before %s", s.rest)
	}
	if first, ok := firstBlock([]byte(stored)); !ok || first.Type != "heading" {
		t.Errorf("the first block is %+v, %v", first, ok)
	}
}

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		stored, stored + "x", stored[:len(stored)-1], `null`, `{}`, `{"Type":"doc"}`, `{"type":"a",}`, `{"type": "a"}`, `{"version":12}`,
		`{"content":[,{"type":"a"}]}`, `{"content":[{"type":"a"},]}`, `{"content":[{"type":"a"}],"content":[{"text":"b"}]}`,
		`{"attrs":{"a":1},"attrs":{"b":2}}`, `{"attrs":null}`, `{"attrs":3}`, "{\"text\":\"\xff\"}", "{\"text\":\"\n\"}", `{"text":"\x"}`,
		strings.Repeat(`{"content":[`, 200) + strings.Repeat(`]}`, 200),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var want Node
		err := json.Unmarshal(raw, &want)
		if got, ok := decode(raw); ok != (err == nil) || ok && !reflect.DeepEqual(got, want) {
			t.Errorf("%q is read as %+v, %v; want %+v, %v", raw, got, ok, want, err)
		}
	})
}
