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
	for want, descriptions := range map[Sameness][2]string{Different: {"", ""}, Possibly: {"A quote breaks it.", "Rows were read."}} {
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
	if one, two := Best(found, both[:1]).Sameness, Best(found, both).Sameness; one != Possibly || two != Different {
		t.Errorf("with one bug %s, with two %s; want Possibly and Different", samenessNames[one], samenessNames[two])
	}
}

func TestAnUnnamedWeaknessSuggestsTheBugOfItsParameter(t *testing.T) {
	found := Describe(Text{Title: "Covers can come from the intranet", Description: "POST /albums/cover loads what the src parameter names."})
	got := Best(found, candidatesOf("XSS via caption on /albums/cover", "SSRF via src on /albums/cover"))
	if got.Sameness != Possibly || got.Candidate != 1 {
		t.Errorf("got %+v, want Possibly the second", got)
	}
}

func TestAnUnnamedFaultOfTheWholeSiteIsFoundByItsWords(t *testing.T) {
	unnamed := Text{Title: "Passwords of one letter work", Description: "POST /members took a single letter, with no minimum length."}
	named := Text{Title: "Weak password policy", Description: "PUT /settings has no minimum length, and took a single letter."}
	wantBothWays(t, Possibly, unnamed, named)
	if !finds(unnamed, named) {
		t.Error("the index does not lead from one to the other")
	}
}

func TestOneFaultUnderTwoNamesIsSuggested(t *testing.T) {
	const text = "POST /gifts/send takes the payer from the body, and debits that stranger's wallet."
	wantBothWays(t, Possibly, Text{Title: "Mass assignment in gifts", Description: text}, Text{Title: "IDOR when sending a gift", Description: text + " It was seen twice."})
}

func TestAnEffectJoinsItsUsualCause(t *testing.T) {
	wantBothWays(t, Same,
		Text{Title: "Privilege escalation when joining", Description: "POST /club/join with tier=steward makes a steward."},
		Text{Title: "Mass assignment on /club/join", Description: "A newcomer who sends tier=steward becomes a steward."})
}

func TestALooseLikenessDoesNotSuggestATakenBug(t *testing.T) {
	found := Describe(Text{Title: "Stored XSS in /guestbook"})
	old := candidatesOf("Reflected XSS in /guestbook")
	free := Best(found, old).Sameness
	old[0].Taken = true
	if taken := Best(found, old).Sameness; free != Possibly || taken != Different {
		t.Errorf("the bug is %s when free, and %s when taken; want Possibly and Different", samenessNames[free], samenessNames[taken])
	}
}

func TestARouteWithoutItsBasePathIsSuggested(t *testing.T) {
	wantTitles(t, Possibly, [][2]string{{"No rate limit on /signin", "No rate limit on /portal/signin"}})
	wantTitles(t, Different, [][2]string{
		{"No rate limit on /signin", "No rate limit on /admin/signin"},
		{"IDOR on /notes", "IDOR on /teams/{id}/notes"},
	})
}

func TestWordsThatOnlyLookLikeABundleAreNone(t *testing.T) {
	wantTitles(t, Same, [][2]string{
		{"IDOR on /diaries/{id}", "IDOR across customer accounts on /diaries/{id}"},
		{"Race condition on /stamps/claim", "Parallel requests to /stamps/claim multiply stamps"},
	})
}

func TestShortDescriptionsOfOneRouteAreNoTemplate(t *testing.T) {
	wantBothWays(t, Same,
		Text{Title: "SQL injection in the shelf finder", Description: "GET /shelves/{name} is injectable."},
		Text{Title: "SQL injection", Description: "The endpoint /shelves/{name} is vulnerable."})
}

func TestAListedCookieFlagJoinsItsBundle(t *testing.T) {
	bundle, part := Text{Title: "The cookie has neither HttpOnly nor SameSite"}, Text{Title: "SameSite is not set on the cookie"}
	if onto, from := judge(part, bundle).Sameness, judge(bundle, part).Sameness; onto != Same || from != Possibly {
		t.Errorf("the part is %s, and the bundle %s; want Same and Possibly", samenessNames[onto], samenessNames[from])
	}
}
