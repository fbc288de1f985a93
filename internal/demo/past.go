package demo

// This file has the made-up past of six teams, which fills the pages of `demo --keep`.

// fate is what has become of a past bug.
type fate int

const (
	stillOpen fate = iota
	fixed
	fixedAtSecondTry
	// cameBack was fixed, and a later pentest has found it again. fixedTwice was reopened, and fixed again.
	cameBack
	fixedTwice
	riskAccepted
	dismissed
	// reportedThrice is open, and two later pentests have found it too.
	reportedThrice
	// These are open until someone acts on the ticket today.
	closedAsNotPlanned
	askedToAccept
	retestedInSilence
	claimed
)

// pastBug was found some days ago, and was first settled after some days, if its fate says so.
type pastBug struct {
	title, severity string
	ago             int
	fate            fate
	after           int
}

type team struct {
	project, address string
	// route is the name of the route and the repository that are added for it, and rules are further keys of that route.
	// The story's two teams have theirs already.
	route, rules string
	bugs         []pastBug
}

var teams = []team{
	{project: "Storefront", address: shopAddress, bugs: []pastBug{
		{"Template injection in gift messages", "critical", 291, fixed, 3},
		{"Wish lists of other customers can be edited", "high", 284, fixed, 17},
		{"Basket total is taken from the browser", "critical", 247, fixedAtSecondTry, 9},
		{"Newsletter form reveals who has an account", "low", 240, riskAccepted, 12},
		{"Checkout can be framed by any site", "medium", 213, fixed, 34},
		{"Source maps are served in production", "low", 181, fixed, 21},
		{"Coupon codes can be stacked without end", "high", 150, fixedTwice, 14},
		{"Address book has no CSRF token", "medium", 118, fixed, 26},
		{"Cache serves one customer's header to the next", "high", 87, fixed, 11},
		{"Store locator shows a stack trace", "low", 58, fixed, 8},
	}},
	{project: "Payments", address: paymentsAddress, bugs: []pastBug{
		{"Webhook signatures are never checked", "critical", 288, fixed, 2},
		{"Card numbers appear in debug logs", "high", 262, fixed, 6},
		{"Currency rounding favours the payer", "medium", 231, fixed, 19},
		{"Test cards work in production", "high", 204, dismissed, 3},
		{"Payout file is written world-readable", "medium", 176, fixed, 12},
		{"Idempotency keys are shared between merchants", "high", 141, fixedAtSecondTry, 16},
		{"Statement export allows formula injection", "medium", 109, fixed, 23},
		{"3-D Secure step can be skipped", "critical", 74, fixed, 4},
		{"Receipts have guessable links", "medium", 44, fixed, 9},
		{"Dispute uploads are not scanned", "medium", 37, claimed, 0},
	}},
	{project: "Identity", address: "https://login.shop.example", route: "identity", bugs: []pastBug{
		{"SAML assertions can be replayed", "critical", 295, fixed, 5},
		{"Recovery codes never expire", "medium", 277, fixed, 41},
		{"OAuth state is not bound to the browser", "high", 255, fixed, 13},
		{"Passwords of four characters are allowed", "low", 236, fixed, 29},
		{"Logout leaves the refresh token valid", "high", 209, cameBack, 15},
		{"Invitations can be accepted by another address", "high", 187, fixed, 20},
		{"Timing tells which user names exist", "low", 163, riskAccepted, 25},
		{"SCIM endpoint lists every tenant", "critical", 132, fixed, 1},
		{"Remember-me cookie is predictable", "high", 101, fixedAtSecondTry, 24},
		{"LDAP filter is built from the login name", "high", 69, dismissed, 2},
		{"Changing the e-mail asks for no password", "medium", 52, stillOpen, 0},
		{"Second factor can be removed by a stale session", "high", 19, retestedInSilence, 0},
		{"Device list shows full IP addresses", "low", 12, stillOpen, 0},
	}},
	{project: "Logistics", address: "https://ship.shop.example", route: "logistics", bugs: []pastBug{
		{"XML entities are expanded in carrier feeds", "critical", 281, fixed, 19},
		{"Label printer API needs no login", "high", 268, fixedAtSecondTry, 58},
		{"Tracking page gives the recipient's phone number", "high", 243, fixed, 47},
		{"Zip archives can write outside the import folder", "high", 222, fixed, 39},
		{"Warehouse scanners use a shared PIN", "medium", 198, riskAccepted, 44},
		{"Returns can be approved by the sender", "medium", 172, fixed, 97},
		{"FTP drop for manifests is unencrypted", "medium", 155, closedAsNotPlanned, 0},
		{"Route planner runs an outdated Java runtime", "high", 127, fixed, 52},
		{"Parcel ids can be enumerated", "high", 96, reportedThrice, 0},
		{"Customs forms are kept in a public bucket", "critical", 81, fixed, 6},
		{"Driver notes are rendered as HTML", "medium", 63, stillOpen, 0},
		{"Shell metacharacters reach the barcode tool", "critical", 16, stillOpen, 0},
	}},
	{project: "Mobile", address: "https://app.shop.example", route: "mobile", rules: ", retest: {delay: 12h}", bugs: []pastBug{
		{"GraphQL introspection is switched on", "low", 273, fixed, 36},
		{"Push tokens of other users can be overwritten", "high", 251, fixed, 22},
		{"Deep links open any page in the web view", "high", 226, fixedTwice, 18},
		{"Maps key is embedded in the app", "info", 215, dismissed, 6},
		{"Batched queries bypass the rate limit", "medium", 192, fixed, 49},
		{"Profile update accepts an is_staff field", "critical", 159, fixed, 4},
		{"Photos keep their GPS position", "medium", 138, fixed, 31},
		{"Old app versions skip certificate pinning", "medium", 113, askedToAccept, 0},
		{"Loyalty points can be sent to oneself", "high", 78, fixed, 27},
		{"Order history is cached on shared devices", "low", 47, stillOpen, 0},
		{"Chat attachments have no access check", "high", 23, claimed, 0},
	}},
	{project: "Back office", address: "https://admin.shop.example", route: "back-office", bugs: []pastBug{
		{"Default password on the job dashboard", "critical", 286, fixed, 1},
		{"Support agents can grant themselves roles", "high", 259, fixed, 33},
		{"Report builder deserialises uploaded objects", "critical", 234, fixedAtSecondTry, 12},
		{"Audit log can be cleared by any editor", "medium", 219, fixed, 66},
		{"Git folder is reachable over HTTP", "high", 183, fixed, 2},
		{"Server banner names its version", "info", 168, stillOpen, 0},
		{"Impersonation leaves no record", "medium", 146, fixed, 54},
		{"PDF export reads local files", "high", 122, fixed, 28},
		{"Idle staff sessions last a month", "low", 104, stillOpen, 0},
		{"CORS reflects any origin with credentials", "high", 91, fixed, 35},
		{"Supplier portal accepts SVG logos with script", "medium", 71, reportedThrice, 0},
		{"Backups are named by date and need no login", "high", 41, stillOpen, 0},
		{"Price import has no second approver", "medium", 33, fixed, 18},
	}},
}
