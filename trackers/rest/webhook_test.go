package rest

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestSignedTakesOnlyTheWholeSignature(t *testing.T) {
	body := []byte(`{"issue":{"id":7}}`)
	good := sandbox.HubSignature("secret", body)
	digits := strings.TrimPrefix(good, "sha256=")
	if !Signed("secret", good, body) || !Signed("secret", "sha256="+strings.ToUpper(digits), body) {
		t.Error("a good signature is refused")
	}
	for _, bad := range []string{"", "sha256=", digits, "sha1=" + digits, good[:len(good)-2], good + "00", good + "x", sandbox.HubSignature("other", body)} {
		if Signed("secret", bad, body) {
			t.Errorf("%q is accepted", bad)
		}
	}
	if Signed("secret", good, append(body, '\n')) || Signed("", sandbox.HubSignature("", body), body) {
		t.Error("another body, or an empty secret, is accepted")
	}
}
