package config

import (
	"fmt"
	"hash"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// decoder fills structs from nodes by their `yaml` tags, and gathers every
// problem on the way. A field keeps its value where its key is absent or null.
type decoder struct {
	// noSecrets leaves secrets unread.
	noSecrets bool

	dir      string // where relative paths start
	problems []problem
	digest   hash.Hash
	// templates, if not nil, collects the decoded strings that are templates, by their source.
	templates map[string]*Template
}

var (
	secretType = reflect.TypeFor[trackers.Secret]()
	nodeType   = reflect.TypeFor[*node]()
)

func (d *decoder) fail(line int, key, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if key != "" {
		text = key + ": " + text
	}
	d.problems = append(d.problems, problem{line, text})
}

// hasProblem reports whether a problem has been recorded for a key.
func (d *decoder) hasProblem(line int, key string) bool {
	return slices.ContainsFunc(d.problems, func(p problem) bool { return p.line == line && strings.HasPrefix(p.text, key+": ") })
}

// check records err, if there is one, as a problem on n's line.
func (d *decoder) check(n *node, key string, err error) {
	if err != nil {
		d.fail(n.line, key, "%v", err)
	}
}

// require records a problem if a key is absent.
func (d *decoder) require(n *node, path, key, remedy string) {
	if (n.kind == mapping || n.kind == null) && !n.has(key) {
		d.fail(n.line, join(path, key), "missing; %s", remedy)
	}
}

func join(path, key string) string { return strings.Trim(path+"."+key, ".") }

// isMapping reports whether n is a mapping, and records a problem if it is a scalar or a list.
func (d *decoder) isMapping(n *node, path string) bool {
	if n.kind == scalar || n.kind == list {
		d.fail(n.line, path, "needs keys with values; write each as key: value, on an indented line with no dash")
	}
	return n.kind == mapping
}

// fields returns the fields of the structs that targets point to, by YAML key. It skips nil targets.
func fields(targets ...any) map[string]reflect.Value {
	byKey := map[string]reflect.Value{}
	for _, target := range targets {
		if target != nil {
			addFields(byKey, reflect.ValueOf(target).Elem())
		}
	}
	return byKey
}

func addFields(byKey map[string]reflect.Value, v reflect.Value) {
	for i := range v.NumField() {
		field := v.Type().Field(i)
		key, flags, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case key == "" && field.Type.Kind() == reflect.Struct && (field.Anonymous || flags == "inline"):
			addFields(byKey, v.Field(i))
		case key != "" && key != "-" && field.IsExported():
			byKey[key] = v.Field(i)
			if field.Type == secretType {
				byKey[key+"_file"] = v.Field(i)
			}
		}
	}
}

// block fills several structs from one mapping, and records a problem for each key that none of them has.
func (d *decoder) block(n *node, path string, targets ...any) {
	if !d.isMapping(n, path) {
		return
	}
	byKey := fields(targets...)
	for _, e := range n.entries {
		field, known := byKey[e.key]
		switch {
		case !known:
			d.unknown(e, path, slices.Sorted(maps.Keys(byKey)))
		case e.value.kind == null:
		case field.Type() == secretType:
			plain, fromFile := strings.CutSuffix(e.key, "_file")
			if fromFile && n.has(plain) {
				d.fail(e.line, join(path, e.key), "%s is set too; keep one of the two", plain)
				continue
			}
			field.Set(reflect.ValueOf(d.secret(e.value, join(path, e.key), fromFile)))
		default:
			d.value(e.value, join(path, e.key), field)
		}
	}
}

func (d *decoder) unknown(e entry, path string, known []string) {
	shown := shownKey(e.key)
	if e.value.kind == null && likelyMeant(e.key, known) == "" {
		shown = "" // this may be the part of an unquoted secret that follows a comma
	}
	d.fail(e.line, path, "unknown key%s; %s", shown, suggest(e.key, known))
}

func (d *decoder) value(n *node, path string, v reflect.Value) {
	if v.Type() == nodeType {
		v.Set(reflect.ValueOf(n))
		return
	}
	fmt.Fprintf(d.digest, "%q %d %d\n", path, n.kind, len(n.items)+len(n.entries))
	if n.kind == null || n.kind == broken {
		return
	}
	if set := d.setter(v); set != nil {
		if text, ok := d.text(n, path); ok {
			d.check(n, path, set(text))
		}
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.value(n, path, v.Elem())
	case reflect.Struct:
		d.block(n, path, v.Addr().Interface())
		d.validate(n, path, v.Addr().Interface())
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), 0, len(n.items))
		for _, item := range d.items(n, path) {
			items = reflect.Append(items, reflect.Zero(v.Type().Elem()))
			d.value(item, path, items.Index(items.Len()-1))
		}
		v.Set(items)
	case reflect.Map:
		d.entries(n, path, v)
	case reflect.Interface:
		d.untyped(n, path, v)
	default:
		d.fail(n.line, path, "the adapter gives this key the type %s, which cannot be read; report it to the adapter's author", v.Type())
	}
}

// items returns the entries of a list. A single value counts as a list of one.
func (d *decoder) items(n *node, path string) []*node {
	if n.kind == null {
		return nil
	}
	if n.kind != list {
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool {
		if item.kind == null {
			d.fail(item.line, path, "an entry of the list is empty; remove it, or put it in quotes if it starts with #")
		}
		return item.kind == null
	})
}

// entries fills a map. It leaves out null values: that is how a route drops one of the defaults.
func (d *decoder) entries(n *node, path string, v reflect.Value) {
	if !d.isMapping(n, path) {
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	seen := map[any]int{}
	for _, e := range n.entries {
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		if key.Kind() == reflect.String {
			key.SetString(e.key)
		} else if err := d.setter(key)(e.key); err != nil {
			d.fail(e.line, path, "the key%s %v", shownKey(e.key), err)
			continue
		}
		if first, twice := seen[key.Interface()]; twice {
			d.fail(e.line, join(path, e.key), "means the same as the key on line %d; keep one of the two", first)
		}
		seen[key.Interface()] = e.line
		if e.value.kind != null {
			d.value(e.value, join(path, e.key), value)
			v.SetMapIndex(key, value)
		}
	}
}

// untyped fills an `any`. A scalar is a number or a boolean only if it is unquoted
// and reads back as it was typed, so that 007 and 1.10 stay text.
func (d *decoder) untyped(n *node, path string, v reflect.Value) {
	shape := map[kind]reflect.Type{
		scalar: reflect.TypeFor[string](), list: reflect.TypeFor[[]any](), mapping: reflect.TypeFor[map[string]any](),
	}[n.kind]
	value := reflect.New(shape).Elem()
	d.value(n, path, value)
	v.Set(value)
	if n.kind != scalar || n.quoted {
		return
	}
	fmt.Fprintln(d.digest, "unquoted")
	if whole, err := strconv.Atoi(n.text); err == nil && strconv.Itoa(whole) == n.text {
		v.Set(reflect.ValueOf(whole))
	} else if number, err := strconv.ParseFloat(n.text, 64); err == nil && strings.Contains(n.text, ".") && fmt.Sprint(number) == n.text {
		v.Set(reflect.ValueOf(number))
	} else if n.text == "true" || n.text == "false" {
		v.Set(reflect.ValueOf(n.text == "true"))
	}
}

// validate calls the Validate method of an adapter's struct. It skips warnings, which the check command shows.
func (d *decoder) validate(n *node, path string, target any) {
	checker, ok := target.(interface{ Validate() []trackers.Problem })
	if !ok {
		return
	}
	for _, p := range checker.Validate() {
		at, found := n.find(p.Key)
		if file, ok := n.find(p.Key + "_file"); ok && !found {
			at = file
		}
		key := join(path, p.Key)
		// A value that could not be decoded looks absent to the adapter. Do not report it twice.
		if !p.Warning && !d.hasProblem(at.line, key) {
			d.fail(at.line, key, "%s", strings.TrimSuffix(p.What+"; "+p.Remedy, "; "))
		}
	}
}
