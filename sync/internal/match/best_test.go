package match

import (
	"fmt"
	"strings"
	"testing"
)

var samenessNames = map[Sameness]string{Different: "Different", Possibly: "Possibly", Same: "Same"}

func judge(found, old Text) Result {
	return Best(Describe(found), []Candidate{{Traits: Describe(old)}})
}

func wantBothWays(t *testing.T, want Sameness, a, b Text) {
	t.Helper()
	for _, got := range []Result{judge(a, b), judge(b, a)} {
		if got.Sameness != want {
			t.Errorf("%q and %q (%.30q) are %s (%s), want %s", a.Title, b.Title, a.Description, samenessNames[got.Sameness], got.Reason, samenessNames[want])
			return
		}
	}
	if want == Same && (!finds(a, b) || !finds(b, a)) {
		t.Errorf("%q and %q do not find each other in the index", a.Title, b.Title)
	}
}

// wantTitles judges each pair of titles with no text, and with the same boilerplate under both.
func wantTitles(t *testing.T, want Sameness, pairs [][2]string) {
	t.Helper()
	boilerplate := Text{
		Description: "The endpoint /api/items passes the `name` parameter to the database, which allows SQL injection.",
		PoC:         "GET /api/items?name=x HTTP/1.1", Impact: "Data can be read.", Remediation: "Validate all input.",
	}
	for _, pair := range pairs {
		for _, a := range []Text{{}, boilerplate} {
			b := a
			a.Title, b.Title = pair[0], pair[1]
			wantBothWays(t, want, a, b)
		}
	}
}

var (
	searchInWords = Text{
		Title:       "SQL injection in the product search",
		Description: "The search box puts what the customer types straight into a database query. A single quote gives a syntax error.",
		PoC:         "POST /login to get a session, then search for ' OR 1=1--",
	}
	searchByRoute = Text{
		Title:       "UNION-based SQLi via q on /api/products/search",
		Description: "GET /api/products/search concatenates the `q` parameter into a SELECT, so a UNION reads any table.",
		PoC:         "curl 'https://shop.example/api/products/search?q=x%27+UNION+SELECT+1--'",
	}
	loginInWords = Text{
		Title:       "SQL injection in the login form",
		Description: "The form puts the email address straight into a database query. A single quote gives a syntax error.",
		PoC:         "POST /login with email=' OR 1=1--",
	}
)

func TestAFeatureInWordsIsItsRoute(t *testing.T) {
	wantBothWays(t, Same, searchInWords, searchByRoute)
	wantBothWays(t, Different, loginInWords, searchInWords)
	wantBothWays(t, Different, loginInWords, searchByRoute)
	wantTitles(t, Same, [][2]string{{searchInWords.Title, searchByRoute.Title}})
	wantTitles(t, Different, [][2]string{{loginInWords.Title, searchInWords.Title}, {loginInWords.Title, searchByRoute.Title}})
	wantBothWays(t, Same, Text{Title: searchInWords.Title, Description: "See the proof."}, Text{Title: searchByRoute.Title, Description: "Found by a scan."})

	if got, want := judge(searchInWords, searchByRoute).Reason, "SQL injection, GET /api/products/search"; got != want {
		t.Errorf("the reason is %q, want %q", got, want)
	}
}

func TestPunctuationOrderAndSeverityTagsDoNotMatter(t *testing.T) {
	wantTitles(t, Same, [][2]string{
		{"The kiosk prints twice", "The kiosk prints twice."},
		{"The kiosk prints twice", "[HIGH] The kiosk prints twice"},
		{"The kiosk prints twice", "Critical: the kiosk prints twice (low)"},
		{"The kiosk prints twice - Medium", "VULN-012: The kiosk prints twice"},
		{"Kiosk: printing twice", "Printing twice (kiosk)"},
		{"Finding 3", "Finding #3."},
		{"Сбой проверки подписи", "сбой проверки подписи!"},
	})
	wantBothWays(t, Different,
		Text{Title: "SQL injection", Description: "GET /orders/export joins the year into a query."},
		Text{Title: "SQL injection.", Description: "POST /newsletter builds its INSERT from the address."})
}

func TestTitlesThatAreMerelyAlikeAreDifferent(t *testing.T) {
	wantTitles(t, Different, [][2]string{
		{"Finding 3", "Finding 4"},
		{"Issue A", "Issue B"},
		{"Issue B", "Issue C"},
		{"Something odd in the east wing", "Something odd in the west wing"},
		{"Low-privilege kiosk", "High-privilege kiosk"},
		{"", "?"},
	})
}

func TestATemplateThatRepeatsTheTitleSaysNothing(t *testing.T) {
	filled := func(title string) Text {
		return Text{Title: title, Description: title + " was seen at GET /api/items during the weekly scan."}
	}
	wantBothWays(t, Different, filled("SQL injection in the archive"), filled("SQL injection in the newsletter"))
}

func TestAnotherIdentifierIsAnotherBug(t *testing.T) {
	wantTitles(t, Different, [][2]string{
		{"SQL injection in /api/v1/orders", "SQL injection in /api/v1/users"},
		{"SQL injection in /api/v1/orders", "SQL injection in /api/v2/orders"},
		{"SQL injection in /orders/1/notes", "SQL injection in /orders/2/notes"},
		{"SQL injection", "SQL injection 2"},
		{"Stored XSS in field 12", "Stored XSS in field 13"},
		{"Stored XSS in field 12", "Persistent cross-site scripting via field 13"},
		{"Stored XSS in the nickname field", "Stored XSS in the motto field"},
		{"SQL injection via sort on /orders", "SQL injection via year on /orders"},
		{"Missing HSTS on pay.shop.example", "No Strict-Transport-Security header on www.shop.example"},
		{"Redis is exposed on port 6379", "Unauthenticated Redis on port 6380"},
		{"Weak cipher suites on 10.0.0.1", "Weak cipher suites on 10.0.1.0"},
		{"Outdated nginx (CVE-2021-23017)", "Outdated nginx is open to CVE-2019-20372"},
		{"File inclusion in index.php?page=news", "File inclusion in index.php?page=help"},
		{"IDOR in the deleteNote mutation", "IDOR in the shareNote mutation"},
	})
}

func TestRewordingsAreTheSame(t *testing.T) {
	wantTitles(t, Same, [][2]string{
		{"IDOR on GET /api/invoices/{id}", "Broken object level authorization in /api/invoices/:invoiceId"},
		{"Remote code execution through OS command injection in ping.php", "Shell injection in /tools/ping.php"},
		{"Local file inclusion in index.php?page=news", "Path traversal at /index.php?page=news&file=x"},
		{"SSRF in the importFeed mutation", "GraphQL mutation importFeed allows server-side request forgery"},
		{"GraphQL introspection is enabled", "Schema disclosure through introspection on /graphql"},
		{"CORS reflects any origin on /api/me", "Permissive cross-origin resource sharing on /api/orders"},
		{"Session cookie lacks HttpOnly", "HttpOnly flag not set on the session cookie"},
		{"Missing security headers", "No CSP, HSTS or X-XSS-Protection header"},
		{"JWT signing secret is guessable", "Admin takeover via a weak HS256 key"},
		{"No rate limiting on login", "Sign-in form can be brute-forced"},
		{"Apache is open to CVE-2021-41773", "Path traversal in httpd (CVE-2021-41773)"},
		{"Mass assignment in sign-up", "Privilege escalation via mass assignment on POST /api/register"},
		{"Reflected XSS in the help search", "DOM-based cross-site scripting on /help/search"},
		{"Prompt injection in the support chatbot", "Jailbreak of /api/support/chat"},
		{"BOLA on PUT /members/{name}/email", "IDOR in PUT /members/alice/email"},
		{"Authentication bypass through SQL injection", "SQLi in the sign-in form"},
		{"CWE-89 in the order export", "SQL injection in /orders/export"},
		{"Hard-coded Stripe key", "Stripe key is hardcoded"},
		{"No CSRF protection", "Cross-site request forgery on all forms"},
	})
}

func TestSiblingsAreDifferent(t *testing.T) {
	wantTitles(t, Different, [][2]string{
		{"Session cookie lacks HttpOnly", "Session cookie lacks the Secure flag"},
		{"Missing security header: HSTS", "Missing security header: Content-Security-Policy"},
		{"JWT signature is not verified", "JWT never expires"},
		{"JWT accepts alg none", "JWT signing secret is guessable"},
		{"Hard-coded Stripe key", "Hard-coded SMTP password"},
		{"SQL injection in /orders/export", "Path traversal in /orders/export"},
		{"No rate limiting on login", "No rate limit for voucher redemption"},
		{"Unrestricted file upload in /avatar", "Unrestricted file upload in /tickets/attachments"},
		{"Outdated jQuery", "Outdated OpenSSH"},
		{"Exposed backup /db.sql", "Exposed backup /site.zip"},
	})
}

func TestAnotherMethodParameterOrActionIsOnlyPossible(t *testing.T) {
	wantTitles(t, Possibly, [][2]string{
		{"IDOR on GET /api/invoices/{id}", "IDOR on DELETE /api/invoices/{id}"},
		{"SQL injection via sort on /orders", "Blind SQLi in the year parameter of /orders"},
		{"IDOR lets anyone read /api/notes/{id}", "Missing ownership check when deleting /api/notes/{id}"},
		{"Stored XSS in /guestbook", "Reflected XSS in /guestbook"},
		{"Missing security headers", "Missing HSTS"},
		{"SQL injection in the user search", "SQLi on /api/products/search"},
		{"IDOR on /api/members/{id}", "Missing authentication on /api/members"},
		{"IDOR on /videos/{id}/trim", "Broken access control on /admin/videos/{id}/trim"},
		{"SQL injection in the login form", "SQLi in the partner login"},
	})
}

func TestANewBundleIsOnlyPossible(t *testing.T) {
	single := Text{Title: "SQL injection in /orders/export"}
	for _, bundle := range []Text{
		{Title: "SQL injection and path traversal in /orders/export"},
		{Title: "SQL injection in /orders/export and /orders/import"},
		{Title: "SQL injection in multiple endpoints", Description: "Affected:\n- GET /orders/export\n- POST /newsletter"},
	} {
		if got := judge(bundle, single).Sameness; got != Possibly {
			t.Errorf("%q is %s, want Possibly", bundle.Title, samenessNames[got])
		}
		if got := judge(single, bundle).Sameness; got != Same {
			t.Errorf("a part of the older %q is %s, want Same", bundle.Title, samenessNames[got])
		}
	}
}

func TestADescriptionNamesTheCauseOfAnEffect(t *testing.T) {
	wantBothWays(t, Same,
		Text{Title: "Remote code execution in the report builder", Description: "POST /reports/render evaluates the layout as a Jinja template. This template injection runs shell commands."},
		Text{Title: "SSTI in report layouts", Description: "The layout sent to /reports/render is compiled as a Jinja template, so expressions reach Python and run commands."})
}

func TestTwoUploadsAreNotOneFeature(t *testing.T) {
	wantBothWays(t, Possibly,
		Text{Title: "Unrestricted file upload of avatars", Description: "Any extension is stored, and the shell then runs for members."},
		Text{Title: "Arbitrary file upload in the invoice importer", Description: "The importer has stored a PHP shell, as it ignores the extension."})
}

func TestAProofsLoginIsNotThePlace(t *testing.T) {
	proof := "curl -X POST https://app.example/register\ncurl -X POST https://app.example/login\ncurl https://app.example"
	wantBothWays(t, Different,
		Text{Title: "IDOR exposes payslips", Description: "Salaries of colleagues can be fetched.", PoC: proof + "/payslips/7"},
		Text{Title: "BOLA on holiday requests", Description: "Leave of colleagues can be fetched.", PoC: proof + "/holidays/7"})
}

func TestATakenBugNeedsFirmEvidence(t *testing.T) {
	taken := []Candidate{{Traits: Describe(searchByRoute), Taken: true}}
	if got := Best(Describe(searchInWords), taken).Sameness; got != Possibly {
		t.Errorf("a loose rewording is %s, want Possibly", samenessNames[got])
	}
	again := Text{Title: "SQL injection in /api/products/search", Description: "The `q` parameter of /api/products/search is concatenated into a SELECT."}
	if got := Best(Describe(again), taken).Sameness; got != Same {
		t.Errorf("a close rewording is %s, want Same", samenessNames[got])
	}
}

func candidatesOf(titles ...string) (all []Candidate) {
	for _, title := range titles {
		all = append(all, Candidate{Traits: Describe(Text{Title: title})})
	}
	return all
}

func TestWordsThatFitTwoRoutesJoinNeither(t *testing.T) {
	found := Describe(Text{Title: "SQL injection in the search"})
	both := candidatesOf("SQLi on /books/search", "SQLi on /films/search")
	if one, two := Best(found, both[:1]).Sameness, Best(found, both).Sameness; one != Same || two != Possibly {
		t.Errorf("with one route %s, with two %s; want Same and Possibly", samenessNames[one], samenessNames[two])
	}
}

func TestTheLikeliestWinsAndTiesGoToTheOldest(t *testing.T) {
	got := Best(Describe(Text{Title: "IDOR on GET /notes/{id}"}),
		candidatesOf("XSS on /notes", "IDOR on PUT /notes/{id}", "BOLA in GET /notes/:id", "BOLA in GET /notes/:id"))
	if want := (Result{Same, 2, "Insecure direct object reference, GET /notes/:id"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestATitleTooLongToReadIsNeverTheSame(t *testing.T) {
	start := "SQL injection in /orders " + strings.Repeat("and so on ", titleBytes)
	if got := judge(Text{Title: start + "here"}, Text{Title: start + "there"}).Sameness; got == Same {
		t.Error("titles that differ past the limit were joined")
	}
}

func FuzzBest(f *testing.F) {
	f.Add(searchInWords.Title, searchInWords.Description, searchByRoute.Title, searchByRoute.Description)
	f.Add("XSS in /a?page=\xff and <b>/c", "- GET ${x}/{y}/a.py:1\n- /b. http://", "[low] → query `aB`", "mutation aB")
	f.Add(strings.Repeat("jwt and /a/b ", 100), strings.Repeat("é/", 2000), "IDOR", "")
	f.Add("Data exposure in search", strings.Repeat("a log in ", 46)+"SQL injection", "", "")
	f.Add("Backup exposed", "", "Data exposure", "A backup is exposed at /a")
	f.Fuzz(func(t *testing.T, titleA, textA, titleB, textB string) {
		a, b := Text{titleA, textA, textB, textA, textA}, Text{titleB, textB, textA, textB, textB}
		got := judge(a, b)
		if again := judge(a, b); got != again {
			t.Errorf("first %+v, then %+v", got, again)
		}
		if (got.Sameness == Different) != (got.Reason == "") || len(got.Reason) > 250 || strings.ContainsAny(got.Reason, "\r\n") {
			t.Errorf("%s has the reason %q", samenessNames[got.Sameness], got.Reason)
		}
		keys, ofWholeText := Keys(a), Describe(a).keys()
		if len(keys) == 0 || len(keys) > maxTerms || len(fmt.Sprint(keys)) > 80 || fmt.Sprint(keys) != fmt.Sprint(ofWholeText) {
			t.Errorf("the keys are %q, and from the whole text %q", keys, ofWholeText)
		}
	})
}
