package match

import (
	"slices"
	"strings"
	"testing"
)

func TestATitleNamesItsCause(t *testing.T) {
	for title, want := range map[string]string{
		"Account takeover via SQL injection":                           "SQL injection",
		"NoSQL injection in the filter":                                "NoSQL injection",
		"Unauthenticated SSRF":                                         "Server-side request forgery",
		"Stored XSS leads to session theft via missing HttpOnly":       "Cross-site scripting",
		"Missing input validation leads to command injection":          "Command injection",
		"X-XSS-Protection is not set":                                  "Missing XSS filter header",
		"Access-Control-Allow-Origin echoes the caller":                "Permissive CORS",
		"The cookie has neither HttpOnly nor SameSite":                 "Insecure cookie attributes",
		"IDOR in the backup download exposes files":                    "Insecure direct object reference",
		"Scripts run from an uploaded SVG":                             "Unrestricted file upload",
		"A voucher can be redeemed more than once":                     "Replay",
		"The sign-in page reveals whether an account exists":           "Account enumeration",
		"Stack traces in the Swagger page":                             "Verbose errors",
		"Tenants can cancel leases that they do not own":               "Insecure direct object reference",
		"Stack traces at /cors-test":                                   "Verbose errors",
		"The S3 bucket with invoices is publicly readable (CWE-99999)": "Open storage bucket",
	} {
		if got := readHeading(title).weakness; got == nil || got.name != want {
			t.Errorf("%q is %+v, want %s", title, got, want)
		}
	}
}

// A row that an earlier one always hides, or that has a slip of the pen, would never match and nobody would notice.
func TestEveryRowOfTheTaxonomyCanBeNamed(t *testing.T) {
	for i, w := range taxonomy {
		named := false
		for way := range strings.SplitSeq(w.says, ",") {
			var title []string
			for part := range strings.SplitSeq(way, "+") {
				all := choices(part)
				for _, choice := range all {
					if len(split(choice)) != len(strings.Fields(choice)) || strings.Contains(choice, "$") || choice != strings.ToLower(choice) {
						t.Errorf("%s: %q must be plain words in lower case", w.name, choice)
					}
				}
				title = append(title, all[0])
			}
			named = named || readHeading(strings.Join(title, " ")).weakness == &taxonomy[i]
		}
		if !named {
			t.Errorf("no way names %s", w.name)
		}
		if slices.ContainsFunc(taxonomy[:i], func(earlier weakness) bool { return earlier.name == w.name }) {
			t.Errorf("%s has two rows", w.name)
		}
	}
}
