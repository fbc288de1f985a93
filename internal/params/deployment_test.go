package params

import (
	"errors"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestWhichTargetsAndVersionsAreTaken(t *testing.T) {
	for target, want := range map[string]string{
		"App.Example.COM": "app.example.com", " app.example.com.\n": "app.example.com", "app.example.com:8443": "app.example.com",
		"HTTPS://ann:s3cret@App.Example.com:443/v2?x=other.example#y": "app.example.com",
		"https://BÜCHER.example/":                                     "xn--bcher-kva.example", "XN--BCHER-KVA.example": "xn--bcher-kva.example",
		"http://[2001:DB8:0::1]:80/": "2001:db8::1", "2001:db8::1": "2001:db8::1", "192.0.2.7": "192.0.2.7",
		"": "", "https://": "", "*.example.com": "", "a.example b.example": "", "a.example,b.example": "", "a\xff.example": "",
		"https://ann:s3cret@": "", strings.Repeat("a.", 127) + "example": "", "a.example/" + strings.Repeat("x", maxTarget): "",
	} {
		host, _, err := Deployment(target, "")
		if host != want || errors.Is(err, report.ErrBadDeployment) != (want == "") || err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.80q gives %q, %v", target, host, err)
		}
	}
	for version, ok := range map[string]bool{
		"v2.4 (build #7) <b>": true, "1.4\n": true, strings.Repeat("é", maxVersion): true,
		strings.Repeat("x", maxVersion+1): false, "1\n/retest": false, "\x1b[2J": false, "\u202e1": false, "\xff": false,
	} {
		if _, _, err := Deployment("a.example", version); (err == nil) != ok {
			t.Errorf("version %.20q gives %v", version, err)
		}
	}
}
