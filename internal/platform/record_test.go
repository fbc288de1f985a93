package platform

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// FuzzDecodeObject has encoding/json as its judge.
func FuzzDecodeObject(f *testing.F) {
	for _, data := range []string{
		`{"id":12345678901234567890123,"n":[1.50,-0,1e999,{"a":null,"b":true}]}`, `{"a":{"b":1},"a":{"c":2},"d":"x","d":[1],"d":2,"e":1,"e":null}`,
		`{"\ud800` + "\xff" + `":"\u00e9\n` + "\xc3" + `"} `, `{"a":[],"b":{}}`, `{} {}`, `{"a":01}`, `{"a":1,}`, `[]`, `null`, ``,
	} {
		f.Add([]byte(data))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		var value any
		whole := decoder.Decode(&value) == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) == 0
		want, isObject := value.(map[string]any)
		if got, ok := decodeObject(data); ok != (whole && isObject) || ok && !reflect.DeepEqual(got, object(want)) {
			t.Errorf("got %#v, %v; want %#v", got, ok, want)
		}
	})
}
