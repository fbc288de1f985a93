package config

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

func routeWith(t *testing.T, keys string) *Route {
	t.Helper()
	return mustLoad(t, head+"defaults: {tracker: board, into: a}\nroutes: [{"+keys+"}]").Routes[0]
}

func subjectWith(metadata map[string]string) model.Subject {
	s := sampleSubject
	s.Address, s.Project.Metadata = "https://API.shop.example/v1/orders?id=1", metadata
	return s
}

func TestMatches(t *testing.T) {
	s := subjectWith(map[string]string{"Team": "Red", "owner.name": "ana", "blank": ""})
	for match, want := range map[string]bool{
		"": true, "project: storefront": true, "project: [x, 'Store*']": true, "project: " + s.Project.ID: true, "project: Store": false,
		"min_severity: High": true, "min_severity: critical": false, "title: 'sql inj?ction*'": true, "title: '[s]*'": false,
		"address: '*.shop.example'": true, "address: shop.example": false, "address: '*orders*'": false,
		"address: 'https://api.shop.example/'": true, "address: 'http://api.shop.example'": false,
		"address: 'api.shop.example:443'": true, "address: '*:8443'": false,
		"address: api.shop.example/v1": true, "address: api.shop.example/v": false, "address: '*/v1/orders/*'": true,
		"metadata: {team: red, owner.name: 'a*'}": true, "metadata: {team: [blue]}": false,
		"metadata: {blank: '*'}": false, "metadata: {absent: '*'}": false, "project: storefront, title: x": false,
	} {
		if got := routeWith(t, "match: {"+match+"}").Matches(s); got != want {
			t.Errorf("%s: got %v", match, got)
		}
	}
	s.Severity = model.Unknown
	equal(t, routeWith(t, "match: {min_severity: critical}").Matches(s), true)
}

func TestDestinationStaysInsideTheOwner(t *testing.T) {
	r := routeWith(t, "tracker: forge, into: 'Acme/{{.Project.Metadata.repo}}'")
	for repo, want := range map[string]string{
		"Shop": "acme/shop", " shop\n": "acme/shop", "ACME/shop": "acme/shop", "acme": "acme/acme",
		"evil/shop": "", "../evil/shop": "", "..": "", "acme/../x": "", "a b": "", "acme/acme/x": "", "/": "",
	} {
		s := subjectWith(map[string]string{"repo": repo})
		got, err := r.Destination(s)
		if got != want || (err == nil) != (want != "") || !r.Matches(s) {
			t.Errorf("%q: got %q, %v; matches: %v", repo, got, err, r.Matches(s))
		}
	}
}

func TestIncompleteIntoDoesNotMatch(t *testing.T) {
	for into, want := range map[string]string{
		"acme/{{.Project.Metadata.repo}}":                        "",
		"acme/{{.Project.Metadata.repo | lower}}-svc":            "",
		`acme/x-{{index .Project.Metadata "a.b"}}`:               "",
		"acme/{{with .Project.Metadata.repo}}{{.}}{{end}}":       "",
		"acme/app{{with .Project.Metadata.repo}}-{{.}}{{end}}":   "acme/app",
		`acme/{{.Project.Metadata.repo | default "catch-all" }}`: "acme/catch-all",
	} {
		r := routeWith(t, "tracker: forge, into: '"+into+"'")
		if got, _ := r.Destination(subjectWith(nil)); got != want || r.Matches(subjectWith(nil)) != (want != "") {
			t.Errorf("%s: got %q", into, got)
		}
	}
}

func TestTemplateFill(t *testing.T) {
	for source, want := range map[string]string{
		"[{{upper .Severity}}] {{.Score}}":                  "[HIGH] 8.6",
		`{{if eq .Severity "high"}}soon{{end}}`:             "soon",
		`{{.Title | replace " " "-" | lower | trim}}`:       "sql-injection-in-the-search-form",
		`<{{.Project.Metadata.none}}>{{default "x" .Host}}`: "<>shop.example",
	} {
		got, err := routeWith(t, "title: '"+source+"'").Title.Fill(sampleSubject)
		equal(t, []any{got, err}, []any{want, nil})
	}
	_, err := routeWith(t, "body: '{{.PoC}}{{.PoC}}'").Body.Fill(BodyData{PoC: strings.Repeat("x", maxTemplateOutput)})
	equal(t, errors.Is(err, errTooLong), true)
}

func TestOptionsForFillsACopy(t *testing.T) {
	r := routeWith(t, "components: ['{{.Project.Metadata.team}}'], fields: {A: {value: ['{{.Host}}', 3]}}")
	filled, err := r.OptionsFor(subjectWith(map[string]string{"team": "{{.Host}}"}))
	if err != nil {
		t.Fatal(err)
	}
	options := func(component, host string) any {
		return &boardOptions{Components: []string{component}, Fields: map[string]any{"A": map[string]any{"value": []any{host, 3}}}}
	}
	equal(t, filled, options("{{.Host}}", "shop.example"))
	equal(t, r.Options, options("{{.Project.Metadata.team}}", "{{.Host}}"))

	plain := routeWith(t, "components: web")
	shared, _ := plain.OptionsFor(sampleSubject)
	equal(t, shared == plain.Options, true)
}

func TestShadows(t *testing.T) {
	for _, c := range []struct {
		first, later string
		want         bool
	}{
		{"", "match: {project: a}", true},
		{"continue: true", "", false},
		{"into: '{{.Project.Metadata.key}}'", "", false},
		{"match: {min_severity: info}", "", true},
		{"match: {min_severity: high}", "match: {min_severity: low}", false},
		{"match: {address: '*.example'}", "match: {address: 'https://*.shop.example/a', title: x}", true},
		{"match: {project: [a, b]}", "match: {project: [b, c]}", false},
		{"match: {metadata: {a: '*'}}", "", false},
		{"match: {metadata: {a: '*'}}", "match: {metadata: {a: b}}", true},
	} {
		if got := routeWith(t, c.first).Shadows(routeWith(t, c.later)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestShadowsIsNeverWrong(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(alphabet string) string {
		out := make([]byte, 1+random.IntN(3))
		for i := range out {
			out[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(out)
	}
	route := func() *Route {
		return &Route{Into: &Template{}, Match: Match{Address: []string{text("a*?") + "/" + text("ab/*?")}}}
	}
	shadowed := 0
	for range 3000 {
		first, later := route(), route()
		if !first.Shadows(later) {
			continue
		}
		shadowed++
		for range 40 {
			if s := (model.Subject{Address: text("ab") + "/" + text("ab/")}); later.Matches(s) && !first.Matches(s) {
				t.Fatalf("%v is said to shadow %v, but misses %s", first.Match.Address, later.Match.Address, s.Address)
			}
		}
	}
	if shadowed < 100 {
		t.Errorf("only %d pairs were tried", shadowed)
	}
}

func TestHost(t *testing.T) {
	for address, want := range map[string]string{
		"https://Shop.Example.:8443/a?b#c": "shop.example", " shop.example:80/a ": "shop.example", "[2001:DB8::1]:443": "2001:db8::1",
		"2001:db8::1": "2001:db8::1", "https://shop.example@evil.test": "evil.test", "evil.test#@shop.example": "evil.test",
		"": "", "a.example, b.example": "", `evil.test\@shop.example`: "", "shop.example:x": "", "a..example": "",
	} {
		equal(t, Host(address), want)
	}
}

func TestHostsAllow(t *testing.T) {
	hosts := routeWith(t, "retest: {targets: [Shop.example., '*.lab.example', 192.0.2.0, '2001:DB8::1', '*.2.9']}").Retest.Targets
	for _, address := range []string{"shop.example", "HTTPS://SHOP.example.:8443/a?b=c", "a.b.lab.example", "192.0.2.0:22", "http://[2001:db8::1]/"} {
		if !hosts.Allow(address) {
			t.Errorf("%q is refused", address)
		}
	}
	for _, address := range []string{
		"", "lab.example", "xlab.example", ".lab.example", "*.lab.example", "www.shop.example", "shop.example.evil.test", "shop.example@evil.test",
		"evil.test@shop.example", `https://shop.example\.evil.test`, "evil.test/.lab.example", "evil.test#.lab.example", "evil.test?.lab.example",
		"shop.example evil.test", "shop.example/\nevil.test", "shop.example/,evil.test", "shop.example/;evil.test", "shop.example/\u00a0evil.test",
		"https://shop.example/https://evil.test", "evil.test%2f.lab.example", "evil.test:.lab.example", "192.0.2.0/8", "shop.example/24",
		"192.0.2.9", "\u212a.lab.example", "https:///shop.example",
	} {
		if hosts.Allow(address) {
			t.Errorf("%q is allowed", address)
		}
	}
}

func TestWindowNext(t *testing.T) {
	const layout = "Mon 2006-01-02 15:04:05"
	for _, c := range [][3]string{
		{"", "Fri 2026-01-02 12:00:30", "Fri 2026-01-02 12:00:30"},
		{"Mon-Fri 09:00-17:00", "Fri 2026-01-02 16:59:59", "Fri 2026-01-02 16:59:59"},
		{"monday - friday 9:00 – 17:00", "Fri 2026-01-02 17:00:00", "Mon 2026-01-05 09:00:00"},
		{"22:00-06:00 Europe/Berlin", "Fri 2026-01-02 05:00:10", "Fri 2026-01-02 21:00:00"},
		{"Fri 22:00-06:00", "Sat 2026-01-03 05:00:00", "Sat 2026-01-03 05:00:00"},
		{"Fri 22:00-06:00", "Fri 2026-01-02 05:00:00", "Fri 2026-01-02 22:00:00"},
		{"Sat, Sun", "Fri 2026-01-02 05:00:00", "Sat 2026-01-03 00:00:00"},
		{"02:30-04:00 Europe/Berlin", "Sun 2026-03-29 00:00:00", "Sun 2026-03-29 01:00:00"},
		{"Sun 02:00-03:00 Europe/Berlin", "Sun 2026-03-29 00:00:00", "Sun 2026-04-05 00:00:00"},
	} {
		w := routeWith(t, "retest: {window: '"+c[0]+"'}").Retest.Window
		now, err := time.Parse(layout, c[1])
		equal(t, []any{w.String(), w.Next(now).Format(layout), err}, []any{c[0], c[2], nil})
	}
	for _, text := range []string{"9-17", "09:00-09:00", "25:00-26:00", "Mon 09:00", "09:00-17:00 Mars/Base", "UTC", ",", "Mon 09:00-17:00 UTC x"} {
		if new(Window).set(text) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
