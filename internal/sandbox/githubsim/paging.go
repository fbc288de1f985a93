package githubsim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pageParams reads the page's number and size. GitHub corrects bad values silently.
func (c *call) pageParams() (number, size int) {
	number, _ = strconv.Atoi(c.query.Get("page"))
	if size, _ = strconv.Atoi(c.query.Get("per_page")); size < 1 {
		size = 30
	}
	return min(max(number, 1), 1<<20), min(size, 100)
}

// link renders one entry of a Link header; an empty value drops its parameter.
func (c *call) link(rel, page, after string) string {
	query := maps.Clone(c.query)
	for name, value := range map[string]string{"page": page, "after": after} {
		query.Set(name, value)
		if value == "" {
			query.Del(name)
		}
	}
	return fmt.Sprintf("<%s>; rel=%q", c.canonical(query), rel)
}

// page answers with one numbered page of items, counted from their end if backward.
func page[T any](c *call, items []T, backward bool, render func(T) any) reply {
	number, size := c.pageParams()
	rendered := []any{}
	for n := (number - 1) * size; n < min(number*size, len(items)); n++ {
		if backward {
			rendered = append(rendered, render(items[len(items)-1-n]))
		} else {
			rendered = append(rendered, render(items[n]))
		}
	}
	var links []string
	if last := (len(items) + size - 1) / size; number < last {
		links = append(links, c.link("next", strconv.Itoa(number+1), ""), c.link("last", strconv.Itoa(last), ""))
	}
	if number > 1 {
		links = append(links, c.link("prev", strconv.Itoa(number-1), ""), c.link("first", "1", ""))
	}
	if len(links) > 0 {
		c.header.Set("Link", strings.Join(links, ", "))
	}
	return ok(c.withOddRow(rendered))
}

// since returns the earliest update time that passes the since parameter.
func (c *call) since() (time.Time, reply) {
	if !c.query.Has("since") {
		return time.Time{}, reply{}
	}
	t, err := time.Parse(time.RFC3339, c.query.Get("since"))
	if err != nil {
		return t, invalid("Issue", "since", "invalid")
	}
	t = t.Truncate(time.Second)
	if c.opts.SinceExclusive {
		t = t.Add(time.Second)
	}
	return t, reply{}
}

// oneOf checks that a parameter, if given, has one of some values.
func (c *call) oneOf(name string, values ...string) reply {
	if value := c.query.Get(name); value == "" || slices.Contains(values, value) {
		return reply{}
	}
	return invalid("Issue", name, "invalid")
}
