package trackers

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"
)

// Decode reads a reply's JSON into a pointer. A member or a row of an unexpected type is left at its zero value,
// so that it cannot spoil the rest; the caller then checks that it has what it cannot do without.
// Decode fails for text that is not JSON, or that as a whole is of another type.
// A type's own UnmarshalJSON can fail it too, so use [Time] and not time.Time.
func Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if odd, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && (odd.Field != "" || odd.Type != reflect.TypeOf(into).Elem()) {
		return nil
	}
	return err
}

// Time is a time in a reply. Anything but a string in the form of RFC 3339 leaves it zero.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler, and never fails.
func (t *Time) UnmarshalJSON(data []byte) error {
	if t.Time.UnmarshalJSON(data) != nil {
		t.Time = time.Time{}
	}
	return nil
}
