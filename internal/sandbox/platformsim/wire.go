package platformsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// verbatim is sent as it is, even if it is not JSON.
type verbatim string

// list is encoded as a bare array or, if it has members, as an object with those and "items".
type list struct {
	items   []any
	members object
}

func encode(buf *bytes.Buffer, value any) {
	switch v := value.(type) {
	case verbatim:
		buf.WriteString(string(v))
	case list:
		if v.members != nil {
			encode(buf, v.members)
			buf.Truncate(buf.Len() - len("}"))
			buf.WriteString(`,"items":`)
			defer buf.WriteByte('}')
		}
		buf.WriteByte('[')
		for n, item := range v.items {
			if n > 0 {
				buf.WriteByte(',')
			}
			encode(buf, item)
		}
		buf.WriteByte(']')
	default:
		enc := json.NewEncoder(buf)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(v); err != nil {
			panic(err)
		}
		buf.Truncate(buf.Len() - len("\n"))
	}
}

// encodeObject returns an object as JSON, so that later changes to the map do not affect what is stored. Nil gives {}.
func encodeObject(o map[string]any) json.RawMessage {
	if o == nil {
		o = object{}
	}
	var buf bytes.Buffer
	encode(&buf, o)
	return buf.Bytes()
}

func (c *call) withUnknownMembers(o object) object {
	if c.opts.UnknownMembers {
		o["beta_flags"], o["etag"], o["_links"] = []any{1, "two", nil}, 1.5, object{"id": 7, "status": object{}}
	}
	return o
}

func (c *call) layout() string { return cmp.Or(c.opts.TimeLayout, "2006-01-02T15:04:05.000000Z") }

func (c *call) timestamp(t time.Time) string { return t.UTC().Format(c.layout()) }

// precision is the smallest difference that a timestamp shows.
func (c *call) precision() time.Duration {
	_, fraction, _ := strings.Cut(c.layout(), ".")
	unit := time.Second
	for range len(fraction) - len(strings.TrimLeft(fraction, "09")) {
		unit /= 10
	}
	return unit
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (c *call) text(text string) any {
	if c.opts.NullText {
		return orNull(text)
	}
	return text
}

func (p Presence) put(o object, name string, value any) {
	switch p {
	case Present:
		o[name] = value
	case Null:
		o[name] = nil
	case Absent:
	}
}

// shorten turns a record into its row in a list. texts names its long texts.
func (r Rows) shorten(record any, texts ...string) any {
	o, ok := record.(object)
	if !ok || r == WholeRows {
		return record
	}
	for name, value := range o {
		text, _ := value.(string)
		switch {
		case r == BareRows && !slices.Contains([]string{"id", "status", "title", "created_at", "updated_at"}, name):
			delete(o, name)
		case !slices.Contains(texts, name):
		case r == TextsAbsent:
			delete(o, name)
		case r == TextsNull:
			o[name] = nil
		case r == TextsCut && text != "":
			o[name] = fmt.Sprintf("%.*s", rowText, text)
		}
	}
	return o
}

// pageParams reads the parameters skip and limit.
func (c *call) pageParams() (skip, limit int) {
	bound := cmp.Or(c.opts.MaxLimit, 100)
	skip, limit = c.queryInt("skip", 0, 0), c.queryInt("limit", min(cmp.Or(c.opts.PageSize, 20), bound), 1)
	if limit > bound && c.opts.RefuseLargeLimit {
		c.addProblem("less_than_equal", fmt.Sprint("Input should be less than or equal to ", bound), c.query.Get("limit"), "query", "limit")
		c.problems[len(c.problems)-1]["ctx"] = object{"le": bound}
	}
	return skip, min(limit, bound)
}

func envelope[T any](c *call, rows []T, skip, limit int, render func(T) any) list {
	l := list{members: c.withUnknownMembers(object{"total": len(rows), "skip": skip, "limit": limit})}
	rows = rows[min(skip, len(rows)):]
	for _, r := range rows[:min(limit, len(rows))] {
		l.items = append(l.items, render(r))
	}
	return l
}

// childList answers with a list of findings, history items or events, in the shape that Options.Lists selects.
func childList[T any](c *call, rows []T, render func(T) any) reply {
	shape := c.opts.Lists
	skip, limit := 0, max(1, len(rows))
	if shape != BareArray {
		from, size := c.pageParams()
		if c.failed() {
			return c.invalid()
		}
		skip = from
		if shape != Envelope || c.query.Has("limit") {
			limit = size
		}
	}
	if shape == SkipIgnored {
		l := envelope(c, rows, 0, len(rows), render)
		l.members["limit"] = limit
		return ok(l)
	}
	l := envelope(c, rows, skip, limit, render)
	if shape == BareArray || shape == PagedArray {
		l.members = nil
	}
	return ok(l)
}

// sortable is what the lists of projects and documents are sorted by.
type sortable struct {
	name             string
	created, updated time.Time
}

func sortRows[T any](rows []T, by string, descending bool, key func(T) sortable) {
	slices.SortStableFunc(rows, func(a, b T) int {
		switch by {
		case "created_at":
			return key(a).created.Compare(key(b).created)
		case "updated_at":
			return key(a).updated.Compare(key(b).updated)
		}
		return cmp.Compare(key(a).name, key(b).name)
	})
	if descending {
		slices.Reverse(rows)
	}
}
