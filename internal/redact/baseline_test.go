package redact

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
)

// The digest was made by the first release. If this fails, an upgrade would rewrite tickets: keep the
// digest, and make the new rule depend on scanner.baseline.
func TestBaselineNeverChanges(t *testing.T) {
	const released = "afeab69471f21e9e"
	texts := append([]string{
		`go("/c?token="+store.get("t")); def f(token=None): Authorization: Bearer [A_TOKEN] password={pw}`,
		`{"passwordAgain":"Winter24","pin":"4821"} The password 'Spring25' of ann:Summer26, login("a", "b")`,
		"| user | password |\n|-|-|\n| ann | Winter24 |\npassword=Winter24 pw=x --pw 'x'",
	}, samples...)
	r, random, sum := mustNew(t, true, `k(\d+)`), rand.New(rand.NewPCG(1, 2)), sha256.New()
	for range 5000 {
		c := r.Baseline(model.Content{Title: splice(random, texts), PoC: splice(random, texts)})
		fmt.Fprintf(sum, "%q %q %v\n", c.Title, c.PoC, c.Redacted)
	}
	if got := fmt.Sprintf("%x", sum.Sum(nil)[:8]); got != released {
		t.Errorf("the digest is %s, and was %s", got, released)
	}
}
