package match

import (
	"fmt"
	"testing"
)

func TestFindRoutesTakesOnlyTheApplicationsOwn(t *testing.T) {
	for text, want := range map[string]string{
		"Send a POST request to `/api/notes/{id}`.":            "[POST /api/notes/{id}]",
		"curl https://app.example:8443/notes?id=1 $BASE/tags":  "[/notes /tags]",
		"See src/routes/notes.py:12 and edit.php?action=share": "[notes.py edit.php?action=share]",
		"index.php?page=../../x and /shop/?view=cart.php":      "[index.php?page= /shop/?view=cart.php]",
		"POST /graphql on Node.js and/or HTTP/1.1":             "[]",
		"Read ../../etc/passwd, /etc/shadow and </script>":     "[]",
		"https://owasp.org/Top10 http://169.254.169.254/x":     "[]",
	} {
		if got := fmt.Sprint(findRoutes(text)); got != want {
			t.Errorf("%q has %s, want %s", text, got, want)
		}
	}
}
