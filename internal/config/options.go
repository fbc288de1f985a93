package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
)

// OptionsFor returns the adapter's options with their templates filled. Where
// there are none it returns the shared Options, which must not be changed.
func (r *Route) OptionsFor(s model.Subject) (any, error) {
	if len(r.optionTemplates) == 0 {
		return r.Options, nil
	}
	f := optionFiller{templates: r.optionTemplates, subject: s}
	filled := f.copy(reflect.ValueOf(r.Options))
	if f.err != nil {
		return nil, fmt.Errorf("route %s (line %d): %w", r.Name, r.Line, f.err)
	}
	return filled.Interface(), nil
}

type optionFiller struct {
	templates map[string]*Template
	subject   model.Subject
	err       error
}

// copy returns a deep copy of v in which the strings that are templates are filled.
func (f *optionFiller) copy(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	f.fill(out)
	return out
}

// fill fills the templates in v. It first copies any pointer, slice or map, so that the original is not changed.
func (f *optionFiller) fill(v reflect.Value) {
	if v.IsZero() || !v.CanSet() && v.Kind() != reflect.Struct {
		return
	}
	switch v.Kind() {
	case reflect.String:
		if t := f.templates[v.String()]; t != nil {
			text, err := t.Fill(f.subject)
			f.err = cmp.Or(f.err, err)
			v.SetString(text)
		}
	case reflect.Pointer:
		v.Set(f.copy(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(f.copy(v.Elem()))
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			items.Index(i).Set(f.copy(v.Index(i)))
		}
		v.Set(items)
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			entries.SetMapIndex(key, f.copy(v.MapIndex(key)))
		}
		v.Set(entries)
	}
}
