package marker

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

const (
	prefix = "findingsync/1 "
	date   = "20060102"
)

func (m Marker) String() string {
	var line strings.Builder
	line.WriteString(prefix + string(m.Kind))
	word := func(key, value string) {
		if value != "" {
			line.WriteString(" " + key + "=" + value)
		}
	}
	word("f", escape(m.Finding))
	word("why", string(m.Why))
	word("c", strings.Join(m.Causes, ","))
	word("st", escape(strings.ReplaceAll(string(m.Status), "_", "-")))
	word("at", formatTime(m.At))
	word("n", formatCount(m.Fanout))
	word("nt", formatCount(m.Trackers))
	word("in", m.PlaceKey)
	word("k", m.StableKey)
	word("summary", flag(m.Summary))
	word("quiet", flag(m.WasQuiet))
	word("r", m.Content)
	word("t", m.Title)
	if m.Severity != model.Unknown {
		word("sev", m.Severity.String())
	}
	word("due", formatDate(m.Due))
	word("lead", escape(m.Lead))
	word("until", formatDate(m.Until))
	orders := make([]string, len(m.Refs))
	for i, o := range m.Refs {
		orders[i] = escape(o.Finding) + "." + o.Claim + "." + o.Item
	}
	word("o", strings.Join(orders, ","))
	word("budget", m.Budget)
	word("run", flag(m.Run))
	word("v", formatCount(m.CommandSet))
	word("like", escape(m.Like))
	word("w", escape(m.Wording))
	word("rk", m.Repeat)
	word("for", m.Serves)
	word("seen", formatCount(m.Seen))
	word("last", formatTime(m.LastSeen))
	word("live", formatTime(m.Released))
	word("q", m.Request)
	word("d", m.Digest)
	return line.String()
}

// Parse reads a whole line as a marker of format 1.
func Parse(line string) (Marker, bool) {
	rest, ok := strings.CutPrefix(line, prefix)
	words := strings.Fields(rest)
	if !ok || len(words) == 0 {
		return Marker{}, false
	}
	m := Marker{Kind: Kind(words[0])}
	for _, word := range words[1:] {
		key, value, ok := strings.Cut(word, "=")
		if !ok || m.set(key, value) != nil {
			return Marker{}, false
		}
	}
	return m, true
}

func (m *Marker) set(key, value string) (err error) {
	switch key {
	case "f":
		m.Finding, err = url.PathUnescape(value)
	case "why":
		m.Why = Why(value)
	case "c":
		m.Causes = strings.Split(value, ",")
	case "st":
		value, err = url.PathUnescape(value)
		m.Status = model.Status(strings.ReplaceAll(value, "-", "_"))
	case "at":
		m.At, err = parseTime(value)
	case "n":
		m.Fanout, err = strconv.Atoi(value)
	case "nt":
		m.Trackers, err = strconv.Atoi(value)
	case "in":
		m.PlaceKey = value
	case "k":
		m.StableKey = value
	case "summary":
		m.Summary = value == "1"
	case "quiet":
		m.WasQuiet = value == "1"
	case "r":
		m.Content = value
	case "t":
		m.Title = value
	case "sev":
		m.Severity, _ = model.ParseSeverity(value)
	case "due":
		m.Due, err = time.Parse(date, value)
	case "lead":
		m.Lead, err = url.PathUnescape(value)
	case "until":
		m.Until, err = time.Parse(date, value)
	case "o":
		m.Refs, err = parseOrders(value)
	case "budget":
		m.Budget = value
	case "run":
		m.Run = value == "1"
	case "v":
		m.CommandSet, err = strconv.Atoi(value)
	case "like":
		m.Like, err = url.PathUnescape(value)
	case "w":
		m.Wording, err = url.PathUnescape(value)
	case "rk":
		m.Repeat = value
	case "for":
		m.Serves = value
	case "seen":
		m.Seen, err = strconv.Atoi(value)
	case "live":
		m.Released, err = parseTime(value)
	case "q":
		m.Request = value
	case "d":
		m.Digest = value
	case "last":
		m.LastSeen, err = parseTime(value)
	}
	return err
}

func parseTime(value string) (time.Time, error) {
	micros, err := strconv.ParseInt(value, 10, 59)
	t := time.UnixMicro(max(micros, 0)).UTC()
	if t.Year() > 9999 {
		err = fmt.Errorf("time %s is out of range", value)
	}
	return t, err
}

func parseOrders(value string) ([]RetestRef, error) {
	var orders []RetestRef
	for order := range strings.SplitSeq(value, ",") {
		parts := strings.Split(order, ".")
		if len(parts) < 3 {
			return nil, fmt.Errorf("order %q has too few parts", order)
		}
		finding, err := url.PathUnescape(parts[0])
		if err != nil {
			return nil, err
		}
		orders = append(orders, RetestRef{Finding: finding, Claim: parts[1], Item: parts[2]})
	}
	return orders, nil
}

// escape leaves a UUID as it is, and percent-encodes whatever could end a word,
// a list element or an HTML comment.
func escape(id string) string {
	var out strings.Builder
	for i := range len(id) {
		c := id[i]
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if plain || c == '-' && i > 0 && i < len(id)-1 && id[i-1] != '-' {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

func flag(set bool) string {
	if set {
		return "1"
	}
	return ""
}

func formatDate(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(date)
}

func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return strconv.FormatInt(max(t.UnixMicro(), 0), 10)
}

func formatCount(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}
