package platform

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Record is a resource as the platform sent it.
type Record struct {
	raw     []byte
	members object
}

// MarshalJSON returns the platform's own JSON.
func (r Record) MarshalJSON() ([]byte, error) { return r.raw, nil }

// Text returns a member: a scalar as text, anything else as JSON, and the empty
// string for null or absence. It is not safe to print as it is.
func (r Record) Text(name string) string {
	switch value := r.members[name].(type) {
	case map[string]any, []any:
		return encode(value)
	default:
		return scalar(value)
	}
}

// Names returns the members' names in the platform's order.
func (r Record) Names() []string {
	members, _ := splitObject(r.raw)
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.name
	}
	return names
}

// object is a decoded JSON object. Its numbers are json.Number.
type object map[string]any

// lenient makes json/v2, which decodes about twice as fast, accept what encoding/json does, and keep numbers as they are written.
var lenient = jsonv2.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *any) error {
		if *into = nil; decoder.PeekKind() != jsontext.KindNumber { // Of a name that comes twice, the last value counts.
			return errors.ErrUnsupported
		}
		number, err := decoder.ReadValue()
		*into = json.Number(number)
		return err
	})),
)

func decodeObject(data []byte) (object, bool) {
	var value any
	if jsonv2.Unmarshal(bytes.TrimRightFunc(data, unicode.IsSpace), &value, lenient) != nil {
		return nil, false
	}
	members, ok := value.(map[string]any)
	return members, ok
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(out.String(), "\n")
}

// scalar returns a string, number or boolean as text, and "" for anything else.
func scalar(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}

// anyAsText reads a member that should be text. A list of strings becomes paragraphs, and any other list
// or object becomes JSON, so that nothing is lost.
func anyAsText(value any) string {
	switch value := value.(type) {
	case map[string]any:
		if len(value) == 0 {
			return ""
		}
		return encode(value)
	case []any:
		parts := make([]string, len(value))
		for i, part := range value {
			text, ok := part.(string)
			if !ok {
				return encode(value)
			}
			parts[i] = text
		}
		return strings.Join(parts, "\n\n")
	}
	return scalar(value)
}

func (o object) text(name string) string { return scalar(o[name]) }

// ref returns a member that holds a usable id, or the empty string.
func (o object) ref(name string) string {
	if _, isBool := o[name].(bool); isBool || !usableID(o.text(name)) {
		return ""
	}
	return o.text(name)
}

// id returns the member id or, if that is absent, the one named after the kind, such as session_id.
func (o object) id(kind Kind) string {
	if _, present := o["id"]; present || kind == "" {
		return o.ref("id")
	}
	return o.ref(string(kind) + "_id")
}

// word returns a member that names a status or type, with underscores between its
// parts. It is empty for anything that does not look like one, so it is safe in a log.
func (o object) word(name string) string {
	text, _ := o[name].(string)
	if text = strings.TrimSpace(text); !isWord(text, 64, "_- ") {
		return ""
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, " ", "_"), "-", "_")
}

// list returns nil only where the member is absent or null. OAuth writes scopes as one string.
func (o object) list(name string) []string {
	switch value := o[name].(type) {
	case string:
		return strings.Fields(strings.ReplaceAll(value, ",", " "))
	case []any:
		texts := make([]string, len(value))
		for i, item := range value {
			texts[i] = anyAsText(item)
		}
		return texts
	}
	return nil
}

// With any of these, time.Parse also accepts a fraction of a second. A time with no zone is UTC.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// time is zero for a member that is not a timestamp.
func (o object) time(name string) time.Time {
	text := strings.ToUpper(strings.Replace(o.text(name), " ", "T", 1))
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC()
		}
	}
	return time.Time{}
}

// number is zero for a member that is not an integer.
func (o object) number(name string) int64 {
	n, _ := strconv.ParseInt(o.text(name), 10, 64)
	return n
}
