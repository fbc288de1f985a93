package match

import "testing"

func TestASentencesShapeDoesNotMatter(t *testing.T) {
	for first, others := range map[string][]string{
		"SQL injection in the login form": {
			"Login form is open to SQL injection",
			"The login form suffers from SQLi",
			"Attackers can inject SQL into the login form",
			"SQL injection lets anyone bypass the login",
			"Login query is built by string concatenation (SQLi)",
			"SQL Injection - Login Bypass (Admin Takeover)",
			"SQL injection in the sign-in page exposes salaries",
		},
		"IDOR in the payslip download": {
			"Payslip download lacks an ownership check",
			"Any user can download other users' payslips",
			"Broken object level authorization when downloading payslips",
		},
		"Stored XSS in forum posts":     {"Forum posts are rendered without escaping", "Persistent XSS in forum posts steals moderator cookies"},
		"No rate limiting on login":     {"Missing account lockout", "Login is not protected against credential stuffing"},
		"Command injection in the ping": {"Remote code execution in the ping tool"},
	} {
		for _, other := range others {
			wantTitles(t, Same, [][2]string{{first, other}})
		}
	}
}

func TestWordsThatTellPlacesApartAreNoRemark(t *testing.T) {
	wantTitles(t, Possibly, [][2]string{
		{"XSS in the parcel returns page", "Cross-site scripting in the parcel labels"},
		{"Members can read other users' diaries", "Members can read the tax forms of other users"},
	})
	wantTitles(t, Different, [][2]string{{"SQL injection in reports (partner portal)", "SQLi in reports (staff intranet)"}})
}

func TestAProofsOnlyRouteIsThePlace(t *testing.T) {
	wantBothWays(t, Same,
		Text{Title: "XXE", Description: "Local files were read.", PoC: "POST /login, then POST /feeds/parse"},
		Text{Title: "The importer resolves external entities", Description: "A DOCTYPE sent to /feeds/parse is honoured."})
}

func TestAProofThatFitsNeitherTitleJoinsNothing(t *testing.T) {
	const proof = "curl https://app.example/status"
	for want, descriptions := range map[Verdict][2]string{Different: {"", ""}, Possibly: {"A quote breaks it.", "Rows were read."}} {
		a := Text{Title: "SQL injection in the archive", Description: descriptions[0], PoC: proof}
		b := Text{Title: "Blind SQLi in the newsletter form", Description: descriptions[1], PoC: proof}
		wantBothWays(t, want, a, b)
	}
}

func TestReadingAndWritingOneRouteAreTwoBugs(t *testing.T) {
	read := Text{Title: "IDOR in notes", Description: "GET /notes/{id} shows a stranger's note."}
	wantBothWays(t, Different, read, Text{Title: "BOLA on a note", Description: "PUT /notes/{id} replaces its text."})
	wantBothWays(t, Possibly, read, Text{Title: "BOLA on a note", Description: "PUT /notes/{id} replaces its text, and GET shows it."})
}

func TestAnUnnamedWeaknessSuggestsOnlyTheOneBugOfItsRoute(t *testing.T) {
	found := Describe(Text{Title: "Seats cost whatever the buyer likes", Description: "See POST /tickets/buy."})
	both := candidatesOf("Price tampering on /tickets/buy", "Race condition on /tickets/buy")
	if one, two := Best(found, both[:1]).Verdict, Best(found, both).Verdict; one != Possibly || two != Different {
		t.Errorf("with one bug %s, with two %s; want Possibly and Different", verdictNames[one], verdictNames[two])
	}
}

func TestShortDescriptionsOfOneRouteAreNoTemplate(t *testing.T) {
	wantBothWays(t, Same,
		Text{Title: "SQL injection in the shelf finder", Description: "GET /shelves/{name} is injectable."},
		Text{Title: "SQL injection", Description: "The endpoint /shelves/{name} is vulnerable."})
}

func TestAListedCookieFlagJoinsItsBundle(t *testing.T) {
	bundle, part := Text{Title: "The cookie has neither HttpOnly nor SameSite"}, Text{Title: "SameSite is not set on the cookie"}
	if onto, from := judge(part, bundle).Verdict, judge(bundle, part).Verdict; onto != Same || from != Possibly {
		t.Errorf("the part is %s, and the bundle %s; want Same and Possibly", verdictNames[onto], verdictNames[from])
	}
}
