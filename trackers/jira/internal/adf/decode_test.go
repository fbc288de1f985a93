package adf

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// FuzzDecode has encoding/json as its judge.
func FuzzDecode(f *testing.F) {
	f.Add(string(sampleDescription()))
	for _, raw := range []string{
		`null`, `{}`, `[]`, `"text"`, `{} {}`, `{}]`, `{"type":"doc"`, `{"content":[{},`, `{"content":[}`, `{"type":7}`, `{"version":1.5}`, `{"content":{}}`, `{"attrs":[]}`,
		`{"type":null,"text":null,"content":[null],"marks":null,"attrs":null,"version":null}`,
		`{"t\u0065xt":"a\n\u00e9\ud800 ` + "\xff" + `","other":{"content":[1]}}`,
		`{"attrs":{"level":2,"data":{"url":"` + "\xff" + `"},"none":null},"marks":[{"type":"link","attrs":{"href":"h"}}]}`,
		`{"content":[{"text":"a","content":[{"text":"b"},{"text":"c","content":[{"text":"d"}]}]},{"text":"e"}]}`,
		strings.Repeat(`{"content":[`, 6000) + strings.Repeat(`]}`, 6000),
	} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var want Node
		wantErr := json.Unmarshal([]byte(raw), &want)
		got, err := decode([]byte(raw))
		if ((err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(got, want, cmpopts.EquateEmpty())) && !hasOddNames(raw) {
			t.Errorf("got %+v, %v; want %+v, %v", got, err, want, wantErr)
		}
	})
}

// hasOddNames reports whether valid JSON has a name twice in an object, or a node's member in another case. encoding/json merges those.
func hasOddNames(raw string) bool {
	in := json.NewDecoder(strings.NewReader(raw))
	in.UseNumber()
	var odd func() bool
	odd = func() (found bool) {
		opener, _ := in.Token()
		if _, nests := opener.(json.Delim); !nests {
			return false
		}
		for seen := map[string]bool{}; in.More(); found = odd() || found {
			if opener == json.Delim('{') {
				token, _ := in.Token()
				name := token.(string)
				for _, member := range []string{"type", "version", "attrs", "content", "text", "marks"} {
					found = found || seen[name] || name != member && strings.EqualFold(name, member)
				}
				seen[name] = true
			}
		}
		_, _ = in.Token()
		return found
	}
	return json.Valid([]byte(raw)) && odd()
}
