package config

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
)

var certificateEnd = time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)

func TestCertificateAndKeyAreCheckedAtLoad(t *testing.T) {
	cert, key := testcert.Write(t, t.TempDir(), certificateEnd)
	_, otherKey := testcert.Write(t, t.TempDir(), certificateEnd)
	for keys, want := range map[string]string{
		"tls_cert_file: " + cert:                                 "6: web.tls_key_file: missing",
		"tls_key_file: " + key:                                   "6: web.tls_cert_file: missing",
		"tls_cert_file: ./none, tls_key_file: " + key:            "6: web: cannot read tls_cert_file: no such file",
		"tls_cert_file: " + cert + ", tls_key_file: canary":      "6: web: cannot read tls_key_file: no such file",
		"tls_cert_file: " + cert + ", tls_key_file: " + otherKey: "private key does not match",
		"tls_cert_file: " + key + ", tls_key_file: " + cert:      "may have been switched",
	} {
		if got := problemsOf(t, withWeb("{"+keys+"}")); len(got) != 1 || !strings.Contains(got[0], want) || strings.Contains(got[0], "canary") {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}

func TestAHalfRenewedCertificateLeavesTheOldPairInUse(t *testing.T) {
	cert, key := testcert.Write(t, t.TempDir(), certificateEnd)
	certificate := mustLoad(t, withWeb("{tls_cert_file: "+cert+", tls_key_file: "+key+"}")).WebCertificate
	renewedEnd := certificateEnd.AddDate(1, 0, 0)
	newCert, newKey := testcert.Write(t, t.TempDir(), renewedEnd)
	for _, step := range []struct {
		from, to string
		end      time.Time
		fails    bool
	}{
		{newCert, cert, certificateEnd, true},
		{newKey, key, renewedEnd, false},
		{key, newKey, renewedEnd, true},
	} {
		if err := os.Rename(step.from, step.to); err != nil {
			t.Fatal(err)
		}
		pair, err := certificate.Current()
		equal(t, []any{pair.Leaf.NotAfter, err != nil}, []any{step.end, step.fails})
	}
}
