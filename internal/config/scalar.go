package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

const day = 24 * time.Hour

// settable is a type that parses and checks its own value. It is given trimmed text.
type settable interface{ set(text string) error }

var reference = regexp.MustCompile(`\$\$|\$\{(?:[A-Za-z_]\w*\})?`)

// expand returns a scalar with its variables replaced. What they hold is never expanded again.
func (d *decoder) expand(n *node, path string) (string, bool) {
	if n.kind != scalar {
		if n.kind != broken {
			d.fail(n.line, path, "needs a single value; put it in quotes if it starts with { or [ or holds \": \"")
		}
		return "", false
	}
	before := len(d.problems)
	text := reference.ReplaceAllStringFunc(n.text, func(ref string) string {
		switch ref {
		case "$$":
			return "$"
		case "${":
			d.fail(n.line, path, "has a ${ that is not of the form ${NAME}; write $${ to keep it as text")
			return ""
		}
		name := ref[2 : len(ref)-1]
		value, set := os.LookupEnv(name)
		if !set {
			d.fail(n.line, path, "the environment variable %s is not set; set it where findingsync runs", name)
		}
		return strings.TrimSpace(value)
	})
	return text, len(d.problems) == before
}

// text is like expand, and adds the value to the digest. It is not for secrets.
func (d *decoder) text(n *node, path string) (string, bool) {
	text, ok := d.expand(n, path)
	fmt.Fprintf(d.digest, "%q\n", text)
	return text, ok
}

// setter returns the function that fills v from text, or nil where v is no scalar.
func (d *decoder) setter(v reflect.Value) func(string) error {
	switch target := v.Addr().Interface().(type) {
	case settable:
		return func(text string) error { return target.set(strings.TrimSpace(text)) }
	case *time.Duration:
		return setWith(v, ParseDuration)
	case *time.Time:
		return setWith(v, parseDate)
	case *model.Severity:
		return setWith(v, parseSeverity)
	}
	switch {
	case v.Kind() == reflect.String:
		return func(text string) error {
			v.SetString(text)
			return d.noteTemplate(text)
		}
	case v.Kind() == reflect.Bool:
		return setWith(v, parseBool)
	case v.CanInt():
		return setWith(v, func(text string) (int64, error) { return wholeNumber(strconv.ParseInt(text, 10, v.Type().Bits())) })
	case v.CanUint():
		return setWith(v, func(text string) (uint64, error) { return wholeNumber(strconv.ParseUint(text, 10, v.Type().Bits())) })
	case v.CanFloat():
		return setWith(v, parseFloat)
	}
	return nil
}

func setWith[T any](v reflect.Value, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		value, err := parse(strings.TrimSpace(text))
		if err == nil {
			v.Set(reflect.ValueOf(value).Convert(v.Type()))
		}
		return err
	}
}

func (d *decoder) noteTemplate(text string) error {
	if d.templates == nil {
		return nil
	}
	t, err := newTemplate(text, sampleSubject)
	if err == nil && !t.Static() {
		d.templates[text] = t
	}
	return err
}

func wholeNumber[T any](n T, err error) (T, error) {
	if err != nil {
		return n, errors.New("is not a whole number in range; write digits only, like 10")
	}
	return n, nil
}

func parseFloat(text string) (float64, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("is not a number; write it like 2.5")
	}
	return number, nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of the two")
}

func parseSeverity(text string) (model.Severity, error) {
	severity, ok := model.ParseSeverity(text)
	if !ok {
		return severity, errors.New("is not a severity; use critical, high, medium, low or info")
	}
	return severity, nil
}

func parseDate(text string) (time.Time, error) {
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date.UTC(), nil
		}
	}
	return time.Time{}, errors.New("is not a date; write year, month and day, like 2026-01-31")
}

var (
	durationPart  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(ms|[smhdwSHDW]) ?`)
	durationUnits = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day,
	}
)

// ParseDuration adds days and weeks to Go's units. M is refused: it may mean months.
func ParseDuration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil {
		return 0, errors.New("is a number with no unit; add s, m, h, d or w, as in 15m or 7d")
	}
	var total float64
	for more := true; more; more = text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil {
			return 0, errors.New("is not a duration; write it like 90s, 15m, 1h30m, 7d or 2w")
		}
		amount, _ := strconv.ParseFloat(part[1], 64)
		total += amount * float64(durationUnits[strings.ToLower(part[2])])
		text = text[len(part[0]):]
	}
	if total > float64(maxDays*day) {
		return 0, errTooManyDays
	}
	return time.Duration(math.Round(total)), nil
}
