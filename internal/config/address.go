package config

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

// address is a session's target, or a pattern for one, in lower case.
type address struct{ scheme, host, port, path string }

var (
	schemePrefix = regexp.MustCompile(`^([a-z*][a-z0-9+.*-]*:)?//`)
	hostAndPort  = regexp.MustCompile(`^(?:\[([0-9a-f:.]+)\]|((?:[\pL\pM\pN_*?-]+\.)*[\pL\pM\pN_*?-]+)\.?)(?::([0-9*?]{1,5}))?$`)
	plainHost    = regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z0-9_-]+$`)
	networkSize  = regexp.MustCompile(`^/[0-9.]+$`)
)

// parseAddress splits a target. url.Parse will not do, because targets may lack a scheme and patterns have wildcards.
func parseAddress(text string) (address, bool) {
	text, _, _ = strings.Cut(text, "#")
	text, _, _ = strings.Cut(text, "?")
	return parseAddressPattern(text)
}

func parseAddressPattern(text string) (address, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return address{}, false
	}
	prefix := schemePrefix.FindString(text)
	a := address{scheme: strings.TrimRight(prefix, ":/")}
	authority := text[len(prefix):]
	if slash := strings.IndexByte(authority, '/'); slash >= 0 {
		authority, a.path = authority[:slash], strings.TrimRight(authority[slash:], "/")
	}
	authority = authority[strings.LastIndexByte(authority, '@')+1:]
	if ip, err := netip.ParseAddr(authority); err == nil && ip.Zone() == "" {
		a.host = ip.String()
		return a, true
	}
	// Most are plain names, and the pattern is slow.
	if strings.Trim(authority, "abcdefghijklmnopqrstuvwxyz0123456789-.") == "" && !slices.Contains(strings.Split(authority, "."), "") {
		a.host = authority
		return a, true
	}
	parts := hostAndPort.FindStringSubmatch(authority)
	if parts == nil {
		return address{}, false
	}
	a.host, a.port = parts[2], parts[3]
	if parts[1] != "" {
		ip, err := netip.ParseAddr(parts[1])
		if err != nil {
			return address{}, false
		}
		a.host = ip.String()
	}
	return a, true
}

// Host returns the host of a session's address, which may lack a scheme: in lower
// case, with no port or trailing dot. It is empty unless the address names exactly one host.
func Host(address string) string {
	a, _ := parseAddress(address)
	return a.host
}

// ASCIIHost is Host in the one spelling by which hosts are compared: an international name is in its xn-- form.
func ASCIIHost(address string) string {
	host := Host(address)
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		if ascii, err := idna.Lookup.ToASCII(host); err == nil {
			return ascii
		}
	}
	return host
}

// Hosts lists the hosts that a retest may attack without approval. Each is a host in lower case, or "*."
// and a domain, which stands for its subdomains only.
type Hosts []string

// Allow reports whether address is one of the hosts beyond doubt. It refuses
// whatever another parser could read as a different host, or as several.
func (h Hosts) Allow(address string) bool {
	if strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`\@,;|"'<>`, r) }) {
		return false
	}
	lower := strings.ToLower(address)
	if strings.Contains(lower[len(schemePrefix.FindString(lower)):], "//") {
		return false
	}
	a, ok := parseAddress(address)
	// To a scanner, 10.0.0.0/8 and shop.example/24 are whole networks.
	if !ok || a.scheme == "" && networkSize.MatchString(a.path) {
		return false
	}
	for _, allowed := range h {
		if domain, wild := strings.CutPrefix(allowed, "*."); wild {
			if plainHost.MatchString(a.host) && !isIP(a.host) && strings.HasSuffix(a.host, "."+domain) {
				return true
			}
		} else if a.host == allowed {
			return true
		}
	}
	return false
}

func isIP(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// target is an entry of retest.targets.
type target string

func (t *target) set(text string) error {
	if strings.Trim(text, "*.") == "" {
		return errors.New(`a bare * would let any host be attacked; list the hosts, or domains as "*.shop.example"`)
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return errors.New("has characters outside ASCII; write the host in its xn-- form")
	}
	a, ok := parseAddressPattern(text)
	if ok && (a.scheme != "" || a.port != "" || a.path != "" || strings.Contains(text, "@")) {
		return errors.New("a target is a whole host; leave out the scheme, port, path or network size")
	}
	if !ok || !isIP(a.host) && !plainHost.MatchString(strings.TrimPrefix(a.host, "*.")) {
		return errors.New(`is not a host; write one per entry, as in [shop.example, "*.shop.example"]`)
	}
	*t = target(a.host)
	return nil
}
