package match

import "testing"

func TestRepeatKeyIgnoresOnlyCaseAndSpacing(t *testing.T) {
	key := RepeatKey("p", "https://shop.example/app", "SQL injection")
	if got := RepeatKey("p", " HTTPS://Shop.Example/app/ ", " sql \t Injection"); got != key {
		t.Error("the same bug has two keys")
	}
	for _, other := range [][3]string{
		{"q", "https://shop.example/app", "SQL injection"},
		{"p", "https://shop.example/App", "SQL injection"},
		{"p", "https://shop.example:8443/app", "SQL injection"},
		{"p", "https://shop.example/app", "SQL injection 2"},
	} {
		if RepeatKey(other[0], other[1], other[2]) == key {
			t.Errorf("%q would be merged", other)
		}
	}
}
