package config

import (
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// The types here are the kinds of value that need more checking than their Go type gives.

const maxDays = 36500

var errTooManyDays = errors.New("is over 100 years; write something shorter, or leave it out")

// word is text that cannot be empty.
type word string

func (w *word) set(text string) error {
	if text == "" {
		return errors.New("is empty; give it a value, or leave it out")
	}
	*w = word(text)
	return nil
}

type login string

func (l *login) set(text string) error {
	if strings.Contains(text, ",") {
		return errors.New("has a comma in one name; write several as a list, like [ana, ben]")
	}
	return (*word)(l).set(text)
}

type addressPattern string

func (p *addressPattern) set(text string) error {
	if _, ok := parseAddressPattern(text); !ok || strings.Contains(text, "@") {
		return errors.New(`is not a pattern for one address; write it like "*.shop.example" or "https://shop.example:8443/api", and several as a list`)
	}
	*p = addressPattern(text)
	return nil
}

func asStrings[T ~string](values []T) []string {
	var out []string
	for _, value := range values {
		out = append(out, string(value))
	}
	return out
}

// count is zero or more.
type count int

func (c *count) set(text string) error {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("is not a whole number of 0 or more; write digits only, like 10")
	}
	*c = count(n)
	return nil
}

// positive is one or more.
type positive int

func (p *positive) set(text string) error {
	var n count
	if n.set(text) != nil || n == 0 {
		return errors.New("is not a whole number of 1 or more; write digits only, like 10")
	}
	*p = positive(n)
	return nil
}

// days is written as 7, 7d or 1w.
type days int

func (d *days) set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "d"
	}
	span, err := ParseDuration(text)
	if errors.Is(err, errTooManyDays) {
		return err
	}
	if err != nil || span%day != 0 {
		return errors.New("is not a whole number of days; write it like 7, 7d or 2w")
	}
	*d = days(span / day)
	return nil
}

func (m *RetestMode) set(text string) error {
	switch mode := RetestMode(strings.ToLower(text)); mode {
	case RetestOff, RetestRequest, RetestRun:
		*m = mode
	case "false": // Helm and other YAML 1.1 tools turn off into false
		*m = RetestOff
	default:
		return errors.New("is not a mode; use off, request or run")
	}
	return nil
}

func (a *RetestAfter) set(text string) error {
	if *a = RetestAfter(strings.ToLower(text)); *a != AfterDelay && *a != AfterDeploy {
		return errors.New("is not something to wait for; use delay or deploy")
	}
	return nil
}

// deployTimeout is retest.deploy_timeout. Zero is refused, since people could mean "never" or "at once" by it.
type deployTimeout time.Duration

func (t *deployTimeout) set(text string) error {
	timeout, err := ParseDuration(text)
	if err == nil && timeout <= 0 {
		err = errors.New("leaves no time for a deployment; write it like 14d")
	}
	*t = deployTimeout(timeout)
	return err
}

func (d *Dedupe) set(text string) error {
	switch on, err := parseBool(text); {
	case on, strings.EqualFold(text, "similar"):
		*d = DedupeSimilar
	case strings.EqualFold(text, "exact"):
		*d = DedupeExact
	case err == nil:
		*d = DedupeOff
	default:
		return errors.New("is not a way to match findings; write similar, exact or false")
	}
	return nil
}

// summaryOnly is the value of `evidence`.
type summaryOnly bool

func (s *summaryOnly) set(text string) error {
	*s = summaryOnly(strings.EqualFold(text, "summary"))
	if !bool(*s) && !strings.EqualFold(text, "full") {
		return errors.New("is neither full nor summary; write one of the two")
	}
	return nil
}

// subjectTemplate holds no template where the text is empty.
type subjectTemplate struct{ template *Template }

func (t *subjectTemplate) set(text string) (err error) {
	if text != "" {
		t.template, err = newTemplate(text, sampleSubject)
	}
	return err
}

type bodyTemplate struct{ template *Template }

func (t *bodyTemplate) set(text string) (err error) {
	if text != "" {
		t.template, err = newTemplate(text, sampleBody)
	}
	return err
}

// headerWord is the name of an HTTP header or of an authentication scheme.
type headerWord string

var httpToken = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)

func (h *headerWord) set(text string) error {
	if !httpToken.MatchString(text) {
		return errors.New("must be one word; write auth_header: X-API-Key, or auth_header: Authorization with auth_scheme: Bearer")
	}
	*h = headerWord(text)
	return nil
}

type listenAddress string

func (l *listenAddress) set(text string) error {
	if on, err := parseBool(text); text == "" || err == nil && !on {
		*l = ""
		return nil
	}
	_, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || strings.ContainsAny(text, "/ ") {
		return errors.New(`is not a host and port; write it like 127.0.0.1:9785, ":9785" for every interface, or off`)
	}
	*l = listenAddress(text)
	return nil
}

type schedule struct{ cron.Schedule }

func (s *schedule) set(text string) error {
	return s.parse(text, `; write five cron fields like "*/5 * * * *", or "@every 1m"`)
}

// parse ends an error with the remedy, whose examples must suit the key.
func (s *schedule) parse(text, remedy string) error {
	words := strings.Fields(text)
	var zone string
	if len(words) > 0 && (strings.HasPrefix(words[0], "TZ=") || strings.HasPrefix(words[0], "CRON_TZ=")) {
		_, name, _ := strings.Cut(words[0], "=")
		if _, err := time.LoadLocation(name); err != nil || name == "" {
			return errors.New("names an unknown time zone; write it like TZ=Europe/Berlin")
		}
		zone, words = words[0]+" ", words[1:]
	}
	// The library panics on a zone with nothing after it.
	if len(words) == 0 {
		return errors.New("says nothing about when to run" + remedy)
	}
	if strings.EqualFold(words[0], "@every") {
		every, err := ParseDuration(strings.Join(words[1:], " "))
		if err != nil {
			return err
		}
		if every < time.Second {
			return errors.New("is more often than once a second" + remedy)
		}
		s.Schedule = cron.Every(every)
		return nil
	}
	parsed, err := cron.ParseStandard(zone + strings.ToLower(strings.Join(words, " ")))
	if err != nil {
		return errors.New("is not a schedule" + remedy)
	}
	if parsed.Next(time.Now()).IsZero() {
		return errors.New("never comes round; name a day that exists")
	}
	s.Schedule = parsed
	return nil
}

// timeLimit is at least a second: it is sent in whole seconds, and the platform may take zero for no limit.
type timeLimit time.Duration

func (t *timeLimit) set(text string) error {
	limit, err := ParseDuration(text)
	if err == nil && limit < time.Second {
		err = errors.New("leaves a retest no time; write it like 1h")
	}
	*t = timeLimit(limit)
	return err
}
