package config

import (
	"strings"
	"testing"
)

const (
	goodToken  = "canary-0123456789abc" // exactly as long as it must be
	otherToken = "canary-of-another-pipeline"
)

// withWeb returns a config whose block web starts on line 6.
func withWeb(block string) string { return head + oneRoute + "web: " + block + "\n" }

func TestTokensAreReadLikeOtherSecrets(t *testing.T) {
	t.Setenv("CI_TOKEN", goodToken)
	c := mustLoad(t, withWeb(`
  tokens:
    - {name: shop, token: ${CI_TOKEN}, can: Deploy}
    - {name: bank, token_file: `+write(t, otherToken+"\r\n")+`, can: [deploy]}
    - {name: idle, token: 00000000000000000007, can: []}`))
	var got []any
	for _, token := range c.WebTokens {
		value, err := token.Secret()
		got = append(got, token.Name, value, err, token.Can)
	}
	equal(t, got, []any{
		"shop", goodToken, nil, []Right{RightDeploy}, "bank", otherToken, nil, []Right{RightDeploy}, "idle", "00000000000000000007", nil, []Right{},
	})
}

func TestEachMistakeInATokenIsReportedOnceWithoutTheToken(t *testing.T) {
	first := "{name: a, token: " + goodToken + ", can: deploy}\n  - "
	for entries, want := range map[string]string{
		"{name: a, can: deploy, token: " + goodToken[:19] + "}":                           "8: web.tokens.token: the token has under 20 characters",
		"{name: a, can: deploy, token: " + strings.Repeat("é", 19) + "}":                  "8: web.tokens.token: the token has under 20 characters",
		"{name: a, can: deploy, token_file: " + write(t, "canary") + "}":                  "8: web.tokens.token_file: the token has under 20 characters",
		"{name: a, can: deploy, token_file: " + write(t, goodToken+"\n"+otherToken) + "}": "8: web.tokens.token_file: the token has a line break",
		"{name: a, can: deploy, token_file: " + goodToken + "}":                           "8: web.tokens.token_file: cannot use the file",
		"{name: a, can: deploy, token: 'x${NEVER_SET}'}":                                  "8: web.tokens.token: the environment variable NEVER_SET",
		"{name: a, can: deploy, token: ''}":                                               "8: web.tokens.token: is empty",
		"{name: a, can: deploy, token: " + goodToken + ", token_file: b}":                 "8: web.tokens.token_file: token is set too",
		"{name: a, can: deploy}":                                                          "8: web.tokens.token: missing",
		"{can: deploy, token: " + goodToken + "}":                                         "8: web.tokens.name: missing",
		"{name: '<b>', can: deploy, token: " + goodToken + "}":                            "8: web.tokens.name: is not a usable name",
		"{name: a, token: " + goodToken + "}":                                             "8: web.tokens.can: missing",
		"{name: a, can: [deplyo], token: " + goodToken + "}":                              `8: web.tokens.can: is not a right; did you mean "deploy"?`,
		goodToken: "8: web.tokens: an entry needs keys",
		first + "{name: A, can: deploy, token: " + otherToken + "}":                "9: web.tokens.name: is on line 8 too",
		first + "{name: b, can: [], token_file: " + write(t, goodToken+"\n") + "}": "9: web.tokens.token_file: is the same token as on line 8",
	} {
		got := problemsOf(t, withWeb("\n  tokens:\n  - "+entries))
		if len(got) != 1 || !strings.HasPrefix(got[0], want) || strings.Contains(got[0], "canary") {
			t.Errorf("%s: got %q, want %q", entries, got, want)
		}
	}
}

func TestATokenFileIsCheckedAtEachUse(t *testing.T) {
	file := write(t, goodToken)
	secret := mustLoad(t, withWeb("{tokens: {name: a, can: deploy, token_file: "+file+"}}")).WebTokens[0].Secret
	for content, want := range map[string]string{otherToken: otherToken, "canary": "", "": ""} {
		writeAt(t, file, content)
		if got, err := secret(); got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "canary") {
			t.Errorf("with %q in the file: %q, %v", content, got, err)
		}
	}
}

func TestChangingTokensKeepsTheDigest(t *testing.T) {
	one := "{name: a, can: deploy, token: " + goodToken + "}"
	equal(t, mustLoad(t, withWeb("{tokens: ["+one+", {name: b, can: [], token: "+otherToken+"}]}")).Digest, mustLoad(t, withWeb("{tokens: ["+one+"]}")).Digest)
}

func TestCommandsThatSendNothingNeedNeitherTokensNorCertificate(t *testing.T) {
	path := write(t, withWeb("{tls_cert_file: ./none, tls_key_file: ./none, tokens: [{name: a, can: deploy, token: '${NEVER_SET}'}]}"))
	if _, err := LoadWithoutSecrets(path, fakes); err != nil {
		t.Error(err)
	}
}
