package githubsim

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// SubmittedTooQuickly is the rate limit that GitHub reports as a validation error, with 422.
func SubmittedTooQuickly() sandbox.Fault {
	return answer(invalid("Issue", "base", "custom", "message", "was submitted too quickly"))
}

// LabelRace refuses a well-formed label, as happens when two callers create it at once.
func LabelRace() sandbox.Fault { return answer(invalid("Label", "name", "invalid")) }

// SSORequired refuses a token that is not authorised for an organisation's single sign-on.
func SSORequired() sandbox.Fault {
	return refusal(http.StatusForbidden, "Resource protected by organization SAML enforcement.",
		"https://docs.github.com/rest", "X-GitHub-SSO", "required; url=https://github.example/orgs/acme/sso")
}

// HTMLError answers with a web page, as GitHub's front end does. Wrap it in
// sandbox.AfterEffect for a write that is applied and answered with 502.
func HTMLError(status int) sandbox.Fault {
	page := fmt.Sprintf("<!DOCTYPE html><html><head><title>Unicorn! &middot; GitHub</title></head><body>%s</body></html>", http.StatusText(status))
	return sandbox.Answer(status, page, "Content-Type", "text/html; charset=utf-8")
}

func answer(r reply) sandbox.Fault {
	body, _ := json.Marshal(r.body) // strings only
	return sandbox.Answer(r.status, string(body), "Content-Type", "application/json; charset=utf-8")
}
