package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// TextBytes is about how long a finding's four texts are together.
const TextBytes = 4096

// Critical is the vector of a critical finding. Finding never uses it.
const Critical = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"

var (
	vectors = []string{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N", "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N",
		"CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:L/I:N/A:N", "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N",
	}
	flaws = strings.Split("SQL injection,Stored cross-site scripting,Missing authorization,Server-side request forgery,Path traversal,"+
		"Open redirect,Mass assignment,Insecure deserialization,Verbose errors,Missing rate limit,Template injection,Cache poisoning", ",")
	nouns = strings.Fields(`order invoice account basket coupon refund profile report export upload webhook address shipment review
		catalog tenant voucher payment supplier message avatar subscription inventory warehouse ledger ticket`)
	// words is ordered from common to rare, and sentence picks early ones more often.
	words = strings.Fields(`the a of to and is in that an with by for which can this from on not be when any as it without are or
		request application attacker user server parameter response value endpoint input data access query header account other
		returns allows accepts checks sends reads stores renders validates exposes contains because before after every only
		authenticated database session browser payload service records customer internal administrator privileges identifier
		crafted arbitrary sensitive unescaped remote backend handler template redirect origin cookie token policy filter gateway
		encoding directly supplied controlled observed confirmed during testing although therefore instead however also then
		bypass inject enumerate disclose modify delete escalate execute forge replay tamper intercept restrict enforce reject
		sanitize encode rotate review audit monitor upgrade configure disable prepared statement allowlist middleware framework
		library version legacy mobile client proxy cache storage bucket metadata credentials permissions ownership boundary
		confidentiality integrity availability regulatory personal financial production staging deployment network firewall
		timing difference error trace stack column table schema field object reference sequential predictable random length
		unauthenticated malicious victim link page script document frame content type upload archive directory path file name
		logging alerting regression coverage defence depth least privilege expired revoked signature algorithm certificate
		concurrent race window limit threshold lockout reset email phone invitation role group organisation workspace export`)
)

// Finding returns the nth finding, always the same: Markdown with prose, links,
// lists, a table and an HTTP exchange. One in four has a secret to redact.
func Finding(n int) platformsim.Finding {
	w := writer{rand.New(rand.NewPCG(uint64(n), 1))}
	path := fmt.Sprintf("/api/v%d/%ss/%d/%s", 1+w.IntN(3), w.pick(nouns), n, w.pick(nouns))
	f := platformsim.Finding{
		Title:  w.pick(flaws) + " in " + path,
		Vector: w.pick(vectors),
		PoC:    w.prose(120) + "\n\n" + w.exchange(path, n%4 == 0) + "\n" + w.prose(100),
		Impact: w.prose(300) + "\n\n" + w.list("-", 3),
		Remediation: w.prose(150) + "\n\n" + w.list("1.", 3) +
			fmt.Sprintf("\nSee [CWE-%d](https://cwe.example/definitions/%[1]d.html).", 20+w.IntN(900)),
		Description: fmt.Sprintf("The endpoint `%s` is affected. %s\n\n%s\n", path, w.prose(400), w.table()),
	}
	f.Description += w.prose(TextBytes - len(f.Description) - len(f.PoC) - len(f.Impact) - len(f.Remediation) - 40)
	return f
}

type writer struct{ *rand.Rand }

func (w writer) pick(from []string) string { return from[w.IntN(len(from))] }

func (w writer) sentence() string {
	parts := make([]string, 7+w.IntN(12))
	for i := range parts {
		skew := w.Float64()
		parts[i] = words[int(skew*skew*float64(len(words)))]
	}
	at := 1 + w.IntN(len(parts)-1)
	switch w.IntN(8) {
	case 0:
		parts[at] = "`" + w.pick(nouns) + "_" + parts[at] + "`"
	case 1:
		parts[at] = "**" + parts[at] + "**"
	}
	text := strings.Join(parts, " ")
	return strings.ToUpper(text[:1]) + text[1:] + "."
}

// prose returns whole sentences that are together at least so many bytes long.
func (w writer) prose(bytes int) string {
	text := w.sentence()
	for sentences := 1; len(text) < bytes; sentences++ {
		gap := " "
		if sentences%5 == 0 {
			gap = "\n\n"
		}
		text += gap + w.sentence()
	}
	return text
}

func (w writer) list(bullet string, items int) (text string) {
	for range items {
		text += bullet + " " + w.sentence() + "\n"
	}
	return text
}

func (w writer) table() string {
	text := "| Parameter | Status |\n|---|---|\n"
	for range 2 {
		text += fmt.Sprintf("| `%s_id` | %d |\n", w.pick(nouns), 200+100*w.IntN(4))
	}
	return text
}

func (w writer) hex(bytes int) (text string) {
	for range bytes / 8 {
		text += fmt.Sprintf("%016x", w.Uint64())
	}
	return text
}

func (w writer) exchange(path string, secret bool) string {
	text := fmt.Sprintf("```http\nPOST %s?%s=%d%%27+OR+1%%3D1-- HTTP/1.1\nHost: www.shop.example\nX-Request-Id: %s\n", path, w.pick(nouns), w.IntN(1e6), w.hex(16))
	if secret {
		text += "Authorization: Bearer " + w.hex(24) + "\n"
	}
	text += fmt.Sprintf("\nHTTP/1.1 200 OK\nContent-Type: application/json\nETag: %q\n\n[\n", w.hex(16))
	for range 5 {
		text += fmt.Sprintf(`  {"id": %d, "%s": "%s", "owner": "%s%d@mail.example", "total": %.2f},`+"\n",
			w.IntN(1e7), w.pick(nouns), w.hex(16), w.pick(nouns), w.IntN(1e4), w.Float64()*1000)
	}
	return text + "]\n```\n"
}
