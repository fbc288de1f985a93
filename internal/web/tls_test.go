package web

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/testcert"
)

func TestHTTPSNeedsTLS12AndOutlastsAFailedRenewal(t *testing.T) {
	pair, err := tls.LoadX509KeyPair(testcert.Write(t, t.TempDir(), time.Now().Add(time.Hour)))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	defer Serve(listener, TLS(func() (*tls.Certificate, error) { return &pair, errors.New("the key is gone") }, log), probe(nil), log)()
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	for version, want := range map[uint16]bool{tls.VersionTLS11: false, tls.VersionTLS12: true, tls.VersionTLS13: true} {
		conn, err := tls.Dial("tcp", listener.Addr().String(), &tls.Config{RootCAs: roots, MinVersion: version, MaxVersion: version})
		if err == nil {
			conn.Close()
		}
		if (err == nil) != want {
			t.Errorf("%s: %v", tls.VersionName(version), err)
		}
	}
}
