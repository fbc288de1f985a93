package redact

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
)

// In these samples, what is between « and » must be redacted, and all else must stay.
// TestBaselineNeverChanges hashes them, so new ones go into forms.
var samples = []string{
	"GET / HTTP/1.1\r\nAuthorization: Bearer «abc.def»\r\nHost: a\r\n",
	"Proxy-Authorization: Basic «YWRtaW46YWRtaW4=»",
	`curl -H 'authorization: token «abcdef»' -H "X-API-Key: «swordfish»" https://a.example`,
	`{"Authorization": "Bearer «abc123»", "n": 1}`,
	"Authorization: «9f8e7d6c5b4a»\nAuthorization: SSWS «00a1b2c3d4»",
	`Authorization: Digest «username="a", response="6629fae4"»`,
	"X-Auth-Token: «letmein»\nPRIVATE-TOKEN: «a1b2c3d4»",
	"send Bearer «a1b2c3d4e5f6a7b8c9».",
	`Cookie: sid=«abc»; theme=«dark»; q="«a b»"; z=«1»`,
	"Set-Cookie: sid=«abc123»; Path=/; Domain=a.example",
	`curl -b 'sid=«abc»; b=«c»' -u admin:«hunter2» --password «s3cret99» --insecure`,
	"Cookie: id=«Xk29fjq0Zp1w»' AND '1'='1; session=«abc»",
	"Cookie: id=x' OR 1=1--; session=«abc»",
	"Cookie: lang=../../../etc/passwd; s=«abc»",
	"got «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln-_x». Next",
	"next=%2F%3Ft%3D«eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0».",
	"-----BEGIN RSA PRIVATE KEY-----\n«MIIEowIBAAKCAQEA0Z3V\nabc=»\n-----END RSA PRIVATE KEY-----",
	"-----BEGIN PRIVATE KEY-----\n«MIIEowIBAAKCAQEA0Z3V\nMIIEowIBAAKCAQEA0Z3V»\nThe rest was cut.",
	`"-----BEGIN PRIVATE KEY-----«\nMIIEowIBAAKCAQEA0Z3V\n»-----END PRIVATE KEY-----\n"`,
	"«ghp_" + strings.Repeat("a1", 18) + "» and «ghs_12345_" + strings.Repeat("aB3-_x.", 70) + "z».",
	"«AKIA" + "IOSFODNN7EXAMPLE» aws_secret_access_key = «wJalrXUtnFEMI/K7MDENG/bPxRfiCY»",
	`line\n«glpat-` + strings.Repeat("x1", 10) + "»",
	"postgres://app:«p@ss!»@db:5432/x redis://:«pw»@cache",
	"user=a&password=«ab'cd»&next=/ user%5Bpassword%5D=«x»&user[password_confirmation]=«x»",
	"curl -d 'user=a&password=«hunter2»' --insecure https://a.example/?access_token=«abc»",
	`curl -d 'password=«letmein»' # as admin, with "pwd=«letmein»" and "user=a"`,
	"hooks.slack.com/services/«T000/B000/abcdefgh»",
	`{"password":"«a \" b»","newPassword": "«P@ss'w0rd»", "pin_pass": «1234», "token": null}`,
	`-d "{\"password\":\"«hunter2»\"}"`,
	"db:\n  password: «swordfish»\nDB_PASS=«x»\nlog in with password: «Summer2024!», then",
	"**Password:** `«swordfish»` and 'password' => '«x»'",
	`<password>«x y»</password> <input name="csrf_token" type="hidden" value="«abc»">`,
	"Content-Disposition: form-data; name=\"password\"\r\n\r\n«hunter2»\r\n--b",
	"«4111111111111111», «4111 1111 1111 1111» 12/29, «5500-0000-0000-0004», «3782 822463 10005».",

	"4111111111111112 1700000000000004 20240101120000 41111111-1111-1111-8111-111111111111 0.4111111111111111",
	"aaaaaaaa-4111-1111-1111-111111111111 4111-1111-1111-1111-abcd",
	"username=admin&password=' OR '1'='1&x=1",
	"password=x' OR 1=1-- -",
	"password=%27+OR+1%3D1--+&a=b password[$ne]=1",
	`{"password": {"$ne": null}, "pwd": "admin'--", "passwd": "<script>alert(1)</script>"}`,
	"The password is stored in clear. Password: must be longer. Authorization: the server checks none.",
	"Reset token: predictable, see below. The cookie: it lacks Secure. bypass=1 PWD=/root",
	"Authorization: Bearer <your token> or Authorization: Bearer $TOKEN, `password=` is empty",
	`password = request.form["password"]; if password == x; q = "password='" + pw + "'"`,
	"sqlmap -u https://a.example:8443/?id=1 http://shop.example:80@evil.test/ cat /etc/passwd: root",
	"It starts with `-----BEGIN RSA PRIVATE KEY-----` and ends with `-----END RSA PRIVATE KEY-----`.",
}

var (
	secretPart = regexp.MustCompile(`(?s)«.*?»`)
	unmark     = strings.NewReplacer("«", "", "»", "")
)

func mustNew(t testing.TB, builtin bool, patterns ...string) *Redactor {
	t.Helper()
	r, err := New(builtin, patterns)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func checkSample(t *testing.T, r *Redactor, sample string) {
	t.Helper()
	want := secretPart.ReplaceAllLiteralString(sample, redacted)
	got, changed := r.Text(unmark.Replace(sample))
	if got != want || changed != (want != sample) {
		t.Errorf("got %q, %v\nwant %q", got, changed, want)
	}
	if again, changed := r.Text(got); changed {
		t.Errorf("a second pass made %q of %q", again, got)
	}
}

func TestBuiltinRules(t *testing.T) {
	for _, sample := range samples {
		checkSample(t, mustNew(t, true), sample)
	}
}

func TestUserPatterns(t *testing.T) {
	for _, c := range [][2]string{
		{`ACME-\d+`, "a «ACME-1»\nb\n«ACME-22» password=x"},
		{`(?i)badge (\d+) of (\w+)`, "İ BADGE «12» of «ann»"},
		{`id=(\d+)|nobody`, "id=«1» «nobody»"},
		{`(?s)begin.*end`, "a «begin\nend» b"},
		{`^key\d`, "«key1»\nkey2"},
		{`[A-Z]{4}`, "«ABCD» e"},
		{`x*`, "a«xx»b"},
	} {
		checkSample(t, mustNew(t, false, c[0]), c[1])
	}
	if _, err := New(true, []string{"a", "(?=b)"}); err == nil || !strings.Contains(err.Error(), "pattern 2") {
		t.Errorf("a bad pattern gave %v", err)
	}
}

func TestContent(t *testing.T) {
	const raw, clean = "password=x", "password=" + redacted
	r := mustNew(t, true)
	got := r.Content(model.Content{Title: raw, Description: raw, PoC: raw, Impact: raw, Remediation: raw, Score: 5})
	want := model.Content{Title: clean, Description: clean, PoC: clean, Impact: clean, Remediation: clean, Score: 5, Redacted: true}
	if got != want || r.Content(got) != want {
		t.Errorf("got %+v", got)
	}
	if r.Content(model.Content{Title: "XSS"}).Redacted {
		t.Error("clean content is marked as redacted")
	}
}

// checkProperties checks that redaction is idempotent, only puts marks in place of parts of a text, and
// still finds a secret after it.
func checkProperties(t *testing.T, r *Redactor, s string) {
	got, changed := r.Text(s)
	if twice, changed := r.Text(got); changed {
		t.Fatalf("%q\ngave %q\nthen %q", s, got, twice)
	}
	if changed != (got != s) || utf8.ValidString(s) && !utf8.ValidString(got) {
		t.Fatalf("%q gave %q, %v", s, got, changed)
	}
	rest := s
	for kept := range strings.SplitSeq(got, redacted) {
		var found bool
		if _, rest, found = strings.Cut(rest, kept); !found {
			t.Fatalf("%q gave %q, which has text of its own", s, got)
		}
	}
	if got, _ := r.Text(s + "\n\nAuthorization: Bearer Zq7Zq7Zq7\n"); strings.HasSuffix(got, "Zq7\n") {
		t.Fatalf("%q hides a secret on a later line", s)
	}
}

func allSamples() []string {
	all := slices.Clone(samples)
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		all = append(all, forms[name]...)
	}
	return all
}

func TestSplicedSamples(t *testing.T) {
	r, random, all := mustNew(t, true, `k(\d+)`), rand.New(rand.NewPCG(1, 2)), allSamples()
	rounds := 10000
	if testing.Short() {
		rounds = 500
	}
	for range rounds {
		checkProperties(t, r, splice(random, all))
	}
}

func FuzzText(f *testing.F) {
	for _, sample := range allSamples() {
		f.Add(unmark.Replace(sample))
	}
	r := mustNew(f, true)
	f.Fuzz(func(t *testing.T, s string) { checkProperties(t, r, s) })
}

// BenchmarkFinding redacts the findings that the import benchmark files, one for each operation.
func BenchmarkFinding(b *testing.B) {
	var findings []model.Content
	for n := range 100 {
		f := workload.Finding(n)
		findings = append(findings, model.Content{Title: f.Title, Description: f.Description, PoC: f.PoC, Impact: f.Impact, Remediation: f.Remediation})
	}
	for _, c := range []struct {
		name     string
		patterns []string
	}{
		{"no pattern", nil},
		{"literal start", []string{`acme_[0-9a-f]{32}`}},
		{"word boundary", []string{`\bACME-\d+`}},
		{"any case", []string{`(?i)badge (\d+)`}},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := mustNew(b, true, c.patterns...)
			for n := 0; b.Loop(); n++ {
				r.Content(findings[n%len(findings)])
			}
		})
	}
}

func TestRepetitiveTextIsNotRescanned(t *testing.T) {
	if testing.Short() {
		t.Skip("it scans three megabytes")
	}
	// Work that grew with the square of the length would run into the test's timeout.
	for _, unit := range []string{"eyJ-", "password={{}}", "token:{{}}1", "secret,", "key(", "pin ", "password is the ", "a:a/", "login(", "in as a with ", "user,pw,", "key '"} {
		if _, changed := mustNew(t, true).Text(strings.Repeat(unit, 1<<18/len(unit))); changed {
			t.Errorf("%q was taken for a secret", unit)
		}
	}
}
