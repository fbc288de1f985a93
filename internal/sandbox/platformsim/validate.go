package platformsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var uuidForm = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// addProblem records a validation error. Like FastAPI's errors, it repeats the input.
func (c *call) addProblem(kind, msg string, input any, loc ...string) {
	c.problems = append(c.problems, object{"type": kind, "loc": loc, "msg": msg, "input": input})
}

func (c *call) failed() bool { return len(c.problems) > 0 }

func (c *call) invalid() reply {
	return reply{http.StatusUnprocessableEntity, object{"detail": c.problems}}
}

// refuse rejects a well-formed request with the given status. A 422 has the form of a validation error.
func (c *call) refuse(status int, why string) reply {
	if status != http.StatusUnprocessableEntity {
		return fail(status, why)
	}
	c.addProblem("value_error", why, c.body, "body")
	return c.invalid()
}

func (c *call) parseBody() bool {
	mediaType, _, _ := mime.ParseMediaType(c.req.Header.Get("Content-Type"))
	switch {
	case len(c.raw) == 0:
		c.addProblem("missing", "Field required", nil, "body")
	case mediaType == "application/json" && !json.Valid(c.raw):
		c.addProblem("json_invalid", "JSON decode error", object{}, "body")
	case mediaType != "application/json" || json.Unmarshal(c.raw, &c.body) != nil || c.body == nil:
		c.addProblem("model_attributes_type", "Input should be a valid dictionary or object to extract fields from", string(c.raw), "body")
	}
	return !c.failed()
}

func (c *call) given(name string) bool { return c.body[name] != nil && string(c.body[name]) != "null" }

func (c *call) require(names ...string) {
	for _, name := range names {
		if !c.given(name) {
			c.addProblem("missing", "Field required", c.body, "body", name)
		}
	}
}

// read stores a member of the body, and reports whether it was there and of the right type.
func read[T any](c *call, name, kind string, into *T) bool {
	if !c.given(name) {
		return false
	}
	var value T
	if json.Unmarshal(c.body[name], &value) != nil {
		c.addProblem(kind+"_type", "Input should be a valid "+kind, c.body[name], "body", name)
		return false
	}
	*into = value
	return true
}

func (c *call) readText(name string, into *string) bool { return read(c, name, "string", into) }

func (c *call) readNonEmpty(name string, into *string) {
	if c.readText(name, into) && *into == "" {
		c.addProblem("string_too_short", "String should have at least 1 character", "", "body", name)
	}
}

func (c *call) readObject(name string, into *json.RawMessage) {
	if read(c, name, "dict", new(map[string]json.RawMessage)) {
		*into = c.body[name]
	}
}

func (c *call) readEnum(name string, into *string, values ...string) {
	if c.readText(name, into) {
		c.checkEnum("body", name, *into, values)
	}
}

func (c *call) checkEnum(where, name, value string, values []string) {
	if !slices.Contains(values, value) {
		c.addProblem("enum", "Input should be '"+strings.Join(values, "', '")+"'", value, where, name)
	}
}

func (c *call) checkUUID(where, name, value string) bool {
	valid := uuidForm.MatchString(value)
	if !valid {
		c.addProblem("uuid_parsing", "Input should be a valid UUID", value, where, name)
	}
	return valid
}

func (c *call) checkAtLeast(where, name string, value, least int) {
	if value < least {
		c.addProblem("greater_than_equal", fmt.Sprint("Input should be greater than or equal to ", least), value, where, name)
	}
}

// queryEnum returns a parameter, or the first of its values if it is absent.
func (c *call) queryEnum(name string, values ...string) string {
	if !c.query.Has(name) {
		return values[0]
	}
	c.checkEnum("query", name, c.query.Get(name), values)
	return c.query.Get(name)
}

func (c *call) queryInt(name string, fallback, least int) int {
	if !c.query.Has(name) {
		return fallback
	}
	value, err := strconv.Atoi(c.query.Get(name))
	if err != nil {
		c.addProblem("int_parsing", "Input should be a valid integer", c.query.Get(name), "query", name)
		return fallback
	}
	c.checkAtLeast("query", name, value, least)
	return value
}

// queryBool returns a parameter that is true if absent.
func (c *call) queryBool(name string) bool {
	switch strings.ToLower(cmp.Or(c.query.Get(name), "true")) {
	case "false", "0", "no", "off":
		return false
	case "true", "1", "yes", "on":
	default:
		c.addProblem("bool_parsing", "Input should be a valid boolean", c.query.Get(name), "query", name)
	}
	return true
}

func (c *call) queryTime(name string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.Parse(layout, c.query.Get(name)); err == nil {
			return t
		}
	}
	if c.query.Has(name) {
		c.addProblem("datetime_from_date_parsing", "Input should be a valid datetime or date", c.query.Get(name), "query", name)
	}
	return time.Time{}
}
