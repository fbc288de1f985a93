package jira

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// likeV1 makes json/v2, which decodes about twice as fast, accept what encoding/json does. It stops at the first fault.
var likeV1 = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// decode reads a reply whose members may not have the expected types: apps add fields of any shape to
// screens, tickets and changelogs. A number is taken for a string, and a quoted number or boolean for
// a bare one. Any other misfit counts as missing, unless its field has the tag `decode:"needed"`.
// trackers.Decode is not enough here: it would lose an option's numeric id, and read an odd resolution as none.
func decode(data []byte, into any) error {
	if err := jsonv2.Unmarshal(data, into, likeV1); err == nil || !json.Valid(data) {
		return err
	}
	return salvage(data, reflect.ValueOf(into).Elem())
}

// misfit is the path to a member that could not be read, such as ".fields.status". It never quotes the reply.
type misfit string

func (m misfit) Error() string { return strings.TrimPrefix(string(m), ".") }

// salvager is a type that has a say after salvage has read what it could of it. It returns the error to pass on.
type salvager interface {
	salvaged(data []byte, err error) error
}

// salvage reads as much as it can of a value that does not decode as a whole.
func salvage(data []byte, into reflect.Value) (err error) {
	into.SetZero()
	part := func(data []byte, into reflect.Value) error { return decode(data, into.Addr().Interface()) }
	target := into.Addr().Interface()
	_, decodesItself := target.(json.Unmarshaler)
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	switch kind := into.Kind(); {
	case decodesItself:
		err = misfit("")
	case kind == reflect.Pointer:
		value := reflect.New(into.Type().Elem())
		if err = part(data, value.Elem()); err == nil {
			into.Set(value)
		}
	case kind == reflect.Slice && json.Unmarshal(data, &elements) == nil:
		into.Set(reflect.MakeSlice(into.Type(), len(elements), len(elements)))
		for i, element := range elements {
			err = cmp.Or(err, part(element, into.Index(i)))
		}
	case kind == reflect.Map && json.Unmarshal(data, &members) == nil:
		into.Set(reflect.MakeMap(into.Type()))
		for name, member := range members {
			if value := reflect.New(into.Type().Elem()).Elem(); part(member, value) == nil {
				into.SetMapIndex(reflect.ValueOf(name), value)
			}
		}
	case kind == reflect.Struct && json.Unmarshal(data, &members) == nil:
		for field, value := range into.Fields() {
			for name, member := range members {
				if !field.IsExported() || !strings.EqualFold(name, field.Name) {
					continue
				}
				if failed := part(member, value); failed != nil && field.Tag.Get("decode") == "needed" {
					path, _ := errors.AsType[misfit](failed)
					err = cmp.Or[error](err, "."+misfit(name)+path)
				}
			}
		}
	default:
		err = salvageScalar(data, into)
	}
	if own, ok := target.(salvager); ok {
		return own.salvaged(data, err)
	}
	return err
}

func salvageScalar(data []byte, into reflect.Value) error {
	var number json.Number
	var quoted string
	switch kind := into.Kind(); {
	case kind == reflect.String && json.Unmarshal(data, &number) == nil:
		into.SetString(number.String())
	case kind != reflect.Int && kind != reflect.Bool, json.Unmarshal(data, &quoted) != nil, json.Unmarshal([]byte(quoted), into.Addr().Interface()) != nil:
		return misfit("")
	}
	return nil
}

// salvaged keeps a ticket's fault with that ticket, so that the rest of its list can be used.
func (i *issue) salvaged(_ []byte, err error) error {
	if status := i.Fields.Status; err == nil && status.ID != "" && status.StatusCategory.Key == "" {
		err = misfit(".fields.status")
	}
	i.unreadable = err
	return nil
}

// salvaged reads the options that apps list: a bare string is a name, and a bare number an id.
func (n *named) salvaged(data []byte, err error) error {
	var option struct{ ID any }
	if json.Unmarshal(data, &option) != nil {
		_ = json.Unmarshal(data, &option.ID) // It is valid JSON.
		if name, ok := option.ID.(string); ok {
			n.Name, err = name, nil
		} else if decode(data, &n.ID) == nil {
			err = nil
		}
	}
	_, n.numbered = option.ID.(float64)
	return err
}

// salvaged leaves out the allowed values that have neither an id nor a name. No field fails its screen.
func (f *field) salvaged([]byte, error) error {
	f.AllowedValues = slices.DeleteFunc(f.AllowedValues, func(n named) bool { return n.label() == "" })
	return nil
}
