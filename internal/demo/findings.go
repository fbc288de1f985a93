package demo

import (
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

const (
	shopAddress     = "https://www.shop.example"
	paymentsAddress = "https://pay.shop.example"
	// leakedKey is a secret in the evidence of one finding. The demo shows that it does not reach the ticket.
	leakedKey = "9f2c41d7be0a4c3e8d15"
)

// The titles of the findings that the story follows.
const (
	reallyFixed = "SQL injection in product search"
	badlyFixed  = "Any customer can read others' invoices"
	accepted    = "TLS 1.0 is still offered"
	repeated    = "Stored XSS in product reviews"
	leaking     = "Refunds accept a negative amount"
)

// markdown lets a raw string hold backticks, written as ´.
var markdown = strings.NewReplacer("´", "`").Replace

var shopFindings = []platformsim.Finding{
	{
		Title: reallyFixed, Vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H",
		Description: markdown("The ´sort´ parameter of ´/search´ is joined into an ´ORDER BY´ clause. No login is needed."),
		PoC: markdown(`A cast error gives away the result of any subquery:

´´´http
GET /search?q=boots&sort=CAST((SELECT+email+FROM+users+LIMIT+1)+AS+int) HTTP/1.1
Host: www.shop.example

HTTP/1.1 500 Internal Server Error

invalid input syntax for type integer: "admin@shop.example"
´´´`),
		Impact:      "The whole database can be read, with **password hashes** and addresses. Stacked queries also allow writes.",
		Remediation: markdown("1. Map ´sort´ to a fixed list of columns.\n2. Keep database errors out of responses."),
	},
	{
		Title: repeated, Vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:C/C:H/I:H/A:N",
		Description: "A review's title is written into the product page and the moderation queue without encoding.",
		PoC:         "POST /products/812/reviews HTTP/1.1\nHost: www.shop.example\nCookie: session=4b7d0c1e9a3f4e62b8d5\n\ntitle=<img src=x onerror=alert(document.domain)>&stars=5",
		Impact:      "Any customer can run script in a moderator's session.",
		Remediation: "Encode the title on output, and add a Content Security Policy without inline script.",
	},
	{
		Title: "Image import fetches internal URLs", Vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:C/C:H/I:N/A:N",
		Description: "The avatar import fetches any URL from inside the cluster, and returns the body if it is no image.",
		PoC:         markdown("´´´shell\ncurl -s https://www.shop.example/account/avatar -d url=http://orders.internal.example/admin/export\n´´´"),
		Impact:      "Internal services that trust the network can be read.",
		Remediation: "Fetch through a proxy that refuses private addresses, also after a redirect.",
	},
	{
		Title: "Reset links trust the Host header", Vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:U/C:H/I:H/A:N",
		Description: markdown("The link in a password reset mail is built from ´X-Forwarded-Host´."),
		PoC:         "POST /password/forgot HTTP/1.1\nHost: www.shop.example\nX-Forwarded-Host: attacker.example\n\nemail=victim@example.com",
		Impact:      "One click on a genuine mail hands the account to the attacker.",
		Remediation: "Build links from a configured base URL.",
	},
	{
		Title: "Open redirect after login", Vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N",
		Description: markdown("The check on ´next´ wants a leading slash, which ´//host´ also has."),
		PoC:         "GET /login?next=//attacker.example HTTP/1.1\nHost: www.shop.example\n\nHTTP/1.1 302 Found\nLocation: //attacker.example",
		Impact:      "A phishing link can start on the shop's own domain.",
		Remediation: "Parse the value, and accept only a path without a host.",
	},
	{
		Title: "Session cookie lacks Secure", Vector: "CVSS:3.1/AV:A/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N",
		Description: "Browsers also send the session cookie over plain HTTP.",
		PoC:         "HTTP/1.1 200 OK\nSet-Cookie: session=71c0aa52e6d94b0f83c7; Path=/; HttpOnly",
		Impact:      "Someone on the same network can take over a session.",
		Remediation: markdown("Set ´Secure´ and ´SameSite=Lax´, and turn on HSTS."),
	},
}

var paymentsFindings = []platformsim.Finding{
	{
		Title: badlyFixed, Vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:N",
		Description: markdown("´/v1/invoices/{id}´ checks that the caller is logged in, but not whose invoice it is. Ids are sequential."),
		PoC: markdown(`Logged in as customer 5512:

´´´http
GET /v1/invoices/88213 HTTP/1.1
Host: pay.shop.example
Cookie: session=c3e1f09b7a2d4c58a6e4

HTTP/1.1 200 OK

{"id":88213,"customer":1,"email":"admin@example.com","total":"149.00"}
´´´`),
		Impact:      "Every invoice can be read, and its billing address changed.",
		Remediation: "Look invoices up by customer **and** id, in every version of the API.",
	},
	{
		Title: leaking, Vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:N/I:H/A:N",
		Description: "A refund's amount is checked against the order's total, but not against zero.",
		PoC:         "POST /v1/refunds HTTP/1.1\nHost: pay.shop.example\nX-Api-Key: " + leakedKey + "\n\n{\"order\":7731,\"amount\":\"-500.00\"}",
		Impact:      "A merchant can charge a stored card any amount.",
		Remediation: "Refuse amounts of zero or less, and add that constraint to the ledger.",
	},
	{
		Title: "Unsigned JWTs are accepted", Vector: "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:N",
		Description: markdown("The merchant API takes the algorithm from the token's header, and allows ´none´."),
		PoC:         markdown("1. Set the header to ´{\"alg\":\"none\"}´.\n2. Set ´sub´ to any merchant's id.\n3. Send it with an empty signature to ´/v1/merchant´."),
		Impact:      "Anyone can act as any merchant.",
		Remediation: "Accept RS256 alone.",
	},
	{
		Title: "Gift cards can be spent twice", Vector: "CVSS:3.1/AV:N/AC:H/PR:L/UI:N/S:U/C:N/I:H/A:N",
		Description: "The balance is read and written in separate transactions.",
		PoC:         "| Parallel requests | Card | Credited |\n|---|---|---|\n| 1 | 50.00 | 50.00 |\n| 20 | 50.00 | 350.00 |",
		Impact:      "One card buys goods of several times its value.",
		Remediation: markdown("Debit with one ´UPDATE … WHERE balance >= amount´."),
	},
	{
		Title: "No limit on one-time code attempts", Vector: "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:H/I:H/A:N",
		Description: "The six-digit code that confirms a payout lasts ten minutes and survives wrong guesses.",
		PoC:         markdown("After 40,000 wrong codes sent to ´/v1/payouts/confirm´, the right one was accepted."),
		Impact:      "A stolen password is enough to redirect payouts.",
		Remediation: "Void a code after five wrong attempts.",
	},
	{
		Title: accepted, Vector: "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N",
		Description: "The endpoint for card terminals negotiates TLS 1.0 with CBC ciphers.",
		PoC:         markdown("´´´shell\n$ openssl s_client -tls1 -connect pay.shop.example:8443\nProtocol: TLSv1\nCipher: ECDHE-RSA-AES128-SHA\n´´´"),
		Impact:      "Traffic of old clients is open to known attacks on CBC.",
		Remediation: "Offer TLS 1.2 and 1.3 alone.",
	},
}

// rewording is how the next pentest reports the finding whose title is repeated.
var rewording = platformsim.Finding{
	Title: "Persistent cross-site scripting via review title", Vector: "CVSS:3.1/AV:N/AC:L/PR:L/UI:R/S:C/C:H/I:H/A:N",
	Description: "Markup in the title of a review is saved, and runs for everyone who opens the product.",
	PoC:         "POST /products/77/reviews HTTP/1.1\nHost: www.shop.example\n\ntitle=<svg onload=alert(1)>&stars=1",
	Impact:      "Visitors' accounts can be taken over.",
	Remediation: "Escape the title when it is rendered.",
}

// forgottenRoute is the step of the retest that shows the fix of badlyFixed to be incomplete.
var forgottenRoute = platformsim.Event{
	Task:     "Try the same invoice through the older API",
	Command:  "curl -s -b customer-5512.jar " + paymentsAddress + "/v0/invoices/88213",
	Output:   `{"id":88213,"customer":1,"email":"admin@example.com","total":"149.00"}`,
	Analysis: "Version 1 now checks the owner, but version 0 is still routed and does not.",
}
